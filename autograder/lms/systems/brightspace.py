"""Brightspace: `user-assignment - name - time/`, and the grade export."""

import re

from dateutil import parser

from autograder.files import Files
from autograder.sheets.reading import Sheet

from .common import Column, Piece, Pieces, Rows, System, first_match, narrowed, require

_FILE = re.compile(
    r"(?P<handle>(?P<user>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<date>[A-Za-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [A-Za-z]{3,9}\.?,? \d{4}),?\s"
    r"(?P<hour>\d\d?)[:_.]?(?P<minute>\d\d)(?P<half>\s?[AaPp]\.?[Mm]\.?)?)(?:/| - )(?P<file>.+)"
)
_HEADING = re.compile(r"(.*) Points Grade(?: *<.*?MaxPoints:([\d.,'’\s]+).*>| *<.*>)?")
_END = "End-of-Line Indicator"


def read(files: Files) -> Pieces:
    pieces: Pieces = {}
    for path in files:
        if match := first_match(_FILE, path):
            try:  # the colon is put back, so that "115 PM" is 13:15
                time = parser.parse(
                    f"{match['date']} {match['hour']}:{match['minute']}{match['half'] or ''}"
                )
            except ValueError:
                pieces[path] = "the time in its name is not a time"
            else:
                name = match["name"].rpartition(" - ")[2]  # some sites put a username first
                pieces[path] = Piece(
                    path, match["user"], name, match["file"], match["handle"], time
                )
    indexes = [path for path in files if path.endswith("index.html") and path not in pieces]
    return pieces | dict.fromkeys(indexes) if pieces else {}


def columns(sheet: Sheet) -> list[Column]:
    if sheet.column("Username") is None:
        require(sheet, "Brightspace", "OrgDefinedId")
    found = ((i, _HEADING.fullmatch(heading)) for i, heading in enumerate(sheet.header))
    return [Column(i, match[1], (match[2] or "").strip()) for i, match in found if match]


def fill(sheet: Sheet, column: Column, marks: dict[int, str]) -> Rows:
    header, *rows = narrowed(sheet, ["OrgDefinedId", "Username"], column, marks)
    return [[*header, _END], *([*row, "#"] for row in rows)]


# The number in a folder's name is not in the grade export, so names must do the matching.
SYSTEM = System(
    "Brightspace", ("lms",), read, columns, fill, lambda handle, file: f"{handle}/{file}"
)
