"""A suite is ordinary pytest, and gives the same result wherever it runs."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.course.answers import Answers
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, exported, hand_in, notebook, run, work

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
    from autograder.course.master import load_master
    from autograder.engine.grader import grade
    from autograder.model import Settings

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
def test_each_kind_of_value_everywhere(course, way):
    book = notebook(
        cell((HERE / "contract_answer.py").read_text(), "answer", solution=True),
        cell(SEEDED),
        asserts("all", "from autograder.checks import check\ncheck('all')", 9),
        cell(UNDISTURBED),
    )
    files = {"a.ipynb": book, "assignment.toml": SETTINGS, "stations.csv": b"rain\n1\n4.5"}
    write_files(Path("source/a"), files | {"test_a.py": (HERE / "contract_suite.py").read_bytes()})
    autograder("release", "a", "--unproven")
    hand_in(course, "a", "s1", {"a.ipynb": book})
    report = way(course)
    assert all(title.startswith("fails") for title in re.findall("(?m)^✗ (.*)", report)), report
    assert "(65 passed, 14 failed)" in report


def test_a_board_may_be_a_dict_and_a_grid_an_array(course):
    autograder("release", "tsuro-board", "--unproven")
    for name, old, new in [
        ("tsuro-board", "class Board:", "class Board(dict):"),
        (
            "bounty",
            "[[False] * SIZE for _ in range(SIZE)]",
            "__import__('numpy').zeros((10, 10), bool)",
        ),
    ]:
        cells = {
            q[:-7]: s.replace(old, new)
            for q, s in Answers(course.source(name)).cells.items()
            if old in s
        }
        assert cells
        hand_in(course, name, "s1", work(course, name, **cells))
        autograder("grade", name)
        assert exported(name) == {"s1": ("graded", "100")}
