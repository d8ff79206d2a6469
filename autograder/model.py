"""What goes to a grader and what comes back. Files travel as bytes, so no disk is shared."""

import json
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from traceback import format_exception
from typing import Any, NamedTuple

from autograder.checks.results import CheckResult, Checks

from .cells import Cell, Notebook, imported_by, is_notebook
from .checks.assignment.parameters import Values
from .checks.assignment.settings import Question
from .files import Files, overlaid
from .marks import Status

PROTECTIONS = ("files", "network", "signals", "memory", "processes", "file size")


class Engine(StrEnum):
    FORK = "fork"
    KERNEL = "kernel"  # real ones


class Confining(StrEnum):
    AUTO = "auto"  # the code must be kept from the course's files
    REQUIRE = "require"  # every protection must be on
    OPTIONAL = "optional"  # those that the system has
    OFF = "off"

    @property
    def may_be_unconfined(self) -> bool:
        return self in (Confining.OPTIONAL, Confining.OFF)


@dataclass(frozen=True)
class Settings:
    engine: Engine = Engine.FORK
    confinement: Confining = Confining.OPTIONAL  # for students' code, the course's own choice
    memory_mb: int = 2048
    show_hidden: bool = False
    cell_seconds: float = 30  # for each top-level statement
    ignored_stderr: str = ""  # the pattern of nbgrader's IgnorePattern
    course: str = ""  # its folder
    secrets: tuple[str, ...] = ()  # where solutions and marks are
    readable: tuple[str, ...] = ()  # folders that the instructor lets notebooks read


class ModelRun(NamedTuple):
    """What is kept of a run in which the model answer earned everything on a version."""

    basis: str  # a digest of all that it depends on
    values: str  # for the checks that ask for the same as the model's


@dataclass(frozen=True)
class Version:
    """What makes an assignment one student's own."""

    code: str  # which their notebook shows
    values: Values
    phrases: dict[str, str] | None = None  # from old to new, if the values are its `[rules]`
    model_run: ModelRun | None = None


@dataclass(frozen=True)
class Master:
    """An assignment, as a grader needs it."""

    name: str
    title: str
    has_suites: bool
    questions: dict[str, Question]  # of its suites
    model: dict[str, list[Cell]]  # each notebook's cells, with solutions and hidden tests
    notebooks: dict[str, Notebook]  # the same cells, without solutions
    released: dict[str, Notebook]  # and as students got them
    source: Files  # all that the instructor wrote
    data: Files  # released beside the notebooks
    editable: tuple[str, ...]  # data files of which the student's version counts
    executable: frozenset[str]  # of the data files
    withheld: frozenset[str]  # data files that are for grading, and not released
    kit: Files  # the modules that students are given
    games: Files  # of gamelib, as its suites import them
    source_digest: str
    code_digest: str
    settings: Settings
    wordings: dict[str, list[frozenset[str]]]  # of each notebook that the course has released
    template: "Master | None" = None  # if it has versions, what they are all made from
    version: Version | None = None

    def points_of(self, notebook: str, grade_id: str) -> float:
        return next(c.points for c in self.notebooks[notebook].cells if c.grade_id == grade_id)

    def loses_points(self, result: "Result") -> bool:
        tests = ((name, cell) for name, book in self.notebooks.items() for cell in book.tests)
        return not result.status.has_marks or any(
            (result.notebooks[name].scores[cell.grade_id] or 0) < cell.points
            for name, cell in tests
        )

    def with_settings(self, **changes: Any) -> "Master":
        return replace(self, settings=replace(self.settings, **changes))

    def model_job(self) -> "Job":
        """The source notebooks, handed in as if by a student."""
        names = [*(f"{name}.ipynb" for name in self.notebooks), *self.editable]
        files = {name: self.source[name] for name in names if name in self.source}
        for name, cells in self.model.items() if self.has_suites else ():  # we may label its cells
            files[f"{name}.ipynb"] = self.released[name]._replace(cells=cells).to_bytes()
        return Job("the model answer", files, is_for_staff=True, version=self.version)

    def beside_notebooks(self, files: Files, other_notebooks: bool = False) -> Files:
        """A student's other files, with our data over them."""
        ours = {name.partition("/")[0] for name in self.kit} if self.has_suites else set()
        data = {n: c for n, c in self.data.items() if n not in self.editable or n not in files}
        theirs = {
            name: content
            for name, content in files.items()
            if (other_notebooks or not is_notebook(name)) and name.partition("/")[0] not in ours
        }
        return overlaid(theirs, data)

    def own_modules(self) -> set[str]:
        return {name.partition("/")[0].removesuffix(".py") for name in self.data}

    def imported_modules(self) -> list[str]:
        """What the released notebooks import from elsewhere."""
        cells = (cell for notebook in self.released.values() for cell in notebook.cells)
        modules = dict.fromkeys(m for c in cells if c.is_code for m in imported_by(c.source))
        own = self.own_modules()
        return [m for m in modules if m.partition(".")[0] not in own and "__" not in m]


@dataclass(frozen=True)
class Job:
    student: str
    files: Files
    notes: tuple[str, ...] = ()  # on files that were left out
    executable: frozenset[str] = frozenset()
    is_for_staff: bool = False  # no student will see the result, so nothing need be kept from it
    version: Version | None = None  # to grade it on, if not the master's own


class Panel(NamedTuple):
    """One cell of a feedback page."""

    grade_id: str
    html: str


@dataclass
class Graded:
    """One notebook, run and marked."""

    notebook: bytes  # empty if it was not submitted
    scores: dict[str, float | None]  # by grade id; None is for a person to mark
    unanswered: list[str]
    panels: list[Panel]


def packed(checks: Checks) -> bytes:
    """As the ledger stores them."""
    stored = {question: list(map(CheckResult.to_json, each)) for question, each in checks.items()}
    return zlib.compress(json.dumps(stored, default=repr).encode(), 1)


def unpacked(data: bytes) -> Checks:
    stored = json.loads(zlib.decompress(data))
    return {question: list(map(CheckResult.from_json, each)) for question, each in stored.items()}


@dataclass
class Result:
    student: str
    status: Status
    notes: list[str] = field(default_factory=list)  # the repairs, or what went wrong
    notebooks: dict[str, Graded] = field(default_factory=dict)
    checks: Checks = field(default_factory=dict)
    protections: dict[str, bool] = field(default_factory=dict)
    obstacles: list[str] = field(default_factory=list)  # what it was denied, or found missing
    doubts: list[str] = field(default_factory=list)  # why its mark is held back
    written: Files = field(default_factory=dict)  # by its notebooks
    traceback: str = ""  # of a grader error

    @staticmethod
    def of_error(job: Job, why: str, error: BaseException) -> "Result":
        return Result(job.student, Status.ERROR, [why], traceback="".join(format_exception(error)))

    def doubt(self, reasons: Iterable[str]) -> None:
        self.doubts = list(dict.fromkeys([*self.doubts, *reasons]))
        self.status = Status.REVIEW if self.doubts else self.status

    @cached_property
    def packed_checks(self) -> bytes:
        return packed(self.checks)

    @property
    def scores(self) -> dict[str, float]:
        """The automatic marks, by grade id."""
        pairs = (pair for graded in self.notebooks.values() for pair in graded.scores.items())
        return {name: score for name, score in pairs if score is not None}


@dataclass
class Progress:
    """How a run tells its caller what is happening."""

    say: Callable[[str], object] = lambda words: None
    warn: Callable[[str], object] = lambda words: None
    begin: Callable[[int], object] = lambda total: None
    advance: Callable[[], object] = lambda: None
