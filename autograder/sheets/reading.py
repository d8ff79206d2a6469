"""Rosters and grade sheets, read as people save them."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from babel.numbers import NumberFormatError, get_group_symbol, parse_decimal

from autograder.course.people import squashed
from autograder.errors import KitError
from autograder.files import decode

MOST_BYTES, MOST_ROWS, MOST_COLUMNS = 20 * 2**20, 50_000, 2_000

# What each heading means, once it is in small letters with only its letters and digits left.
# The kinds of id are in order of preference for naming a student's folder.
ID_ROLES = {
    "id": "id userid canvasid canvasuserid",
    "username": "username login loginid sisloginid netid",
    "number": "orgdefinedid studentid studentnumber studentno idnumber sisuserid",
    "email": "email emailaddress",
    "participant": "identifier",
    "lms": "lmsid lmsuserid",
}
NAME_ROLES = {
    "name": "name student fullname studentname",
    "first": "firstname first givenname forename",
    "last": "lastname last surname familyname",
}
GROUP_HEADINGS = ["Group", "Groups", "Group name", "Team", "Team name", "Project group"]
GROUP_HEADINGS += ["Group number", "Group no", "Group ID", "Team number", "Team no", "Team ID"]
_HAS_ID = MOST_COLUMNS  # so that a header with an id outscores any with only names
_ROLE_OF = {word: role for role, words in (ID_ROLES | NAME_ROLES).items() for word in words.split()}


@dataclass
class Sheet:
    path: Path
    header: list[str]
    rows: dict[int, list[str]]  # by row number in the file, each as long as the header

    def columns(self, role: str) -> list[int]:
        headings = list(map(squashed, self.header))
        # In Canvas's sheet of groups, user_id is the registry's number and not Canvas's own.
        roles = _ROLE_OF | {"userid": "number"} if "canvasuserid" in headings else _ROLE_OF
        return [i for i, heading in enumerate(headings) if roles.get(heading) == role]

    def under(self, heading: str) -> dict[int, str]:
        """A column's cells, by row number. It is empty if there is no such column."""
        at = self.column(heading)
        return {} if at is None else {number: row[at] for number, row in self.rows.items()}

    def column(self, heading: str) -> int | None:
        return next(
            (i for i, h in enumerate(self.header) if squashed(h) == squashed(heading)), None
        )


def read_sheet(path: Path) -> Sheet:
    if path.stat().st_size > MOST_BYTES:
        raise KitError(f"{path} is past the limit of 20 MB. Save only the class list.")
    data = path.read_bytes()
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise KitError(f"{path} is in Excel's old format. Save it as .xlsx or CSV.")
    if data.startswith(b"PK\x03\x04"):
        tables = [table for table in _read_workbook(path, data) if _find_header(table)[0]]
        tables = [table for table in tables if _find_header(table)[0] > _HAS_ID] or tables
        if len(tables) > 1:
            raise KitError(
                f"{path} has {len(tables)} sheets that look like rosters. Save just one."
            )
    else:
        tables = [_read_text(path, decode(data))]
    table = tables[0] if tables else []
    score, at = _find_header(table)
    if not score:
        raise KitError(
            f"{path} has no heading that identifies students. "
            "Head a column ID, Username, Student ID, Email, Identifier or Name."
        )
    header = table[at]
    while not header[-1]:
        header = header[:-1]
    rows = {}
    for number, row in enumerate(table[at + 1 :], start=at + 2):
        if any(row[len(table[at]) :]):
            raise KitError(
                f"{path}, row {number} has more cells than the header. Quote its commas."
            )
        if any(row) and row[: len(header)] != header:
            rows[number] = (row + [""] * len(header))[: len(header)]
    if len(rows) > MOST_ROWS:
        raise KitError(f"{path} is past the limit of {MOST_ROWS:,} rows. Save only the class list.")
    return Sheet(path, header, rows)


def _find_header(table: list[list[str]]) -> tuple[int, int]:
    """A score for the early row with the most headings known, and where that row is."""
    best = (0, 0)
    for at, row in enumerate(table[:50]):
        roles = [role for cell in row if (role := _ROLE_OF.get(squashed(cell)))]
        has_id = bool(set(roles) & set(ID_ROLES))
        if has_id or "name" in roles or {"first", "last"} <= set(roles):
            best = max(best, (len(roles) + _HAS_ID * has_id, -at))
    return best[0], -best[1]


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ")).strip().strip("\ufeff\u200b\x1a")


def _read_text(path: Path, text: str) -> list[list[str]]:
    def rows(lines: Iterable[str], delimiter: str) -> list[list[str]]:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
        try:
            return [[_tidy(cell) for cell in row] for row in reader]
        except csv.Error as error:
            raise KitError(
                f"{path}, line {reader.line_num}: {error}. Save it again as CSV."
            ) from None

    lines = io.StringIO(text, newline="").readlines()
    delimiter = max(",;\t|", key=lambda d: _find_header(rows(lines[:60], d))[0])
    return rows(lines, delimiter)


def _read_workbook(path: Path, data: bytes) -> list[list[list[str]]]:
    import openpyxl

    try:
        if sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(data)).infolist()) > 10 * MOST_BYTES:
            raise ValueError("it unpacks to more than 200 MB")
        workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        tables = []
        for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()
            rows = islice(sheet.iter_rows(), 2 * MOST_ROWS)
            table = [[_cell_text(cell) for cell in row[:MOST_COLUMNS]] for row in rows]
            width = max(map(len, table), default=0)
            tables.append([row + [""] * (width - len(row)) for row in table])
    except Exception as error:  # openpyxl raises whatever its parsers do
        raise KitError(f"{path} is not a readable .xlsx file ({error}). Save it as CSV.") from None
    return tables


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) in (int, float) and value == int(value):
        zeros = re.fullmatch("0+", cell.number_format or "")  # how Excel shows leading zeros
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return "" if value is None else _tidy(str(value))


def readings_of(text: str) -> set[float]:
    """Each number that this text is in some locale. 1,000 is two."""
    text = re.sub(r"\s", "\u202f", text.strip())
    swiss = re.sub(r"['’]", get_group_symbol("de_CH"), text)
    found = set()
    for locale in ("en", "en_IN", "de", "fr", "de_CH"):
        spelling = swiss if locale == "de_CH" else text
        with suppress(NumberFormatError):
            found.add(float(parse_decimal(spelling, locale, strict=True)))
    return {value for value in found if math.isfinite(value)}
