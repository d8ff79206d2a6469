"""A person's folder name, and whether two spellings may be of one person's name."""

import re

from autograder.course.people import squashed
from autograder.files import digest, storable

from .roster import Person, Roster


def folder_name(student: str) -> str:
    """An id that is safe as a folder's name, and to nbgrader."""
    return storable(re.sub(r"[^\w@.-]+", "_", student).strip(".")[:60] or "_")


def student_id(roster: Roster, person: Person) -> str:
    """Their folder's name. One that would be another person's too is made different."""
    if person.student:
        return person.student
    name = folder_name(person.id)
    if name != person.id:
        others = (other for other in roster.people if other.row != person.row)
        if any(folder_name(other.id).casefold() == name.casefold() for other in others):
            return f"{name[:53]}-{digest({person.id: b''})[:6]}"
    return name


def shares_a_name(name: str, person: Person) -> bool:
    """Canvas runs a name's words together, so they are looked for inside it."""
    words = [word for word in map(squashed, re.split(r"[\s,_-]+", person.name)) if word]
    theirs = set(map(squashed, re.split(r"[\s,_-]+", name)))
    run_together = len(theirs) == 1 and any(w in squashed(name) for w in words if len(w) > 1)
    return not (squashed(name) and words) or bool(theirs & set(words)) or run_together


def words_of(text: str) -> set[str]:
    return set(map(squashed, re.split(r"[\W_]+", text))) - {""}


def is_part_of(label: str, person: Person) -> bool:
    """Of their name, as Bob is."""
    return bool(words_of(label)) and words_of(label) <= words_of(person.name)
