"""The courses that tests use, cheapest first. The figures are seconds of processor time.

`nim`           A course with only nim, released. It is shared, so never change it. Grade with
                `grade(load_master(nim, "nim"), job)`: 1.2 for the first job, and 0.1 for each next.
`quick_course`  A copy of it to change, as the working directory. Commands grade in this process,
                which stays warm from test to test until the assignment or its settings change.
                `autograder("grade", "nim")` costs 0.4.
`nim_course`    The same, with real workers, which cost each command 1.5 more. It is for tests
                of workers, and of what they take from the environment.
`template`      A shared course with all our assignments; nim, bounty and tsuro-rules are released.
`course`        A copy of that, with real workers.

`add_assignment(course, "bounty")`, in `helpers.py`, adds one of ours to a small course.
"""

import gc
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import Future
from contextlib import chdir, contextmanager

import pytest
from hypothesis import settings

from autograder import library
from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release
from autograder.authoring.supplying import supply_kit
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.engine.grader import discard_graders
from autograder.engine.pools import LocalPool
from autograder.files import read_folder, write_files
from tests.helpers import ROOT, add_assignment, work

collect_ignore = ["nim"]  # a small assignment, with its questions in assignment.toml
collect_ignore += ["windows"]  # left to `make test-windows`

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # as a worker does, since this process grades too


def pytest_collection_finish():
    gc.freeze()  # or every sweep would go through all the modules and tests


@pytest.fixture(autouse=True)
def todays_games_afterwards():
    """A warm grader keeps its assignment's own games loaded, and the next test needs today's."""
    yield
    if library._in_use:
        discard_graders()


@contextmanager
def working_in_a_copy(course, root):
    shutil.copytree(course.root, root)
    with chdir(root):
        yield Course(root)


@pytest.fixture(scope="session")
def nim(tmp_path_factory):
    root = tmp_path_factory.mktemp("nim") / "course"
    init_course(root, [])
    course = Course(root)
    write_files(course.folder("source", "nim"), read_folder(ROOT / "tests" / "nim", []))
    supply_kit(course.source("nim"))
    write_release(course, load_master(course, "nim"))
    return course


@pytest.fixture
def nim_course(nim, tmp_path):
    with working_in_a_copy(nim, tmp_path / "course") as course:
        yield course


@pytest.fixture
def quick_course(nim, tmp_path_factory, monkeypatch):
    """Always at the same path, since a grader is made for one course."""

    def do_it_here(pool, function, job):
        future = Future()
        future.set_result(function(pool.master, job))
        return future

    monkeypatch.setattr(LocalPool, "submit", do_it_here)
    parent = tmp_path_factory.getbasetemp() / "quick"
    shutil.rmtree(parent, ignore_errors=True)
    with working_in_a_copy(nim, parent / "course") as course:
        yield course


@pytest.fixture(scope="session")
def template(nim, tmp_path_factory):
    with working_in_a_copy(nim, tmp_path_factory.mktemp("template") / "course") as course:
        init_course(course.root)
    add_assignment(course, "bounty")
    add_assignment(course, "tsuro-rules")
    return course


@pytest.fixture
def course(template, tmp_path):
    with working_in_a_copy(template, tmp_path / "course") as course:
        yield course


@pytest.fixture(scope="session")
def student_machine(template, tmp_path_factory):
    """The unpacked bounty zip, and a Python with only that zip's requirements."""
    root = tmp_path_factory.mktemp("student")
    zipfile.ZipFile(template.root / "release" / "bounty.zip").extractall(root)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / "venv"], check=True)
    python = root / "venv" / "bin" / "python"
    install = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python]
    subprocess.run([*install, "-r", "requirements.txt"], cwd=root / "bounty", check=True)
    return root / "bounty", python


@pytest.fixture(scope="session")
def books(nim):
    """A notebook of nim that is worth 100, and one worth 60."""
    return work(nim, "nim")["nim.ipynb"], work(nim, "nim", take="")["nim.ipynb"]
