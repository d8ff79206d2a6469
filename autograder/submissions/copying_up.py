"""The repair for a definition that stands in the wrong place: a copy of it is run where needed."""

from collections.abc import Iterator
from typing import NamedTuple

from autograder.cells import Cell

from .rebuilding import Repaired, Sources
from .repairs import is_blank_answer
from .statements import binds, names_made, placeholders


class _Copy(NamedTuple):
    place: int  # where the name is wanted
    name: str
    original: int  # the position of a cell that defines it


def copy_up(
    cells: list[Cell], sources: Sources, needs: list[tuple[int, str]], tried: set[tuple[str, str]]
) -> Repaired | None:
    """The first copy that has not been tried. `needs` pairs a position with a name lacked there."""
    copies = [*_for_missing_names(cells, needs), *_for_open_answers(cells, sources)]
    for place, name, original in sorted(copies, key=lambda copy: (copy.place, copy.name)):
        source = cells[original].source
        if (name, source) in tried:
            continue
        tried.add((name, source))
        if original < place:
            how = "was undone by a blank answer, and was copied below it"
        else:
            how = "stood too low, and was copied up"
        copied = [*cells[:place], Cell("code", source), *cells[place:]]
        return Repaired(copied, [f"the cell that defines {name} {how}"])
    return None


def _for_missing_names(cells: list[Cell], needs: list[tuple[int, str]]) -> Iterator[_Copy]:
    for place, name in needs:
        for n, cell in enumerate(cells):
            if n > place and cell.origin is None and cell.is_code and name in binds(cell.source):
                yield _Copy(place, name, n)


def _for_open_answers(cells: list[Cell], sources: Sources) -> Iterator[_Copy]:
    offers = [_offered_by(cell, sources) for cell in cells]
    for at, cell in enumerate(cells):
        for name in _left_open(cell, sources):
            defining = [n for n, names in enumerate(offers) if name in names]
            yield from (_Copy(at + 1, name, n) for n in defining if n > at + 1)
            above = [n for n in defining if n < at]
            if above and name in binds(cell.source):  # so it undoes the last of them
                yield _Copy(at + 1, name, above[-1])


def _filled_in(cell: Cell) -> set[str]:
    return names_made(cell.source) - placeholders(cell.source)


def _left_open(cell: Cell, sources: Sources) -> set[str]:
    """The names that an answer cell should define, and to which it gives no answer."""
    if cell.origin is None or not (cell.is_answer and cell.is_code):
        return set()
    asked = names_made(sources.model[cell.origin].source)
    given = _filled_in(sources.released.cells[cell.origin])
    if is_blank_answer(cell, sources.released.cells):
        return asked
    is_tried = (asked - given or asked) & (binds(cell.source) - placeholders(cell.source))
    return asked & placeholders(cell.source) if is_tried else asked - given


def _offered_by(cell: Cell, sources: Sources) -> set[str]:
    """What the student defined here, but not what this very cell is meant to define."""
    if not cell.is_code or cell.is_locked or cell.is_skipped:
        return set()
    meant = "" if cell.origin is None else sources.model[cell.origin].source
    return _filled_in(cell) - binds(meant)
