"""What to call a cell, so that a person can find it. Nobody sees a cell's id."""

import re
from collections.abc import Sequence

from autograder.cells import Cell
from autograder.checks.assignment.outline import headings

MOST_QUOTED = 40  # letters

# Lines that many cells begin with. A comment may also hold the name of a student.
_SAYS_LITTLE = re.compile(r"[#@]|from autograder.checks import check$|raise NotImplementedError")


def cell_name(cell: Cell, notebook: Sequence[Cell]) -> str:
    """Such as: the cell “main()” under “Menus”. It is quoted as `notebook` has it."""
    place = _place_of(cell, notebook)
    if place is None:
        return "a cell"
    line = first_line(notebook[place])
    above = [
        found.title for each in notebook[:place] if not each.is_answer for found in headings(each)
    ]
    if not above or (not line and not cell.is_answer):
        return by_number(place + 1, notebook[place])
    kind = "answer cell" if cell.is_answer else "cell"
    return f"the {kind} “{line}” under “{above[-1]}”" if line else f"the {kind} under “{above[-1]}”"


def by_number(number: int, cell: Cell) -> str:
    line = first_line(cell)
    return f"cell {number} (“{line}”)" if line else f"cell {number}"


def first_line(cell: Cell) -> str:
    """Nothing of a written answer, which a marker may have to read without knowing whose it is."""
    lines = [line.strip() for line in cell.text.split("\n")]
    if cell.is_code:
        lines = [line for line in lines if line and not _SAYS_LITTLE.match(line)]
    line = lines[0].lstrip("# ") if lines and (cell.is_code or not cell.is_answer) else ""
    line = "".join(letter if letter.isprintable() else " " for letter in line[:200])
    return line if len(line) <= MOST_QUOTED else f"{line[:MOST_QUOTED].rstrip()}…"


def _place_of(cell: Cell, notebook: Sequence[Cell]) -> int | None:
    """Of the cell itself or, failing that, of another version of it."""
    itself = [place for place, each in enumerate(notebook) if each is cell]
    ids = [each.grade_id for each in notebook]
    same_id = [ids.index(cell.grade_id)] if cell.grade_id and cell.grade_id in ids else []
    same_text = [place for place, each in enumerate(notebook) if each.source == cell.source]
    return next(iter([*itself, *same_id, *same_text]), None)
