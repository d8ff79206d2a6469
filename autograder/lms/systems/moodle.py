"""Moodle: `name_participant_assignsubmission_file/`, and the offline grading worksheet."""

import re

from autograder.errors import KitError
from autograder.files import Files
from autograder.sheets.reading import Sheet

from .common import Column, Piece, Pieces, Rows, System, first_match, require

# Moodle reads only the grade from these. It would store any other, such as the comments, which
# the worksheet holds without their links and pictures.
_SENT_BACK = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade"]
_SENT_BACK += ["Maximum Grade", "Last modified (submission)", "Last modified (grade)"]
_FILE = re.compile(r"([^/]*)_(\d+)_assignsubmission_(file|onlinetext)_?/?(.+)")
_DEFAULT_GROUP = re.compile(r"[^/_]+__?assignsubmission_.+")  # which alone has no number


def read(files: Files) -> Pieces:
    pieces: Pieces = {}
    for path in files:
        if first_match(_DEFAULT_GROUP, path):
            pieces[path] = "it is from Moodle's default group, which is everyone in no one group"
        elif match := first_match(_FILE, path):
            name, participant, kind, file = match.groups()
            name = "" if name == "Participant" else name
            piece = Piece(path, participant, name, file, participant)
            pieces[path] = piece if kind == "file" else "it is online text, not a file"
    return pieces


def is_worksheet(sheet: Sheet) -> bool:
    return None not in map(sheet.column, ("Identifier", "Last modified (grade)"))


def columns(sheet: Sheet) -> list[Column]:
    _, grade, _ = require(sheet, "Moodle", "Identifier", "Grade", "Last modified (grade)")
    if sheet.column("Scale") is not None:
        raise KitError(
            f"{sheet.path} is for an assignment graded on a scale, which takes no marks. "
            "In Moodle, set its grade type to Point, and download the worksheet again."
        )
    maxima = set(sheet.under("Maximum Grade").values()) - {""}
    return [Column(grade, "", " and ".join(sorted(maxima)))]


def fill(sheet: Sheet, column: Column, marks: dict[int, str]) -> Rows:
    """Only the marked students. Another's grade is rounded in the worksheet, and would stay so."""
    keep = {heading: at for heading in _SENT_BACK if (at := sheet.column(heading)) is not None}
    rows = [
        [mark if at == column.at else sheet.rows[row][at] for at in keep.values()]
        for row, mark in sorted(marks.items())
    ]
    return [list(keep), *rows]


def feedback_name(handle: str, file: str) -> str:
    return f"Participant_{handle}_assignsubmission_file_/{file}"


SYSTEM = System("Moodle", ("participant", "lms"), read, columns, fill, feedback_name, False)
