"""How a wrong table differs from the right one: in words, and by the places to mark in each."""

from typing import Any

from autograder.checks.results import Exhibit

from .sameness import Comparer, first_unmatched, is_missing, same_label
from .showing import brief, listed
from .tables import Place, Table, exhibit, in_order, plain

_OTHER_ORDER = "has the right rows, in another order."


class TableDifference:
    def __init__(self, comparer: Comparer, theirs: Table, ours: Table, any_order: bool) -> None:
        self._comparer, self._theirs, self._ours = comparer, theirs, ours
        self._their_marks: set[Place] = set()
        self._our_marks: set[Place] = set()
        self.first_cell: tuple[Any, Any, str] | None = None  # both values, and what to call it
        self.words = self._of_columns(any_order) or self._of_rows(any_order)

    def exhibits(self) -> list[Exhibit]:
        expected = exhibit("Expected", self._ours, self._our_marks)
        return [expected, exhibit("Yours", self._theirs, self._their_marks)]

    def _of_columns(self, any_order: bool) -> str:
        ours = self._ours
        if ours.is_array:
            shape = self._theirs.shape
            return f"has shape {shape}. It should have shape {ours.shape}." * (shape != ours.shape)
        if any_order:
            self._theirs = self._theirs.with_columns_as(ours)
        if self._theirs.has_headings_of(ours):
            return ""
        words, lacking, extra = _names_differ("column", self._theirs.headings, ours.headings)
        self._our_marks, self._their_marks = {(-1, n) for n in lacking}, {(-1, n) for n in extra}
        return words

    def _of_rows(self, any_order: bool) -> str:
        comparer, theirs, ours = self._comparer, self._theirs, self._ours
        as_many = len(theirs.rows) == len(ours.rows)
        if as_many and comparer.has_rows_of(theirs, ours):
            return _OTHER_ORDER
        numbered = theirs.is_numbered and ours.is_numbered
        labels_count = not (numbered or comparer.ignore_labels or ours.is_array)
        if any_order:
            theirs = self._theirs = theirs.reordered(in_order(comparer.rows_of(theirs)))
            ours = self._ours = ours.reordered(in_order(comparer.rows_of(ours)))
        if not as_many:
            rows = "1 row" if len(theirs.rows) == 1 else f"{len(theirs.rows):,} rows"
            count = f"has {rows}. It should have {len(ours.rows):,}."
            return f"{count} It {self._of_labels()}" if labels_count else count
        right_values = first_unmatched(theirs.rows, ours.rows, comparer.same_row) is None
        if labels_count and not all(map(same_label, theirs.labels, ours.labels)):
            if not right_values:
                return self._of_labels()
            return f"has the right values, but {self._of_labels()}{self._hint_on_labels()}"
        if numbered and right_values and any_order:
            return "has the right values, but not beside the right row labels."
        if numbered and right_values:
            return _OTHER_ORDER
        return self._of_cells()

    def _of_labels(self) -> str:
        words, lacking, extra = _names_differ("row label", self._theirs.labels, self._ours.labels)
        self._our_marks, self._their_marks = {(n, -1) for n in lacking}, {(n, -1) for n in extra}
        return words

    def _hint_on_labels(self) -> str:
        if self._theirs.is_numbered:
            return " Yours are numbered from 0, as after reset_index or in a new table."
        if self._ours.is_numbered:
            return " If yours are left over from another table, use reset_index(drop=True)."
        return ""

    def _of_cells(self) -> str:
        theirs, ours = self._theirs, self._ours
        wrong = [
            (y, x)
            for y in range(len(ours.rows))
            for x in range(len(ours.headings))
            if not self._comparer.same_cell(theirs.rows[y][x], ours.rows[y][x])
        ]
        self._our_marks = self._their_marks = set(wrong)
        y, x = wrong[0]
        count = f"differs in {len(wrong):,} of {len(ours.rows) * len(ours.headings):,} cells"
        place = f"row {brief(plain(theirs.labels[y]))}"
        if len(ours.shape) > 1:
            columns = list(dict.fromkeys(ours.headings[column] for _, column in wrong))
            count += f", in {_named('column', columns)}"
            place += f", column {brief(ours.headings[x])}"
        self.first_cell = theirs.rows[y][x], ours.rows[y][x], f"The one at {place}"
        return f"{count}."


def _named(what: str, names: list[Any]) -> str:
    plural = "s" if len(names) > 1 else ""
    return f"{what}{plural} {listed([plain(name) for name in names])}"


def _names_differ(
    what: str, theirs: list[Any], ours: list[Any]
) -> tuple[str, list[int], list[int]]:
    """In words, and by the places of the lacking and the extra ones."""
    yours, mine = set(theirs), set(ours)
    lacking = [n for n, name in enumerate(ours) if name not in yours and not is_missing(name)]
    extra = [n for n, name in enumerate(theirs) if name not in mine and not is_missing(name)]
    parts = []
    if lacking:
        parts.append(f"lacks the {_named(what, [ours[n] for n in lacking])}")
    if extra:
        parts.append(f"should not have the {_named(what, [theirs[n] for n in extra])}")
    if parts:
        words = ", and ".join(parts)
    elif len(theirs) != len(ours):
        words = f"has {len(theirs):,} {what}s, and should have {len(ours):,}"
    else:
        words = f"should have its {what}s in this order: {listed(list(map(plain, ours)))}"
    return f"{words}.", lacking, extra
