"""Grading one submission is a function from files to a result. `Grader.grade` is its whole way."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain

from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.settings import Assignment
from autograder.checks.fixture.link import Link
from autograder.checks.fixture.model_values import ModelValues
from autograder.checks.report import release_notes
from autograder.checks.suites.collecting import forget_code_in
from autograder.checks.suites.suite import Suite
from autograder.errors import KitError, Unreadable
from autograder.files import Files, digest, write_files
from autograder.kit import code_digest
from autograder.library import keep_games, using_games
from autograder.marks import Status
from autograder.model import Job, Master, ModelRun, Result, Version
from autograder.runtime.folders import written_in
from autograder.runtime.restarting import RestartingSession
from autograder.runtime.sandbox import Outset, Sandbox
from autograder.submissions.rebuilding import Sources, as_students_see_it, rebuild
from autograder.submissions.repairs import REPAIRS
from autograder.submissions.scripts import find_work
from autograder.versioning import in_version

from .doubts import KILLED, UNSOUND_VERSION, of_other_assignments
from .entering import Entering
from .fresh_start import needs_a_real_kernel
from .protections import Unconfined, require
from .public import PublicResult
from .runner import Runner, link_to
from .runs import Run
from .scoring import ends_on_false
from .showing import Seen, Shown, for_the_student

CANNOT_BE_GRADED = "This hand-in cannot be graded"

log = logging.getLogger(__name__)


class Grader:
    """Holds what all of an assignment's submissions share: its suites and its sandbox."""

    def __init__(self, master: Master) -> None:
        if master.code_digest != code_digest():
            raise RuntimeError("this worker has another version of the kit; install the same one")
        self.given = master
        self.master = master  # in the version that is being graded
        self.model: Result | None = None  # its result, if it had to be run on this version
        self._seen: Seen = set()
        with ExitStack() as stack:
            self.sandbox = stack.enter_context(closing(Sandbox(master)))
            stack.callback(forget_code_in, self.sandbox.folders.private)
            stack.enter_context(using_games(master.games))
            keep_games(self.sandbox.folders.private, master.games)  # as its source folder does
            if not master.settings.confinement.may_be_unconfined:
                require(master.settings.confinement, self.sandbox.protections())
            self.suite = self._load_suite() if master.has_suites else None
            self._record_the_model()
            self._values_at_first = self.suite.expected.to_text() if self.suite else ""
            self.close = stack.pop_all().close

    def turn_to(self, version: Version | None) -> None:
        """Take up a version's cells and suites. The sandbox, which is slow to start, stays."""
        version = version or self.given.version
        if version == self.master.version:
            return
        self.master, self.model = in_version(self.given, version), None
        self.suite = self._load_suite()
        vars(self).pop("_not_false_for_the_model", None)
        if version and version.model_run and version.model_run.basis == self._basis():
            self.suite.expect(ModelValues.from_text(version.model_run.values))
        else:
            with self.suite.recording():
                self.model = self._grade_the_model()

    def model_run(self) -> ModelRun:
        assert self.suite
        return ModelRun(self._basis(), self.suite.expected.to_text())

    def _basis(self) -> str:
        """The first values are in it since they follow the machine's packages and data too."""
        master, values = self.master, self.master.version and self.master.version.values
        parts = master.source_digest, digest(master.games), values, self._values_at_first
        return digest({master.code_digest: ascii(parts).encode()})

    def grade(self, job: Job, is_the_model: bool = False) -> Result:
        self.turn_to(job.version)
        master = self.master

        # Find each notebook, and put our locked cells back into it.
        try:
            found = find_work(job.files, master)
        except Unreadable as error:
            return Result(job.student, Status.UNREADABLE, [str(error), *job.notes])
        names = [name for name in master.notebooks if name in found]
        sources = {name: Sources.of(found[name].notebook, master, name) for name in names}
        rebuilt = {name: rebuild(sources[name]) for name in names}
        outset = self._outset(job, {name: rebuilt[name].cells for name in names})

        must_be_true = None if is_the_model else self._must_be_true
        with closing(Runner(self.sandbox, self.suite, outset, must_be_true)) as runner:
            # Run them in order, each in the folder as the one before left it.
            runs: dict[str, Run] = {}
            left = None
            for name in names:
                runs[name] = runner.best(rebuilt[name].cells, sources[name], left)
                left = runs[name].files
            assert left
            written = written_in(left, outset.files)

            # Work out what the student may see of that.
            if job.is_for_staff or master.settings.show_hidden:
                shown = {name: Shown.whole(run) for name, run in runs.items()}
            else:
                shown, written = for_the_student(runs, sources, written, runner, self._seen)

        if mistaken := of_other_assignments(master, found, runs):
            return Result(job.student, Status.UNREADABLE, [*mistaken, *job.notes])

        # Enter the marks, with their notes and doubts.
        status = Status.REPAIRED if job.notes else Status.GRADED
        result = Result(job.student, status, list(job.notes), protections=runner.protections)
        if runner.was_killed or (is_the_model and runner.lost_a_child):
            result.doubt([KILLED])
        entering = Entering(result, master, self.sandbox.folders.root, found, job.files)
        for name in master.notebooks:
            if name in found:
                entering.enter(name, runs[name], shown[name], rebuilt[name].repairs)
            else:
                entering.enter_absent(name)
        entering.enter_files(written)
        if self.model and master.loses_points(self.model) and master.loses_points(result):
            result.doubt([UNSOUND_VERSION])
        return result

    def try_in_public(self, job: Job) -> PublicResult:
        """Run only what the student was given. No mark comes of it, so nothing is repaired."""
        self.turn_to(job.version)
        master = self.master
        try:
            found = find_work(job.files, master)
        except Unreadable as error:
            return PublicResult.of_words(f"{CANNOT_BE_GRADED}: {error}")
        given = {name: book for name, book in master.released.items() if name in found}
        sources = {n: Sources(n, found[n].notebook, it, it, it.cells) for n, it in given.items()}
        cells = {name: rebuild(sources[name]).cells for name in given}
        outset = self._outset(job, cells)
        files = {name: data for name, data in outset.files.items() if name not in master.withheld}

        runs: dict[str, Run] = {}
        suite, outset, left = (
            self.suite and self.suite.in_public(),
            outset._replace(files=files),
            None,
        )
        with closing(Runner(self.sandbox, suite, outset, self._must_be_true_in_public)) as runner:
            for name in given:
                runs[name] = runner.as_written(cells[name], sources[name], left)
                left = runs[name].files
        if runner.was_killed:
            raise KitError(KILLED)
        if mistaken := of_other_assignments(master, found, runs):
            return PublicResult.of_words(f"{CANNOT_BE_GRADED}: {'; '.join(mistaken)}")
        notes = [note for name in given for note in found[name].notes]
        result = PublicResult.of_runs(list(runs.values()), notes)
        absent = [
            f"{name}.ipynb was not handed in." for name in master.released if name not in found
        ]
        return result._replace(text=" ".join([result.text, *absent]))

    @contextmanager
    def loaded(self, files: Files) -> Iterator[RestartingSession]:
        """A submission's session, once all of its cells but the tests have run."""
        notebooks = {}
        for name, found in find_work(files, self.master).items():
            sources = Sources.of(found.notebook, self.master, name)
            notebooks[name] = rebuild(sources).cells
            for repair in REPAIRS:  # no mark is at stake, so there is no first run
                if repaired := repair(notebooks[name], sources):
                    notebooks[name] = repaired.cells
        first = self.master.notebooks[next(iter(notebooks))]
        with self.sandbox.running(first, self._outset(Job("", files), notebooks)) as session:
            for cell in chain(*notebooks.values()):
                if cell.is_code and not cell.is_test:
                    session.run_cell(cell.source, test=False, forgiving=True)
            yield session
        if session.killed or session.lost_a_child:
            raise KitError(f"As a notebook ran, {KILLED}. Run the command again.")

    @contextmanager
    def empty_session(self) -> Iterator[RestartingSession]:
        """One with no files, in which no cell has run."""
        first = next(iter(self.master.notebooks.values()))
        with self.sandbox.running(first, Outset({})) as session:
            yield session

    def link(self, session: RestartingSession) -> Link:
        return link_to(session, self.suite)

    def _outset(self, job: Job, notebooks: dict[str, list[Cell]]) -> Outset:
        """What is in the folder when the first notebook starts. None of it holds a hidden test."""
        files = self.master.beside_notebooks(job.files, other_notebooks=True)
        for name, cells in notebooks.items():
            public = as_students_see_it(cells, self.master.released[name])
            files[f"{name}.ipynb"] = public.to_bytes()
        executable = job.executable | self.master.executable
        return Outset(files, executable, needs_a_real_kernel(files, chain(*notebooks.values())))

    def _load_suite(self) -> Suite:
        master, folders = self.master, self.sandbox.folders
        notes = {name: data for name, data in master.kit.items() if name == release_notes.FILE}
        forget_code_in(folders.private)  # that of the version before
        write_files(folders.private, master.source | notes)
        assignment = Assignment.load(folders.private)
        show_hidden = assignment.show_hidden or master.settings.show_hidden
        return Suite(replace(assignment, show_hidden=show_hidden), True, folders.temporary)

    def _record_the_model(self) -> None:
        """It is run just as a submission is, so that each check meets it at the same cell."""
        if not self.suite:
            return
        with self.suite.recording() as wanted:
            if wanted and KILLED in self._grade_the_model().doubts:
                raise KitError(f"As the model answer ran, {KILLED}. Run the command again.")

    def _grade_the_model(self) -> Result:
        return self.grade(self.master.model_job(), is_the_model=True)

    def _must_be_true(self, notebook: str, test: str) -> bool:
        return (notebook, test) in self._not_false_for_the_model

    def _must_be_true_in_public(self, notebook: str, test: str) -> bool:
        books = self.master.notebooks[notebook], self.master.released[notebook]
        forms = {cell.source for book in books for cell in book.tests if cell.grade_id == test}
        return len(forms) == 1 and self._must_be_true(notebook, test)

    @cached_property
    def _not_false_for_the_model(self) -> set[tuple[str, str]]:
        """Each such test, with its notebook. Few assignments ever need this."""
        return {
            (name, cell.grade_id)
            for name, graded in self._grade_the_model().notebooks.items()
            for cell in read_notebook(name, graded.notebook).tests
            if not ends_on_false(cell.outputs)
        }


