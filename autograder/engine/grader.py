"""Grading one submission is a function from files to a result."""

import logging
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from multiprocessing.util import Finalize
from pathlib import Path

from autograder.cells import Cell, Notebook
from autograder.checks import release_notes
from autograder.checks.assignment import Assignment
from autograder.checks.checker import Checker
from autograder.checks.link import Link, by_turns
from autograder.checks.protocol import Launch, Mishap
from autograder.checks.suite import Suite
from autograder.errors import KitError, Unreadable
from autograder.files import Files, write_files
from autograder.kit import code_digest, package_folders
from autograder.library import using_games
from autograder.marks import Status
from autograder.model import Engine, Graded, Job, Master, Result
from autograder.pages.panels import panels
from autograder.runtime.folders import (
    MOST_KEPT_BYTES,
    MOST_KEPT_FILES,
    Folders,
    copy_contents,
    written_in,
)
from autograder.runtime.restarting import RestartingSession
from autograder.runtime.session import Session
from autograder.runtime.zygote_client import ZygoteClient
from autograder.submissions.blanks import unanswered_cells
from autograder.submissions.finding import Found, find_notebooks
from autograder.submissions.rebuilding import as_notebook, as_students_see_it, rebuild
from autograder.submissions.repairs import REPAIRS, Sources, answered_again

from .doubts import KILLED, Doubter, in_words, lacked_a_file, other_rules
from .fresh_start import needs_a_real_kernel
from .protections import Unconfined, require
from .runs import Run, best_run, run_cells

_FOR_REAL_KERNELS = ("__init__.py", "agent.py", "kills.py", "obstacles.py")

log = logging.getLogger(__name__)


