"""What a student sees from a check."""

import json
import linecache
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.checks import keeps_methods, method_of
from autograder.checks.assignment.settings import Assignment
from autograder.checks.process import methods
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.markers import worth_of
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from gamelib.bounty import add, multiply
from tests.helpers import ROOT, cell, work

BOUNTY = Answers(ROOT / "notebooks" / "bounty")


@pytest.fixture(scope="module")
def suite():
    return Suite(replace(BOUNTY.assignment, seconds=0.2), hidden=True)


@pytest.fixture(autouse=True)
def forget_methods():
    methods._added.clear()


def examine(suite, *cells):
    names = {"SIZE": 10, "add": add, "multiply": multiply}
    names |= {"method_of": method_of, "keeps_methods": keeps_methods}
    for number, source in enumerate(cells):
        linecache.cache[f"cell {number}"] = (0, None, source.splitlines(True), "")
        exec(compile(source, f"cell {number}", "exec"), names)
    return Checker(suite, local_link(suite.assignment, names))


def model(*questions):
    return [BOUNTY.cells[f"{question}-answer"] for question in questions]


def statuses(result):
    return {check.status for check in result.checks}


def test_not_attempted_blocked_and_passed_are_told_apart(suite):
    checker = examine(suite, *model("start", "move"))
    assert statuses(checker.run("start")) == {"passed"}
    assert statuses(checker.run("moving")) == {"not attempted"}
    assert statuses(checker.run("move")) == {"blocked"}
    assert "This needs left, from “Moving”." in checker.check("move").bundle["text/plain"]


def test_a_failure_shows_calls_values_a_hint_and_both_boards(suite):
    bug = next(bug for bug in BOUNTY.bugs if bug.name == "Up goes down")
    checker = examine(suite, *BOUNTY.with_bug(bug).values())
    verdict = checker.check("moving")
    text, html = verdict.bundle["text/plain"], verdict.bundle["text/html"]
    for words in ["game.up()", "Your player is at (4, 7). It should be at (4, 5).", "Hint:"]:
        assert words in text
    for position in ["(4, 6)", "(4, 5)", "(4, 7)"]:
        assert f'aria-label="Player at {position}' in html
    checks = checker.results["moving"].checks
    hidden = [check.passed for check in checks if check.hidden]
    assert f"Hidden checks: {sum(hidden)} of {len(hidden)} passed." in html
    assert 0 < sum(hidden) < len(hidden)
    assert "✗ A wall stops the player, in each direction." in text.splitlines()
    assert text.count("The smallest case") == 1
    assert (
        verdict.score == sum(check.weight for check in checks if check.passed) / 2
    )  # of 28, for 14


def test_an_error_shows_the_students_own_lines_as_text(suite):
    broken = "@method_of(Game)\ndef left(self, n=1):\n    print('<i>')\n    raise KeyError('<b>')"
    checker = examine(suite, *model("start", "moving", "move"), broken)
    html = checker.check("moving").bundle["text/html"]
    assert "in left, line 4: raise KeyError(&#x27;&lt;b&gt;&#x27;)" in html
    assert "<pre>&lt;i&gt;" in html
    assert ".py" not in html  # no file of ours, or of the suite
    assert "The fault lies in “Moving”." in checker.check("move").bundle["text/plain"]


def test_a_failure_says_when_it_is_not_the_case_that_the_title_names(suite):
    timid = "@method_of(Game)\ndef suggest_move(self, x, y):\n    return ''"
    checks = examine(suite, *model("start"), timid).run("suggest_move").checks
    messages = {check.title: check.message for check in checks}
    assert messages["A straight line needs no turn."] == "The result is ''. It should be 'rrr'."
    assert "this target has a route" in messages["A negative target gives the empty string."]


def test_an_endless_loop_fails_only_the_checks_that_reach_it(suite):
    endless = "@method_of(Game)\ndef up(self, n=1):\n    while True:\n        n += 1"
    checks = examine(suite, *model("start", "moving"), endless).run("moving").checks
    assert {check.message for check in checks} == {
        "",
        "It ran out of time. Is there a loop that never ends?",
    }
    assert [c.status for c in checks[:4]] == ["passed", "passed", "failed", "passed"]


def test_a_hidden_check_names_the_line_that_failed_and_nothing_of_its_case(suite):
    fussy = "@method_of(Game)\ndef up(self, n=1):\n    assert 0<n<5, f'case {n}'"
    html = examine(suite, *model("start", "moving"), fussy).check("moving").bundle["text/html"]
    note = html.partition("Hidden checks:")[2]
    assert "Your code stopped in up, line 3: assert 0&lt;n&lt;5" in note
    assert "case 5" not in note


def test_a_forgotten_decorator_and_a_generator_are_explained(suite):
    bare = model("move")[0].replace("@method_of(Game)", "")
    lazy = "@method_of(Game)\ndef suggest_solution(self):\n    yield 'r'"
    checker = examine(suite, *model("start", "moving"), bare, lazy)
    assert "Outside its class, a method needs" in checker.check("move").bundle["text/plain"]
    assert "generator" in checker.check("suggest_solution").bundle["text/plain"]


