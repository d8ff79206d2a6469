"""The first thing that a student reads points at their mistake."""

import json

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring.known_mistakes import with_known_mistakes
from autograder.authoring.release import write_release
from autograder.checks.compare.assert_same import Mismatch
from autograder.checks.process import methods
from autograder.checks.report.release_notes import FILE
from autograder.checks.suites.suite import Suite
from autograder.course.master import load_master
from tests.helpers import cell, work

from .test_checks import BOUNTY, examine, model, own_suite


@pytest.fixture(scope="module")
def suite():
    return Suite(BOUNTY.assignment)


@pytest.fixture(autouse=True)
def forget_methods():
    methods._added.clear()


def changed(question, old, new):
    name = f"{question}-answer"
    assert old in BOUNTY.cells[name]
    return BOUNTY.cells | {name: BOUNTY.cells[name].replace(old, new)}


@pytest.mark.parametrize(
    ("question", "old", "new", "told"),
    [
        ("start", "def __init__", "def _init_", "_init_ is never run. Spell it __init__"),
        ("start", "self.score =", "score =", "sets a local variable score"),
        ("moving", "self.check_bounty()", "check_bounty()", "so write self.check_bounty."),
        ("moving", "self.check_bounty()", "self.chek_bounty()", "It has check_bounty."),
        ("moving", "step(self, dx", "step(dx", "Write def step(self, dx, dy)."),
        ("moving", "step(0, -1)", "step(0, 1)", "is at (4, 7). It should be at (4, 5)."),
        ("bounties", "self.score = ", "self.scroe = ", "Did you mean score?"),
        ("suggest_move", "return route", "print(route)", "Did you write print for return?"),
        ("suggest_move", "        return True\n", "", "is_free, which is never True."),
        ("max_bounty", "return max", "max", "Did you forget return?"),
    ],
)
def test_a_beginners_mistake_is_named(suite, question, old, new, told):
    checker = examine(suite, *changed(question, old, new).values())
    text = checker.check(question).bundle["text/plain"]
    assert told in text
    assert "blocked" not in text.partition("\n")[0]


COUNTS = "def test(student):\n    assert student.f(1) == [1]\n    assert student.f(2) == [2]"


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("def f(n):\n    [n]", "Did you forget return?"),
        ("def f(n):\n    print([n])", "Did you write print for return?"),
        (
            "def f(n):\n    if n:\n        return\n    return [n]",
            "The return on line 3 of f has no",
        ),
        ("def f(n):\n    return ValueError(n)", "does not raise it"),
        ("def g(n):\n    [n]\ndef f(n):\n    return g(n)", "result of g, which has no return"),
        ("def f(number):\n    return [numbr]", "Did you mean number?"),
        (
            "def f(n):\n    raise NotImplementedError()\n    return [n]",
            "Delete the raise on line 2",
        ),
        ("def f(n, seen=[]):\n    seen.append(n)\n    return seen", "is made only once"),
        (
            "def g(n):\n    return n\ndef f(n):\n    while n:\n        g(n)",
            "in f, line 4: while n:",
        ),
    ],
)
def test_the_same_is_explained_in_any_assignment(tmp_path, code, told):
    checker = examine(own_suite(tmp_path, COUNTS), code)
    assert told in checker.check("f").bundle["text/plain"]
    assert checker.run("f").checks[0].status == "failed"


@pytest.mark.parametrize(
    "fine",
    [
        "CACHE = {}\ndef g(n):\n    if n not in CACHE:\n        CACHE[n] = n\n    return CACHE[n]",
        "def g(n):\n    try:\n        [0][n]\n    except IndexError:\n        pass\n    return n",
        "def h(n):\n    assert n\n    return n\ndef g(n):\n    h(n)\n    return n",
        "def h(a):\n    a.append(1)\n    return a\ndef g(n):\n    h([])\n    return n",
        "def h(n):\n    assert n\ndef g(n):\n    return h(n)",
        "class A:\n    def __init__(self, a=[]):\n        self.a = [0]\n"
        "        self.a[0] = len(a)\ndef g(n):\n    return A()",
        "class A:\n    def go(self):\n        self.x = x = 0\n        while x < 2:\n"
        "            x = x + 1\ndef g(n):\n    A().go()",
    ],
)
def test_a_line_that_is_fine_is_not_accused(tmp_path, fine):
    checker = examine(own_suite(tmp_path, COUNTS), fine, "def f(n):\n    g(n)\n    return [0]")
    (check,) = checker.run("f").checks
    assert check.message == "The result is [0]. It should be [1]."
    assert "in f," in check.advice or not check.advice


