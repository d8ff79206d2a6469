"""Canvas: `name[_LATE]_user_attachment_file`, and the gradebook's CSV."""

import re
from collections import Counter, defaultdict

from autograder.course.people import squashed
from autograder.files import Files
from autograder.sheets.reading import Sheet
from autograder.sheets.roster import STUDENT_VIEW, student_view_rows

from .canvas_names import as_one_attempt
from .common import (
    ByKey,
    Column,
    Piece,
    Pieces,
    Rows,
    System,
    first_match,
    narrowed,
    require,
    tails,
)

_IDS = re.compile(r"(?:^|(?<=_))(?=([1-9]\d*|anon_[A-Za-z0-9]+)_([1-9]\d*)_(.+))")
_ENTRY = re.compile(r"[^/]*_(\d+|anon_\w+)_(text|link)\.html")
_IDENTITY = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"]
_IDENTITY += ["Integration ID", "Root Account", "Section"]


def _readings(path: str) -> list[Piece]:
    """Names and files may hold digits and underscores too, so there can be more than one."""
    for tail in tails(path):
        pieces = []
        for match in _IDS.finditer(tail):
            before, (user, attachment, file) = tail[: match.start()], match.groups()
            if (
                "/" not in before
                and (before or user.startswith("anon"))
                and not before.endswith("anon_")
            ):
                name = re.sub(r"(?i)(^|_)late_$|_$", "", before)
                late = before[len(name) :].strip("_") != ""
                handle = f"{before}{user}_{attachment}"
                pieces.append(
                    Piece(path, user, name, file, handle, order=int(attachment), late=late)
                )
        if pieces:
            return pieces
    return []


def _shape(piece: Piece) -> tuple[int, int]:
    return len(piece.key), len(str(piece.order))


def read(files: Files) -> Pieces:
    readings = {path: _readings(path) for path in files}
    usual = Counter(_shape(found[0]) for found in readings.values() if len(found) == 1)
    pieces: Pieces = {}
    for path, found in readings.items():
        likely = found if len(found) == 1 else [piece for piece in found if usual[_shape(piece)]]
        if len(likely) == 1:
            pieces[path] = likely[0]
        elif found:
            pieces[path] = f"its user id could be {' or '.join(p.key for p in found)}; rename it"
        elif first_match(_ENTRY, path):
            pieces[path] = "it is a text or link entry, not a file"
    people = {(piece.key, piece.name) for piece in pieces.values() if isinstance(piece, Piece)}
    if len(people) > len(dict(people)):  # one id with two names: these numbers are not Canvas's
        return {}
    by_student = defaultdict(list)
    for piece in pieces.values():
        if isinstance(piece, Piece):
            by_student[piece.key].append(piece)
    current = (piece for theirs in by_student.values() for piece in as_one_attempt(theirs, files))
    return pieces | {piece.path: piece for piece in current}


def student_view_keys(pieces: ByKey, sheet: Sheet) -> set[str]:
    """Its user id in a download. Only a sheet can show that a real student has that name."""
    ids = sheet.under("ID")
    listed = {ids[row] for row in student_view_rows(sheet)}
    named = {key for key, theirs in pieces.items() if theirs[0].name in STUDENT_VIEW}
    return (listed & pieces.keys()) | (named - set(ids.values()))


def _points_row(sheet: Sheet) -> list[str] | None:
    return next(
        (row for row in sheet.rows.values() if "pointspossible" in map(squashed, row)), None
    )


def columns(sheet: Sheet) -> list[Column]:
    require(sheet, "Canvas", "ID", "Section")
    require(sheet, "Canvas", "Student" if sheet.column("LastName") is None else "FirstName")
    points = _points_row(sheet) or [""] * len(sheet.header)
    found = ((i, re.fullmatch(r"(.*) \(\d+\)", heading)) for i, heading in enumerate(sheet.header))
    return [Column(i, match[1], points[i]) for i, match in found if match]


def fill(sheet: Sheet, column: Column, marks: dict[int, str]) -> Rows:
    """There is no Points Possible row, from which Canvas would set the assignment's maximum."""
    return narrowed(sheet, _IDENTITY, column, marks)


SYSTEM = System(
    "Canvas", ("id", "lms"), read, columns, fill, lambda handle, file: f"{handle}_{file}"
)
