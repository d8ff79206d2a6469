"""Collect an assignment's pytest suites, apart from whatever else this process has imported."""

import io
import linecache
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

import pytest
from _pytest.assertion import rewrite
from _pytest.config import _prepareconfig  # pytest has no public way to keep a session open

from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.calls.origins import is_a_suite
from autograder.checks.calls.suite_type import SuiteType
from autograder.errors import KitError
from autograder.files import remove_folder

from .markers import HELP, worth_of
from .verdict import CheckRunner

_UNUSED_PLUGINS = "cacheprovider faulthandler logging warnings threadexception unraisableexception"

Modules = dict[str, ModuleType]

_rewrite_test = rewrite._rewrite_test
_compiled: dict[str, tuple[object, Any]] = {}  # by a suite's name: its last source, and its code


def collect(
    assignment: Assignment, hidden: bool, runner: CheckRunner
) -> tuple[dict[str, list[pytest.Function]], Modules]:
    """The checks of each question, and the modules of the assignment that they have imported."""
    folder, files = assignment.folder, assignment.suites(hidden)
    if not files:
        return _by_question([], assignment), {}
    options = ["-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}", "-s", "-qq"]
    options += ["--disable-plugin-autoload", "--tb=native", "--import-mode=append"]
    options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
    with (
        importing_from(assignment) as modules,
        chdir(folder),
        redirect_stdout(io.StringIO()),
        patch.object(rewrite, "_rewrite_test", _compile_once),
    ):
        names = [str(file.relative_to(folder)) for file in files]  # pytest refuses a [ in a path
        config = _prepareconfig([*options, *names], [runner, runner.fixtures])
        config.addinivalue_line("markers", HELP)
        config._do_configure()
        session = pytest.Session.from_config(config)
        config.hook.pytest_sessionstart(session=session)
        try:
            session.perform_collect()
        except pytest.UsageError as error:
            runner.broken.append(str(error))
    if runner.broken:
        raise KitError(f"The checks do not load. Correct this:\n{runner.broken[0]}")
    for name, module in modules.items():
        if is_a_suite(name):
            vars(module).setdefault("type", SuiteType)
    return _by_question(session.items, assignment), modules


def _compile_once(file: Path, config: pytest.Config) -> Any:
    """Each student's version is collected anew, and most have the same suites."""
    source = file, file.read_bytes()
    if file.name not in _compiled or _compiled[file.name][0] != source:
        _compiled[file.name] = source, _rewrite_test(file, config)
    return _compiled[file.name][1]


def _by_question(items: list[Any], assignment: Assignment) -> dict[str, list[pytest.Function]]:
    checks: dict[str, list[pytest.Function]] = {name: [] for name in assignment.questions}
    for item in items:
        name = worth_of(item).question
        if name not in list(checks):
            raise KitError(
                f"{item.nodeid} is for {name!r}, but the saved notebook has a "
                f"check(...) only for: {', '.join(checks)}. Spell it the same way in both."
            )
        if item.get_closest_marker("filterwarnings"):
            raise KitError(f"{item.nodeid} is marked filterwarnings. Use warnings.catch_warnings.")
        checks[name].append(item)
    return checks


def forget_code_in(folder: Path) -> None:
    """Its files are about to change, perhaps in the same second and to the same size."""
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
            del sys.modules[name]
    for compiled in list(folder.rglob("__pycache__")):
        remove_folder(compiled)
    linecache.clearcache()


@contextmanager
def importing_from(assignment: Assignment) -> Iterator[Modules]:
    """Import the suites afresh, unaffected by this process, and leave nothing of them behind.

    They are then in the dict that this gives.
    """
    folders = [assignment.folder, assignment.folder / HIDDEN]
    names = [path.stem for path in assignment.modules_of_suites()]
    loaded: Modules = {}
    modules = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    settings = {key: os.environ.pop(key) for key in list(os.environ) if key.startswith("PYTEST_")}
    saved = sys.path[:], sys.meta_path[:], sys.dont_write_bytecode
    sys.path[:0], sys.dont_write_bytecode = map(str, folders), True
    try:
        yield loaded
    finally:
        sys.path[:], sys.meta_path[:], sys.dont_write_bytecode = saved
        loaded.update({name: sys.modules.pop(name) for name in names if name in sys.modules})
        sys.modules.update(modules)
        os.environ.update(settings)
