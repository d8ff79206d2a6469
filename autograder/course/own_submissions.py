"""Submissions of our own making, such as the model answer, and how they fall short."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from autograder.cells import Cell
from autograder.checks.report.cell_names import cell_name
from autograder.engine.pools import Pool
from autograder.files import Files
from autograder.model import Job, Master, Progress, Result

from .answers import Answers, Cells
from .readable_folders import SETTING

_DELIMITERS = ("### BEGIN SOLUTION", "### END SOLUTION")


def submission(master: Master, answers: Cells | Callable[[Cell, Cell], str]) -> Files:
    """The released notebooks, with answers by grade id, or made from the model's and the blank."""

    def filled(model: Cell, blank: Cell) -> Cell:
        if not blank.is_answer:
            return blank
        if callable(answers):
            text = answers(model, blank) if blank.is_code else blank.source
        else:
            text = answers.get(blank.grade_id, blank.source)
        lines = (line for line in text.split("\n") if line.strip() not in _DELIMITERS)
        return replace(blank, source="\n".join(lines))

    files = {}
    for name, released in master.released.items():
        cells = list(map(filled, master.model[name], released.cells))
        files[f"{name}.ipynb"] = released._replace(cells=cells).to_bytes()
    return files


def bug_results(
    master: Master, answers: Answers, pool: Pool, progress: Progress | None = None
) -> dict[str, Result]:
    jobs = [
        Job(bug.name, submission(master, answers.with_bug(bug)), is_for_staff=True)
        for bug in answers.bugs
    ]
    progress, results = progress or Progress(), {}
    progress.begin(len(jobs))
    for result in pool.grade(jobs):
        results[result.student] = result
        progress.advance()
    return results


def ungraded(results: Iterable[Result]) -> list[str]:
    return [
        f"“{result.student or 'blank'}” could not be graded: {' '.join(result.notes)}"
        for result in results
        if not result.status.has_marks
    ]


def obstacles_of(model: Result) -> str:
    return (
        f"When the model answer ran, {'; '.join(model.obstacles[:5])}. Install a missing package, "
        f"name a folder in {SETTING}, or choose: autograder confinement off"
    )


def shortfall(master: Master, result: Result) -> list[str]:
    """Each way in which a right answer did not earn everything."""
    who = result.student[0].upper() + result.student[1:]
    if not result.status.has_marks:
        return [f"{who} could not be graded: {' '.join(result.notes).rstrip('.')}."]
    lost = [
        f"{cell_name(cell, master.released[name].cells)} ({score:g} of {cell.points:g})"
        for name, notebook in master.notebooks.items()
        for cell in notebook.tests
        if (score := result.notebooks[name].scores[cell.grade_id] or 0) < cell.points
    ]
    fails = []
    for check in (c for checks in result.checks.values() for c in checks if not c.passed):
        values = check.expected and f"Expected {check.expected}, got {check.actual}."
        fails.append(" ".join(filter(None, [f"{who} fails {check.id}.", check.message, values])))
    return [f"{who} loses marks in {', '.join(lost)}."] if lost and not fails else fails
