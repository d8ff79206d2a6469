"""Lets plain pytest run a suite on the reference: `pytest -p autograder.checks.plugin FOLDER`."""

import runpy
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import pytest

from .assignment.settings import HIDDEN, SETTINGS, Assignment
from .calls.patches import noticing_patches
from .calls.surroundings import ChecksSurroundings
from .fixture.link import Link, local_link
from .fixture.student import Student
from .fixture.trial import Trial
from .fixture.watchers import refusing_watchers
from .suites.markers import HELP


def _folder_of(path: Path) -> Path | None:
    return next((folder for folder in path.parents[:2] if (folder / SETTINGS).exists()), None)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", HELP)


def pytest_collect_file(file_path: Path) -> None:
    """A hidden suite may import helpers from the public one."""
    if (folder := _folder_of(file_path)) and str(folder) not in sys.path:
        sys.path.append(str(folder))


@cache
def _reference(folder: Path) -> Link:
    names = runpy.run_path(str(folder / HIDDEN / "reference.py"))
    return local_link(Assignment.load(folder), names)


@pytest.fixture
def student(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Iterator[Student]:
    """The names defined in the assignment's `hidden/reference.py`."""
    folder = _folder_of(request.path)
    if folder is None or not (folder / HIDDEN / "reference.py").exists():
        pytest.fail("There is no hidden/reference.py. Try: python -m autograder.checks FILE")
    monkeypatch.chdir(folder)
    link = _reference(folder)
    with noticing_patches(), refusing_watchers([request.module]), link.question():
        trial = Trial(link, ChecksSurroundings([], tempfile.gettempdir()))
        yield Student(trial, Assignment.load(folder).provided())
        trial.close()
