"""Repairs that rearrange a submission's cells. Each is only tried, and may come to nothing."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from autograder.cells import Cell, Notebook, defined_names, parse
from autograder.files import Json
from autograder.model import Master


class Sources(NamedTuple):
    """The three versions of one notebook."""

    submitted: Notebook
    master: Notebook
    released: Notebook

    @staticmethod
    def of(submitted: Notebook, master: Master, name: str) -> "Sources":
        return Sources(submitted, master.notebooks[name], master.released[name])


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
    """Run a cell of the student's own sooner, where what it defines was found to be missing.

    `needs` pairs a cell's position with a name that it lacked.
    """
    blanks = [
        (n + 1, name)
        for n, cell in enumerate(cells)
        if _is_blank(cell, sources.released.cells)
        for name in defined_names(cell.source)
    ]
    own = [(n, c) for n, c in enumerate(cells) if c.origin is None and c.is_code]
    for place, name in sorted([*needs, *blanks]) if own else ():
        for n, cell in own:
            key = name, cell.source
            if n > place and key not in tried and name in binds(cell.source):
                tried.add(key)
                repair = f"the cell that defines {name} stood too low, and was copied up"
                copy = Cell("code", cell.source)
                return Repaired([*cells[:place], copy, *cells[place:]], [repair])
    return None


def binds(source: str) -> set[str]:
    """The functions, classes, modules, variables and attributes that a cell's top level defines."""
    names = defined_names(source)
    for statement in getattr(parse(source), "body", ()):
        simple = isinstance(statement, ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign)
        for node in ast.walk(statement) if simple else ():
            if isinstance(node, ast.alias):
                names.add((node.asname or node.name).partition(".")[0])
            elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
                names.add(node.id if isinstance(node, ast.Name) else node.attr)
    return names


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
