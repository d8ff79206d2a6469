"""What goes to a grader and what comes back. Files travel as bytes, so no disk is shared."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import autograder
import gamelib

Files = dict[str, bytes]  # by relative path, with forward slashes
Notebook = dict[str, Any]  # as JSON, with each cell's source in one string


@dataclass(frozen=True)
class Settings:
    engine: str = "fork"  # or "nbgrader", for real kernels
    confine: bool = True
    memory_mb: int = 2048
    cell_seconds: float = 30
    show_hidden: bool = False
    secrets: tuple[str, ...] = ()  # folders that student code must not read


@dataclass(frozen=True)
class Master:
    """An assignment, as a grader needs it."""

    name: str
    notebooks: dict[str, Notebook]  # with hidden tests, and without solutions
    released: dict[str, Notebook]  # the same cells, as students got them
    data: Files  # released beside the notebooks
    editable: tuple[str, ...]  # data files of which the student's version counts
    kit: Files  # the modules that students are given
    private: Files  # the whole source folder, if it has suites
    source_digest: str
    code_digest: str
    settings: Settings


@dataclass(frozen=True)
class Job:
    student: str
    files: Files
    notes: tuple[str, ...] = ()  # on files that were left out


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "graded with repairs"
    UNREADABLE = "unreadable"
    ERROR = "grader error"

    @property
    def has_marks(self) -> bool:
        return self in (Status.GRADED, Status.REPAIRED)


@dataclass
class Graded:
    """One notebook, run and marked."""

    text: str  # the autograded notebook
    scores: dict[str, float | None]  # by grade id; None is for a person to mark
    unanswered: list[str]
    panels: list[tuple[str | None, str]]  # for feedback: each cell's grade id and HTML


@dataclass
class Result:
    student: str
    status: Status
    notes: list[str] = field(default_factory=list)  # the repairs, or what went wrong
    notebooks: dict[str, Graded] = field(default_factory=dict)
    checks: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # by question
    protections: dict[str, bool] = field(default_factory=dict)

    @property
    def scores(self) -> dict[str, float]:
        """The automatic marks, by grade id."""
        pairs = (pair for graded in self.notebooks.values() for pair in graded.scores.items())
        return {name: score for name, score in pairs if score is not None}


def digest(files: Files) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name!a} {len(content)} ".encode() + content)
    return total.hexdigest()


def package_folders() -> list[Path]:
    return [Path(module.__file__ or "").resolve().parent for module in (gamelib, autograder)]


@cache
def code_digest() -> str:
    """Changes whenever the kit does, and with it perhaps the marks."""
    return digest({
        path.relative_to(folder.parent).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for folder in package_folders()
        for path in folder.rglob("*.py")
        if "notebooks" not in path.relative_to(folder).parts
    })  # fmt: skip


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