def test_an_earlier_question_is_not_blamed_for_being_called_wrongly(suite):
    cells = changed("start", "if self.field[player_x][player_y]:", "if False:")
    cells["producer-answer"] = cells["producer-answer"].replace("[(x, y) for", "[(x, y, 4) for")
    result = examine(suite, *cells.values()).run("producer")
    assert {check.status for check in result.checks} == {"passed", "failed"}


def test_blocked_names_the_earlier_question_only_when_the_fault_is_there(suite):
    inside = changed("moving", "self.step(-1, 0)", "self.step(-1, nought)")
    text = examine(suite, *inside.values()).check("move").bundle["text/plain"]
    assert "NameError: name 'nought'" in text
    assert "The fault lies in “Moving”." in text
    own = "@method_of(Game)\ndef move(self, moves):\n    moves.left()"
    checks = examine(suite, *model("start", "moving"), own).run("move").checks
    assert {check.status for check in checks} == {"failed"}


@pytest.mark.parametrize(
    ("actual", "expected", "words"),
    [
        ({"score": 1, "a": 0}, {"score": 2, "a": 0}, "Your score is 1. It should be 2."),
        ("3", 3, "The result is '3', a string. It should be 3, a number."),
        ({1, 2}, {2, 3}, "The result should also have 3, and should not have 1."),
        ([[1], [2]], [[2], [1]], "should be in this order: [[2], [1]]. Yours is [[1], [2]]."),
        (["a", [1]], ["b", [1]], "The result[0] is 'a'. It should be 'b'."),
    ],
)
def test_a_difference_is_put_in_words(actual, expected, words):
    assert str(Mismatch(actual, expected)).endswith(words)


def in_a_kernel(template, *cells):
    """What each cell shows, in the released folder, after the set-up cell."""
    book = json.loads(work(template, "bounty")["bounty.ipynb"])
    setup = next(each for each in book["cells"] if each["id"] == "setup")
    setup["source"] = "".join(setup["source"]) + "\nfrom autograder.checks import check"
    book["cells"] = [setup, *(cell(code) | {"id": f"c{n}"} for n, code in enumerate(cells))]
    where = {"metadata": {"path": template.root / "release" / "bounty"}}
    done = NotebookClient(nbformat.from_dict(book), resources=where, allow_errors=True).execute()
    return [
        output.data["text/plain"]
        for each in done.cells[1:]
        for output in each.outputs
        if output.output_type == "display_data"
    ]


def test_a_cell_that_did_not_take_effect_is_not_called_unattempted(template):
    start, moving = model("start", "moving")
    broken = moving.replace("dx, dy):", "dx, dy)")
    bare = moving.replace("@method_of(Game)\ndef up", "def up")
    ask = "check('moving')"
    told = in_a_kernel(template, start, broken, ask, bare, ask, ask, moving, broken, ask)
    assert "Its cell did not run. SyntaxError" in told[0]
    assert "needs the line @method_of(Game)" in told[1]
    assert "not attempted" not in told[0] + told[1]
    assert "If you have edited a cell, run that cell first." in told[2]
    assert "the checks left out the old" in told[3] and "SyntaxError" in told[3]
    assert "more are decided at marking" in told[3]


def test_a_seeded_bug_is_named_from_a_file_that_gives_none_away(course):
    listed = course.source("bounty") / "hidden" / "bugs.toml"
    bugs = listed.read_text().split("[[bug]]")
    listed.write_text("".join(f"[[bug]]{bug}" for bug in bugs if "Up goes down" in bug))
    master = with_known_mistakes(load_master(course, "bounty"), course.source("bounty"))
    write_release(course, master)
    start, moving = model("start", "moving")
    mine = moving.replace("self.step(0, -1)", "self.step(0, +1)  # in my own words")
    (told,) = in_a_kernel(course, start, mine, "check('moving')")
    assert "this common mistake: Up goes down." in told
    notes = (course.root / "release" / "bounty" / FILE).read_text()
    assert not any(bug.name in notes or bug.name.encode().hex() in notes for bug in BOUNTY.bugs)
