"""Where a group's work is kept as it was handed in, and whose copy each member has.

A *source* is whoever handed work in: a student's id, or `source_of` a group.
"""

import json
from pathlib import Path
from typing import NamedTuple

from autograder.errors import KitError
from autograder.files import digest, save_if_changed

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
        self.arrivals: dict[str, Arrival] = {}
        self.given: dict[str, Copy] = {}
        self.giving: dict[str, Copy] = {}  # noted first, so a kill cannot pass a copy off as new
        if not self._file.exists():
            return
        try:
            stored = json.loads(self._file.read_bytes())
            if stored["format"] != FORMAT:
                raise KitError(f"{self._file} was written by a newer kit. Upgrade this one.")
            self.arrivals = {s: Arrival(*fields) for s, fields in stored["arrivals"].items()}
            self.given = {s: Copy(*fields) for s, fields in stored["given"].items()}
            self.giving = {s: Copy(*fields) for s, fields in stored["giving"].items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise KitError(
                f"{self._file} is damaged. Restore it. If you delete it instead, each member's "
                "copy is taken as work that they handed in."
            ) from None

    def original(self, source: str) -> Path:
        return self._folder / "originals" / source

    def save(self) -> None:
        stored = {"arrivals": self.arrivals, "given": self.given, "giving": self.giving}
        text = json.dumps({"format": FORMAT} | stored, sort_keys=True)
        save_if_changed(self._file, text.encode())
