"""Grading one submission is a function from files to a result."""

import json
import shutil
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from multiprocessing.util import Finalize
from pathlib import Path

from autograder.checks.assignment import Assignment, KitError
from autograder.checks.examiner import Examiner
from autograder.checks.handle import Link
from autograder.checks.protocol import Launch, Mishap
from autograder.checks.suite import Suite
from autograder.submissions import mending
from autograder.submissions.blanks import unanswered_cells
from autograder.submissions.cells import Cell, grade_id, has_points, is_test
from autograder.submissions.reading import Found, Unreadable, find_notebooks, is_notebook
from autograder.submissions.rebuilding import as_notebook, as_students_see_it, rebuild

from .attempts import Attempt, best_attempt, run_cells
from .doubts import Doubter, in_words, lacked_a_file
from .feedback import panels
from .folders import MOST_KEPT_BYTES, MOST_KEPT_FILES, Folders, copy_contents, written_in
from .forking import Forker
from .job import (
    PROTECTIONS,
    Files,
    Graded,
    Job,
    Master,
    Notebook,
    Result,
    Status,
    code_digest,
    write_files,
)
from .runner import Runner
from .session import Session

_FOR_REAL_KERNELS = ("__init__.py", "agent.py", "troubles.py")


class Grader:
    """Holds what all of an assignment's submissions share: its suites and its engine."""

    def __init__(self, master: Master) -> None:
        if master.code_digest != code_digest():
            raise RuntimeError("this worker has another version of the kit; install the same one")
        self.master, self._fast = master, master.settings.engine == "fork"
        root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self._remove = Finalize(self, shutil.rmtree, (root, True), exitpriority=0)
        # As deep as nbgrader's own, so that a relative path to a readable folder leads there.
        self.folders = Folders(root, f"course/autograded/student/{master.name}")
        self.folders.create()
        self._link_readable(Path(master.settings.course), root / "course")
        here = Path(__file__).parent
        agent = {
            f"autograder/engine/{name}": (here / name).read_bytes() for name in _FOR_REAL_KERNELS
        }
        write_files(self.folders.kit, master.kit | agent)
        self._forker = None
        if sys.platform == "linux":
            self._forker = Forker(master, self.folders, self._programs())
        self.suite = None
        if master.private:
            write_files(self.folders.private, master.private)
            assignment = Assignment.load(self.folders.private)
            show_hidden = assignment.show_hidden or master.settings.show_hidden
            self.suite = Suite(
                replace(assignment, show_hidden=show_hidden), True, self.folders.temporary
            )

    def _programs(self) -> list[str]:
        if self._fast:
            return []
        from .kernels import folders_of_kernels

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
        if self._forker:
            self._forker.close()
        self._remove()

    def grade(self, job: Job) -> Result:
        try:
            found = find_notebooks(job.files, self.master.released)
        except Unreadable as error:
            return Result(job.student, Status.UNREADABLE, [str(error), *job.notes])
        result = Result(
            job.student, Status.REPAIRED if job.notes else Status.GRADED, list(job.notes)
        )
        sources = {
            name: mending.Sources.of(found[name].notebook, self.master, name) for name in found
        }
        rebuilt = {name: rebuild(sources[name]) for name in found}
        files = self._files_for(job.files, {name: rebuilt[name].cells for name in found})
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
                first = Attempt(rebuilt[name].cells, False, [])
                best = self._best(first, sources[name], lay_files, result, tidy)
                self._enter(result, name, best, found[name], rebuilt[name].repairs, job.files)
                left = best.files
            assert left
            result.written, too_much = written_in(left, files)
        if too_much:
            result.notes.append(
                f"{len(too_much)} file(s) that it wrote, such as {too_much[0]}, were not kept: "
                f"the limit is {MOST_KEPT_FILES:,} files and {MOST_KEPT_BYTES // 2**20} MB"
            )
        result.doubt([])
        return result

    def _files_for(self, files: Files, notebooks: dict[str, list[Cell]]) -> Files:
        """What is in the folder when the first notebook starts. None of it holds a hidden test."""
        own = {
            f"{name}.ipynb": json.dumps(
                as_students_see_it(cells, self.master.released[name])
            ).encode()
            for name, cells in notebooks.items()
        }
        return beside_notebooks(files, self.master, other_notebooks=True) | own

    def _best(
        self,
        first: Attempt,
        sources: mending.Sources,
        lay_files: Callable[[], None],
        result: Result,
        tidy: ExitStack,
    ) -> Attempt:
        halted: dict[str, list[Mishap]] = {}

        def run(attempt: Attempt) -> None:
            with self.running(sources.master, lay_files) as runner:
                result.protections = runner.session().protections
                attempt.examiner = Examiner(self.suite, self.link(runner)) if self.suite else None
                run_cells(attempt, runner, halted, self.master.settings.ignored_stderr)
                if attempt.suspects and self.folders.is_full():
                    raise KitError(f"The disk of {tempfile.gettempdir()} is full. Make room on it.")
            attempt.files = self.folders.set_aside(self.folders.work)
            tidy.callback(self.folders.discard, attempt.files)

        return best_attempt(first, sources, run)

    def _enter(
        self,
        result: Result,
        name: str,
        best: Attempt,
        found: Found,
        restored: list[str],
        files: Files,
    ) -> None:
        notebook = as_notebook([ran.cell for ran in best.ran], self.master.notebooks[name])
        released = self.master.released[name]["cells"]
        own_files = sorted(files.keys() - self.master.data.keys() - self.master.kit.keys())
        unanswered, elsewhere = unanswered_cells(notebook, released, own_files)
        repairs = found.repairs + restored + best.repairs
        late = mending.answered_again(best.given, released) if best.suspects else []
        prefix = f"{name}.ipynb: " if len(self.master.notebooks) > 1 else ""
        notes = found.notes + repairs + best.stops + late + elsewhere
        result.notes += [prefix + note for note in notes]
        if repairs or best.forgiving:
            result.status = Status.REPAIRED
        doubter = Doubter(self.master, self.folders.root, found.notebook["cells"])
        result.doubts += [prefix + doubt for doubt in dict.fromkeys(doubter.about(best))]
        if lacked_a_file(best):  # which an earlier notebook may have been kept from writing
            result.doubts += [f"in an earlier notebook, {trouble}" for trouble in result.troubles]
        troubles = dict.fromkeys(trouble for ran in best.ran for trouble in ran.troubles)
        result.troubles += [in_words(trouble) for trouble in troubles if doubter.is_ours(trouble)]
        scores = {
            test: best.scores.get(test, 0.0 if test in unanswered else None)
            for cell in notebook["cells"]
            if has_points(cell) and (test := grade_id(cell))
        }
        shown = panels(notebook, name, self.master)
        result.notebooks[name] = Graded(json.dumps(notebook), scores, unanswered, shown)
        for question in best.examiner.results.values() if best.examiner else ():
            if question.name in scores:
                result.checks[question.name] = [check.to_json() for check in question.checks]

    def _absent(self, name: str) -> Graded:
        cells = filter(has_points, self.master.notebooks[name]["cells"])
        return Graded("", {grade_id(cell) or "": 0.0 for cell in cells}, [], [])

    @contextmanager
    def running(self, master: Notebook, lay_files: Callable[[], None]) -> Iterator[Runner]:
        """A runner whose every process starts afresh, in a folder that `lay_files` fills."""

        def start() -> Session:
            if self._forker:
                self._forker.wait_until_warm()
            self.folders.empty()
            self._link_readable(Path.home(), self.folders.home)
            lay_files()
            session = self._new_session(master)
            off = [name for name in PROTECTIONS if not session.protections.get(name)]
            if off and self.master.settings.require_confinement:
                session.close()
                raise KitError(
                    f"These protections are not available: {', '.join(off)}. Grade on Linux 5.13 "
                    "or later with libseccomp, or leave out --confinement require."
                )
            return session

        seconds = self.master.settings.cell_seconds
        with closing(
            Runner(start, seconds, max(900, 2 * seconds * len(master["cells"])))
        ) as runner:
            yield runner

    def _new_session(self, master: Notebook) -> Session:
        if self._fast and self._forker:
            return Session(self._forker.start(Launch([], {})))
        from .kernels import KernelSession

        kernelspec = master["metadata"].get("kernelspec", {})
        return KernelSession(kernelspec, self.master, self.folders, self._forker)

    @contextmanager
    def loaded(self, files: Files) -> Iterator[Link]:
        """The way to a submission's code, once all of its cells but the tests have run."""
        notebooks = {}
        for name, found in find_notebooks(files, self.master.released).items():
            sources = mending.Sources.of(found.notebook, self.master, name)
            notebooks[name] = rebuild(sources).cells
            for mend in mending.MENDS:  # no mark is at stake, so there is no first attempt
                if mended := mend(notebooks[name], sources):
                    notebooks[name] = mended.cells
        files = self._files_for(files, notebooks)

        def lay_files() -> None:
            write_files(self.folders.work, files, self.master.executable)

        with self.running(self.master.notebooks[next(iter(notebooks))], lay_files) as runner:
            for cell in (cell for cells in notebooks.values() for cell in cells):
                if cell["cell_type"] == "code" and not is_test(cell):
                    runner.run_cell(cell["source"], test=False, forgiving=True)
            yield self.link(runner)

    def link(self, runner: Runner) -> Link:
        return Link(runner.call, self.suite.assignment.seconds if self.suite else 1, None, False)


