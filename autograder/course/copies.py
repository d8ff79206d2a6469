"""Where a group's work is kept as it was handed in, and whose copy each member has.

A *source* is whoever handed work in: a student's id, or `source_of` a group.
"""

from pathlib import Path
from typing import NamedTuple

from autograder.files import digest
from autograder.stored import store, stored

from .folder import Course

FORMAT = 1


def source_of(group: str) -> str:
    """No imported id has a space, so this is no student's."""
    letters = "".join(c for c in group if c.isalnum())[:30]
    return f"group {letters} {digest({group.casefold(): b''})[:6]}"


class Arrival(NamedTuple):
    """What one source has handed in."""

    digest: str
    turn: int  # higher for what we saw later
    passed_over: bool = False  # the instructor chose another


class Copy(NamedTuple):
    """What we put in a member's folder."""

    source: str
    digest: str


class Copies:
    def __init__(self, course: Course, name: str) -> None:
        self._folder = course.root / "imports" / name
        self._file = self._folder / "copies.json"
        advice = (
            "Restore it. If you delete it instead, each member's copy is taken as work that they "
            "handed in."
        )
        with stored(self._file, FORMAT, advice) as file:
            file = file or {"arrivals": {}, "given": {}, "giving": {}}
            self.arrivals = {s: Arrival(*fields) for s, fields in file["arrivals"].items()}
            self.given = {s: Copy(*fields) for s, fields in file["given"].items()}
            # These are noted first, so that a kill cannot pass a copy off as new work.
            self.giving = {s: Copy(*fields) for s, fields in file["giving"].items()}

    def source_for(self, student: str) -> str:
        """Who handed in the work that is in this student's folder."""
        return self.given[student].source if student in self.given else student

    def original(self, source: str) -> Path:
        return self._folder / "originals" / source

    def save(self) -> None:
        content = {"arrivals": self.arrivals, "given": self.given, "giving": self.giving}
        store(self._file, FORMAT, content)
