"""Is the code that the checks ran the code that the student sees, in the order of marking?"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from autograder.cells import Cell, defined_names, read_notebook
from autograder.errors import Unreadable

from .assignment.settings import Assignment
from .calls.protocol import Namespace
from .opening import NOTEBOOK_FOLDER
from .process import cell_log
from .process.findings import cell_failure

_last_checked: dict[str, object] = {}  # the latest code that had been run by then


def _saved(assignment: Assignment) -> tuple[list[Cell], float]:
    """The notebook's code cells as it was last saved, and when that was."""
    name = Path(os.environ.get("JPY_SESSION_NAME", f"{assignment.name}.ipynb")).name
    folder = Path(os.environ.get(NOTEBOOK_FOLDER, assignment.folder))
    try:
        cells = read_notebook(name, (path := folder / name).read_bytes()).cells
        return [cell for cell in cells if cell.is_code], path.stat().st_mtime
    except (OSError, Unreadable):
        return [], 0


def stale_code(
    assignment: Assignment, question: str, namespace: Namespace, complete: bool
) -> list[str]:
    names = [name.rpartition(".")[2] for name in assignment.questions[question].provides]
    code = [
        cell
        for cell in cell_log.ran
        if defined_names(cell.source) or any(cell_log.defines(cell.source, name) for name in names)
    ]
    again = bool(code) and _last_checked.get(question) is code[-1]
    _last_checked[question] = code and code[-1]
    warnings = list(_not_run(names, assignment, namespace))[:1]
    if again and not (complete or warnings):
        return [
            "no function has been defined since this check last ran, so it tested the same code. "
            "If you have edited a cell, run that cell first."
        ]
    return warnings


def _not_run(names: list[str], assignment: Assignment, namespace: Namespace) -> Iterator[str]:
    cells, saved_at = _saved(assignment)
    run = {cell.source.strip() for cell in cell_log.ran}
    for name in names:
        if not (last := cell_log.last_to_define(name)):
            continue
        older = any(cell_log.defines(c.source, name) and not c.error for c in cell_log.ran)
        if last.error and older:
            why = cell_failure(last, namespace)
            yield (
                f"the checks may have used an older {name}. {why.message} ({why.lines[0]}) "
                f"{why.advice}".strip()
            )
        written = [cell.text for cell in cells if cell_log.defines(cell.source, name)]
        if (
            saved_at > last.at
            and written
            and last.source.strip() not in written
            and set(written) - run
        ):
            yield f"the cell that defines {name} has been edited, but not run. Run it, then this."


def out_of_order(assignment: Assignment, risen: list[str]) -> Iterator[str]:
    """`risen` are the questions that now score more than they did at their own cells."""
    cells, _ = _saved(assignment)
    for name in risen:
        at = next((n for n, cell in enumerate(cells) if cell.grade_id == name), len(cells))
        above = " ".join(cell.source for cell in cells[:at])
        provided = " ".join(assignment.questions[name].provides)
        words = set(re.findall(r"\w+", f"{above} {provided}"))
        own = (cell for cell in cells[at:] if not cell.grade_id)
        if below := sorted(words & {n for cell in own for n in defined_names(cell.source)}):
            yield (
                f"{below[0]} is defined below the check of “{assignment.questions[name].title}”, "
                "which scored less at its own cell. Marking runs each check where it stands, so "
                "move that code above it."
            )
