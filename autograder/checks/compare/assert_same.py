"""The assertion for tables, arrays and numbers that may be rounded."""

from typing import Any

from autograder.errors import KitError

from .differences import Explainer
from .sameness import ABSOLUTE, Comparer, Exactly
from .showing import brief
from .tables import as_table, plain


class Mismatch(AssertionError):
    """A failure that says which value is the student's, so nothing need be guessed."""

    def __init__(
        self,
        actual: Any,
        expected: Any,
        comparer: Comparer | None = None,
        name: str = "The result",
        any_order: bool = False,
    ) -> None:
        self.actual, self.expected = actual, expected
        explainer = Explainer(comparer or Exactly(), keys_are_names=comparer is None)
        self.difference = explainer.explain(actual, expected, name, any_order)
        super().__init__(self.difference.words)


def assert_same(
    actual: Any,
    expected: Any,
    *,
    tolerance: float | None = None,
    any_order: bool = False,
    ignore_labels: bool = False,
    name: str = "The result",
) -> None:
    """Like `assert actual == expected`, for tables, arrays and numbers that may be rounded.

    `tolerance` is how far a number may be out. `any_order` frees the outermost rows and columns.
    Row labels are data, even 0, 1, 2, unless `ignore_labels` is set. Column labels always are.
    """
    if tolerance is None and _is_tiny(expected):
        raise KitError(
            f"{name} should be {brief(expected)}, which is too near 0 to tell from rounding. "
            "Give the check a tolerance: 0 if those digits matter, or else such as 1e-9."
        )
    comparer = Comparer(tolerance, ignore_labels)
    if not comparer.same(actual, expected, any_order):
        raise Mismatch(actual, expected, comparer, name, any_order)


def _is_tiny(value: Any) -> bool:
    table = as_table(value)
    cells = [cell for row in table.rows for cell in row] if table else [value]
    sizes = [abs(cell) for cell in map(plain, cells) if isinstance(cell, float) and cell == cell]
    return 0 < max(sizes, default=0) < 1000 * ABSOLUTE
