"""Run one check under pytest, whose own reports say whether it passed."""

import os
from collections.abc import Generator, Iterator
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple

import pytest
from _pytest.python import get_direct_param_fixture_func
from _pytest.runner import call_and_report, runtestprotocol

from autograder.checks.calls.standins import is_stand_in
from autograder.checks.fixture.student import Student, trial_of
from autograder.checks.fixture.watchers import refusal_of

from .markers import parameters_of

_HOOKS_AROUND_A_CALL = (
    "pytest_runtest_protocol",
    "pytest_runtest_setup",
    "pytest_runtest_call",
    "pytest_pyfunc_call",
    "pytest_runtest_teardown",
    "pytest_runtest_makereport",
    "pytest_fixture_setup",
    "pytest_fixture_post_finalizer",
)


class Verdict(NamedTuple):
    passed: bool
    error: BaseException | None = None  # the first
    compared: tuple[str, Any, Any] | None = None  # by the last assert before that


class CheckRunner:
    """The pytest plugin. Each check runs as if it were alone: every fixture is made afresh."""

    def __init__(self, shared_folder: Path | None) -> None:
        self._shared_folder = shared_folder
        self._verdict = Verdict(True)
        self.broken: list[str] = []  # what could not be collected
        self.fixtures = ModuleType("student")  # a plugin too: a method cannot have this scope
        student = pytest.fixture(lambda: self._student, scope="session", name="student")
        vars(self.fixtures).update(student=student)

    def run(self, item: pytest.Function, student: Student) -> Verdict:
        self._student, self._verdict = student, Verdict(True)
        if item.cls:  # pytest would keep the instance, and with it the last student's things
            vars(item).pop("_instance", None)
            item.obj = None
        # We put a failure in our own words, and pytest's take long to make.
        vars(item).update(repr_failure=_no_words, _repr_failure_py=_no_words)
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        except pytest.exit.Exception as error:
            return Verdict(False, error)
        return self._verdict

    @pytest.fixture
    def tmp_path(self) -> Iterator[Path]:
        """As pytest's own, but where confined code can reach it."""
        with TemporaryDirectory(dir=self._shared_folder, ignore_cleanup_errors=True) as folder:
            if self._shared_folder:
                os.chmod(folder, 0o777)  # that code may run as another user
            yield Path(folder)

    @pytest.fixture
    def caplog(self) -> None:
        raise refusal_of("caplog")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.broken.append(report.longreprtext)

    def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
        if self._verdict.passed:
            self._verdict = self._verdict._replace(compared=(op, left, right))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        try:
            return (yield)
        except KeyboardInterrupt as error:  # only a person's may end the session
            if self._student and trial_of(self._student).failure_of(error):
                raise AssertionError from error
            raise

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """There is a report for the setup, the call, each subtest, and the teardown."""
        theirs = call.excinfo.value if call.excinfo and is_stand_in(call.excinfo.value) else None
        if theirs is not None:  # it is a failure, even if it is of the class that pytest skips on
            call.excinfo = pytest.CallInfo.from_call(pytest.fail, call.when).excinfo
        report = yield
        if self._verdict.passed and not report.passed:
            error = call.excinfo.value if call.excinfo and theirs is None else theirs
            self._verdict = self._verdict._replace(passed=False, error=error)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Function) -> bool:
        if _needs_setting_up(item):
            runtestprotocol(item, log=False)
            return True
        item.funcargs = {"student": self._student, **parameters_of(item)}
        try:
            call_and_report(item, "call", log=False)
        finally:
            item.funcargs = {}
            os.environ.pop("PYTEST_CURRENT_TEST", None)
        return True


@lru_cache(maxsize=1024)
def _needs_setting_up(item: pytest.Function) -> bool:
    """Most checks take only `student` and their cases. pytest is slow to set up even those."""
    if type(item) is not pytest.Function or item.cls or item.getparent(pytest.Package):
        return True
    if any(marker.name not in ("question", "parametrize") for marker in item.iter_markers()):
        return True
    for name in item.fixturenames:
        functions = [each.func for each in item._fixtureinfo.name2fixturedefs.get(name, ())]
        is_ours = name == "student" and [each.__module__ for each in functions] == [__name__]
        if not (is_ours or functions == [get_direct_param_fixture_func]):
            return True
    hooks = (getattr(item.config.hook, name) for name in _HOOKS_AROUND_A_CALL)
    modules = {each.function.__module__ for hook in hooks for each in hook.get_hookimpls()}
    return not all(name == __name__ or name.startswith("_pytest.") for name in modules)


def _no_words(*arguments: Any, **keywords: Any) -> str:
    return ""
