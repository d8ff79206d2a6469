"""The course's one roster: the gradebook's students, with every other id that a sheet gave them."""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from autograder.errors import KitError
from autograder.stored import store, stored

from .folder import Course

FORMAT = 1

Ids = dict[str, str]  # by kind, such as "username", or "participant:hw1" for one assignment


@lru_cache(maxsize=4096)
def squashed(text: str) -> str:
    """Letters and digits only, in small letters and without accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if c.isalnum())


def name_keys(name: str) -> set[str]:
    """A name's words in any order, and all run together, as Canvas writes them."""
    words = [word for word in map(squashed, re.split(r"[\s,_]+", name)) if word]
    return {" ".join(sorted(words)), "".join(words)} - {""}


class Enrolled(NamedTuple):
    id: str  # in the gradebook, and the name of their folders
    first: str
    last: str
    ids: Ids

    @property
    def name(self) -> str:
        return f"{self.first} {self.last}".strip()

    def is_named(self, name: str) -> bool:
        return bool(
            name_keys(name) & (name_keys(self.name or self.id) | name_keys(self.last + self.first))
        )


def _file(course: Course) -> Path:
    return course.root / "imports" / "roster.json"


def store_ids(course: Course, ids: dict[str, Ids], has_class_list: bool) -> None:
    store(_file(course), FORMAT, {"ids": ids, "has_class_list": has_class_list})


def stored_ids(course: Course) -> dict[str, Ids]:
    with stored(_file(course), FORMAT, "Delete it, and give --roster again.") as file:
        return dict(file.get("ids", {}))


class People:
    """Everyone in the gradebook or in `submitted`. Reading it takes no lock and writes nothing."""

    def __init__(self, course: Course) -> None:
        with stored(_file(course), FORMAT, "Delete it, and give --roster again.") as file:
            ids = {student: dict(theirs) for student, theirs in file.get("ids", {}).items()}
            self.has_class_list = bool(file.get("has_class_list"))
        submitters = {s for name in course.assignments() for s in course.students(name)}
        found = {s: Enrolled(s, "", "", ids.get(s, {})) for s in submitters}
        for student, first, last, email in _in_the_gradebook(course):
            theirs = ids.get(student, {}) | ({"email": email} if email else {})
            found[student] = Enrolled(student, first or "", last or "", theirs)
        self.everyone: dict[str, Enrolled] = dict(sorted(found.items()))

    def name(self, student: str) -> str:
        """Such as "Gus Gray", or their id if we have no name."""
        return (student in self.everyone and self.everyone[student].name) or student

    def label(self, student: str) -> str:
        """Such as "Gus Gray (105)", for where namesakes must be told apart."""
        return student if (name := self.name(student)) == student else f"{name} ({student})"

    def find(self, text: str) -> str:
        """The id of the one person who has this id, of any kind, or this whole name."""
        if text in self.everyone:
            return text
        wanted, everyone = text.strip().casefold(), self.everyone.values()
        fits = [s.id for s in everyone if wanted in map(str.casefold, [s.id, *s.ids.values()])]
        fits = fits or [s.id for s in everyone if s.is_named(text) or self.label(s.id) == text]
        if len(fits) == 1:
            return fits[0]
        if fits:
            raise KitError(f"{text!r} fits {' and '.join(map(self.label, fits))}. Give the id.")
        near = [s.id for s in everyone if squashed(text) and squashed(text) in squashed(s.name)]
        hint = f"Do you mean {' or '.join(map(self.label, near[:5]))}?" if near else ""
        raise KitError(f"There is no student {text!r}. {hint or 'Give a whole name, or an id.'}")


def _in_the_gradebook(course: Course) -> list[tuple[str, str | None, str | None, str | None]]:
    if course.lacks_gradebook:
        return []
    with course.gradebook() as gradebook:
        return [(s.id, s.first_name, s.last_name, s.email) for s in gradebook.students]
