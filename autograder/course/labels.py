"""Write nbgrader's cell metadata for a notebook whose headings give its questions."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from autograder.cells import Cell, Notebook
from autograder.checks.assignment.outline import BEGIN, checked_in, sections
from autograder.checks.assignment.settings import Assignment, is_outlined
from autograder.errors import KitError
from autograder.files import Json, digest

_PLAIN = {"grade": False, "locked": False, "schema_version": 3, "solution": False, "task": False}
_IMPORT = "from autograder.checks import check"  # in each test cell, lest a student reuse the name


def with_labels(path: Path, notebook: Notebook) -> Notebook:
    """A source notebook, as the settings beside it would have it labelled."""
    if not is_outlined(path.parent):
        return notebook
    return labelled(path.name, notebook, Assignment.load(path.parent).lock_cells)


def labelled(name: str, notebook: Notebook, lock_cells: bool = True) -> Notebook:
    cells = notebook.cells
    wanted: dict[int, Json] = {
        place: {"grade_id": f"cell-{cell.id or _fingerprint(cell)}", "locked": True}
        for place, cell in enumerate(cells)
        if cell.text and (lock_cells or cell.is_locked)
    }
    for section in sections(name, notebook):
        points = {"grade": True, "points": section.points}
        question = section.question
        for place in section.checks:
            wanted[place] = {"grade_id": question, "locked": True, **points}
        for place in section.answers:
            if BEGIN not in cells[place].source:
                raise KitError(
                    f"Cell {place + 1} of {name} was an answer, and now has no ### {BEGIN}. "
                    "Put that back or, to give students the cell, paste its text into a new one."
                )
            if question:
                wanted[place] = {"grade_id": f"{question}-answer", "solution": True}
            else:
                wanted[place] = {"grade_id": _slug(section.title), "solution": True, **points}
    _settle_ids(name, cells, wanted)
    return notebook._replace(cells=[_label(cell, wanted.get(n)) for n, cell in enumerate(cells)])


def _fingerprint(cell: Cell) -> str:
    return digest({cell.kind: cell.source.encode()})[:8]


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))[:40].strip("-") or "written"


def _settle_ids(name: str, cells: list[Cell], wanted: dict[int, Json]) -> None:
    """A cell keeps the id that it was released with, since students' answers are found by it."""
    tests = [place for place in wanted if checked_in(cells[place])]
    taken = Counter(wanted[place]["grade_id"] for place in tests)
    for question in taken:
        if not re.fullmatch(r"[A-Za-z0-9_-]+", question):
            raise KitError(f"{name} has check({question!r}). Use only letters, digits, - and _.")
    held = Counter(cell.grade_id for cell in cells)  # a pasted cell has its original's

    def keeps_its_id(place: int) -> bool:
        cell = cells[place]
        same_kind = _kind(cell.marking) == _kind(wanted[place])
        is_its_own = bool(cell.grade_id) and held[cell.grade_id] == 1
        return same_kind and is_its_own and cell.grade_id not in taken

    for place in sorted(wanted.keys() - tests, key=lambda place: (not keeps_its_id(place), place)):
        stem = cells[place].grade_id if keeps_its_id(place) else wanted[place]["grade_id"]
        choices = [stem, *(f"{stem}-{number}" for number in range(2, len(cells) + 2))]
        wanted[place]["grade_id"] = next(choice for choice in choices if choice not in taken)
        taken[wanted[place]["grade_id"]] += 1


def _kind(marking: Json) -> list[bool]:
    return [bool(marking.get(flag)) for flag in ("grade", "solution", "locked")]


def _label(cell: Cell, marking: Json | None) -> Cell:
    metadata = {key: value for key, value in cell.metadata.items() if key != "nbgrader"}
    if marking:
        metadata["nbgrader"] = _PLAIN | marking
    if checked_in(cell) and _IMPORT not in cell.source:
        cell = replace(cell, source=f"{_IMPORT}\n\n{cell.source}")
    return replace(cell, metadata=metadata)
