import shutil
import subprocess
import sys
import zipfile
from contextlib import chdir

import pytest
from hypothesis import settings

from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release
from autograder.authoring.supplying import supply_kit
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.files import read_folder, write_files
from tests.helpers import ROOT, work

collect_ignore = ["nim"]  # a small assignment, with its questions in assignment.toml
collect_ignore += ["windows"]  # left to `make test-windows`

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A course with bounty, tsuro-rules and nim released. Tests copy it."""
    root = tmp_path_factory.mktemp("template") / "course"
    init_course(root)
    course = Course(root)
    write_files(course.folder("source", "nim"), read_folder(ROOT / "tests" / "nim", []))
    supply_kit(course.source("nim"))
    for name in ("nim", "bounty", "tsuro-rules"):
        write_release(course, load_master(course, name))
    return course


@pytest.fixture
def course(template, tmp_path):
    """A copy of the template, which is also the working directory."""
    shutil.copytree(template.root, tmp_path / "course")
    with chdir(tmp_path / "course"):
        yield Course(tmp_path / "course")


@pytest.fixture(scope="session")
def student_machine(template, tmp_path_factory):
    """The unpacked bounty zip, and a Python with only that zip's requirements."""
    root = tmp_path_factory.mktemp("student")
    zipfile.ZipFile(template.root / "release" / "bounty.zip").extractall(root)
    subprocess.run([sys.executable, "-m", "venv", root / "venv"], check=True)
    python = root / "venv" / "bin" / "python"
    install = [python, "-m", "pip", "install", "-q", "--no-compile", "-r", "requirements.txt"]
    subprocess.run(install, cwd=root / "bounty", check=True)
    return root / "bounty", python


@pytest.fixture(scope="session")
def books(template):
    """A notebook of nim that is worth 100, and one worth 60."""
    return work(template, "nim")["nim.ipynb"], work(template, "nim", take="")["nim.ipynb"]
