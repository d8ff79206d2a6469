"""Repairs that rearrange a submission's cells. Each is only tried, and may come to nothing."""

from collections.abc import Callable
from dataclasses import replace

from autograder.cells import Cell, defined_names, parse

from .rebuilding import Repaired, Sources, from_master, place_for
from .statements import names_set_to_none, without_late_blanks


def is_blank_answer(cell: Cell, originals: list[Cell]) -> bool:
    """Whether it is an answer cell, or a copy of one, that is still as it was released."""
    place = cell.origin if cell.copy_of is None else cell.copy_of
    if place is None:
        return False
    return originals[place].is_answer and cell.text == originals[place].text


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
            repairs.append(f"the halves of {sources.name_of(last)} were joined")
        else:
            joined.append(cell)
    return Repaired(joined, list(dict.fromkeys(repairs))) if repairs else None


def _are_halves(first: Cell, second: Cell, both: str) -> bool:
    if parse(first.source) and parse(second.source):
        return False
    return bool(parse(both)) or second.source.lstrip("\n")[:1].isspace()


def drop_blank_copies(cells: list[Cell], sources: Sources) -> Repaired | None:
    """By its text, since one that was pasted from elsewhere has no label."""
    blanks = {cell.text for cell in sources.released.cells if cell.is_answer}
    is_a_copy = [
        c.origin is None and c.text in blanks and (c.is_code or c.is_answer) for c in cells
    ]
    kept = [cell for cell, is_left_out in zip(cells, is_a_copy, strict=True) if not is_left_out]
    repair = "a blank copy of an answer cell was left out"
    return Repaired(kept, [repair]) if len(kept) < len(cells) else None


def drop_late_blanks(cells: list[Cell], sources: Sources) -> Repaired | None:
    """An answer that was typed above the given `x = None`, which then undoes it."""
    cells, repairs = list(cells), []
    for n, cell in enumerate(cells):
        if cell.is_answer and cell.is_code and cell.origin is not None:
            names = names_set_to_none(sources.released.cells[cell.origin].source)
            if (source := without_late_blanks(cell.source, names)) != cell.source:
                cells[n] = replace(cell, source=source)
                repairs.append(
                    f"in {sources.name_of(cell)}, the blank below the answer was left out"
                )
    return Repaired(cells, repairs) if repairs else None


def restore_given_code(cells: list[Cell], sources: Sources) -> Repaired | None:
    present, cells, repairs = {cell.origin for cell in cells}, list(cells), []
    for j, original in enumerate(sources.released.cells):
        if j not in present and original.text:
            cells.insert(place_for(j, cells, original), from_master(j, sources))
            repairs.append(f"{sources.name_at(j)} was missing, and was restored")
    return Repaired(cells, repairs) if repairs else None


def released_order(cells: list[Cell], sources: Sources) -> Repaired | None:
    """Each of the student's own cells stays in front of the released one that follows it."""
    places = [cell.origin for cell in cells if cell.is_code and cell.origin is not None]
    if places == sorted(places):
        return None
    keys, following = [], len(sources.released.cells)
    for cell in reversed(cells):
        if cell.origin is not None:
            following = cell.origin
        if cell.copy_of is None:
            keys.append((following, cell.origin is not None))
        else:
            keys.append((cell.copy_of, True))
    order = sorted(zip(reversed(keys), range(len(cells)), strict=True))
    return Repaired([cells[n] for _, n in order], ["cells were put back in their released order"])


REPAIRS: list[Callable[[list[Cell], Sources], Repaired | None]] = [
    join_halves,
    drop_blank_copies,
    drop_late_blanks,
    restore_given_code,
    released_order,
]


def answered_again(cells: list[Cell], sources: Sources) -> list[str]:
    """A note on each answer that the student wrote a second time, too late to be tested."""
    notes, originals = [], sources.released.cells
    for n, cell in enumerate(cells):
        if cell.is_answer and not is_blank_answer(cell, originals):
            asked = defined_names(originals[cell.origin or 0].source)
            test = next((at for at in range(n, len(cells)) if cells[at].is_test), len(cells))
            later = (other.source for other in cells[test:] if other.origin is None)
            if any(text != cell.source and asked & defined_names(text) for text in later):
                name = sources.name_of(cell)
                notes.append(f"{name} is answered again below its check; the first counted")
    return notes
