"""Collect an assignment's pytest suites once, and run them on any number of students."""

import inspect
import io
import os
import random
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout
from functools import cache, cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest
from _pytest.config import _prepareconfig  # pytest has no public way to keep a session open
from _pytest.runner import runtestprotocol

from autograder.errors import KitError

from . import model_values
from .assignment import HIDDEN, Assignment
from .call_server import CallServer
from .diagnosis import Diagnosis, Evidence, state_the_facts
from .model_run import questions_reached
from .model_values import ModelValues
from .protocol import Call, Namespace, Reply
from .release_notes import ReleaseNotes
from .report_text import shown_failures
from .results import CheckResult, CheckStatus, QuestionResult
from .student import Link, Student
from .student_errors import Halt, StudentError
from .suite_faults import account_of, is_the_suites_fault

MARKER = "question(name): the question that this check counts towards"
_UNUSED_PLUGINS = "cacheprovider faulthandler logging warnings threadexception unraisableexception"


def local_link(assignment: Assignment, namespace: Namespace) -> Link:
    """For code in this process. It gets a working folder and random numbers of its own."""
    server, theirs = CallServer(namespace), random.getstate()

    def transport(call: Call) -> Reply:
        nonlocal theirs
        ours = random.getstate()
        random.setstate(theirs)
        try:
            with chdir(link.folder or "."):
                return server.serve(call)
        finally:
            theirs = random.getstate()
            random.setstate(ours)

    link = Link(transport, assignment.seconds)
    return link


class _Plugin:
    """The pytest plugin that supplies the student and notes how a check ended."""

    def __init__(self) -> None:
        self.current: Student | None = None
        self.error: BaseException | None = None
        self.compared: tuple[str, Any, Any] | None = None
        self.broken: list[str] = []
        self.shared_folder: Path | None = None

    @pytest.fixture
    def student(self) -> Student | None:
        return self.current

    @pytest.fixture
    def tmp_path(self) -> Iterator[Path]:
        """As pytest's own, but where confined code can reach it."""
        with TemporaryDirectory(dir=self.shared_folder, ignore_cleanup_errors=True) as folder:
            if self.shared_folder:
                os.chmod(folder, 0o777)  # that code may run as another user
            yield Path(folder)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.broken.append(report.longreprtext)

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        self.compared = op, left, right

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and not self.error:
            self.error = call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> bool:
        self.error, self.compared = None, None
        if (parameters := _plain_parameters(item)) is None:
            runtestprotocol(item, log=False)
            return True
        try:
            item.obj(student=self.current, **parameters)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            self.error = error
        return True


def _parameters(item: pytest.Function) -> Namespace:
    return item.callspec.params if hasattr(item, "callspec") else {}


@cache
def _plain_parameters(item: pytest.Function) -> Namespace | None:
    """A check's parameters, if it needs nothing else of pytest and so can be called, far faster."""
    parameters, marks = _parameters(item), list(item.iter_markers())
    plain = (
        set(item.fixturenames)
        == {"student", *parameters}
        == set(inspect.signature(item.obj).parameters)
        and all(m.name in ("question", "parametrize") and not m.kwargs for m in marks)
        and not any(item.session._fixturemanager.getfixturedefs(name, item) for name in parameters)
        and not (inspect.iscoroutinefunction(item.obj) or item.cls)
    )
    return parameters if plain else None


