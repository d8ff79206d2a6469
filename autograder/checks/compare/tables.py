"""A frame, a series or an array as rows of cells, and the part of one that is worth showing."""

import sys
from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any, NamedTuple

from autograder.checks.results import Exhibit

MOST_ROWS, MOST_COLUMNS, MOST_LETTERS = 12, 8, 40

Place = tuple[int, int]
LabelledRow = tuple[Any, list[Any]]


class Table(NamedTuple):
    kind: str  # as a student would say it
    shape: tuple[int, ...]
    headings: list[Any]
    labels: list[Any]
    rows: list[list[Any]]

    @property
    def is_array(self) -> bool:
        return self.kind == "an array"

    @property
    def is_numbered(self) -> bool:
        """Its rows are labelled 0, 1, 2 and so on, as a new table's are."""
        return all(type(plain(it)) is int and it == n for n, it in enumerate(self.labels))

    def has_headings_of(self, other: "Table") -> bool:
        return list(map(order, self.headings)) == list(map(order, other.headings))

    def reordered(self, places: list[int]) -> "Table":
        labels, rows = [self.labels[n] for n in places], [self.rows[n] for n in places]
        return self._replace(labels=labels, rows=rows)

    def with_columns_as(self, other: "Table") -> "Table":
        rank = {repr(order(heading)): place for place, heading in enumerate(other.headings)}
        places = in_order([rank.get(repr(order(heading)), len(rank)) for heading in self.headings])
        rows = [[row[n] for n in places] for row in self.rows]
        return self._replace(headings=[self.headings[n] for n in places], rows=rows)


def order(value: Any) -> tuple[Any, ...]:
    """A key that sorts anything, and is the same for 3 and 3.0."""
    value = plain(value)
    if isinstance(value, list | tuple):
        return 2, list(map(order, value))
    return (0, value) if isinstance(value, Real) and value == value else (1, repr(value))


def in_order(items: Sequence[Any]) -> list[int]:
    """The places of the items, sorted by what stands there."""
    return sorted(range(len(items)), key=lambda place: order(items[place]))


def as_table(value: Any) -> Table | None:
    np, pd = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pd and isinstance(value, pd.DataFrame | pd.Series):
        is_frame, index = isinstance(value, pd.DataFrame), value.index
        columns = [list(column) for _, column in value.items()] if is_frame else [list(value)]
        return Table(
            "a DataFrame" if is_frame else "a Series",
            value.shape,
            list(value.columns) if is_frame else [""],
            list(index),
            [[column[n] for column in columns] for n in range(len(index))],
        )
    if np and pd and isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        value = np.fromiter(value, object)  # which of these a method gives depends on the version
    if not (np and isinstance(value, np.ndarray) and value.ndim):
        return None
    grid = value[:, None] if value.ndim == 1 else value
    places = list(np.ndindex(grid.shape[:-1]))
    headings = list(range(grid.shape[-1])) if value.ndim > 1 else [""]
    labels = [place if len(place) > 1 else place[0] for place in places]
    return Table("an array", value.shape, headings, labels, [list(grid[p]) for p in places])


def plain(value: Any) -> Any:
    """One of numpy's numbers or strings, as Python's."""
    np = sys.modules.get("numpy")
    single = np and isinstance(value, np.generic | np.ndarray) and not value.ndim
    return value.item() if single and value.dtype.kind not in "mM" else value


def exhibit(caption: str, table: Table, marked: Collection[Place] = ()) -> Exhibit:
    """A place's row or column is -1 for a heading or a label. Marked places are shown first."""
    rows = _window(len(table.rows), [row for row, _ in marked], MOST_ROWS)
    columns = _window(len(table.headings), [column for _, column in marked], MOST_COLUMNS)
    lines = [["", *(_text(table.headings[column]) for column in columns)]]
    lines += [[_text(table.labels[r]), *(_text(table.rows[r][c]) for c in columns)] for r in rows]
    shown = [
        [y, x]
        for y, row in enumerate([-1, *rows])
        for x, column in enumerate([-1, *columns])
        if (row, column) in marked
    ]
    parts = [(len(rows), len(table.rows), "rows"), (len(columns), len(table.headings), "columns")]
    cut = ", ".join(f"{some} of {whole:,} {what}" for some, whole, what in parts if some < whole)
    return Exhibit(f"{caption} ({cut})" if cut else caption, lines, shown)


def _window(count: int, wanted: Sequence[int], most: int) -> list[int]:
    first = sorted({place for place in wanted if 0 <= place < count})[: most // 2]
    return sorted(list(dict.fromkeys([*first, *range(min(count, most))]))[:most])


def _text(value: Any) -> str:
    value = plain(value)
    text = f"{value:.10g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return text if len(text) <= MOST_LETTERS else text[: MOST_LETTERS - 1] + "…"
