"""Who takes part in a class event, and under what names."""

from random import Random

from autograder.checks.assignment import HIDDEN
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import Files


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
        numbers = Random().sample(range(1, len(students) + 1), len(students))
        labels = [f"Student {number}" for number in numbers] if anonymous else students
        self._students = dict(zip(labels, students, strict=True))
        self.names, self._anonymous = list(labels), anonymous

    def files(self, name: str) -> Files:
        return self._course.submission(self.assignment, self._students[name]).files

    def reasons(self, absent: dict[str, str]) -> list[tuple[str, str]]:
        """A reason can quote a file name, which can be the student's own."""
        return sorted(
            (name, "left out" if self._anonymous else why) for name, why in absent.items()
        )
