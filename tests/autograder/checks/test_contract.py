"""A suite is ordinary pytest, and gives the same result wherever it runs."""

import json
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.checks.assignment import Assignment
from autograder.checks.suite import Suite, local_link
from autograder.course.answers import Answers
from autograder.errors import KitError
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, edit, exported, hand_in, notebook, run, work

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


def outcome(folder, body):
    (folder / "assignment.toml").write_bytes(SETTINGS)
    (folder / "test_a.py").write_text(
        "import math, pytest\nTABLE = {1: 2}\ndef expect(a, b): assert a.real == b\n"
        f"@pytest.mark.question('all')\ndef test(student):\n    got = student.f()\n    {body}"
    )
    assignment = Assignment.load(folder)
    return Suite(assignment).run(
        "all", local_link(assignment, {"f": lambda: [None][0], "empty": dict.clear}), {}
    )


@pytest.mark.parametrize(
    "typo",
    [
        "assert got == expcted",
        "assert got == math.sqr(4)",
        "assert got == TABLE[2]",
        "want = {1: 2}; assert got == want[2]",
        "assert got == 'a'.lowr()",
        "assert got == 1 / 0",
        "expect(got)",
        "(got,).cuont(1)",
        "open('no-such.csv')",
        "student.run(lambda: undefined)",
        "student.f(n for n in [])",
    ],
)
def test_a_typo_in_a_suite_is_an_error_with_its_traceback(tmp_path, typo):
    with pytest.raises(KitError, match=r'(?s)could not run.*"test_a.py", line 7'):
        outcome(tmp_path, typo)


@pytest.mark.parametrize(
    "check",
    [
        "got.lower()",
        "TABLE[got]",
        "for x in got or []: last = x\n    assert last",
        "student.empty(TABLE); TABLE[1]",
        "a, b = got",
        "expect(got, 1)",
        "expect(*[got])",
        "x = [got]; x[0] + 1",
        "[c for c in got]",
        "for c in got: pass",
        "with got: pass",
        "math.sqrt(got)",
    ],
)
def test_a_result_of_the_wrong_kind_is_the_students(tmp_path, check):
    assert outcome(tmp_path, check).checks[0].status == "failed"


def test_a_typo_that_only_one_student_reaches_is_no_mark(course):
    path = course.source("nim") / "test_nim.py"
    edit(
        path,
        "    assert student.best_move(7) == 3\n",
        "    assert student.best_move(7) == 3 or oops\n",
    )
    hand_in(
        course,
        "nim",
        "s1",
        work(course, "nim", best_move="def best_move(p): return p % 4 + (p == 7) or 1"),
    )
    assert "NameError: name 'oops'" in autograder("grade", "nim", status=1)
    assert "Traceback" in Path("logs/nim/s1.txt").read_text()
    assert exported("nim") == {"s1": ("grader error", "")}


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
