"""Is a result the same as the right one? This decides marks, so it only ever says yes or no."""

import cmath
import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from numbers import Complex
from typing import Any

from .tables import LabelledRow, Table, as_table, in_order, order, plain

RELATIVE, ABSOLUTE = 1e-9, 1e-12  # what arithmetic done in another order may change
_MARGIN = 1e-6


def differ(first: Any, second: Any) -> bool:
    try:
        return not first == second  # noqa: SIM201
    except (ValueError, TypeError, AssertionError):  # an array, NA, or it equals everything
        return True


def is_missing(cell: Any) -> bool:
    pd = sys.modules.get("pandas")
    return cell is None or bool(pd and (cell is pd.NA or cell is pd.NaT)) or differ(cell, cell)


class Comparer:
    """It allows for rounding. `tolerance` is how much further a number may be out."""

    def __init__(self, tolerance: float | None = None, ignore_labels: bool = False) -> None:
        self.tolerance, self.ignore_labels = tolerance, ignore_labels

    def same(self, actual: Any, expected: Any, any_order: bool = False) -> bool:
        actual, expected = plain(actual), plain(expected)
        theirs, ours = as_table(actual), as_table(expected)
        if theirs and ours:
            return self._same_tables(theirs, ours, any_order)
        if theirs or ours:
            return False
        if are_both(dict, actual, expected):
            same_keys = set(actual) == set(expected)
            return same_keys and all(self.same(actual[key], expected[key]) for key in expected)
        if are_both(list, actual, expected) or are_both(tuple, actual, expected):
            if len(actual) != len(expected):
                return False
            if any_order:
                return first_unmatched(actual, expected, self.same) is None
            return all(self.same(actual[n], expected[n]) for n in range(len(expected)))
        return not differ(actual, expected) or self._are_close(actual, expected)

    def _are_close(self, actual: Any, expected: Any) -> bool:
        if not are_both(Complex | Decimal, actual, expected):
            return False
        allowed = ABSOLUTE if self.tolerance is None else self.tolerance
        if are_both(int, actual, expected):  # these are never rounded
            return bool(abs(actual - expected) <= allowed)
        if cmath.isnan(actual) and cmath.isnan(expected):
            return True
        # The margin is for an answer that is out by just the tolerance, as 0.12 is from 0.125.
        return cmath.isclose(actual, expected, rel_tol=RELATIVE, abs_tol=allowed * (1 + _MARGIN))

    def _same_tables(self, theirs: Table, ours: Table, any_order: bool) -> bool:
        if theirs.kind != ours.kind or (ours.is_array and theirs.shape != ours.shape):
            return False
        if any_order and not ours.is_array:
            theirs = theirs.with_columns_as(ours)
        if not theirs.has_headings_of(ours) or len(theirs.rows) != len(ours.rows):
            return False
        if all(map(self._same_labelled_row, self.rows_of(theirs), self.rows_of(ours))):
            return True
        return any_order and self.has_rows_of(theirs, ours)

    def has_rows_of(self, theirs: Table, ours: Table) -> bool:
        """In whatever order."""
        yours, mine = self.rows_of(theirs), self.rows_of(ours)
        return first_unmatched(yours, mine, self._same_labelled_row) is None

    def rows_of(self, table: Table) -> list[LabelledRow]:
        """Each with its label, where that counts."""
        if self.ignore_labels or table.is_array:
            return [(None, row) for row in table.rows]
        return list(zip(table.labels, table.rows, strict=True))

    def _same_labelled_row(self, actual: LabelledRow, expected: LabelledRow) -> bool:
        return same_label(actual[0], expected[0]) and self.same_row(actual[1], expected[1])

    def same_row(self, actual: Sequence[Any], expected: Sequence[Any]) -> bool:
        return all(map(self.same_cell, actual, expected))

    def same_cell(self, actual: Any, expected: Any) -> bool:
        if type(actual) is type(expected) and not differ(actual, expected):  # most are, so be quick
            return True
        single = not hasattr(actual, "__len__") and not hasattr(expected, "__len__")
        both_missing = single and is_missing(actual) and is_missing(expected)
        return both_missing or self.same(actual, expected)


class Exactly(Comparer):
    """As `==` compares, to find the part that made a plain `assert` fail."""

    def same(self, actual: Any, expected: Any, any_order: bool = False) -> bool:
        return not differ(actual, expected)


same_label = Comparer().same_cell  # a check's tolerance is for values alone


def are_both(kind: Any, first: Any, second: Any) -> bool:
    return isinstance(second, kind) and isinstance(first, kind)


def first_unmatched(actual: Any, expected: Any, same: Callable[[Any, Any], bool]) -> int | None:
    """The place of an expected item that has no partner. Sorting puts partners near."""
    left = sorted(actual, key=order, reverse=True)
    for place in in_order(expected):
        partners = (n for n in reversed(range(len(left))) if same(left[n], expected[place]))
        partner = next(partners, None)
        if partner is None:
            return place
        del left[partner]
    return None
