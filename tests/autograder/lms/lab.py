"""A course with one plain assignment, `lab`, and the commands that bring work in and out."""

import json
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest

from autograder.files import zipped
from tests.essays import essay_course
from tests.helpers import autograder, named, read_csv

PER_DAY = "c.AssignLatePenalties.plugin_class = 'autograder.course.late.PerDay'"


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    with chdir(root := tmp_path_factory.mktemp("essays")):
        return essay_course(root)


@pytest.fixture
def lab(blank, quick_course):
    """It takes the place of nim, so that it is graded in the same warm process."""
    for folder in "source", "release":
        shutil.rmtree(folder)
    shutil.copytree(blank.root, quick_course.root, dirs_exist_ok=True)
    return quick_course


def import_zip(name, files, sheet=None, *options, status=0):
    Path("../download.zip").write_bytes(zipped(files))
    if sheet:
        Path("../sheet.csv").write_text(sheet)
        options += ("--roster=../sheet.csv",)
    return autograder("import", name, "../download.zip", *options, status=status)


def take_in(files, sheet=None, *options, status=0):
    return import_zip("lab", files, sheet, "--timezone=UTC", *options, status=status)


def book(code="x = 3"):
    """It earns 20 of 30 if x is 2 or more."""
    made = json.loads(Path("release/lab/lab.ipynb").read_text())
    named(made, "a")["source"] = code
    return json.dumps(made).encode()


def give(sheet, *options, status=0):
    Path("../groups.csv").write_text(sheet)
    return autograder("groups", "lab", "../groups.csv", *options, status=status)


def upload(system, *options):
    Path("up-feedback.zip").unlink(missing_ok=True)
    said = autograder("export", "lab", "--to", system, "-o", "up.csv", *options)
    return said, read_csv("up.csv"), zipfile.ZipFile("up-feedback.zip").namelist()


def tree(root):
    return {
        str(p): (p.stat().st_mtime_ns, p.read_bytes())
        for p in root.rglob("*")
        if p.is_file() and p.suffix != ".lock"
    }
