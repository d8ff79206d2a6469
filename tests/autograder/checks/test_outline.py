"""Questions and nbgrader's metadata, from headings and cells."""

import shutil
from dataclasses import replace

import pytest

from autograder.authoring.supplying import supply_kit
from autograder.cells import Cell, Notebook, read_notebook
from autograder.checks.assignment.outline import headings, written_in
from autograder.checks.assignment.settings import Assignment, Question
from autograder.course.folder import Course
from autograder.course.labels import labelled
from autograder.course.master import load_master
from autograder.course.source import read_source
from autograder.errors import KitError
from autograder.kit import shipped_assignments
from tests.helpers import ROOT, edit

ANSWER = Cell("code", "def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION")
WRITTEN = Cell("markdown", "### BEGIN SOLUTION\n## So (5 points)\n### END SOLUTION")
CHECK = Cell("code", "check('f')")


def label(*cells):
    made = [Cell("markdown", cell) if isinstance(cell, str) else cell for cell in cells]
    return labelled("a.ipynb", Notebook(made, {})).cells


@pytest.mark.parametrize(
    "text",
    [
        "## Mean (2.5 points)",
        "Words.\n\n# 3. Mean [2,5 Marks]  \nMore.",
        "### **Mean: 2.5 pts**",
        "```\n# Other (9 points)\n```\n## Mean – 2.5 points ##",
    ],
)
def test_points_are_read_as_people_write_them(text):
    assert [h[1:] for h in headings(Cell("markdown", text))] == [("Mean", 2.5)]


def test_cells_get_their_kind_id_and_points():
    cells = label(
        "# All (7 points)", "## F (4 points)", ANSWER, "### Hint", ANSWER, CHECK,
        "## Why so? (3 points)", WRITTEN, Cell("code", ""),
    )  # fmt: skip
    assert [(c.grade_id, c.is_answer, c.points) for c in cells if not c.is_locked or c.is_test] == [
        ("f-answer", True, 0),
        ("f-answer-2", True, 0),
        ("f", False, 4),
        ("why-so", True, 3),
        ("", False, 0),
    ]
    assert label(*cells) == cells


def test_a_released_answer_keeps_its_id_and_a_pasted_one_gets_its_own():
    heading, answer = label("## Why (3 points)", WRITTEN)
    reworded = label(
        "## Why (1 point)", WRITTEN, replace(heading, source="## How (3 points)"), answer
    )
    assert [cell.grade_id for cell in reworded[1::2]] == ["why-2", "why"]
    pasted = label("## First (1 point)", answer, heading, answer)
    assert [cell.grade_id for cell in pasted[1::2]] == ["first", "why"]


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["## F", ANSWER, CHECK], "Cell 2 of a.ipynb is an answer, so put it under a heading"),
        (["## F (1 point)", WRITTEN, "## G", ANSWER], "Cell 4"),
        (["## F (1 point)", Cell("code", "x = 1"), CHECK], "has no answer"),
        (["## F (1 point)", ANSWER, CHECK, WRITTEN], "has a check and a written answer"),
        (["## F (1 point)", CHECK, ANSWER], "below its answer"),
        (["## F (1 point)", ANSWER, CHECK, CHECK], "has 2 checks"),
        (["## F (1 point)", ANSWER, ANSWER], "has 2 answers and no check"),
        (["# All (9 points)", "## F (1 point)", WRITTEN], "its parts add up to 1"),
        (["## F (1 point)", ANSWER, Cell("code", "check('a b')")], "Use only letters"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(cells, words):
    with pytest.raises(KitError, match=words):
        label(*cells)


def test_an_answer_that_loses_its_markers_is_not_given_out():
    heading, answer = label("## Why (3 points)", WRITTEN)
    with pytest.raises(KitError, match="was an answer"):
        label(heading, replace(answer, source="The secret"))


def test_an_answer_cell_says_what_it_provides():
    source = f"""
given = 1
class Game:
    def given(self): pass
    def left(self):
        ### BEGIN SOLUTION
        pass
        ### END SOLUTION
@method_of(Game)
{ANSWER.source}
### BEGIN SOLUTION
low, high = 1, 2
### END SOLUTION"""
    assert list(written_in(Cell("code", source))) == ["Game.left", "Game.f", "low", "high"]


@pytest.mark.parametrize("folder", shipped_assignments(), ids=lambda folder: folder.name)
def test_our_headings_give_every_cell_the_label_that_it_was_released_with(folder):
    path = folder / f"{folder.name}.ipynb"
    assert read_source(path) == read_notebook(path.name, path.read_bytes())


def test_a_helper_that_only_hints_mention_is_not_asked_for():
    moving = Assignment.load(ROOT / "notebooks" / "bounty").questions["moving"]
    assert moving.provides == ("Game.left", "Game.right", "Game.up", "Game.down")  # not Game.step


NIM = {
    "take": Question("take", "Taking stones", 40, ("take",)),
    "best_move": Question("best_move", "Playing to win", 60, ("best_move",)),
}
LISTED = """
[questions]
take = {title = "Taking stones", points = 40, provides = ["take"]}
best_move = {title = "Playing to win", points = 60, provides = ["best_move"]}
"""


@pytest.fixture
def nim(tmp_path):
    return shutil.copytree(ROOT / "tests" / "nim", tmp_path / "source" / "nim")


def test_a_source_may_list_its_questions_if_its_cells_agree(nim, tmp_path):
    (nim / "assignment.toml").write_text(LISTED)
    edit(nim / "nim.ipynb", " (40 points)", "")
    master = load_master(Course(tmp_path), "nim")
    assert master.questions == NIM
    assert [cell.points for cell in master.notebooks["nim"].tests] == [40, 60]
    edit(nim / "assignment.toml", "points = 40", "points = 41")
    with pytest.raises(KitError, match="gives take 41 points"):
        load_master(Course(tmp_path), "nim")
    edit(nim / "assignment.toml", "points = 41", 'points = "40"')
    with pytest.raises(KitError, match="set `points` to a number"):
        Assignment.load(nim)


def test_headings_count_in_a_source_and_not_in_what_stock_nbgrader_releases(nim):
    supply_kit(nim)
    edit(nim / "nim.ipynb", "(40 points)", "(41 points)")
    assert Assignment.load(nim).questions["take"].points == 41
    edit(nim / "nim.ipynb", "BEGIN SOLUTION", "YOUR CODE HERE")
    shutil.copy(nim / "nim.ipynb", nim / "nim-Copy1.ipynb")
    assert Assignment.load(nim).questions == NIM