class Suite:
    def __init__(
        self, assignment: Assignment, hidden: bool = False, shared_folder: Path | None = None
    ) -> None:
        self.assignment, self.hidden = assignment, hidden
        self._plugin, self.expected = _Plugin(), ModelValues({})
        self._unrecorded = any(
            b"same_as_model" in p.read_bytes() for p in assignment.modules_of_suites()
        )
        self._plugin.shared_folder = shared_folder
        self.checks: dict[str, list[pytest.Function]] = {name: [] for name in assignment.questions}
        for item in self._collect(hidden):
            marker = item.get_closest_marker("question")
            if not (marker and marker.args) or marker.args[0] not in self.checks:
                names = ", ".join(self.checks)
                if marker and marker.args:
                    raise KitError(
                        f"{item.nodeid} is for {marker.args[0]!r}, but the saved notebook has a "
                        f"check(...) only for: {names}. Spell it the same way in both."
                    )
                raise KitError(f"Mark {item.nodeid} with @pytest.mark.question, one of: {names}.")
            self.checks[marker.args[0]].append(item)
        for name, items in self.checks.items():
            if not items:
                raise KitError(f"Question {name!r} has no public check. Add one to a test_*.py.")

    def _collect(self, hidden: bool) -> list[Any]:
        folder, files = self.assignment.folder, self.assignment.suites(hidden)
        if not files:
            raise KitError(f"There is no test_*.py in {folder}. Unpack the whole assignment.")
        options = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}", "-s", "-qq"]
        options += ["--disable-plugin-autoload", "--tb=native", "--import-mode=append"]
        options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
        with importing_from(self.assignment), chdir(folder), redirect_stdout(io.StringIO()):
            names = [
                str(file.relative_to(folder)) for file in files
            ]  # pytest refuses a [ in a path
            config = _prepareconfig([*options, *names], [self._plugin])
            config.addinivalue_line("markers", MARKER)
            config._do_configure()
            session = pytest.Session.from_config(config)
            config.hook.pytest_sessionstart(session=session)
            try:
                session.perform_collect()
            except pytest.UsageError as error:
                self._plugin.broken.append(str(error))
        if self._plugin.broken:
            raise KitError(f"The checks do not load. Correct this:\n{self._plugin.broken[0]}")
        return session.items

    @cached_property
    def _notes(self) -> ReleaseNotes:
        notes = ReleaseNotes.load(self.assignment.folder)
        if (
            notes is None
            and not self.hidden
            and self.assignment.suites(True) != self.assignment.suites(False)
        ):
            return ReleaseNotes(
                Suite(self.assignment, hidden=True).hidden_counts(), {}
            )  # an author's
        return notes or ReleaseNotes({}, {})

    @contextmanager
    def recording(self) -> Iterator[bool]:
        """Whether the model's values are still wanted. If so, the runs inside give them."""
        wanted, self._unrecorded = self._unrecorded, False
        if wanted:
            self.expected = ModelValues()
        try:
            yield wanted
        finally:
            self.expected.recording = False

    def _find_expected(self) -> None:
        """A student has them from the release. Beside the model answer, they are made afresh."""
        folder = self.assignment.folder
        if (folder / model_values.FILE).exists() and not (
            self.hidden or (folder / HIDDEN).exists()
        ):
            self.expected, self._unrecorded = ModelValues.load(folder), False
        namespace: Namespace = {}
        with self.recording() as wanted:
            for name in questions_reached(self.assignment, namespace) if wanted else ():
                self.run(name, local_link(self.assignment, namespace), {})

    def public_ids(self) -> set[str]:
        return {i.nodeid for items in self.checks.values() for i in items if not _is_hidden(i)}

    def hidden_counts(self) -> dict[str, int]:
        return {name: sum(map(_is_hidden, items)) for name, items in self.checks.items()}

    @contextmanager
    def _running(self, link: Link) -> Iterator[None]:
        link.folder, state = os.getcwd(), random.getstate()
        try:
            with chdir(self.assignment.folder):
                yield
            link.finish()
        finally:
            random.setstate(state)

    def run(self, name: str, link: Link, earlier: Mapping[str, QuestionResult]) -> QuestionResult:
        """Run one question's checks. `earlier` results tell a blocked check from a failed one."""
        if name not in self.checks:
            unsaved = (
                " If it is new, save the notebook." * (self.assignment.folder / HIDDEN).exists()
            )
            names = ", ".join(self.checks)
            raise KitError(f"There is no question {name!r}. Try one of: {names}.{unsaved}")
        if self._unrecorded:
            self._find_expected()
        question, home = self.assignment.questions[name], os.getcwd()

        @cache
        def failures_of(other: str) -> list[CheckResult]:
            if other in earlier or self.hidden:  # an extra run must not be able to move a mark
                checks = earlier[other].checks if other in earlier else []
            else:
                with chdir(home), self._running(link):
                    checks = [self._check(item, link)[0] for item in self.checks[other]]
            return [check for check in checks if not check.passed]

        with self._running(link):
            outcomes = {item: self._check(item, link) for item in self.checks[name]}
            checks = [result for result, _, _ in outcomes.values()]
            if failed := [evidence for _, _, evidence in outcomes.values() if evidence]:
                findings = link.examine(self.assignment.provided())
                visible, bugs = (
                    sum(not check.hidden for check in checks),
                    self._notes.bugs_like(checks),
                )
                Diagnosis(self.assignment, question, findings, failures_of).explain(
                    failed, visible, bugs
                )
                for group in shown_failures(checks, self.assignment) + self._for_markers(checks):
                    item = next(item for item in outcomes if item.nodeid == group[0].id)
                    self._photograph(item, *outcomes[item][:2])
        untested = 0 if self.hidden else self._notes.hidden.get(name, 0)
        return QuestionResult(name, question.title, question.points, checks, untested)

    @staticmethod
    def _for_markers(checks: list[CheckResult]) -> list[list[CheckResult]]:
        """The class report has one picture for a question, even if only hidden checks fail."""
        failed = [check for check in checks if check.status is CheckStatus.FAILED]
        return [failed[:1]] if failed and failed[0].hidden and not failed[0].shows_its_case else []

    def _attempt(self, item: pytest.Function, student: Student) -> BaseException | None:
        self._plugin.current = student
        student._model = self.expected, item.nodeid, count()
        student._echo = "capsys" in item.fixturenames
        student._link.arrays = uses_arrays(item.path)
        random.seed(0)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        error, folder = self._plugin.error, self.assignment.folder
        if student._halt and not isinstance(error, KitError):
            return student._halt[1]
        if type(error) is RuntimeError and isinstance(error.__cause__, StudentError):
            return error.__cause__  # their StopIteration, inside a check's generator
        theirs = error is None or isinstance(error, StudentError | Halt)
        if error and not theirs and is_the_suites_fault(error, folder, _parameters(item)):
            student._close()
            raise KitError(f"The check {item.nodeid} could not run. {account_of(error, folder)}")
        return error

    def _check(
        self, item: pytest.Function, link: Link
    ) -> tuple[CheckResult, Student, Evidence | None]:
        title, rule, hint = _wording(item)
        result = CheckResult(item.nodeid, title, _is_hidden(item), CheckStatus.PASSED)
        student, evidence = Student(link), None
        if error := self._attempt(item, student):
            evidence = state_the_facts(result, hint, error, self._plugin.compared, student)
            result.rule, result.shows_its_case = rule * result.hidden, student._shows_its_case
            shown = not result.hidden or self.assignment.show_hidden  # a picture takes time
            result.exhibits = [*getattr(error, "exhibits", ()), *(student._plot() if shown else ())]
        student._close()
        result.exhibits[:0] = student._inputs() if error else []
        result.notes, result.steps = student._notes, student._steps() if error else []
        result.on_its_word = student._took_its_word and not error
        return result, student, evidence

    def _photograph(self, item: pytest.Function, result: CheckResult, student: Student) -> None:
        """Run a failed check again, for its pictures."""
        if self.assignment.view:
            again = Student(student._link, first_run=student)
            failed = self._attempt(item, again)
            again._close()
            steps = again._steps()
            alike = [step.raised for step in steps[-1:]] == [s.raised for s in result.steps[-1:]]
            if failed and alike and len(again._calls) == len(student._calls):
                result.steps = steps