def test_cells_are_safe_to_run_again(suite):
    cells = model("start", "moving", "bounties", "start", "moving", "start")
    assert examine(suite, *cells).run("bounties").complete


def test_a_blank_method_cell_does_not_undo_a_whole_class(suite):
    blank = "@method_of(Game)\ndef left(self, n=1):\n    raise NotImplementedError()"
    assert examine(suite, BOUNTY.alternative()["start-answer"], blank).summary().score == 100


def own_suite(folder, checks):
    settings = 'format=1\nname="a"\ntitle="A"\n[questions.f]\ntitle="F"\npoints=4\nprovides=["f"]'
    (folder / "assignment.toml").write_text(settings)
    (folder / "test_a.py").write_text(
        f"import pytest\npytestmark = pytest.mark.question('f')\n{checks}"
    )
    return Suite(Assignment.load(folder))


def test_fixtures_classes_and_approx_work_as_in_pytest(tmp_path):
    checks = """
@pytest.fixture(params=[1, 2])
def number(request):
    yield request.param
def test_fixture(student, number):
    assert student.f(number) == pytest.approx(0.3)
class TestGroup:
    def test_paths(self, student, tmp_path):
        assert student.f(tmp_path.is_dir()) > 0
    def test_raises(self, student):
        with pytest.raises(TypeError):
            student.f(None)
"""
    suite = own_suite(tmp_path, checks)
    assert [examine(suite, "def f(n): return n * 0.1 * 3").run("f").score for _ in "12"] == [3, 3]


def public_points(source):
    """A question's checks share its points by weight, and students are given only some of them."""
    suite, total = Suite(Assignment.load(source), hidden=True), 0
    for name, checks in suite.checks.items():
        shares = sum(worth_of(check).weight for check in checks)
        public = shares - suite.hidden_weights()[name]
        total += suite.assignment.questions[name].points * public / shares
    return total


@pytest.mark.parametrize("name", ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"])
def test_each_of_our_checks_is_worth_a_round_amount(name):
    suite = Suite(Assignment.load(ROOT / "notebooks" / name), hidden=True)
    for question, checks in suite.checks.items():
        shares = sum(worth_of(check).weight for check in checks)
        assert suite.assignment.questions[question].points / shares in (0.25, 0.5, 1, 4), question


@pytest.mark.xdist_group("student_machine")
def test_the_zip_works_with_only_its_own_requirements(template, student_machine):
    folder, python = student_machine

    def check(name, content):
        (folder / name).write_bytes(content)
        done = subprocess.run(
            [python, "-m", "autograder.checks", name], cwd=folder, capture_output=True
        )
        return done.returncode, done.stdout.decode().splitlines()[-1]

    right = work(template, "bounty")["bounty.ipynb"]
    whole = BOUNTY.alternative()["start-answer"].encode()
    public = public_points(template.source("bounty"))
    total = f"So far: {{:g}} / {public:g} points; {100 - public:g} more are decided at marking"
    assert check("mine.ipynb", right) == check("mine.py", whole) == (0, total.format(public))
    blank = (folder / "bounty.ipynb").read_bytes()
    assert check("blank.ipynb", blank) == (1, total.format(0))
    assert check("cheat.py", b"from gamelib.bounty.game import Game") == (1, total.format(0))


def test_a_reader_that_stops_early_gets_no_traceback(nim):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-um", "autograder.checks", "nim.ipynb"]
    folder = nim.root / "release" / "nim"
    done = subprocess.run(command, cwd=folder, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_summary_warns_of_code_that_stands_below_its_check(nim, tmp_path):
    book = json.loads(work(nim, "nim", take="")["nim.ipynb"])
    book["cells"].insert(-1, cell(Answers(nim.source("nim")).cells["take-answer"]) | {"id": "x"})
    shutil.copytree(nim.root / "release" / "nim", tmp_path / "nim")
    (tmp_path / "nim" / "nim.ipynb").write_text(json.dumps(book))
    where = {"metadata": {"path": tmp_path / "nim"}}
    done = NotebookClient(nbformat.from_dict(book), resources=where).execute()
    text = done.cells[-1].outputs[0].data["text/plain"]
    assert "So far: 60 / 60 points; 40 more are decided at marking" in text
    assert "take is defined below the check of “Taking stones”" in text


def test_a_call_that_raises_is_shown_on_its_own_board(tmp_path):
    checks = """
def test_two_boards(student):
    for board in (1, 0):
        student.start({"board": board})
        student.show({"board": board, "answer": student.f(board)})
"""
    suite = own_suite(tmp_path, checks)
    suite.assignment = replace(suite.assignment, view="unused:draw")
    (check,) = examine(suite, "def f(n): return 1 / n").run("f").checks
    assert [step.actual["board"] for step in check.steps] == [1, 1, 0]
    assert [step.is_before for step in check.steps] == [False, False, True]
