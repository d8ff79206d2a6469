"""Which answers are truly blank, and which may only be somewhere else."""

from collections.abc import Iterable
from itertools import dropwhile

from autograder.cells import Cell, defined_names
from autograder.checks.report.cell_names import cell_name
from autograder.files import Files

_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".md", ".txt", ".png", ".jpg", ".jpeg")
NOT_THEIRS = ("timestamp.txt", "submission_secret.txt", "receipt.txt")


def unanswered_cells(
    cells: list[Cell], originals: list[Cell], own_files: Iterable[str]
) -> tuple[list[str], list[str]]:
    """The ids of the blank answers, and a note on each that a person must look for elsewhere."""
    blank, notes = [], []
    prose = _own_prose(cells, originals, own_files)
    for cell in _left_as_released(cells, originals):
        if cell.has_points and prose:
            notes.append(left_for_the_marker(cell, originals, prose))
        else:
            blank.append(cell.grade_id)
    return blank, notes


def left_for_the_marker(answer: Cell, originals: list[Cell], where: str) -> str:
    return f"{cell_name(answer, originals)} is blank, but is left for the marker: see {where}"


def may_hold_prose(file: str) -> bool:
    lists_packages = file.rpartition("/")[2] == "requirements.txt"
    return file.lower().endswith(_DOCUMENTS) and file not in NOT_THEIRS and not lists_packages


def their_own(files: Files, given: Files) -> list[str]:
    """The files that a student added, and those of ours in which they wrote."""
    return sorted(
        name
        for name, data in files.items()
        if name not in given or (data != given[name] and _adds_words(data, given[name]))
    )


def _adds_words(theirs: bytes, ours: bytes) -> bool:
    """A few, so that other figures in a data file are not taken for an answer."""
    return sum(word.isalpha() for word in set(theirs.split()) - set(ours.split())) >= 3


def _left_as_released(cells: list[Cell], originals: list[Cell]) -> list[Cell]:
    """Such answer cells, but for any whose answer may be in another cell."""
    elsewhere: set[str] = set()
    for cell in (cell for cell in cells if not cell.is_locked):
        given = "" if cell.origin is None else originals[cell.origin].source
        elsewhere |= defined_names(cell.source) - defined_names(given)
    return [
        cell
        for cell, following in zip(cells, [*cells[1:], None], strict=True)
        if cell.is_answer
        and cell.text == originals[cell.origin or 0].text
        and (following is None or following.origin is not None)
        and not {cell.grade_id, *defined_names(cell.source)} & elsewhere
    ]


def _own_prose(cells: list[Cell], originals: list[Cell], own_files: Iterable[str]) -> str | None:
    """Where the student has written something that is in no answer cell."""
    for name in own_files:
        if may_hold_prose(name):
            return name
    under_task = False  # what follows a task cell is the answer to that
    for cell in dropwhile(lambda cell: not cell.is_answer, cells):  # past any header or name
        released = ""
        if cell.origin is not None:
            released, under_task = originals[cell.origin].source, cell.is_task
        text = not cell.is_code and not cell.grade_id and not under_task
        if text and len(cell.text) > len(released.strip()):
            return "the text that the student added"
    return None
