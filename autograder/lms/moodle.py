"""Moodle: `name_participant_assignsubmission_file/`, and the offline grading worksheet."""

import re

from .sheets import Sheet, read_number
from .system import Column, Piece, Rows, System, first_match, require

_FILE = re.compile(r"([^/]*)_(\d+)_assignsubmission_(file|onlinetext)_?/?(.+)")


def read(files: dict[str, bytes]) -> dict[str, Piece | str | None]:
    pieces: dict[str, Piece | str | None] = {}
    for path in files:
        if match := first_match(_FILE, path):
            name, participant, kind, file = match.groups()
            name = "" if name == "Participant" else name
            piece = Piece(path, participant, name, file, participant)
            pieces[path] = piece if kind == "file" else "it is online text, not a file"
    return pieces


def columns(sheet: Sheet) -> list[Column]:
    _, grade, _ = require(sheet, "Moodle", "Identifier", "Grade", "Last modified (grade)")
    most = sheet.column("Maximum Grade")
    first = next(iter(sheet.rows.values()), None)
    return [Column(grade, "", read_number(first[most]) if first and most is not None else None)]


def fill(sheet: Sheet, column: int, marks: dict[int, str]) -> Rows:
    """The whole worksheet. Moodle passes over a blank grade, and one that has not changed."""
    rows = [[*r[:column], marks.get(n, r[column]), *r[column + 1 :]] for n, r in sheet.rows.items()]
    return [sheet.header, *rows]


def feedback_name(handle: str, file: str) -> str:
    return f"Participant_{handle}_assignsubmission_file_/{file}"


SYSTEM = System("Moodle", ("participant", "lms"), read, columns, fill, feedback_name)
