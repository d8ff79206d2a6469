"""The hidden checks. Feedback gives a failed one's title, and never its case."""

import numpy as np
import pytest
from test_NAME import RAIN

from autograder.checks import plot_of, same_as_model


@pytest.mark.question("stations")
def test_other_readings(student):
    """by_station works on other readings."""
    same_as_model(student, lambda code: code.by_station(RAIN[RAIN["day"] > 1]))


@pytest.mark.question("scores")
def test_other_values(student):
    """standardise works on other values."""
    values = np.array([-1.5, 0, 0, 8.25])
    same_as_model(student, lambda code: code.standardise(values), tolerance=0.001)


@pytest.mark.question("total")
def test_total(student):
    """total_mm is the sum of all the readings."""
    same_as_model(student, lambda code: code.total_mm)


@pytest.mark.question("chart")
def test_other_bars(student):
    """The bars are right for other readings."""
    same_as_model(student, lambda code: plot_of(code.plot_totals, RAIN)["bars"])
