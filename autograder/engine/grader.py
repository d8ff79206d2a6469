"""Grading one submission is a function from files to a result."""

import logging
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path

from autograder.cells import Cell, Notebook, read_notebook
from autograder.checks.assignment.settings import Assignment
from autograder.checks.calls.protocol import Launch, Mishap
from autograder.checks.fixture.link import Link, by_turns
from autograder.checks.report import release_notes
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite
from autograder.errors import KitError, Unreadable
from autograder.files import Files, write_files
from autograder.kit import code_digest, package_folders
from autograder.library import using_games
from autograder.marks import Status
from autograder.model import Engine, Job, Master, Result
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
from autograder.submissions.finding import Found, find_notebooks
from autograder.submissions.mistaken import meant_for
from autograder.submissions.rebuilding import as_students_see_it, rebuild
from autograder.submissions.repairs import REPAIRS, Sources

from .doubts import KILLED
from .entering import Entering
from .fresh_start import needs_a_real_kernel
from .protections import Unconfined, require
from .retelling import Reteller
from .runs import Outset, Ran, Run, best_run, run_cells
from .scoring import ends_on_false
from .showing import Seen, Shown, for_the_student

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
        self._lost_a_child = False  # in any run so far of the submission in hand
        self._games = ExitStack()
        self._games.enter_context(using_games(master.games))
        self._seen: Seen = set()
        self._models_tests: dict[str, list[Cell]] | None = None  # as they ran, once that is wanted
        self._require_protections()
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
        outset = Outset(files, job.executable | self.master.executable, fresh)
        with ExitStack() as tidy:
            runs: dict[str, Run] = {}
            left = None  # the folder as the last notebook left it
            for name in (name for name in self.master.notebooks if name in found):
                first, start = Run(rebuilt[name].cells, False, []), outset._replace(left=left)
                runs[name] = self._best(first, sources[name], start, result, tidy)
                left = runs[name].files
            assert left
            written = written_in(left, files)
            shown = {name: Shown.whole(run) for name, run in runs.items()}
            if not (job.is_for_staff or self.master.settings.show_hidden):
                run_again = partial(self._run_again, tidy=tidy)
                shown, written = for_the_student(
                    runs, sources, outset, written, self._seen, run_again
                )
        if mistaken := self._other_assignments(found, runs):
            return Result(job.student, Status.UNREADABLE, [*mistaken, *job.notes])
        entering = Entering(result, self.master, self.folders.root, found, job.files)
        for name in self.master.notebooks:
            if name in found:
                entering.enter(name, runs[name], shown[name], rebuilt[name].repairs)
            else:
                entering.enter_absent(name)
        result.written, too_much = written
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

    def _other_assignments(self, found: dict[str, Found], runs: dict[str, Run]) -> list[str]:
        """Such a notebook gets no mark. But one that earns half of the points is only doubted."""
        return [
            f"{found[name].path} is the notebook of {other}, not of {self.master.name}"
            for name, run in runs.items()
            if 2 * sum(run.scores.values()) < sum(c.points for c in run.given if c.is_test)
            if (other := meant_for(found[name].notebook, self.master, name))
        ]

    def _lay_files(self, outset: Outset) -> None:
        if outset.left:
            copy_contents(outset.left, self.folders.work)
        else:
            write_files(self.folders.work, outset.files, outset.executable)

    def _keep_files(self, run: Run, tidy: ExitStack) -> None:
        run.files = self.folders.set_aside(self.folders.work)
        tidy.callback(self.folders.discard, run.files)

    def _run_again(
        self, run: Run, marked: Run, master: Notebook, outset: Outset, tidy: ExitStack
    ) -> None:
        """With no hidden test, for what its student is shown. No mark comes of it."""
        with self.running(master, partial(self._lay_files, outset), outset.fresh) as session:
            run.checker = marked.checker and Reteller(marked.checker, self.link(session))
            run_cells(run, session, {}, self.master.settings.ignored_stderr)
        self._keep_files(run, tidy)

    def _best(
        self, first: Run, sources: Sources, outset: Outset, result: Result, tidy: ExitStack
    ) -> Run:
        lay_files = partial(self._lay_files, outset)
        halted: dict[str, list[Mishap]] = {}

        def carry_out(run: Run) -> None:
            with self.running(sources.master, lay_files, outset.fresh) as session:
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
            self._keep_files(run, tidy)
            run.ran = [self._failing_on_false(ran, sources) for ran in run.ran]

        return best_run(first, sources, carry_out)

    def _failing_on_false(self, ran: Ran, sources: Sources) -> Ran:
        """A test that lacks its `assert`. But False is right if the model answer gives it."""
        is_the_model = self.suite is not None and self.suite.expected.recording
        if is_the_model or not (ran.cell.is_test and ends_on_false(ran.cell.outputs)):
            return ran
        if self._models_tests is None:
            self._models_tests, lost_a_child = {}, self._lost_a_child  # empty while it runs
            model = self.grade(self.master.model_job())
            self._lost_a_child = lost_a_child
            self._models_tests = {
                name: read_notebook(name, graded.notebook).tests
                for name, graded in model.notebooks.items()
            }
        name = next(name for name, book in self.master.notebooks.items() if book is sources.master)
        models = (c for c in self._models_tests.get(name, ()) if c.grade_id == ran.cell.grade_id)
        return ran if all(ends_on_false(c.outputs) for c in models) else ran._replace(score=0.0)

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
    if _current and _current[0].master != master:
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
