"""The shipped checks take nothing from a right answer, and tell a student what they need."""

import ast
import json
import runpy
from copy import copy
from functools import cache
from pathlib import Path

import pytest

from autograder.checks.report.text import notes
from autograder.checks.results import CheckStatus
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.collecting import importing_from
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from tests.helpers import ROOT

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]
STYLES = sorted((Path(__file__).parent / "right_answers").glob("*/*.py"))
ALTERNATIVES = [ROOT / "notebooks" / name / "hidden" / "alternative.py" for name in NAMES]
OPEN_ENDED = {"board_tests", "strategy"}  # `verify` tries the alternatives' own


@cache
def answers(name):
    return Answers(ROOT / "notebooks" / name)


@cache
def suite(name, hidden=True):
    return Suite(answers(name).assignment, hidden)


@pytest.fixture(autouse=True)
def game_table():
    with importing_from(answers("tsuro-referee").assignment):
        yield


def checker(name, names, hidden=True):
    return Checker(suite(name, hidden), local_link(answers(name).assignment, names))


def failures(result):
    return [f"{check.id}: {check.message}" for check in result.checks if not check.passed]


@pytest.mark.parametrize("path", STYLES + ALTERNATIVES, ids=lambda p: "/".join(p.parts[-3:]))
def test_a_right_answer_in_any_style_loses_nothing(path):
    name = next(part for part in reversed(path.parts) if part in NAMES)
    marker = checker(name, runpy.run_path(str(path)))
    for question in suite(name).checks:
        if question not in OPEN_ENDED:
            assert failures(marker.run(question)) == []


def test_every_seeded_bug_of_tsuro_rules_fails_a_check_of_its_question():
    for bug in answers("tsuro-rules").bugs:
        names = answers("tsuro-rules").model(bug.name)._names
        checks = checker("tsuro-rules", names).run(bug.question).checks
        assert CheckStatus.FAILED in [check.status for check in checks], bug.name


@pytest.mark.parametrize("name", NAMES)
def test_no_question_needs_a_later_one(name):
    cells, provided = list(answers(name).cells.items()), answers(name).assignment.provided()
    given = {key: it for key, it in answers(name).model()._names.items() if key not in provided}
    for count, question in enumerate(suite(name).checks, start=1):
        so_far = copy(answers(name))
        so_far.cells = dict(cells[:count])
        if question != "strategy":  # which is last, and slow
            assert failures(checker(name, so_far.load(given)).run(question)) == []


@pytest.mark.parametrize(
    ("name", "bug"),
    [
        ("bounty", "Up goes down"),
        ("bounty", "max_bounty tries only one order"),
        ("bounty", "The first tour is returned, whatever it scores"),
        ("bounty", "Every bounty in the rectangle sees the same old score"),
        ("tsuro-board", "A port meets the diagonally opposite one"),
        ("tsuro-board", "Tiles are compared by spelling"),
        ("tsuro-board", "Only the acting avatar's loop is noticed"),
        ("tsuro-board", "Red's death is reported before a collision"),
        ("tsuro-board", "Red's death is looked for only at the end"),
        ("tsuro-rules", "Diagonal neighbours count"),
        ("tsuro-rules", "A loop counts as a suicide"),
        ("tsuro-rules", "Forced moves are never legal"),
        ("tsuro-referee", "Both tiles are tried before any rotation"),
        ("tsuro-referee", "A cheater's avatar is removed only when the round is over"),
    ],
)
def test_a_failure_has_two_pictures_that_differ_in_more_than_their_captions(name, bug):
    question = next(each.question for each in answers(name).bugs if each.name == bug)
    result = checker(name, answers(name).model(bug)._names).run(question)
    shown = [c for c in result.checks if not c.passed and (c.shows_its_case or not c.hidden)]
    assert any(check.shows_its_case for check in shown)
    for check in shown[0], shown[-1]:
        actual, expected = check.steps[-1].actual, check.steps[-1].expected
        assert actual != expected
        assert actual | {"caption": ""} != expected | {"caption": ""} or "spelling" in bug


def test_the_stored_moves_of_xboard_are_those_of_the_reference():
    folder = answers("tsuro-board").assignment.folder
    with importing_from(answers("tsuro-board").assignment):
        from test_tsuro_board_hidden import last_move
    stored = json.loads((folder / "last_moves.json").read_text())
    assert stored == {case: last_move(*ast.literal_eval(case)) for case in stored}


def judge_tests(change, hidden):
    names = answers("tsuro-board").model()._names
    tests = change(names["board_tests"]())
    return checker("tsuro-board", {"board_tests": lambda: tests}, hidden).run("board_tests")


RED = [[0, 0], "red", "E", 4, 0]


@pytest.mark.parametrize(
    ("state", "actions", "words"),
    [
        ([RED], ["north"], "'north' is not an action"),
        ([RED], [["red", [35, 0]]], "is not an action"),
        ([RED], [["blue", [0, 0]]], "blue, which is not in the state"),
        ([RED, [[0, 0], "red", "E", 7, 0]], [], "red appears twice"),
        ([RED, [[0, 0], 4, 1]], [], "red does not face an empty square"),
        ([[[0, 0], "red", "A", 4, 0]], [], "red does not face an empty square"),
        ([RED, [[1, 0], "blue", "C", 4, 0]], [], "two different tiles"),
        ([RED, [[0, 0], 5, 5]], [], "(5, 5) is not joined to the edge"),
        ([RED, "tile"], [], "'tile' is not a place"),
        (None, [], "it is not (state, actions, expected)"),
    ],
)
def test_a_nonsense_board_test_is_named_at_once(state, actions, words):
    result = judge_tests(lambda tests: [*tests[:4], (state, actions, "collision")], hidden=False)
    *good, bad, kinds = notes(result)
    assert result.score == 0
    assert ["is well formed" in line for line in good] == [True] * 4
    assert "Test 5 is not well formed" in bad and words in bad
    assert kinds.endswith(
        "4 of the 5 kinds of answer: a place, infinite, red died, red never played."
    )


def test_only_feedback_says_which_board_tests_are_right_and_what_they_catch():
    def wrong_last(tests):
        return [*tests[:4], ([RED], [], "collision")]

    at_once, feedback = (judge_tests(wrong_last, hidden) for hidden in (False, True))
    assert at_once.complete
    assert notes(at_once) == notes(judge_tests(list, hidden=False))
    assert {
        "✓ Test 1 is right.",
        f"✗ Test 5 should expect {RED}.",
        "✓ Caught by test 1: the faulty harness “Only the first action is applied”.",
        "✗ Missed: the faulty harness “Only red's collisions count”.",
    } <= set(notes(feedback))