class Grader:
    """Holds what all of an assignment's submissions share: its suites and its engine."""

    def __init__(self, master: Master) -> None:
        if master.code_digest != code_digest():
            raise RuntimeError("this worker has another version of the kit; install the same one")
        self.master, self._fast = master, master.settings.engine == Engine.FORK
        root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._remove = Finalize(self, shutil.rmtree, (root, True), exitpriority=0)
        # As deep as nbgrader's own, so that a relative path to a readable folder leads there.
        self.folders = Folders(root, f"course/autograded/student/{master.name}")
        self.folders.create()
        self._link_readable(Path(master.settings.course), root / "course")
        runtime = package_folders()[1] / "runtime"
        agent = {f"autograder/runtime/{n}": (runtime / n).read_bytes() for n in _FOR_REAL_KERNELS}
        write_files(self.folders.kit, master.kit | agent)
        self._zygote = None
        if sys.platform == "linux":
            self._zygote = ZygoteClient(master, self.folders, self._programs())
        self._require_protections()
        self._lost_a_child = False  # in any run so far of the submission in hand
        self._games = ExitStack()
        self._games.enter_context(using_games(master.games))
        self.suite = None
        if master.has_suites:
            notes = {name: data for name, data in master.kit.items() if name == release_notes.FILE}
            write_files(self.folders.private, master.source | notes)
            assignment = Assignment.load(self.folders.private)
            show_hidden = assignment.show_hidden or master.settings.show_hidden
            self.suite = Suite(
                replace(assignment, show_hidden=show_hidden), True, self.folders.temporary
            )
            self._record_the_model(self.suite)

    def _require_protections(self) -> None:
        """In an empty folder, since a kernel may run a student's file as it starts."""
        choice, protections = self.master.settings.confinement, {}
        if choice.may_be_unconfined:
            return
        try:
            if self._zygote:
                self._zygote.wait_until_warm()
                with closing(Session(self._zygote.start(Launch([], {})))) as session:
                    protections = session.protections
            require(choice, protections)
        except KitError:
            self.close()
            raise

    def _record_the_model(self, suite: Suite) -> None:
        """It is run just as a submission is, so that each check meets it at the same cell."""
        with suite.recording() as wanted:
            if wanted and KILLED in self.grade(self.master.model_job()).doubts:
                raise KitError(f"As the model answer ran, {KILLED}. Run the command again.")

    def _programs(self) -> list[str]:
        if self._fast:
            return []
        from autograder.runtime.kernel_session import folders_of_kernels

        return folders_of_kernels(self.master)

    def _link_readable(self, real: Path, ours: Path) -> None:
        for folder in map(Path, self.master.settings.readable):
            if folder.is_relative_to(real) and folder != real:
                with suppress(OSError):  # it lies within another, or this system has no links
                    (link := ours / folder.relative_to(real)).parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    link.symlink_to(folder)

    def close(self) -> None:
        if self._zygote:
            self._zygote.close()
        self._games.close()
        self._remove()

    def grade(self, job: Job) -> Result:
        try:
            found = find_notebooks(job.files, self.master.released)
        except Unreadable as error:
            return Result(job.student, Status.UNREADABLE, [str(error), *job.notes])
        result = Result(
            job.student, Status.REPAIRED if job.notes else Status.GRADED, list(job.notes)
        )
        self._lost_a_child = False
        sources = {name: Sources.of(found[name].notebook, self.master, name) for name in found}
        rebuilt = {name: rebuild(sources[name]) for name in found}
        files = self._files_for(job.files, {name: rebuilt[name].cells for name in found})
        fresh = needs_a_real_kernel(files, (c for each in rebuilt.values() for c in each.cells))
        left: Path | None = None  # the folder as the last notebook left it

        def lay_files() -> None:
            if left:
                copy_contents(left, self.folders.work)
            else:
                write_files(self.folders.work, files, job.executable | self.master.executable)

        with ExitStack() as tidy:
            for name in self.master.notebooks:
                if name not in found:
                    result.notes.append(f"{name}.ipynb was not submitted, and scores 0")
                    result.notebooks[name] = self._absent(name)
                    continue
                first = Run(rebuilt[name].cells, False, [])
                best = self._best(first, sources[name], lay_files, fresh, result, tidy)
                self._enter(result, name, best, found[name], rebuilt[name].repairs, job.files)
                left = best.files
            assert left
            result.written, too_much = written_in(left, files)
        if too_much:
            result.notes.append(
                f"{len(too_much)} file(s) that it wrote, such as {too_much[0]}, were not kept: "
                f"the limit is {MOST_KEPT_FILES:,} files and {MOST_KEPT_BYTES // 2**20} MB"
            )
        return result

    def _files_for(self, files: Files, notebooks: dict[str, list[Cell]]) -> Files:
        """What is in the folder when the first notebook starts. None of it holds a hidden test."""
        own = {
            f"{name}.ipynb": as_students_see_it(cells, self.master.released[name]).to_bytes()
            for name, cells in notebooks.items()
        }
        return self.master.beside_notebooks(files, other_notebooks=True) | own

    def _best(
        self,
        first: Run,
        sources: Sources,
        lay_files: Callable[[], None],
        fresh: bool,
        result: Result,
        tidy: ExitStack,
    ) -> Run:
        halted: dict[str, list[Mishap]] = {}

        def carry_out(run: Run) -> None:
            with self.running(sources.master, lay_files, fresh) as session:
                result.protections = session.current().protections
                run.checker = Checker(self.suite, self.link(session)) if self.suite else None
                run_cells(run, session, halted, self.master.settings.ignored_stderr)
                result.doubt([KILLED] if session.killed else [])
                if run.suspects and self.folders.is_full():
                    raise KitError(f"The disk of {tempfile.gettempdir()} is full. Make room on it.")
            self._lost_a_child |= session.lost_a_child
            recording = self.suite is not None and self.suite.expected.recording
            if self._lost_a_child and (run.suspects or recording):
                result.doubt([KILLED])
            run.files = self.folders.set_aside(self.folders.work)
            tidy.callback(self.folders.discard, run.files)

        return best_run(first, sources, carry_out)

    def _enter(
        self, result: Result, name: str, best: Run, found: Found, restored: list[str], files: Files
    ) -> None:
        notebook = as_notebook([ran.cell for ran in best.ran], self.master.notebooks[name])
        released = self.master.released[name].cells
        own_files = sorted(files.keys() - self.master.data.keys() - self.master.kit.keys())
        unanswered, elsewhere = unanswered_cells(notebook.cells, released, own_files)
        repairs = found.repairs + restored + best.repairs
        late = answered_again(best.given, released) if best.suspects else []
        prefix = f"{name}.ipynb: " if len(self.master.notebooks) > 1 else ""
        notes = found.notes + repairs + best.stops + late + elsewhere
        result.notes += [prefix + note for note in notes]
        if (repairs or best.forgiving) and not result.doubts:
            result.status = Status.REPAIRED
        doubter = Doubter(self.master, self.folders.root, found.notebook.cells)
        result.doubt(prefix + doubt for doubt in doubter.about(best))
        if best.suspects:
            result.doubt(prefix + doubt for doubt in other_rules(released, found.notebook.cells))
        if lacked_a_file(best):  # which an earlier notebook may have been kept from writing
            result.doubt(f"in an earlier notebook, {obstacle}" for obstacle in result.obstacles)
        obstacles = dict.fromkeys(obstacle for ran in best.ran for obstacle in ran.obstacles)
        result.obstacles += [
            in_words(obstacle) for obstacle in obstacles if doubter.is_ours(obstacle)
        ]
        scores = {
            test: best.scores.get(test, 0.0 if test in unanswered else None)
            for cell in notebook.cells
            if cell.has_points and (test := cell.grade_id)
        }
        shown = panels(notebook, name, self.master)
        result.notebooks[name] = Graded(notebook.to_bytes(), scores, unanswered, shown)
        for question in best.checker.results.values() if best.checker else ():
            if question.name in scores:
                result.checks[question.name] = [check.condensed() for check in question.checks]

    def _absent(self, name: str) -> Graded:
        cells = self.master.notebooks[name].cells
        return Graded(b"", {cell.grade_id: 0.0 for cell in cells if cell.has_points}, [], [])

    @contextmanager
    def running(
        self, master: Notebook, lay_files: Callable[[], None], fresh: bool = False
    ) -> Iterator[RestartingSession]:
        """A session whose every process starts afresh, in a folder that `lay_files` fills.

        With `fresh` it is a real kernel, whatever the engine.
        """

        def start() -> Session:
            if self._zygote:
                self._zygote.wait_until_warm()
            self.folders.empty()
            self._link_readable(Path.home(), self.folders.home)
            lay_files()
            return self._new_session(master, fresh)

        seconds = self.master.settings.cell_seconds
        with closing(RestartingSession(start, seconds, len(master.cells))) as session:
            yield session
            if session.fault:
                raise session.fault

    def _new_session(self, master: Notebook, fresh: bool) -> Session:
        if self._fast and self._zygote and not fresh:
            return Session(self._zygote.start(Launch([], {})))
        from autograder.runtime.kernel_session import KernelSession

        return KernelSession(master.kernelspec, self.folders, self.master, self._zygote)

    @contextmanager
    def loaded(self, files: Files) -> Iterator[RestartingSession]:
        """A submission's session, once all of its cells but the tests have run."""
        notebooks = {}
        for name, found in find_notebooks(files, self.master.released).items():
            sources = Sources.of(found.notebook, self.master, name)
            notebooks[name] = rebuild(sources).cells
            for repair in REPAIRS:  # no mark is at stake, so there is no first run
                if repaired := repair(notebooks[name], sources):
                    notebooks[name] = repaired.cells
        files = self._files_for(files, notebooks)

        def lay_files() -> None:
            write_files(self.folders.work, files, self.master.executable)

        fresh = needs_a_real_kernel(files, (cell for cells in notebooks.values() for cell in cells))
        with self.running(
            self.master.notebooks[next(iter(notebooks))], lay_files, fresh
        ) as session:
            for cell in (cell for cells in notebooks.values() for cell in cells):
                if cell.is_code and not cell.is_test:
                    session.run_cell(cell.source, test=False, forgiving=True)
            yield session
        if session.killed or session.lost_a_child:
            raise KitError(f"As a notebook ran, {KILLED}. Run the command again.")

    def link(self, session: RestartingSession) -> Link:
        seconds = self.suite.assignment.seconds if self.suite else 1
        return Link(by_turns(session.call), seconds, patience=None)


