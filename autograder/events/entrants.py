"""Who takes part in a class event, and under what names."""

import re
from itertools import count, islice
from random import Random

from autograder.checks.assignment.settings import HIDDEN
from autograder.course.anonymising import anonymiser_for
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import Files
from autograder.pages.anonymity import Anonymiser


def host(course: Course, event: str, name: str | None) -> str:
    """The assignment that has this event."""
    hosts = [
        n for n in course.assignments() if (course.source(n) / HIDDEN / f"{event}.py").exists()
    ]
    if name in hosts or (name is None and len(hosts) == 1):
        return name or hosts[0]
    raise KitError(
        f"Name an assignment that has {HIDDEN}/{event}.py: {', '.join(hosts) or 'none do'}."
    )


class Entrants:
    """An assignment's submitters, under the names by which a page shows them."""

    def __init__(self, course: Course, name: str, anonymous: bool) -> None:
        self._course, self.assignment = course, name
        students = course.students(name)
        if not students:
            raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
        self._hide = anonymiser_for(course, name) if anonymous else None
        labels = _numbered(len(students), self._hide) if self._hide else students
        self._students = dict(zip(labels, students, strict=True))
        self.names = list(labels)
        self._label = re.compile(rf"({'|'.join(map(re.escape, labels))}|House player \d)\b")

    def files(self, name: str) -> Files:
        return self._course.submission(self.assignment, self._students[name]).files

    def shown(self, text: str) -> str:
        """Text that a student's code had a part in."""
        if not self._hide:
            return text
        parts = self._label.split(text)  # every second one is a label of ours
        parts[::2] = map(self._hide.scrubbed, parts[::2])
        return "".join(parts)

    def drawn(self, picture: str) -> str:
        return self._hide.markup(picture) if self._hide else picture

    def reasons(self, absent: dict[str, str]) -> list[tuple[str, str]]:
        """A reason can quote a file name, which can be the student's own."""
        return sorted((name, "left out" if self._hide else why) for name, why in absent.items())


def _numbered(size: int, hide: Anonymiser) -> list[str]:
    """In no order, and with no number that could be taken for somebody's id."""
    free = (n for n in count(1) if not (hide.knows(str(n)) or hide.knows(f"Student {n}")))
    return [f"Student {number}" for number in Random().sample(list(islice(free, size)), size)]
