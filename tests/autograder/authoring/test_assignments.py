"""What is promised of each shipped assignment."""

import json
import subprocess
import sys
import zipfile

import pytest

from autograder.authoring.courses import init_course
from autograder.checks.assignment.settings import Assignment
from autograder.checks.suites.suite import Suite
from autograder.course.answers import Answers
from autograder.course.master import load_master
from tests.helpers import autograder

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]


@pytest.mark.slow  # test_fair_marks.py has quick tests of right answers and of seeded bugs
@pytest.mark.parametrize("name", NAMES)
def test_the_checks_accept_right_answers_and_catch_every_wrong_one(quick_course, name):
    init_course(quick_course.root, [name])
    lines = autograder("verify", name, "--mutants", 0).splitlines()
    assert [line[:2] for line in lines[:-1]] == ["ok"] * 7


@pytest.mark.parametrize("name", NAMES)
def test_points_bugs_and_independence_from_the_reference(template, name):
    cells = load_master(template, name).notebooks[name].cells
    assert sum(cell.points for cell in cells if cell.has_points) == 100
    answers = Answers(template.source(name))
    assert len(answers.bugs) >= 15
    assert "gamelib" not in "".join(answers.cells.values())


def test_bounty_has_fifty_public_checks(template):
    assert sum(map(len, Suite(Assignment.load(template.source("bounty"))).checks.values())) >= 50


@pytest.mark.parametrize(
    ("name", "absent"),
    [
        ("bounty", ["game.py", "planning.py", "producer.py"]),
        ("tsuro-rules", ["rules.py", "actions.py"]),
    ],
)
def test_the_zip_holds_no_answer(template, name, absent):
    with zipfile.ZipFile(template.root / "release" / f"{name}.zip") as archive:
        parts = {part for path in archive.namelist() for part in path.split("/")}
        text = json.dumps(json.loads(archive.read(f"{name}/{name}.ipynb")))
    assert not parts & {*absent, "hidden", "bugs.toml", "harnesses.py", "players.py", "runtime"}
    assert "YOUR CODE HERE" in text
    assert "SOLUTION" not in text


def test_practice_games_match_marking_and_show_an_error(template):
    folder = template.source("tsuro-referee")
    cells = json.loads((folder / "tsuro-referee.ipynb").read_text())["cells"]
    code = ["".join(c["source"]) for c in cells if c["cell_type"] == "code"]
    script = "\n".join(source for source in code if source.startswith(("def ", "from game_table")))
    script += "\nprint(count_wins())\ndef my_turn(*view): 1 / 0\ncount_wins()"
    done = subprocess.run(
        [sys.executable, "-Bc", script], cwd=folder, capture_output=True, text=True
    )
    assert int(done.stdout) > 90 / 2
    assert done.stderr.endswith("PlayerFailed: ZeroDivisionError: division by zero\n")
