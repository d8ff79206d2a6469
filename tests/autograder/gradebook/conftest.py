import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from autograder.course.folder import Course

from .two_weeks import GradingOnce, make_course


@pytest.fixture(scope="session")
def two_weeks_template(tmp_path_factory):
    with chdir(root := tmp_path_factory.mktemp("two-weeks")):
        make_course(root)
    return root


@pytest.fixture
def two_weeks(two_weeks_template, tmp_path, monkeypatch):
    monkeypatch.setattr("autograder.gradebook.dispatch.LocalPool", GradingOnce)
    monkeypatch.chdir(shutil.copytree(two_weeks_template, tmp_path / "course"))
    return Course(Path())
