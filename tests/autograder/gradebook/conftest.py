import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from autograder.course.folder import Course

from .cheap_grading import POOL, GradingOnce
from .two_weeks import make_course


@pytest.fixture(scope="session")
def two_weeks_template(tmp_path_factory):
    with chdir(root := tmp_path_factory.mktemp("two-weeks")):
        make_course(root)
    return root


@pytest.fixture
def two_weeks(two_weeks_template, tmp_path, monkeypatch):
    monkeypatch.setattr(POOL, GradingOnce)
    monkeypatch.chdir(shutil.copytree(two_weeks_template, tmp_path / "course"))
    return Course(Path())
