"""What each system's module provides, and what they share."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from autograder.errors import KitError
from autograder.files import Files
from autograder.sheets.reading import Sheet


class Piece(NamedTuple):
    """One file of a download, with what its name says."""

    path: str
    key: str  # who, as the system says it
    name: str
    file: str  # the student's own name for it
    handle: str = ""  # what the system needs to see in a feedback zip
    time: datetime | None = None  # local time
    order: int = 0  # of attempts, where there is no time
    late: bool = False


class Column(NamedTuple):
    """A column that takes marks."""

    at: int
    title: str
    most: str  # its maximum, as the sheet spells it


Pieces = dict[str, Piece | str | None]  # by path; or why it is not placed, or None to ignore it
ByKey = dict[str, list[Piece]]  # the files of each person or group
Rows = list[list[str]]


class System(NamedTuple):
    title: str
    roles: tuple[str, ...]  # the roster's columns that hold this system's key
    read: Callable[[Files], Pieces]
    columns: Callable[[Sheet], list[Column]]
    fill: Callable[[Sheet, Column, dict[int, str]], Rows]  # the marks are by row number
    feedback_name: Callable[[str, str], str] | None = None  # from a handle and a file name
    orders_attempts: bool = True  # by the download itself, with no roster


def tails(path: str) -> Iterator[str]:
    """A path, then the same without its first folder, and so on: downloads get zipped again."""
    parts = path.split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def first_match(pattern: re.Pattern[str], path: str) -> re.Match[str] | None:
    return next(filter(None, map(pattern.fullmatch, tails(path))), None)


def require(sheet: Sheet, system: str, *headings: str) -> list[int]:
    found = [sheet.column(heading) for heading in headings]
    if None in found:
        raise KitError(
            f"{sheet.path} has no column {headings[found.index(None)]!r}, so it is not the sheet "
            f"that {system} exports. Download that, and give it as --sheet."
        )
    return [at for at in found if at is not None]


def narrowed(sheet: Sheet, headings: list[str], column: Column, marks: dict[int, str]) -> Rows:
    """Only the students and the column that we have marks for, so that nothing else can change.

    The other columns are those of `headings` that the sheet has, in that order and spelling.
    """
    keep = {heading: at for heading in headings if (at := sheet.column(heading)) is not None}
    rows = [
        [*(sheet.rows[row][at] for at in keep.values()), mark]
        for row, mark in sorted(marks.items())
    ]
    return [[*keep, sheet.header[column.at]], *rows]
