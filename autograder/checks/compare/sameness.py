"""Is a result the same as the right one, allowing for rounding? If not, say where it differs."""

import cmath
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from numbers import Complex, Real
from typing import Any, NamedTuple

from autograder.checks.results import Exhibit
from autograder.errors import KitError

from .differences import differ, in_words, kind_of, listed
from .showing import brief
from .tables import Place, Table, as_table, exhibit, plain

RELATIVE, ABSOLUTE = 1e-9, 1e-12  # what arithmetic done in another order may change

LabelledRow = tuple[Any, list[Any]]


class Difference(NamedTuple):
    words: str
    exhibits: Sequence[Exhibit] = ()
    of_form: bool = False  # its type or shape is wrong, so a hint on its values would not fit


class NotTheSame(AssertionError):
    def __init__(self, difference: Difference, actual: Any, expected: Any) -> None:
        super().__init__(difference.words if actual is not None else "")
        self.exhibits, self.of_form = difference.exhibits, difference.of_form
        self.compared = ("==", None, expected) if actual is None else None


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
    comparison = _Comparison(tolerance, ignore_labels)
    if difference := next(comparison.of(actual, expected, name, any_order), None):
        raise NotTheSame(difference, actual, expected)


def _is_tiny(value: Any) -> bool:
    table = as_table(value)
    cells = [cell for row in table.rows for cell in row] if table else [value]
    sizes = [abs(cell) for cell in map(plain, cells) if isinstance(cell, float) and cell == cell]
    return 0 < max(sizes, default=0) < 1000 * ABSOLUTE


def _tidy(value: Any) -> Any:
    """2.8, and not 2.8000000000000003."""
    return float(f"{value:.13g}") if isinstance(value, float) else value


def _is_missing(cell: Any) -> bool:
    pd = sys.modules.get("pandas")
    return cell is None or bool(pd and (cell is pd.NA or cell is pd.NaT)) or differ(cell, cell)


