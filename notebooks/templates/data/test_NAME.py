"""The public checks. A docstring's first paragraph is the check's title, and the rest its hint."""

import numpy as np
import pandas as pd
import pytest

from autograder.checks import plot_of, same_as_model

RAIN = pd.read_csv("rainfall.csv")
SMALL = pd.DataFrame({"day": [1, 1, 2, 3], "station": list("BAAA"), "mm": [2.0, 1.0, 4.0, 10.0]})


@pytest.mark.question("stations")
def test_small_table(student):
    """by_station gives each station's mean and max."""
    same_as_model(student, lambda code: code.by_station(SMALL))


@pytest.mark.question("stations")
def test_missing_readings(student):
    """Missing readings are left out.

    A missing reading counts towards neither the mean nor the max.
    """
    same_as_model(student, lambda code: code.by_station(RAIN))


@pytest.mark.question("scores")
def test_standardise(student):
    """standardise gives each value's standard score.

    The standard deviation here is the one that divides by n.
    """
    same_as_model(student, lambda code: code.standardise(np.array([2, 4, 9])), tolerance=0.001)


@pytest.mark.question("total")
def test_total_is_a_number(student):
    """total_mm is one number, and no less than the largest reading."""
    # Its value is in hidden/, since a student could copy it from a failure here.
    assert np.ndim(student.total_mm) == 0, "It should be one number."
    assert student.total_mm >= RAIN["mm"].max()


@pytest.mark.question("chart")
def test_bars(student):
    """There is a bar for each station's total."""
    same_as_model(student, lambda code: plot_of(code.plot_totals, SMALL)["bars"], name="bars")


@pytest.mark.question("chart")
def test_unit(student):
    """The y axis gives the unit."""
    label = plot_of(student.plot_totals, RAIN)["y label"]
    assert "mm" in label, f"The y axis is labelled {label!r}, which lacks mm."
