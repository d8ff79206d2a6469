"""Repairs that rearrange a submission's cells. Each is only tried, and may come to nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from autograder.cells import Cell, Notebook, defined_names, parse
from autograder.files import Json
from autograder.model import Master

from .statements import binds, names_made, placeholders


class Sources(NamedTuple):
    """The versions of one notebook."""

    submitted: Notebook
    master: Notebook
    released: Notebook
    model: list[Cell]

    @staticmethod
    def of(submitted: Notebook, master: Master, name: str) -> "Sources":
        return Sources(submitted, master.notebooks[name], master.released[name], master.model[name])


class Repaired(NamedTuple):
    cells: list[Cell]
    repairs: list[str]


def name_of(cell: Cell) -> str:
    return f"cell {cell.grade_id}" if cell.grade_id else "a cell"


def pictures(cell: Cell) -> Json:
    """A text cell's pasted pictures, where they are well formed."""
    return {
        name: {kind: data for kind, data in bundle.items() if isinstance(data, str)}
        for name, bundle in cell.attachments.items()
        if isinstance(bundle, dict) and cell.kind == "markdown"
    }


def from_master(j: int, sources: Sources) -> Cell:
    cell = sources.master.cells[j]
    return Cell(cell.kind, cell.source, cell.metadata, pictures(cell), origin=j)


def place_for(j: int, cells: list[Cell], original: Cell) -> int:
    """Where a missing cell goes: after the one before it. A test follows the student's own."""
    earlier = [
        (at, n) for n, cell in enumerate(cells) if (at := cell.origin) is not None and at < j
    ]
    place = max(earlier)[1] + 1 if earlier else 0
    while original.is_test and place < len(cells) and cells[place].origin is None:
        place += 1
    return place


def _is_blank(cell: Cell, originals: list[Cell]) -> bool:
    place = cell.origin if cell.copy_of is None else cell.copy_of
    original = None if place is None else originals[place]
    return bool(original and original.is_answer and cell.text == original.text)


def join_halves(cells: list[Cell], sources: Sources) -> Repaired | None:
    """An answer cut in the middle of a statement. Colab and some editors drop the half's label."""
    joined: list[Cell] = []
    repairs = []
    for cell in cells:
        last = joined[-1] if joined else cell
        both = last.source + "\n" + cell.source
        code = cell.is_code and last.is_code
        if code and last.is_answer and cell.origin is None and _are_halves(last, cell, both):
            joined[-1] = replace(last, source=both)
            repairs.append(f"the halves of {name_of(last)} were joined")
        else:
            joined.append(cell)
    return Repaired(joined, list(dict.fromkeys(repairs))) if repairs else None


def _are_halves(first: Cell, second: Cell, both: str) -> bool:
    if parse(first.source) and parse(second.source):
        return False
    return bool(parse(both)) or second.source.lstrip("\n")[:1].isspace()


def drop_blank_copies(cells: list[Cell], sources: Sources) -> Repaired | None:
    originals = sources.released.cells
    kept = [c for c in cells if c.origin is not None or not _is_blank(c, originals)]
    repair = "a blank copy of an answer cell was left out"
    return Repaired(kept, [repair]) if len(kept) < len(cells) else None


def restore_given_code(cells: list[Cell], sources: Sources) -> Repaired | None:
    present, cells, repairs = {cell.origin for cell in cells}, list(cells), []
    for j, original in enumerate(sources.released.cells):
        if j not in present and original.text:
            cells.insert(place_for(j, cells, original), from_master(j, sources))
            repairs.append(f"cell number {j + 1} was missing, and was restored")
    return Repaired(cells, repairs) if repairs else None