class _Comparison:
    def __init__(self, tolerance: float | None = None, ignore_labels: bool = False) -> None:
        self._ignore_labels = ignore_labels
        self._absolute = ABSOLUTE if tolerance is None else tolerance
        self._within = f" It may be out by {tolerance:g}." if tolerance else ""

    def of(self, actual: Any, expected: Any, name: str, free: bool = False) -> Iterator[Difference]:
        actual, expected = plain(actual), plain(expected)
        theirs, ours = as_table(actual), as_table(expected)
        kind = next((kind for kind in (dict, list, tuple) if isinstance(expected, kind)), None)
        if theirs and ours and theirs.kind == ours.kind:
            yield from self._of_tables(theirs, ours, name, free)
        elif theirs or ours:
            kinds = (
                theirs.kind if theirs else kind_of(actual),
                ours.kind if ours else kind_of(expected),
            )
            pairs = ("Expected", ours), ("Yours", theirs)
            shown = [exhibit(caption, table) for caption, table in pairs if table]
            yield Difference("{} is {}. It should be {}.".format(name, *kinds), shown, True)
        elif not (kind and isinstance(actual, kind)):
            if not self._equal(actual, expected):
                within = self._within * isinstance(actual, Complex)
                yield Difference(in_words(_tidy(actual), _tidy(expected), name) + within)
        elif kind is dict and set(actual) != set(expected):
            yield Difference(in_words(dict.fromkeys(actual), dict.fromkeys(expected), name))
        elif len(actual) != len(expected):
            yield Difference(
                f"{name} should have {len(expected)} items, not {len(actual)}. "
                f"It should be {brief(expected, 200)}."
            )
        elif free and kind is not dict:
            for place in self._unmatched(actual, expected, self._same)[:1]:
                yield Difference(f"{name} should also have {brief(expected[place], 200)}.")
        else:
            for key in expected if kind is dict else range(len(expected)):
                yield from self.of(actual[key], expected[key], f"{name}[{key!r}]")

    def _equal(self, actual: Any, expected: Any) -> bool:
        if not differ(actual, expected):
            return True
        if not (isinstance(actual, Complex) and isinstance(expected, Complex)):
            return False
        if isinstance(actual, int) and isinstance(expected, int):  # these are never rounded
            return abs(actual - expected) <= self._absolute
        both_nan = cmath.isnan(actual) and cmath.isnan(expected)
        return both_nan or cmath.isclose(actual, expected, rel_tol=RELATIVE, abs_tol=self._absolute)

    def _same(self, actual: Any, expected: Any) -> bool:
        return not any(self.of(actual, expected, ""))

    def _same_cell(self, actual: Any, expected: Any) -> bool:
        if type(actual) is type(expected) and not differ(actual, expected):  # most are, so be quick
            return True
        single = not any(hasattr(cell, "__len__") for cell in (actual, expected))
        both_missing = single and _is_missing(actual) and _is_missing(expected)
        return both_missing or self._same(actual, expected)

    def _same_row(self, actual: Sequence[Any], expected: Sequence[Any]) -> bool:
        return all(map(self._same_cell, actual, expected))

    def _same_labelled_row(self, actual: LabelledRow, expected: LabelledRow) -> bool:
        return _same_label(actual[0], expected[0]) and self._same_row(actual[1], expected[1])

    @staticmethod
    def _unmatched(actual: Any, expected: Any, same: Callable[[Any, Any], bool]) -> list[int]:
        """The place of an expected item that has no partner. Sorting puts partners near."""
        left = sorted(actual, key=_order, reverse=True)
        for place in _in_order(expected):
            partners = (n for n in reversed(range(len(left))) if same(left[n], expected[place]))
            if (partner := next(partners, None)) is None:
                return [place]
            del left[partner]
        return []

    def _of_tables(self, theirs: Table, ours: Table, name: str, free: bool) -> Iterator[Difference]:
        def shown(
            words: str, mine: Collection[Place] = (), yours: Collection[Place] = ()
        ) -> Difference:
            pair = exhibit("Expected", ours, mine), exhibit("Yours", theirs, yours)
            return Difference(f"{name} {words}", pair)

        if ours.is_array and theirs.shape != ours.shape:
            words = f"has shape {theirs.shape}. It should have shape {ours.shape}."
            yield shown(words)._replace(of_form=True)
            return
        if free and not ours.is_array:
            theirs = _with_columns_as(theirs, ours)
        if list(map(_order, theirs.headings)) != list(map(_order, ours.headings)):
            words, lacking, extra = _names_differ("column", theirs.headings, ours.headings)
            yield shown(words, {(-1, n) for n in lacking}, {(-1, n) for n in extra})
            return
        labelled = not (self._ignore_labels or ours.is_array)
        yours, mine = _labelled_rows(theirs, labelled), _labelled_rows(ours, labelled)
        as_many = len(yours) == len(mine)
        if as_many and all(map(self._same_labelled_row, yours, mine)):
            return
        if as_many and not self._unmatched(yours, mine, self._same_labelled_row):
            if not free:
                yield shown("has the right rows, in another order.")
            return
        # It has failed. The rest finds the words that say most.
        numbered = theirs.is_numbered and ours.is_numbered
        right_values = as_many and not self._unmatched(theirs.rows, ours.rows, self._same_row)
        if free:
            theirs, ours = _reordered(theirs, _in_order(yours)), _reordered(ours, _in_order(mine))
        right_labels = as_many and all(map(_same_label, theirs.labels, ours.labels))
        count = f"has {len(yours):,} row{'s' * (len(yours) != 1)}. It should have {len(mine):,}."
        if labelled and not numbered and not right_labels:
            words, lacking, extra = _names_differ("row label", theirs.labels, ours.labels)
            if not as_many:
                words = f"{count} It {words}"
            elif right_values:
                words = f"has the right values, but {words}{_hint_on_labels(theirs, ours)}"
            yield shown(words, {(n, -1) for n in lacking}, {(n, -1) for n in extra})
        elif not as_many:
            yield shown(count)
        elif numbered and right_values and free:
            yield shown("has the right values, but not beside the right row labels.")
        elif numbered and right_values:
            yield shown("has the right rows, in another order.")
        else:
            wrong = [
                (y, x)
                for y, (row, right) in enumerate(zip(theirs.rows, ours.rows, strict=True))
                for x, pair in enumerate(zip(row, right, strict=True))
                if not self._same_cell(*pair)
            ]
            yield shown(self._cells_differ(theirs, ours, wrong), set(wrong), set(wrong))

    def _cells_differ(self, theirs: Table, ours: Table, wrong: list[Place]) -> str:
        y, x = wrong[0]
        columns = list(dict.fromkeys(ours.headings[column] for _, column in wrong))
        count = f"differs in {len(wrong):,} of {len(ours.rows) * len(ours.headings):,} cells"
        place = f"row {brief(plain(theirs.labels[y]))}"
        if len(ours.shape) > 1:
            count += f", in column{'s' * (len(columns) > 1)} {listed(columns)}"
            place += f", column {brief(ours.headings[x])}"
        first = next(self.of(theirs.rows[y][x], ours.rows[y][x], f"The one at {place}"))
        return f"{count}. {first.words}"


