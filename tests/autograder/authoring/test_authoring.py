"""An instructor's own assignment, and proof that `verify` can fail."""

import json
import re
import subprocess

import pytest

from tests.helpers import (
    NOT_ACTIVATED,
    ROOT,
    SCRIPTS,
    autograder,
    cell,
    edit,
    exported,
    hand_in,
    named,
    work,
)


def test_following_the_guide_makes_a_third_game(course):
    guide = (ROOT / "docs" / "authoring.md").read_text()
    commands = re.search(r"```sh\n(.*?)```", guide, re.DOTALL)[1]
    environment = NOT_ACTIVATED | {"PATH": f"{SCRIPTS}:{NOT_ACTIVATED['PATH']}"}
    subprocess.run(["sh", "-ec", commands], env=environment, check=True)
    folder = course.source("noughts")
    blocks = dict(re.findall(r"\*\*(.+?)\*\*\n```\w+\n((?s:.*?))```", guide))
    answer = cell(
        blocks.pop("Autograded answer, with id winner-answer"), "winner-answer", solution=True
    )
    source = blocks.pop("Autograder tests, with id winner and 100 points")
    book = json.loads((folder / "noughts.ipynb").read_text())
    test = cell(source, "winner", grade=True, locked=True, points=100)
    book["cells"] = [
        named(book, "setup"),
        answer | {"id": "a"},
        test | {"id": "t"},
        named(book, "summary"),
    ]
    (folder / "noughts.ipynb").write_text(json.dumps(book))
    for name, text in blocks.items():
        (folder / name).write_text(text)
    assert "All 1 seeded bugs are caught" in autograder("verify", "noughts")
    autograder("release", "noughts")
    rows_only = "def winner(grid):\n    return 'X' if grid.startswith('XXX') else None"
    hand_in(course, "noughts", "s1", work(course, "noughts", winner=rows_only))
    autograder("grade", "noughts")
    assert exported("noughts") == {"s1": ("graded", "25")}
    feedback = (course.root / "feedback/s1/noughts/noughts.html").read_text()
    assert 'alt="X O . X O . X . . None"' in feedback
    assert "after every move of a random game. The smallest case" in feedback


def test_verify_reports_every_kind_of_weakness(course):
    folder = course.source("nim")
    edit(folder / "test_nim.py", "    assert student.best_move(7) == 3\n", "")
    edit(folder / "hidden/test_nim_hidden.py", "student.take(2, 3)", "student.take(2, 5)")
    edit(folder / "hidden/alternative.py", "return pile - stones", "return pile")
    (folder / "notes.py").write_bytes((folder / "hidden/test_nim_hidden.py").read_bytes())
    (folder / "helper.py").write_text("def take(pile, stones): ...")
    output = autograder("verify", "nim", status=1)
    assert "Returning 1 passes a check of best_move" in output
    assert "No check of take fails on “The size of the pile is ignored”" in output
    assert "alternative.py fails test_nim.py::test_take" in output
    assert "notes.py holds this from hidden/test_nim_hidden.py" in output
    assert "helper.py defines the answer to take" in output


def test_a_wrong_model_stops_release_and_grading_and_keeps_the_old_release(course):
    hand_in(course, "nim", "s1", work(course, "nim"))
    before = (course.root / "release/nim.zip").read_bytes()
    edit(course.source("nim") / "nim.ipynb", "pile % 4 or 1", "pile % 3 or 1")
    assert "FAILED The model answer earns everything" in autograder("release", "nim", status=1)
    assert (course.root / "release/nim.zip").read_bytes() == before
    assert "Nobody was graded" in autograder("grade", "nim", status=1)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("points = 40", "points = 41", "gives take 41 points"),
        ("points = 40", 'points = "40"', "set `points` to a number"),
        ("format = 1", "format = 2", "has format 2"),
        ("format = 1", "format = 1\nsecnods = 2", "`secnods` is not a setting"),
        ("format = 1", "format = 1\nmodules = ['os']", "not a module of gamelib"),
        ("format = 1", "format = ", "line 1"),
    ],
)
def test_bad_settings_are_explained(course, old, new, words):
    edit(course.source("nim") / "assignment.toml", old, new)
    assert words in autograder("verify", "nim", status=1)
