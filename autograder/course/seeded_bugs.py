"""Which checks fail on each seeded bug, kept from one run to the next.

It names the bugs and the hidden checks, so it is in logs/, which confined code cannot read.
"""

from contextlib import suppress
from pathlib import Path

from autograder.errors import KitError
from autograder.files import digest
from autograder.kit import code_digest
from autograder.model import Master, Result
from autograder.pages.mistakes import SeededBug, failures_in
from autograder.stored import store, stored

from .answers import Answers
from .readable_folders import state_of

FORMAT = 1


def _path(root: Path, name: str) -> Path:
    return root / "logs" / name / "seeded-bugs.json"


def _made_from(source_digest: str, readable: tuple[str, ...]) -> list[str]:
    return [source_digest, code_digest(), digest({"": ascii(state_of(readable)).encode()})]


def keep_bugs(master: Master, answers: Answers, results: dict[str, Result]) -> list[SeededBug]:
    """From grading them with every check. If one could not be graded, it is tried next time."""
    bugs = [
        SeededBug(b.name, b.question, failures_in(results[b.name].checks)) for b in answers.bugs
    ]
    if all(result.status.has_marks for result in results.values()):
        made_from = _made_from(master.source_digest, master.settings.readable)
        rows = [
            [name, question, {asked: sorted(ids) for asked, ids in failures.items()}]
            for name, question, failures in bugs
        ]
        path = _path(Path(master.settings.course), master.name)
        store(path, FORMAT, {"made_from": made_from, "bugs": rows})
    return bugs


def kept_bugs(
    root: Path, name: str, source_digest: str, readable: tuple[str, ...] = ()
) -> list[SeededBug] | None:
    """None unless they were graded with this assignment, this kit and these folders."""
    with suppress(OSError, KitError), stored(_path(root, name), FORMAT, "") as kept:
        if kept.get("made_from") == _made_from(source_digest, readable):
            return [
                SeededBug(bug, question, {q: frozenset(ids) for q, ids in failures.items()})
                for bug, question, failures in kept["bugs"]
            ]
    return None
