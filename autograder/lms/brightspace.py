"""Brightspace: `user-assignment - name - time/`, and the grade export."""

import re
from datetime import datetime

from .sheets import Sheet, read_number
from .system import Column, Piece, Rows, System, first_match, headed, narrowed, require

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_FILE = re.compile(
    r"(?P<handle>(?P<user>\d+)-\d+ - (?P<name>[^/]+?) - "
    r"(?P<month>[A-Za-z]{3})[a-z]*\.? (?P<day>\d+), (?P<year>\d{4})\s"
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)\s(?P<half>[AP]M))(?:/| - )(?P<file>.+)"
)
_HEADING = re.compile(r"(.*) Points Grade(?: *<.*?MaxPoints:([\d.,]+).*>| *<.*>)?")
_END = "End-of-Line Indicator"


def read(files: dict[str, bytes]) -> dict[str, Piece | str | None]:
    pieces: dict[str, Piece | str | None] = {}
    for path in files:
        if match := first_match(_FILE, path):
            hour = int(match["hour"]) % 12 + 12 * (match["half"] == "PM")  # so "115 PM" is 13:15
            try:
                month = _MONTHS.index(match["month"].lower()) + 1
                time = datetime(
                    int(match["year"]), month, int(match["day"]), hour, int(match["minute"])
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


def _identity(sheet: Sheet) -> list[int]:
    found = headed(sheet, "OrgDefinedId") + headed(sheet, "Username")
    return found or require(sheet, "Brightspace", "OrgDefinedId")


def columns(sheet: Sheet) -> list[Column]:
    _identity(sheet)
    found = ((i, _HEADING.fullmatch(heading)) for i, heading in enumerate(sheet.header))
    return [Column(i, match[1], read_number(match[2] or "")) for i, match in found if match]


def fill(sheet: Sheet, column: int, marks: dict[int, str]) -> Rows:
    header, *rows = narrowed(sheet, _identity(sheet), column, marks)
    return [[*header, _END], *([*row, "#"] for row in rows)]


# The number in a folder's name is not in the grade export, so names must do the matching.
SYSTEM = System(
    "Brightspace", ("lms",), read, columns, fill, lambda handle, file: f"{handle}/{file}"
)
