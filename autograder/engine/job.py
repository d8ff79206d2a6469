"""What goes to a grader and what comes back. Files travel as bytes, so no disk is shared."""

import hashlib
from collections.abc import Collection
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
    engine: str = "fork"  # or "kernel", for real kernels
    confine: bool = True
    require_confinement: bool = False
    memory_mb: int = 2048
    cell_seconds: float = 30
    show_hidden: bool = False
    ignored_stderr: str = ""  # the pattern of nbgrader's IgnorePattern
    course: str = ""  # its folder
    secrets: tuple[str, ...] = ()  # where solutions and marks are
    readable: tuple[str, ...] = ()  # folders that the instructor lets notebooks read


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
    executable: frozenset[str] = frozenset()  # of the data files
    withheld: frozenset[str] = frozenset()  # data files that are for grading, and not released
    cleared: dict[str, list[Any]] = field(default_factory=dict)  # the same cells, before clearing

    def points_of(self, notebook: str, grade_id: str) -> float:
        marks = (cell["metadata"].get("nbgrader", {}) for cell in self.notebooks[notebook]["cells"])
        return next(float(each["points"]) for each in marks if each.get("grade_id") == grade_id)


@dataclass(frozen=True)
class Job:
    student: str
    files: Files
    notes: tuple[str, ...] = ()  # on files that were left out
    executable: frozenset[str] = frozenset()


PROTECTIONS = ("files", "network", "signals", "memory", "processes", "file size")


class Status(StrEnum):
    GRADED = "graded"
    REPAIRED = "graded with repairs"
    REVIEW = "needs review"
    UNREADABLE = "unreadable"
    ERROR = "grader error"

    @property
    def has_marks(self) -> bool:
        return self in (Status.GRADED, Status.REPAIRED, Status.REVIEW)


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
    troubles: list[str] = field(default_factory=list)  # what it was denied, or found missing
    doubts: list[str] = field(default_factory=list)  # why its mark is held back
    written: Files = field(default_factory=dict)  # by its notebooks
    traceback: str = ""  # of a grader error

    def doubt(self, reasons: list[str]) -> None:
        self.doubts += [reason for reason in reasons if reason not in self.doubts]
        self.status = Status.REVIEW if self.doubts else self.status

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


def answers_in_the_kit() -> list[Path]:
    """The reference and the model answers. In a checkout, the notebooks are beside the packages."""
    packages = package_folders()
    notebooks = packages[0].parent / "notebooks"
    return [*packages, notebooks] if (notebooks / "bounty").is_dir() else packages


@cache
def code_digest() -> str:
    """Changes whenever the kit does, and with it perhaps the marks."""
    return digest({
        path.relative_to(folder.parent).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for folder in package_folders()
        for path in folder.rglob("*.py")
        if "notebooks" not in path.relative_to(folder).parts
    })  # fmt: skip


def write_files(folder: Path, files: Files, executable: Collection[str] = ()) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if name in executable:
            path.chmod(0o755)
