"""A suite is ordinary pytest, and gives the same result wherever it runs."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring.release import write_release
from autograder.authoring.supplying import supply_kit
from autograder.cells import read_notebook
from autograder.checks.suites.suite import Suite
from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Settings
from tests.helpers import ROOT, asserts, cell, hand_in, notebook, run

from .test_checks import examine

HERE = Path(__file__).parent
SETTINGS = b'format=1\nname="a"\ntitle="A"\n[questions.all]\ntitle="All"\npoints=9\nprovides=[]'
SEEDED = "import random\nrandom.seed(7)"
UNDISTURBED = "assert random.random() == random.Random(7).random()"


def report_in(book):
    assert not book["cells"][3]["outputs"], "the checks disturbed the student's random numbers"
    return "".join(book["cells"][2]["outputs"][0]["data"]["text/plain"])


def in_a_notebook(course):
    book = nbformat.read("source/a/a.ipynb", 4)
    where = {"metadata": {"path": "release/a"}}
    return report_in(NotebookClient(book, resources=where).execute())


def in_a_terminal(course):
    path = course.source("a") / "a.ipynb"
    return run("python", "-m", "autograder.checks", path, cwd="release/a", status=1)


def by_stock_nbgrader(course):
    run("nbgrader", "autograde", "a")
    return report_in(json.loads(Path("autograded/s1/a/a.ipynb").read_text()))


def by_engine(engine):
    """Not through the command, which grades nobody when the model answer fails a check."""

    def by_us(course):
        result = grade(
            load_master(course, "a", Settings(engine=engine)), course.submission("a", "s1")
        )
        assert result.status == "graded", (result.notes, result.doubts)
        return report_in(json.loads(result.notebooks["a"].notebook))

    return pytest.param(by_us, id=engine)


@pytest.mark.parametrize(
    "way",
    [
        in_a_notebook,
        in_a_terminal,
        pytest.param(by_stock_nbgrader, marks=pytest.mark.slow),
        by_engine("fork"),
        by_engine("kernel"),
    ],
)
def test_each_kind_of_value_everywhere(nim_course, way):
    book = notebook(
        cell((HERE / "contract_answer.py").read_text(), "answer", solution=True),
        cell(SEEDED),
        asserts("all", "from autograder.checks import check\ncheck('all')", 9),
        cell(UNDISTURBED),
    )
    files = {"a.ipynb": book, "assignment.toml": SETTINGS, "stations.csv": b"rain\n1\n4.5"}
    write_files(Path("source/a"), files | {"test_a.py": (HERE / "contract_suite.py").read_bytes()})
    supply_kit(nim_course.source("a"))
    write_release(nim_course, load_master(nim_course, "a"))
    hand_in(nim_course, "a", "s1", {"a.ipynb": book})
    report = way(nim_course)
    assert all(title.startswith("fails") for title in re.findall("(?m)^✗ (.*)", report)), report
    assert f" passed, {5 + 4 * 2} failed)" in report  # five tests, and one with two parameters


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("tsuro-board", "class Board:", "class Board(dict):"),
        ("bounty", "[[False] * SIZE for _ in range(SIZE)]", "numpy.zeros((10, 10), bool)"),
    ],
)
def test_a_board_may_be_a_dict_and_a_grid_an_array(name, old, new):
    answers = Answers(ROOT / "notebooks" / name)
    book = read_notebook(name, (answers.assignment.folder / f"{name}.ipynb").read_bytes())
    (setup,) = (cell.source for cell in book.cells if cell.id == "setup")
    model = "\n".join(answers.cells.values())
    assert old in model
    suite = Suite(answers.assignment, hidden=True)
    assert examine(suite, setup, "import numpy", model.replace(old, new)).summary().score == 100