def _is_hidden(item: pytest.Function) -> bool:
    return item.path.parent.name == HIDDEN


@cache
def uses_arrays(suite: Path) -> bool:
    """A suite that knows nothing of numpy gets lists, so a student may use arrays for a grid."""
    folder = suite.parent.parent if suite.parent.name == HIDDEN else suite.parent
    files = {suite, *folder.glob("test_*.py"), *folder.glob("conftest.py")}
    return any(re.search(rb"\b(numpy|pandas)\b", path.read_bytes()) for path in files)


@cache
def _wording(item: pytest.Function) -> tuple[str, str, str]:
    """From the docstring: the title, the same without its {parameters}, and the hint."""
    text = inspect.getdoc(item.function) or item.name.removeprefix("test_").replace("_", " ")
    title, _, hint = (" ".join(part.split()) for part in text.partition("\n\n"))
    rule = title if item.function.__doc__ else title.partition("[")[0]
    for name, value in _parameters(item).items():
        if (blank := "{" + name + "}") in text:
            title, hint = title.replace(blank, str(value)), hint.replace(blank, str(value))
            rule = rule.replace(blank, "…")
    return title, rule, hint


@contextmanager
def importing_from(assignment: Assignment) -> Iterator[None]:
    """Import the suites afresh, unaffected by this process, and leave nothing of them behind."""
    folders = [assignment.folder, assignment.folder / HIDDEN]
    names = [path.stem for folder in folders for path in folder.glob("*.py")]
    modules = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    settings = {key: os.environ.pop(key) for key in list(os.environ) if key.startswith("PYTEST_")}
    saved = sys.path[:], sys.meta_path[:], sys.dont_write_bytecode
    sys.path[:0], sys.dont_write_bytecode = map(str, folders), True
    try:
        yield
    finally:
        sys.path[:], sys.meta_path[:], sys.dont_write_bytecode = saved
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(modules)
        os.environ.update(settings)