def released_order(cells: list[Cell], sources: Sources) -> Repaired | None:
    """Each of the student's own cells stays in front of the released one that follows it."""
    places = [p for cell in cells if cell.is_code and (p := cell.origin) is not None]
    if places == sorted(places):
        return None
    keys, following = [], len(sources.released.cells)
    for cell in reversed(cells):
        following = following if (place := cell.origin) is None else place
        copy = cell.copy_of
        keys.append((following, place is not None) if copy is None else (copy, True))
    order = sorted(zip(reversed(keys), range(len(cells)), strict=True))
    return Repaired([cells[n] for _, n in order], ["cells were put back in their released order"])


REPAIRS: list[Callable[[list[Cell], Sources], Repaired | None]] = [
    join_halves,
    drop_blank_copies,
    restore_given_code,
    released_order,
]


def copy_up(
    cells: list[Cell], sources: Sources, needs: list[tuple[int, str]], tried: set[tuple[str, str]]
) -> Repaired | None:
    """Run a cell of the student's where what it defines was found to be missing, or was undone.

    `needs` pairs a cell's position with a name that it lacked.
    """
    for place, name, n in sorted(_copies(cells, sources, needs), key=lambda copy: copy[:2]):
        if (key := (name, cells[n].source)) not in tried:
            tried.add(key)
            how = "stood too low, and was copied up"
            if n < place:
                how = "was undone by a blank answer, and was copied below it"
            copy = Cell("code", cells[n].source)
            repair = f"the cell that defines {name} {how}"
            return Repaired([*cells[:place], copy, *cells[place:]], [repair])
    return None


def _copies(
    cells: list[Cell], sources: Sources, needs: list[tuple[int, str]]
) -> Iterator[tuple[int, str, int]]:
    """Where a name is wanted, the name, and the position of a cell that defines it."""
    for place, name in needs:
        own = (n for n, cell in enumerate(cells) if cell.origin is None and cell.is_code)
        yield from ((place, name, n) for n in own if n > place and name in binds(cells[n].source))
    offers = [_offered_by(cell, sources) for cell in cells]
    for at, cell in enumerate(cells):
        for name in _left_open(cell, sources):
            defining = [n for n, names in enumerate(offers) if name in names]
            yield from ((at + 1, name, n) for n in defining if n > at + 1)
            if name in binds(cell.source):  # so it undoes the last that stands above it
                yield from [(at + 1, name, n) for n in defining if n < at][-1:]


def _filled_in(cell: Cell) -> set[str]:
    return names_made(cell.source) - placeholders(cell.source)


def _left_open(cell: Cell, sources: Sources) -> set[str]:
    """The names that an answer cell should define, and to which it gives no answer."""
    if cell.origin is None or not (cell.is_answer and cell.is_code):
        return set()
    asked = names_made(sources.model[cell.origin].source)
    given = _filled_in(sources.released.cells[cell.origin])
    if _is_blank(cell, sources.released.cells):
        return asked
    is_tried = (asked - given or asked) & (binds(cell.source) - placeholders(cell.source))
    return asked & placeholders(cell.source) if is_tried else asked - given


def _offered_by(cell: Cell, sources: Sources) -> set[str]:
    """What the student defined here, but not what this very cell is meant to define."""
    if not cell.is_code or cell.is_locked or cell.is_skipped:
        return set()
    meant = "" if cell.origin is None else sources.model[cell.origin].source
    return _filled_in(cell) - binds(meant)


def answered_again(cells: list[Cell], originals: list[Cell]) -> list[str]:
    """A note on each answer that the student wrote a second time, too late to be tested."""
    notes = []
    for n, cell in enumerate(cells):
        if cell.is_answer and not _is_blank(cell, originals):
            asked = defined_names(originals[cell.origin or 0].source)
            test = next((at for at in range(n, len(cells)) if cells[at].is_test), len(cells))
            later = (other.source for other in cells[test:] if other.origin is None)
            if any(text != cell.source and asked & defined_names(text) for text in later):
                notes.append(
                    f"{cell.grade_id} is answered again below its check; the first counted"
                )
    return notes
