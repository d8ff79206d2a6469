"""The people in a sheet, and finding one of them without ever guessing between two."""

import re
from collections import defaultdict
from typing import NamedTuple

from autograder.course.people import name_keys, squashed
from autograder.errors import KitError

from .reading import GROUP_HEADINGS, ID_ROLES, Sheet

OURS = "student"  # the role of an id in the course
ANY_ID = (*ID_ROLES, OURS)
STUDENT_VIEW = ("studenttest", "teststudent")  # the names of Canvas's Test Student


class Person(NamedTuple):
    row: int  # below 0 for somebody whom only the course knows
    ids: dict[str, str]  # by role, in order of preference
    first: str
    last: str
    student: str = ""  # their id in the course, once `enrolment` has found it

    @property
    def id(self) -> str:
        return next(iter(self.ids.values()), self.student)

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.student})" if self.name else self.student


class NoMatch(Exception):
    """Nobody fits, or more than one person does."""


class Unknown(NoMatch):
    """Nobody fits."""


class Roster:
    def __init__(self, sheet: Sheet, by_name: bool = False) -> None:
        """`by_name` keeps the people of a sheet that has only names."""
        self._title = sheet.path.name
        self.is_whole = True  # so that whoever is not in it is not in the class
        self._names_only = by_name and not any(map(sheet.columns, ID_ROLES))
        self.sheet, self._statuses = sheet, sheet.under("Status")
        groups = (group for heading in GROUP_HEADINGS for group in sheet.under(heading).values())
        self.group_names = set(map(squashed, groups)) - {""}
        self.people: list[Person] = []
        self.by_row: dict[int, Person] = {}  # one person may have several rows
        self.skipped: list[int] = []  # rows with a name but no id
        self._by_id: dict[tuple[str, str], list[Person]] = defaultdict(list)
        self._by_number: dict[tuple[str, str], list[Person]] = defaultdict(list)
        self._by_name: dict[str, list[Person]] = defaultdict(list)
        for role in ID_ROLES:
            headings = [squashed(sheet.header[i]) for i in sheet.columns(role)]
            if len(set(headings)) < len(headings):
                raise KitError(f"{sheet.path} has two columns headed {headings[0]!r}. Remove one.")
        nobody = student_view_rows(sheet)
        for row, cells in sheet.rows.items():
            if row not in nobody:
                self._add(self._read_person(row, cells))

    def _read_person(self, row: int, cells: list[str]) -> Person:
        def cell(role: str) -> str:
            return next((cells[i] for i in self.sheet.columns(role) if cells[i]), "")

        ids = {role: re.sub(r"""^[#']|^="(.*)"$""", r"\1", cell(role)) for role in ID_ROLES}
        ids["participant"] = re.sub(r"^\D+(?=\d+$)", "", ids["participant"])
        ids = {role: re.sub(r"^(\d+)[.,]00?$", r"\1", value) for role, value in ids.items()}
        for value in ids.values():
            if re.fullmatch(
                r"\d[.,]\d+E\+?\d+|\d+[.,]\d+|\d{1,3}([, .']\d{3})+", value, re.IGNORECASE
            ):
                raise KitError(
                    f"{self.sheet.path}, row {row}: a spreadsheet has turned the id {value} into "
                    "a number. Download the sheet again, and keep that column as text."
                )
        first, last, whole = cell("first"), cell("last"), cell("name")
        if any("\n" in text for text in (*ids.values(), first, last, whole)):
            raise KitError(f"{self.sheet.path}, row {row} has a quote mark left open. Close it.")
        if whole and not (first and last):
            last, comma, first = whole.partition(",")
            first, _, last = (first, "", last) if comma else whole.rpartition(" ")
        return Person(
            row, {role: v for role, v in ids.items() if squashed(v)}, first.strip(), last.strip()
        )

    def _add(self, person: Person) -> None:
        if not person.ids and not (person.name and self._names_only):
            if person.name and squashed(person.name) != "pointspossible":
                self.skipped.append(person.row)
            return
        if squashed(person.id) in ("total", "totals", "average") and not person.name:
            return
        role = next(iter(person.ids), "")
        for twin in self._by_id.get((role, person.id.casefold()), ()):
            if twin[1:] != person[1:]:
                raise KitError(
                    f"{self.sheet.path}: rows {twin.row} and {person.row} differ, but share the id "
                    f"{person.id}. Correct one of them."
                )
            self.by_row[person.row] = twin
            return
        self.by_row[person.row] = person
        self._index(person)

    def know(self, people: list[Person]) -> None:
        """In place of the sheet's own, whose rows they keep."""
        self._title = "the roster"
        for index in (self.people, self._by_id, self._by_number, self._by_name):
            index.clear()
        for person in people:
            self._index(person)
        by_first_row = {person.row: person for person in people}
        self.by_row = {row: by_first_row[person.row] for row, person in self.by_row.items()}

    def _index(self, person: Person) -> None:
        self.people.append(person)
        if person.student:
            self._by_id[OURS, person.student.casefold()].append(person)
        for role, value in person.ids.items():
            self._by_id[role, value.casefold()].append(person)
            if value.isdecimal():  # for when a spreadsheet has dropped the zeros on one side
                self._by_number[role, value.lstrip("0")].append(person)
        for key in name_keys(person.name) | name_keys(f"{person.last} {person.first}"):
            self._by_name[key].append(person)

    def _status(self, person: Person) -> list[str]:
        """The words of Moodle's column."""
        return re.findall(r"\w+", self._statuses.get(person.row, "").lower())

    def is_late(self, person: Person) -> bool | None:
        """None if the sheet does not say."""
        status = self._status(person)
        return "late" in status if {"late", "submitted"} & set(status) else None

    def with_id(self, value: str, roles: tuple[str, ...] = ANY_ID) -> list[Person]:
        exact = [p for role in roles for p in self._by_id.get((role, value.casefold()), ())]
        loose = [p for role in roles for p in self._by_number.get((role, value.lstrip("0")), ())]
        return list({person.row: person for person in exact or loose}.values())

    def named(self, name: str) -> list[Person]:
        found = (person for key in name_keys(name) for person in self._by_name.get(key, ()))
        return list({person.row: person for person in found}.values())

    def find(self, key: str, name: str, roles: tuple[str, ...], by_name: bool) -> Person:
        found = self.with_id(key, roles) or (self.named(name) if by_name else [])
        if len(found) > 1:
            raise NoMatch(
                f"it fits {' and '.join(sorted(p.student or p.id for p in found))}; "
                f"give the right one {key} in a roster column headed LMS ID"
            )
        if not found:
            raise Unknown(f"{name or key} is not in {self._title}")
        namesakes = self.named(name)
        if namesakes and found[0] not in namesakes and found[0].ids.get("lms") != key:
            raise NoMatch(f"its id is {found[0].name}'s in the roster, but its name is not")
        return found[0]


def student_view_rows(sheet: Sheet) -> set[int]:
    """The account behind Canvas's Student View. It has no SIS id, and its login is a hash.

    Its name is in the language of whoever first used it, but it always comes last.
    """
    if sheet.column("ID") is None or sheet.column("Section") is None:
        return set()
    numbers, logins = sheet.under("SIS User ID"), sheet.under("SIS Login ID")
    hashed = [row for row, login in logins.items() if re.fullmatch("[0-9a-f]{40}", login)]
    names = [sheet.under(heading) for heading in ("Student", "LastName", "FirstName")]
    rows = set()
    for row in sheet.rows:
        is_named = squashed("".join(part.get(row, "") for part in names)) in STUDENT_VIEW
        is_last = hashed == [row] and row == max(sheet.rows)
        has_login = logins.get(row) and row not in hashed
        if (is_named or is_last) and not has_login and not numbers.get(row):
            rows.add(row)
    return rows
