"""The people in a sheet, and finding one of them without ever guessing between two."""

import re
from collections import defaultdict
from typing import NamedTuple

from autograder.errors import KitError

from .sheets import GROUP_HEADINGS, ID_ROLES, Sheet, squashed

_CAUTIONS = {  # by a word of Moodle's status
    "draft": "These were drafts that were never submitted, and count as any other work does: {}.",
    "extension": "These have an extension in Moodle. Give it here too, with autograder extend: {}.",
}


class Person(NamedTuple):
    row: int
    ids: dict[str, str]  # by role, in order of preference
    first: str
    last: str

    @property
    def id(self) -> str:
        return next(iter(self.ids.values()))

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()


class NoMatch(Exception):
    """Nobody fits, or more than one person does."""


def _name_keys(name: str) -> set[str]:
    """A name's words in any order, and all run together, as Canvas writes them."""
    words = [word for word in map(squashed, re.split(r"[\s,_]+", name)) if word]
    return {" ".join(sorted(words)), "".join(words)} - {""}


class Roster:
    def __init__(self, sheet: Sheet) -> None:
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
        for row, cells in sheet.rows.items():
            self._add(self._read_person(row, cells))

    def _read_person(self, row: int, cells: list[str]) -> Person:
        def cell(role: str) -> str:
            return next((cells[i] for i in self.sheet.columns(role) if cells[i]), "")

        ids = {role: re.sub(r"""^[#']|^="(.*)"$""", r"\1", cell(role)) for role in ID_ROLES}
        ids["participant"] = re.sub(r"^\D+(?=\d+$)", "", ids["participant"])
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
        if not person.ids:
            if person.name and squashed(person.name) != "pointspossible":
                self.skipped.append(person.row)
            return
        role = next(iter(person.ids))
        for twin in self._by_id.get((role, person.id.casefold()), ()):
            if twin[1:] != person[1:]:
                raise KitError(
                    f"{self.sheet.path}: rows {twin.row} and {person.row} differ, but share the id "
                    f"{person.id}. Correct one of them."
                )
            self.by_row[person.row] = twin
            return
        self.people.append(person)
        self.by_row[person.row] = person
        for role, value in person.ids.items():
            self._by_id[role, value.casefold()].append(person)
            if value.isdecimal():  # for when a spreadsheet has dropped the zeros on one side
                self._by_number[role, value.lstrip("0")].append(person)
        for key in _name_keys(person.name) | _name_keys(f"{person.last} {person.first}"):
            self._by_name[key].append(person)

    def _status(self, person: Person) -> list[str]:
        """The words of Moodle's column."""
        return re.findall(r"\w+", self._statuses.get(person.row, "").lower())

    def is_late(self, person: Person) -> bool:
        return "late" in self._status(person)

    def cautions(self, people: dict[str, Person]) -> list[str]:
        found = {
            word: [s for s, p in people.items() if word in self._status(p)] for word in _CAUTIONS
        }
        return [_CAUTIONS[word].format(", ".join(who)) for word, who in found.items() if who]

    def with_id(self, value: str, roles: tuple[str, ...] = tuple(ID_ROLES)) -> list[Person]:
        exact = [p for role in roles for p in self._by_id.get((role, value.casefold()), ())]
        loose = [p for role in roles for p in self._by_number.get((role, value.lstrip("0")), ())]
        return list({person.row: person for person in exact or loose}.values())

    def named(self, name: str) -> list[Person]:
        found = (person for key in _name_keys(name) for person in self._by_name.get(key, ()))
        return list({person.row: person for person in found}.values())

    def find(self, key: str, name: str, roles: tuple[str, ...], by_name: bool) -> Person:
        found = self.with_id(key, roles) or (self.named(name) if by_name else [])
        if len(found) > 1:
            raise NoMatch(
                f"it fits {' and '.join(sorted(person.id for person in found))}; "
                f"give the right one {key} in a roster column headed LMS ID"
            )
        if not found:
            raise NoMatch(f"{name or key} is not in {self.sheet.path.name}")
        namesakes = self.named(name)
        if namesakes and found[0] not in namesakes and found[0].ids.get("lms") != key:
            raise NoMatch(f"its id is {found[0].name}'s in the roster, but its name is not")
        return found[0]
