"""What `release` works out for a student's notebook, which has no hidden checks or seeded bugs.

A seeded bug's name is stored under how the visible checks fail on it, and is enciphered with that.
So it can be read only by somebody whose code fails in the very same way.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from autograder.checks.results import CheckResult
from autograder.stored import stored

FILE, FORMAT = "autograder/release.json", 1


class ReleaseNotes(NamedTuple):
    hidden: dict[str, float]  # the weight of its hidden checks, by question
    mistakes: dict[str, str]
    made_from: str = ""  # a digest of what `mistakes` came from
    names: list[str] = []  # noqa: RUF012  (the model's, that the `student` fixture has too)
    helpers: dict[str, list[str]] = {}  # noqa: RUF012  (asked for, and named by no check)
    gated: list[str] = []  # noqa: RUF012  (the questions that have a hidden gate)
    needs: dict[str, list[str]] = {}  # noqa: RUF012  (what each of the model's functions calls)

    @staticmethod
    def load(folder: Path) -> "ReleaseNotes | None":
        with stored(folder / FILE, FORMAT, "Unpack the zip again.") as content:
            return ReleaseNotes(**content) if content.pop("format", None) else None

    def to_bytes(self) -> bytes:
        return json.dumps({"format": FORMAT, **self._asdict()}, indent=1, sort_keys=True).encode()

    def bugs_like(self, checks: Iterable[CheckResult]) -> list[list[str]]:
        """The question and name of each seeded bug on which these checks end just as they do."""
        key = signature(checks)
        names = self.mistakes.get(_label(key))
        return json.loads(_enciphered(bytes.fromhex(names), key)) if names else []


def signature(checks: Iterable[CheckResult]) -> bytes:
    failures = sorted(f"{c.id} {c.behaviour}" for c in checks if not (c.hidden or c.passed))
    return "\n".join(failures).encode()


def entry(key: bytes, bugs: list[list[str]]) -> tuple[str, str]:
    return _label(key), _enciphered(json.dumps(bugs).encode(), key).hex()


def _label(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:24]


def _enciphered(data: bytes, key: bytes) -> bytes:
    return bytes(a ^ b for a, b in zip(data, hashlib.shake_256(key).digest(len(data)), strict=True))