_lock = threading.Lock()
_current: list[Grader] = []


def grader_for(master: Master, seat: int = 0) -> Grader:
    """This process's warm grader. Students who meet in one game each need a seat of their own."""
    if _current and _identity(_current[0].master) != _identity(master):
        _discard()
    while len(_current) <= seat:
        _current.append(Grader(master))
    return _current[seat]


def warm_up(master: Master) -> None:
    """Raises only `Unconfined`. Any other fault will be met again, by a job that can report it."""
    with _lock:
        try:
            grader_for(master)
        except Unconfined:
            raise
        except Exception:
            _discard()


def public_values(master: Master, _: None) -> tuple[bytes, list[str]]:
    """What the model answer gives in the public checks, and which of those ask for a variable."""
    suite = grader_for(master).suite
    assert suite
    public = suite.public_ids()
    return suite.expected.to_bytes(public), sorted(suite.expected.variables & public)


def _identity(master: Master) -> object:
    return master.name, master.source_digest, master.code_digest, master.games, master.settings


def _discard() -> None:
    while _current:
        _current.pop().close()


def grade(master: Master, job: Job) -> Result:
    """Raises only `Unconfined`. A fault of ours is a result too, and is not a mark."""
    with _lock:
        try:
            log.debug("Grading %r, from %r", job.student, sorted(job.files)[:20])
            result = grader_for(master).grade(job)
            return grader_for(master).grade(job) if KILLED in result.doubts else result
        except Unconfined:
            raise
        except Exception as error:
            _discard()
            why = str(error) if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
            return Result.of_error(job, why, error)
