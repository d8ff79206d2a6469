"""Importing packages before a submission starts must not move its mark."""

import pytest

from autograder.course.master import load_master
from autograder.engine.fresh_start import needs_a_real_kernel
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job
from tests.helpers import asserts, cell, notebook, solution

RC = "import matplotlib\nx = matplotlib.rcParams['lines.linewidth']"
ANSWERS = {
    "ordinary": ("x = 7", {}, 1),
    "own-module": ("from cycler import x", {"cycler.py": b"x = 7"}, 1),
    "broken-module": ("import matplotlib\nx = 7", {"matplotlib.py": b"1 / 0"}, 0),
    "settings-file": (RC, {"matplotlibrc": b"lines.linewidth: 7"}, 1),
    "variable": (
        "import os\nopen('rc', 'w').write('lines.linewidth: 7')\n"
        f"os.environ['MATPLOTLIBRC'] = 'rc'\n{RC}",
        {},
        1,
    ),
}


@pytest.fixture
def course(quick_course):
    return quick_course


def test_work_that_changes_what_an_import_does(course):
    test = asserts("t", "assert x == 7", 1)
    source = notebook(solution("a", "import matplotlib\nx = 7"), test)
    write_files(course.folder("source", "lab"), {"lab.ipynb": source})
    master = load_master(course, "lab")
    for case, (answer, files, mark) in ANSWERS.items():
        book = notebook(cell(answer, "a", solution=True), test)
        result = grade(master, Job("s", files | {"lab.ipynb": book}))
        assert (result.status, result.scores) == ("graded", {"t": mark}), case


def test_ordinary_work_keeps_its_fork():
    reads = b"import os\nif os.environ['HOME'] == '/': print(os.environ.get('USER'))"
    assert not needs_a_real_kernel({"my_own.py": reads, "gamelib/svg.py": b"", "a.b.py": b""}, [])
