"""Which results count as the same, and what is said of those that do not."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from autograder.checks import assert_same
from autograder.checks.report.exhibits import exhibits_html
from autograder.errors import KitError

FRAME = pd.DataFrame({"town": ["a", "b", None], "mm": [1.0, np.nan, 3.0]})
MEANS = pd.Series([1.0, 2.0], index=["a", "b"])
FREE = {"any_order": True}
UNLABELLED = {"ignore_labels": True}
TIED = pd.DataFrame({"mm": [5, 1, 5]})
PAIRS = pd.Series([1, 2], index=pd.MultiIndex.from_tuples([(0, 0), (0, 1)]))


def counts(*rolls):
    return pd.Series(rolls).value_counts().sort_index()


@pytest.mark.parametrize(
    ("actual", "expected", "options"),
    [
        (0.1 + 0.2, 0.3, {}),
        (np.int64(3), 3.0, {}),
        (float("nan"), np.float64("nan"), {}),
        ({"a": [0.1 + 0.2]}, {"a": [0.3]}, {}),
        (0.12, 0.125, {"tolerance": 0.005}),
        (1001.01, 1001.0, {"tolerance": 0.01}),
        (Decimal("1.67"), 5 / 3, {"tolerance": 0.01}),
        (Decimal("0.15"), 0.15, {}),
        (2.004, 2, {"tolerance": 0.005}),
        (6.6e-34 * 3 / 3, 6.6e-34, {"tolerance": 0}),
        (FRAME.convert_dtypes(), FRAME, {}),
        (FRAME.set_axis([7, 8, 9]), FRAME, UNLABELLED),
        (FRAME[::-1].reset_index(drop=True), FRAME, FREE | UNLABELLED),
        ({"a": [MEANS.reset_index(drop=True)]}, {"a": [MEANS]}, UNLABELLED),
        (counts(1.0, 2.0, 2.0), counts(1, 2, 2), {}),
        (counts(0.1 + 0.2), counts(0.3), {}),
        (MEANS.set_axis(["a", None]), MEANS.set_axis(["a", np.nan]), {}),
        (PAIRS[::-1], PAIRS, FREE),
        (np.eye(2)[::-1], np.eye(2), FREE),
        (FRAME.iloc[::-1, ::-1], FRAME, FREE),
        (MEANS.rename("mean").rename_axis("town"), MEANS, {}),
        (MEANS[::-1], MEANS, FREE),
        ([2, 1, 1], [1, 2, 1], FREE),
        (pd.Index(["a"]), np.array(["a"]), {}),
        (np.ones((2, 2, 2), int), np.ones((2, 2, 2)), {}),
        (
            pd.Series(pd.to_timedelta([1, None], "D")),
            pd.Series(pd.to_timedelta([24, None], "h")),
            {},
        ),
    ],
)
def test_right_results_pass(actual, expected, options):
    assert assert_same(actual, expected, **options) is None


@pytest.mark.parametrize(
    ("actual", "expected", "options", "words"),
    [
        (10**12 + 1, 10**12, {}, "is 1000000000001. It should be 1000000000000."),
        (Decimal("0.16"), 0.15, {}, "It should be 0.15."),
        (2.006, 2, {"tolerance": 0.005}, "It may be out by 0.005."),
        (0.0, 6.6e-34, {"tolerance": 0}, "It should be 6.6e-34."),
        (float("nan"), 1.0, {}, "is nan"),
        ("3", 3, {}, "a string"),
        ([1, 2, 2], [1, 2, 1], FREE, "should also have 1."),
        ([1], [1, 2], {}, "should have 2 items, not 1."),
        ({"a": 1}, {"a": 1, "b": 2}, {}, "should also have 'b'"),
        ([1.0, 2.0], np.array([1.0, 2.0]), {}, "is a list. It should be an array."),
        (MEANS.to_frame(), MEANS, {}, "is a DataFrame. It should be a Series."),
        (np.ones((2, 1)), np.ones(2), {}, "has shape (2, 1). It should have shape (2,)."),
        (np.eye(2), np.ones((2, 2)), {}, "row 0, column 1 is 0.0. It should be 1.0."),
        (FRAME.rename(columns={"mm": "MM"}), FRAME, {}, "lacks the column 'mm', and should not"),
        (FRAME[["mm", "town"]], FRAME, {}, "columns in this order: 'town', 'mm'."),
        (FRAME.fillna({"mm": 0}), FRAME, {}, "differs in 1 of 6 cells, in column 'mm'."),
        (FRAME.fillna({"mm": 0})[::-1], FRAME, FREE, "is 0.0. It should be nan."),
        (FRAME.astype({"mm": str}), FRAME, {}, "is '1.0', a string. It should be 1.0, a number."),
        (FRAME.dropna(), FRAME, {}, "has 1 row. It should have 3."),
        (FRAME[:0], FRAME, FREE, "has 0 rows."),
        (FRAME[::-1], FRAME, {}, "has the right rows, in another order."),
        (MEANS.reset_index(drop=True), MEANS, {}, "lacks the row labels 'a', 'b'"),
        (counts(101, 102, 102), counts(1, 2, 2), {}, "right values, but lacks the row labels 1, 2"),
        (counts(101, 102, 102), counts(1, 2, 2), FREE, "should not have the row labels 101, 102"),
        (counts(1, 2, 2), counts(0, 1, 1), {}, "lacks the row label 0"),
        (counts(0, 0, 1), counts(0, 1, 1), FREE, "not beside the right row labels"),
        (counts(2, 3), counts(1, 2), {"tolerance": 1}, "lacks the row label 1"),
        (counts(1), counts(1, 2), {}, "has 1 row. It should have 2. It lacks the row label 2."),
        ([counts(7)], [counts(1)], {}, "The result[0] has the right values, but"),
        (TIED.loc[[2]], TIED.loc[[TIED["mm"].idxmax()]], {}, "lacks the row label 0"),
        (TIED[1:].reset_index(drop=True), TIED[1:], {}, "Yours are numbered from 0"),
        (TIED[1:], TIED[1:].reset_index(drop=True), {}, "use reset_index(drop=True)."),
        (FRAME[::-1].reset_index(drop=True), FRAME, {}, "has the right rows, in another order."),
        (PAIRS.swaplevel(), PAIRS, {}, "lacks the row label (0, 1)"),
        (pd.DataFrame({1: [4]}), pd.DataFrame({0: [4]}), UNLABELLED, "lacks the column 0"),
        (PAIRS.swaplevel().to_frame().T, PAIRS.to_frame().T, FREE, "lacks the column (0, 1)"),
        (counts(7, 7), counts(1), UNLABELLED, "is 2. It should be 1."),
        (MEANS.set_axis(["b", "a"]), MEANS, FREE, "row 'a' is 2.0. It should be 1.0."),
    ],
)
def test_wrong_results_fail_and_say_where(actual, expected, options, words):
    with pytest.raises(AssertionError) as failure:
        assert_same(actual, expected, **options)
    assert words in str(failure.value)


def test_a_value_that_zero_would_pass_for_needs_a_tolerance():
    with pytest.raises(KitError, match="too near 0"):
        assert_same(0.0, 6.6e-34)


def test_a_long_table_shows_its_wrong_cell_as_text():
    right = pd.DataFrame({"word": ["a"] * 500})
    with pytest.raises(AssertionError) as failure:
        assert_same(
            right.mask(right.index.to_frame().set_axis(["word"], axis=1) == 400, "<b>"), right
        )
    html = exhibits_html(failure.value.difference.exhibits)
    assert "<th>400</th><td><mark>&lt;b&gt;</mark></td>" in html
    assert "Yours (12 of 500 rows)" in html
