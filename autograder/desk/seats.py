"""Which answer each marker has open. It is only advice: a desk checks again before it saves."""

import re
import time
from pathlib import Path

from autograder.errors import KitError
from autograder.files import save

FOLDER = "marking"  # of a course
AWAY = 150  # seconds. A tab in the background reports about once a minute


def require_name(marker: str) -> str:
    if not re.fullmatch(r"\w([\w .'-]{0,38}\w)?", marker):
        raise KitError(f"{marker!r} cannot name a marker. Use up to 40 letters, digits or spaces.")
    return marker


def seats_folder(root: Path, name: str) -> Path:
    return root / FOLDER / f".{name}-seats"


class Seats:
    def __init__(self, folder: Path, marker: str) -> None:
        self._own = folder / f"{require_name(marker)}.seat"
        self._request = self._own.with_suffix(".request")

    def request(self, student: str) -> None:
        """Send this marker's desk to a student, whether it is open now or opens later."""
        save(self._request, student)

    def take_request(self) -> str:
        if not self._request.exists():
            return ""
        student = self._request.read_text(encoding="utf-8")
        self._request.unlink(missing_ok=True)
        return student

    def sit(self, place: str) -> None:
        save(self._own, place)

    def last(self) -> str:
        """Where this marker was, however long ago."""
        return self._own.read_text(encoding="utf-8") if self._own.exists() else ""

    def others(self) -> dict[str, str]:
        """Each marker who is here now, and where."""
        return {
            path.stem: path.read_text(encoding="utf-8")
            for path in sorted(self._own.parent.glob("*.seat"))
            if path != self._own and time.time() - path.stat().st_mtime < AWAY
        }
