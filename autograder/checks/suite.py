"""Collect an assignment's pytest suites once, and run them on any number of students."""

import inspect
import io
import os
import random
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, redirect_stdout
from functools import cache
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pytest
from _pytest.config import _prepareconfig  # pytest has no public way to keep a session open
from _pytest.runner import runtestprotocol

from autograder.errors import KitError

from .assignment import HIDDEN, Assignment, Question
from .call_server import CallServer
from .protocol import Call, Failure, Namespace, Reply
from .results import CheckResult, CheckStatus, QuestionResult
from .student import Link, Student, brief
from .student_errors import Halt, StudentError
from .suite_faults import account_of, is_the_suites_fault

MARKER = "question(name): the question of assignment.toml that this check counts towards"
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
        self.assignment = assignment
        self._plugin = _Plugin()
        self._plugin.shared_folder = shared_folder
        self.checks: dict[str, list[pytest.Function]] = {name: [] for name in assignment.questions}
        for item in self._collect(hidden):
            marker = item.get_closest_marker("question")
            if not marker or marker.args[0] not in self.checks:
                names = ", ".join(self.checks)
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
            config = _prepareconfig([*options, *map(str, files)], [self._plugin])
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

    def run(self, name: str, link: Link, earlier: Mapping[str, QuestionResult]) -> QuestionResult:
        """Run one question's checks. `earlier` results tell a blocked check from a failed one."""
        if name not in self.checks:
            raise KitError(f"There is no question {name!r}. Try one of: {', '.join(self.checks)}.")
        question = self.assignment.questions[name]
        checks: list[CheckResult] = []
        link.folder, state = os.getcwd(), random.getstate()
        try:
            with chdir(self.assignment.folder):
                for item in self.checks[name]:
                    pictured = any(check.steps for check in checks)
                    checks.append(self._check(item, question, link, earlier, pictured))
            link.finish()
        finally:
            random.setstate(state)
        return QuestionResult(name, question.title, question.points, checks)

    def _attempt(self, item: pytest.Function, student: Student) -> BaseException | None:
        self._plugin.current = student
        student._echo = "capsys" in item.fixturenames
        student._link.arrays = uses_arrays(item.path)
        random.seed(0)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        error, folder = self._plugin.error, self.assignment.folder
        if student._halt and not isinstance(error, KitError):
            return student._halt[1]
        theirs = error is None or isinstance(error, StudentError | Halt)
        if error and not theirs and is_the_suites_fault(error, folder, _parameters(item)):
            student._close()
            raise KitError(f"The check {item.nodeid} could not run. {account_of(error, folder)}")
        return error

    def _check(
        self,
        item: pytest.Function,
        question: Question,
        link: Link,
        earlier: Mapping[str, QuestionResult],
        pictured: bool,
    ) -> CheckResult:
        title, hint = _title_and_hint(item)
        hidden = item.path.parent.name == HIDDEN
        result = CheckResult(item.nodeid, title, hidden, CheckStatus.PASSED)
        student = Student(link)
        if (error := self._attempt(item, student)) is None:
            student._close()
            result.on_its_word = student._took_its_word
            return result
        result.status, result.hint, result.printed = CheckStatus.FAILED, hint, student._printed
        if isinstance(error, StudentError | Halt):
            self._blame(result, error.failure, question, earlier)
        else:
            _explain(result, error, self._plugin.compared)
        student._close()
        if result.status is CheckStatus.FAILED or result.lines:
            result.steps = student._steps()
            # Of hidden failures, only the class report shows a picture, and one is enough for it.
            if self.assignment.view and (self.assignment.show_hidden or not (hidden and pictured)):
                again = Student(link, first_run=student)
                failed = self._attempt(item, again)
                again._close()
                if failed and len(again._calls) == len(student._calls):
                    result.steps = again._steps()
        return result

    def _blame(
        self,
        result: CheckResult,
        error: Failure,
        question: Question,
        earlier: Mapping[str, QuestionResult],
    ) -> None:
        missing, owner = error.missing, self.assignment.owner(error.missing)
        if owner and owner is not question:
            result.status = CheckStatus.BLOCKED
            result.message = f"This needs {missing}, from “{owner.title}”."
        elif owner or error.is_unwritten:
            result.status = CheckStatus.NOT_ATTEMPTED
            result.message = f"{missing} is not written yet, or its cell has not run without error."
            if owner and any(name.endswith(f".{missing}") for name in owner.provides):
                result.message += " Outside its class, a method needs the @method_of line."
        else:
            result.message, result.lines = error.message, error.lines
            owners = filter(None, map(self.assignment.owner, error.inside[::-1]))
            called = takewhile(lambda other: other is not question, owners)
            results = filter(None, (earlier.get(other.name) for other in called))
            if faulty := dict.fromkeys(f"“{r.title}”" for r in results if not r.complete):
                result.status = CheckStatus.BLOCKED
                result.message = (
                    f"Put {' and '.join(reversed(faulty))} right first. {result.message}"
                )


def _explain(result: CheckResult, error: BaseException, compared: Any) -> None:
    """Say why a check that got its answers was not satisfied with them."""
    if isinstance(error, pytest.fail.Exception):
        result.message = str(error).replace("DID NOT RAISE", "It should have raised")
    elif not isinstance(error, AssertionError):
        result.message = f"The result is not of the kind asked for ({error})."
    else:
        result.message = ("\n" + str(error)).partition("\nassert ")[0].strip()
        if compared:
            operator, actual, expected = compared
            prefix = {"==": "", "is": "", "in": "one of "}.get(operator, f"{operator} ")
            result.actual = brief(actual, by_name=False)
            result.expected = prefix + brief(expected, by_name=False)
        elif not result.message:
            result.message = str(error)


@cache
def uses_arrays(suite: Path) -> bool:
    """A suite that knows nothing of numpy gets lists, so a student may use arrays for a grid."""
    folder = suite.parent.parent if suite.parent.name == HIDDEN else suite.parent
    files = {suite, *folder.glob("test_*.py"), *folder.glob("conftest.py")}
    return any(re.search(rb"\b(numpy|pandas)\b", path.read_bytes()) for path in files)


@cache
def _title_and_hint(item: pytest.Function) -> tuple[str, str]:
    """A docstring's first paragraph is the title and the rest the hint, with {parameters}."""
    text = inspect.getdoc(item.function) or item.name.removeprefix("test_").replace("_", " ")
    for name, value in _parameters(item).items():
        if "{" + name + "}" in text:
            text = text.replace("{" + name + "}", str(value))
    title, _, hint = text.partition("\n\n")
    return " ".join(title.split()), " ".join(hint.split())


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