_same_label = _Comparison()._same_cell  # a check's tolerance is for values alone


def _hint_on_labels(theirs: Table, ours: Table) -> str:
    if theirs.is_numbered:
        return " Yours are numbered from 0, as after reset_index or in a new table."
    if ours.is_numbered:
        return " If yours are left over from another table, use reset_index(drop=True)."
    return ""


def _order(value: Any) -> tuple[Any, ...]:
    """A key that sorts anything, and is the same for 3 and 3.0."""
    if isinstance(value := plain(value), list | tuple):
        return 2, list(map(_order, value))
    return (0, value) if isinstance(value, Real) and value == value else (1, repr(value))


def _in_order(items: Sequence[Any]) -> list[int]:
    return sorted(range(len(items)), key=lambda place: _order(items[place]))


def _labelled_rows(table: Table, labelled: bool) -> list[LabelledRow]:
    labels = table.labels if labelled else [None] * len(table.rows)
    return list(zip(labels, table.rows, strict=True))


def _reordered(table: Table, places: list[int]) -> Table:
    labels, rows = [table.labels[n] for n in places], [table.rows[n] for n in places]
    return table._replace(labels=labels, rows=rows)


def _with_columns_as(table: Table, other: Table) -> Table:
    rank = {repr(_order(heading)): place for place, heading in enumerate(other.headings)}
    ranks = [rank.get(repr(_order(heading)), len(rank)) for heading in table.headings]
    places = _in_order(ranks)
    rows = [[row[n] for n in places] for row in table.rows]
    return table._replace(headings=[table.headings[n] for n in places], rows=rows)


def _names_differ(
    what: str, theirs: list[Any], ours: list[Any]
) -> tuple[str, list[int], list[int]]:
    """In words, and by the places of the lacking and the extra ones."""
    yours, mine = set(theirs), set(ours)
    lacking = [n for n, name in enumerate(ours) if name not in yours and not _is_missing(name)]
    extra = [n for n, name in enumerate(theirs) if name not in mine and not _is_missing(name)]
    parts = [
        f"{verb} the {what}{'s' * (len(places) > 1)} {listed([plain(names[n]) for n in places])}"
        for verb, names, places in (("lacks", ours, lacking), ("should not have", theirs, extra))
        if places
    ]
    if not parts and len(theirs) != len(ours):
        parts = [f"has {len(theirs):,} {what}s, and should have {len(ours):,}"]
    in_order = f"should have its {what}s in this order: {listed(list(map(plain, ours)))}"
    return f"{', and '.join(parts) or in_order}.", lacking, extra