# What a pool calls. A process keeps its graders warm from one job to the next.

_lock = threading.Lock()
_current: list[Grader] = []


def grade(master: Master, job: Job) -> Result:
    """Raises only `Unconfined`. A fault of ours is a result too, and is not a mark."""
    with _lock:
        try:
            log.debug("Grading %r, from %r", job.student, sorted(job.files)[:20])
            result = grader_for(master).grade(job)
            if KILLED in result.doubts:  # the memory may be free by now
                result = grader_for(master).grade(job)
            return result
        except Unconfined:
            raise
        except Exception as error:
            discard_graders()
            why = str(error) if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
            return Result.of_error(job, why, error)


def try_in_public(master: Master, job: Job) -> PublicResult:
    with _lock:
        try:
            return grader_for(master).try_in_public(job)
        except Exception:
            discard_graders()
            raise


def warm_up(master: Master) -> None:
    """Raises only `Unconfined`. Any other fault will be met again, by a job that can report it."""
    with _lock:
        try:
            grader_for(master)
        except Unconfined:
            raise
        except Exception:
            discard_graders()


def public_values(master: Master, _: None) -> tuple[bytes, list[str]]:
    """What the model answer gives in the public checks, and which of those ask for a variable."""
    grader_for(master).turn_to(None)
    suite = grader_for(master).suite
    assert suite
    public = suite.public_ids()
    return suite.expected.to_bytes(public), sorted(suite.expected.variables & public)


def grader_for(master: Master, seat: int = 0) -> Grader:
    """This process's warm grader. Students who meet in one game each need a seat of their own."""
    if _current and _current[0].given != master:
        discard_graders()
    while len(_current) <= seat:
        _current.append(Grader(master))
    return _current[seat]


def discard_graders() -> None:
    while _current:
        _current.pop().close()