def beside_notebooks(files: Files, master: Master, other_notebooks: bool = False) -> Files:
    """The student's other files, with the master's data over them."""
    ours = {name.partition("/")[0] for name in master.kit} if master.private else set()
    data = {n: c for n, c in master.data.items() if n not in master.editable or n not in files}
    folders = {str(folder) for name in data for folder in Path(name).parents}
    theirs = {
        name: content
        for name, content in files.items()
        if (other_notebooks or not is_notebook(name))
        and name.partition("/")[0] not in ours
        and name not in folders
        and not any(str(folder) in data for folder in Path(name).parents)
    }
    return theirs | data


_lock = threading.Lock()
_current: list[Grader] = []


def grader_for(master: Master, seat: int = 0) -> Grader:
    """This process's warm grader. Students who meet in one game each need a seat of their own."""
    if _current and _identity(_current[0].master) != _identity(master):
        _discard()
    while len(_current) <= seat:
        _current.append(Grader(master))
    return _current[seat]


def _identity(master: Master) -> object:
    return master.name, master.source_digest, master.code_digest, master.settings


def _discard() -> None:
    while _current:
        _current.pop().close()


def grade(master: Master, job: Job) -> Result:
    """Never raises: a fault of ours is a result too, and is not a mark."""
    with _lock:
        try:
            return grader_for(master).grade(job)
        except Exception as error:
            _discard()
            why = str(error) if isinstance(error, KitError) else f"{type(error).__name__}: {error}"
            return Result(job.student, Status.ERROR, [why], traceback=traceback.format_exc())
