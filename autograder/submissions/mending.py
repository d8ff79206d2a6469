"""Ways to rearrange a submission's cells. Each is only tried, and may come to nothing."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from autograder.engine.job import Master, Notebook

from .cells import (
    COPY_OF,
    FROM_MASTER,
    Cell,
    attachments,
    defined_names,
    grade_id,
    is_answer,
    is_test,
    new_cell,
    origin,
    ours,
    parse,
)


class Sources(NamedTuple):
    """The three versions of one notebook."""

    submitted: Notebook
    master: Notebook
    released: Notebook

    @staticmethod
    def of(submitted: Notebook, master: Master, name: str) -> "Sources":
        return Sources(submitted, master.notebooks[name], master.released[name])


class Mended(NamedTuple):
    cells: list[Cell]
    repairs: list[str]


def name_of(cell: Cell) -> str:
    return f"cell {grade_id(cell)}" if grade_id(cell) else "a cell"


def from_master(j: int, sources: Sources) -> Cell:
    master = sources.master["cells"][j]
    cell = new_cell(master["cell_type"], master["source"], **attachments(master))
    return cell | {"metadata": master["metadata"] | {"autograder": {FROM_MASTER: j}}}


def place_for(j: int, cells: list[Cell], original: Cell) -> int:
    """Where a missing cell goes: after the one before it. A test follows the student's own."""
    earlier = [
        (at, n) for n, cell in enumerate(cells) if (at := origin(cell)) is not None and at < j
    ]
    place = max(earlier)[1] + 1 if earlier else 0
    while is_test(original) and place < len(cells) and origin(cells[place]) is None:
        place += 1
    return place


def _stands_for(cell: Cell) -> int | None:
    place: int | None = ours(cell).get(COPY_OF, origin(cell))
    return place


def _is_blank(cell: Cell, originals: list[Cell]) -> bool:
    place = _stands_for(cell)
    original = None if place is None else originals[place]
    return bool(
        original and is_answer(original) and cell["source"].strip() == original["source"].strip()
    )


def join_halves(cells: list[Cell], sources: Sources) -> Mended | None:
    """An answer cut in the middle of a statement. Colab and some editors drop the half's label."""
    joined: list[Cell] = []
    repairs = []
    for cell in cells:
        last = joined[-1] if joined else cell
        both = last["source"] + "\n" + cell["source"]
        code = cell["cell_type"] == last["cell_type"] == "code"
        if code and is_answer(last) and origin(cell) is None and _are_halves(last, cell, both):
            joined[-1] = last | {"source": both}
            repairs.append(f"the halves of {name_of(last)} were joined")
        else:
            joined.append(cell)
    return Mended(joined, list(dict.fromkeys(repairs))) if repairs else None


def _are_halves(first: Cell, second: Cell, both: str) -> bool:
    if parse(first["source"]) and parse(second["source"]):
        return False
    return bool(parse(both)) or second["source"].lstrip("\n")[:1].isspace()


def drop_blank_copies(cells: list[Cell], sources: Sources) -> Mended | None:
    originals = sources.released["cells"]
    kept = [c for c in cells if origin(c) is not None or not _is_blank(c, originals)]
    repair = "a blank copy of an answer cell was left out"
    return Mended(kept, [repair]) if len(kept) < len(cells) else None


def restore_given_code(cells: list[Cell], sources: Sources) -> Mended | None:
    present, cells, repairs = set(map(origin, cells)), list(cells), []
    for j, original in enumerate(sources.released["cells"]):
        if j not in present and original["source"].strip():
            cells.insert(place_for(j, cells, original), from_master(j, sources))
            repairs.append(f"cell number {j + 1} was missing, and was restored")
    return Mended(cells, repairs) if repairs else None


def released_order(cells: list[Cell], sources: Sources) -> Mended | None:
    """Each of the student's own cells stays in front of the released one that follows it."""
    places = [
        p for cell in cells if cell["cell_type"] == "code" and (p := origin(cell)) is not None
    ]
    if places == sorted(places):
        return None
    keys, following = [], len(sources.released["cells"])
    for cell in reversed(cells):
        following = following if (place := origin(cell)) is None else place
        copy = ours(cell).get(COPY_OF)
        keys.append((following, place is not None) if copy is None else (copy, True))
    order = sorted(zip(reversed(keys), range(len(cells)), strict=True))
    return Mended([cells[n] for _, n in order], ["cells were put back in their released order"])


MENDS: list[Callable[[list[Cell], Sources], Mended | None]] = [
    join_halves,
    drop_blank_copies,
    restore_given_code,
    released_order,
]


def copy_up(
    cells: list[Cell], sources: Sources, needs: list[tuple[int, str]], tried: set[tuple[str, str]]
) -> Mended | None:
    """Run a cell of the student's own sooner, where what it defines was found to be missing.

    `needs` pairs a cell's position with a name that it lacked.
    """
    blanks = [
        (n + 1, name)
        for n, cell in enumerate(cells)
        if _is_blank(cell, sources.released["cells"])
        for name in defined_names(cell["source"])
    ]
    own = [(n, c) for n, c in enumerate(cells) if origin(c) is None and c["cell_type"] == "code"]
    for place, name in sorted([*needs, *blanks]) if own else ():
        for n, cell in own:
            key = name, cell["source"]
            if n > place and key not in tried and name in _binds(cell["source"]):
                tried.add(key)
                repair = f"the cell that defines {name} stood too low, and was copied up"
                copy = new_cell("code", cell["source"])
                return Mended([*cells[:place], copy, *cells[place:]], [repair])
    return None


def _binds(source: str) -> set[str]:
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
        if is_answer(cell) and not _is_blank(cell, originals):
            asked = defined_names(originals[origin(cell) or 0]["source"])
            test = next((at for at in range(n, len(cells)) if is_test(cells[at])), len(cells))
            later = (other["source"] for other in cells[test:] if origin(other) is None)
            if any(text != cell["source"] and asked & defined_names(text) for text in later):
                notes.append(
                    f"{grade_id(cell)} is answered again below its check; the first counted"
                )
    return notes
