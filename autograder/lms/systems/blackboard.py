"""Blackboard: `assignment_username_attempt_time_file` with receipts, and its grade sheet."""

import re
from datetime import datetime

from autograder.files import Files, decode
from autograder.sheets.reading import Sheet

from .common import Column, Piece, Pieces, Rows, System, first_match, narrowed, require

_FILE = re.compile(r"([^/]+)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
_PERSON = re.compile(r"[^:\n]+: *(.*?) *\(([^()\n]+)\)\s*$", re.MULTILINE)
_HEADING = re.compile(r"(.*?) *\[[^:\]]*: *(?:up to )?([\d.,'’\s]*)[^\]]*\] *\|\d+")


def read(files: Files) -> Pieces:
    matches = {path: match for path in files if (match := first_match(_FILE, path))}
    people = {}  # by "assignment_username", in which both parts may hold underscores
    for path, match in matches.items():
        text = decode(files[path]) if match[3] is None else ""
        if (person := _PERSON.match(text)) and match[1].endswith(f"_{person[2]}"):
            people[match[1]] = person[2], person[1]
    titles = {stem.removesuffix(username) for stem, (username, _) in people.items()}
    pieces: Pieces = {}
    for path, match in matches.items():
        stem, when, file = match.groups()
        usernames = [stem.removeprefix(title) for title in titles if stem.startswith(title)]
        if stem not in people and not usernames and stem.count("_") == 1:
            usernames = [stem.partition("_")[2]]
        try:
            time = datetime.strptime(when, "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            pieces[path] = f"{when} is not a time"
            continue
        if stem in people or len(usernames) == 1:
            username, name = people.get(stem) or (usernames[0], "")
            pieces[path] = Piece(path, username, name, file or "receipt.txt", time=time)
        else:
            pieces[path] = "without its .txt receipt, its username cannot be told from the title"
    return pieces


def columns(sheet: Sheet) -> list[Column]:
    require(sheet, "Blackboard", "Username")
    found = ((i, _HEADING.fullmatch(heading)) for i, heading in enumerate(sheet.header))
    return [Column(i, match[1], match[2].strip()) for i, match in found if match]


def fill(sheet: Sheet, column: Column, marks: dict[int, str]) -> Rows:
    return narrowed(sheet, ["Last Name", "First Name", "Username", "Student ID"], column, marks)


SYSTEM = System("Blackboard", ("username", "lms"), read, columns, fill)
