"""What to tell a student whose kernel does not hold the code that marking will run."""

import re
from collections.abc import Iterable, Iterator

from autograder.cells import defined_names

from .assignment.programs import file_written_by, program_in
from .assignment.settings import Assignment
from .leftovers import Saved, held_now
from .process import cell_log

MOST_TOLD = 3

_last_checked: dict[str, object] = {}  # the latest code that had been run by then


def on_leftovers(reasons: dict[str, str], provides: Iterable[str]) -> list[str]:
    """Only on those that the answer can reach. A cell for trying things out leaves many others."""
    needed = _needed_by(provides)
    by_reason: dict[str, dict[str, None]] = {}
    for name, reason in reasons.items():
        bare = name.rpartition(".")[2]
        if (f".{bare}" if "." in name else name) in needed:
            by_reason.setdefault(reason, {})[bare] = None
    return [
        f"the checks left out the old {', '.join(names)}, which the kernel still holds. {reason}"
        for reason, names in list(by_reason.items())[:MOST_TOLD]
    ]


def perhaps_emptied(provides: Iterable[str], saved: Saved) -> list[str]:
    """With no ids from the editor, an emptied method is like a blank below its answer."""
    held = held_now()
    for name in provides:
        bare = name.partition(".")[2]
        if name not in held or bare not in held or held[name].cell.id:
            continue
        written, last = held[name].cell, held[bare].cell
        both_are_saved = {written.source, last.source} <= {cell.source for cell in saved.cells}
        if last is not written and "method_of" in last.source and not both_are_saved:
            return [
                f"{bare} was blank when it was last run, so the checks used an earlier one. "
                "Save the notebook and run this again, or restart the kernel."
            ]
    return []


def _needed_by(provides: Iterable[str]) -> set[str]:
    """Names, and attributes such as `.left`."""
    uses: dict[str, set[str]] = {}
    for name, held in held_now().items():
        uses.setdefault(name[max(name.find("."), 0) :], set()).update(held.definition.uses)
    waiting = [part for name in provides for part in re.findall(r"\.?\w+", name)]
    needed = set(waiting)
    for name in waiting:
        waiting += uses.get(name, set()) - needed
        needed |= uses.get(name, set())
    return needed


def not_run(assignment: Assignment, question: str, saved: Saved, complete: bool) -> list[str]:
    """A reminder to run an edited cell."""
    names = [name.rpartition(".")[2] for name in assignment.questions[question].provides]
    code = [
        cell
        for cell in cell_log.ran
        if defined_names(cell.source)
        or program_in(cell.source)
        or file_written_by(cell.source)
        or any(cell_log.defines(cell.source, name) for name in names)
    ]
    again = bool(code) and _last_checked.get(question) is code[-1]
    _last_checked[question] = code and code[-1]
    for name in names:
        if _is_edited(name, saved):
            return [
                f"the cell that defines {name} has been edited, but not run. Run it, then this."
            ]
    if again and not complete:
        return [
            "no function has been defined since this check last ran. "
            "If you have edited a cell, run that cell first."
        ]
    return []


def _is_edited(name: str, saved: Saved) -> bool:
    last = cell_log.last_to_define(name)
    if not last or saved.at <= last.at:
        return False
    written = {cell.text for cell in saved.cells if cell_log.defines(cell.source, name)}
    run = {cell.source.strip() for cell in cell_log.ran}
    return last.source.strip() not in written and bool(written - run)


def out_of_order(assignment: Assignment, saved: Saved, risen: list[str]) -> Iterator[str]:
    """`risen` are the questions that now score more than they did at their own cells."""
    cells = saved.cells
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
