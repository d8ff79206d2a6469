"""What is remembered of an assignment's imports, for the next one and for the way back."""

from pathlib import Path
from typing import NamedTuple

from autograder.marks import Mark, Status
from autograder.stored import store, stored

from .copies import Copies
from .folder import Course
from .unplaced import waiting

FORMAT = 2

PLAIN = "plain"  # the system of a download that is from no LMS


class Record(NamedTuple):
    """The attempt that counts for one student."""

    system: str
    key: str
    name: str
    handle: str
    order: float
    late_flag: bool  # the system says that it was late, but not by how much
    digest: str


class Imports:
    def __init__(self, course: Course, name: str) -> None:
        self.folder = course.root / "imports" / name
        self._file = self.folder / "imported.json"
        self._course, self._name = course, name
        with stored(self._file, FORMAT, "Delete it, and import again.") as file:
            self.records = {s: Record(**fields) for s, fields in file.get("students", {}).items()}
            # A digest of the last Moodle worksheet that marks were exported into.
            self.filled = str(file.get("filled", ""))

    @property
    def unplaced(self) -> list[str]:
        return [stray.file for stray in waiting(self._course, self._name) if stray.is_work]

    @property
    def sheet(self) -> Path:
        """A copy of the last grade sheet given, or else of the last roster."""
        return self.folder / "roster"

    def sheet_to_use(self, given: Path | None) -> Path | None:
        return given or (self.sheet if self.sheet.exists() else None)

    def earlier(self, student: str, digest: str) -> Path:
        return self.folder / "earlier" / student / digest[:12]

    def doubts(self, marks: list[Mark]) -> list[str]:
        """A warning, if somebody who seems not to have submitted may only not have been matched."""
        if not (self.unplaced and any(mark.status == Status.NOT_SUBMITTED for mark in marks)):
            return []
        return [
            f"Imports could not place {len(self.unplaced)} notebook(s), whose owners show as not "
            f"submitted. To list them: autograder dismiss {self._name}"
        ]

    def save(self) -> None:
        students = {student: record._asdict() for student, record in sorted(self.records.items())}
        filled = {"filled": self.filled} if self.filled else {}
        store(self._file, FORMAT, {"students": students} | filled)


def flagged_late(course: Course, name: str) -> set[str]:
    """Those whose work, or whose group's, the system calls late without giving a time."""
    flagged = {s for s, record in Imports(course, name).records.items() if record.late_flag}
    given = Copies(course, name).given
    return (flagged - given.keys()) | {s for s, copy in given.items() if copy.source in flagged}
