"""Why a mark is held back for how the work arrived, whatever it scores.

Hold the course's lock to change anything here.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .copies import Copies
from .folder import Course
from .stored import store, stored

FORMAT = 1
UNPLACED = "unplaced"  # the kind that is about a person. The others are about a piece of work


class Hold(NamedTuple):
    reason: str
    work: str = ""  # such as a digest. A hold that was settled returns if this changes


class _Holds:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.file: Path = course.root / "imports" / name / "holds.json"
        with stored(self.file, FORMAT, "Delete it, and import again.") as file:
            self.by_kind = {
                kind: {source: Hold(*hold) for source, hold in holds.items()}
                for kind, holds in file.get("holds", {}).items()
            }
            self.settled = {
                student: [Hold(*hold) for hold in holds]
                for student, holds in file.get("settled", {}).items()
            }

    def save(self) -> None:
        holds = {kind: holds for kind, holds in self.by_kind.items() if holds}
        if holds or self.settled or self.file.exists():
            store(self.file, FORMAT, {"holds": holds, "settled": self.settled})

    def open(self) -> dict[str, list[Hold]]:
        """By student. Whoever has a copy of a group's work has that work's holds."""
        given = Copies(self.course, self.name).given
        students = {*self.course.students(self.name), *self.by_kind.get(UNPLACED, ())}
        found: dict[str, list[Hold]] = {}
        for student in sorted(students):
            source = given[student].source if student in given else student
            for kind, holds in self.by_kind.items():
                hold = holds.get(student if kind == UNPLACED else source)
                if hold and hold not in self.settled.get(student, ()):
                    found.setdefault(student, []).append(hold)
        return found


def holds_of(course: Course, name: str) -> dict[str, list[str]]:
    """The reasons that are not settled, by student. Such a student may have no submission."""
    return {s: [hold.reason for hold in holds] for s, holds in _Holds(course, name).open().items()}


def set_holds(
    course: Course, name: str, kind: str, holds: dict[str, Hold], among: Iterable[str] | None = None
) -> None:
    """Replace the holds of one kind, such as "draft": everyone's, or only those `among` these.

    A key is whoever handed the work in: a student's id, or `copies.source_of` a group.
    """
    book = _Holds(course, name)
    before = book.by_kind.get(kind, {})
    replaced = set(before if among is None else among)
    book.by_kind[kind] = {s: hold for s, hold in before.items() if s not in replaced} | holds
    book.save()


def settle_holds(course: Course, name: str, student: str) -> list[str]:
    """Let this student's mark stand, even if the same work is imported again. Give the reasons."""
    book = _Holds(course, name)
    if holds := book.open().get(student, []):
        book.settled.setdefault(student, []).extend(holds)
        book.save()
    return [hold.reason for hold in holds]
