"""What the Tsuro checks say of common slips, and that each rule holds in each phase of a game."""

import pytest

from autograder.checks.report.text import question_text
from autograder.checks.suites.collecting import importing_from
from autograder.course.answers import Bug

from .test_fair_marks import answers, checker


@pytest.fixture(autouse=True)
def game_table():
    with importing_from(answers("tsuro-referee").assignment):
        yield


def result_of(name, question, old, new, hidden=False):
    names = answers(name).model()._names
    exec("\n".join(answers(name).with_bug(Bug("a slip", question, old, new)).values()), names)
    return checker(name, names, hidden).run(question)


def seeded(name, bug, hidden=False):
    return result_of(name, *next(it[1:] for it in answers(name).bugs if bug in it.name), hidden)


@pytest.mark.parametrize(
    ("name", "bug", "words"),
    [
        ("tsuro-board", "gives a pair", "The result is ['AB']. It should be [['AB']]."),
        ("tsuro-board", "changes the old board", "returned the board that it was called on"),
        ("tsuro-board", "looked up in PATHS", "found without PATHS"),
        ("tsuro-rules", "swaps x and y", "Your x is 4. It should be 9."),
        ("tsuro-referee", "a plain tuple", "The result is a plain tuple, and not a Turn."),
    ],
)
def test_a_slip_is_told_in_the_students_own_terms(name, bug, words):
    assert words in question_text(seeded(name, bug), answers(name).assignment)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Turn(colour, Tile(hand[0], 0))", "Turn(colour, hand[0])", "a Turn, with nonsense inside"),
        ("Turn(colour, Tile(hand[0], 0))", "Tile(hand[0], 0)", "a Tile, and not an action"),
        ("0), x, y, port)", "0), port, x, y)", "('A', 1) is not a square"),
    ],
)
def test_an_action_that_is_made_wrongly_is_said_to_be(old, new, words):
    checks = result_of("tsuro-referee", "first_s", old, new).checks
    assert {words in check.message for check in checks if not check.passed} == {True}


def test_ranks_alone_are_never_taken_for_ranks_and_cheaters():
    for check in seeded("tsuro-referee", "cheaters are not returned").checks:
        assert "It should be a pair, (ranks, cheaters)" in check.message


def test_a_first_tile_may_have_a_list_for_its_tile():
    assert result_of("tsuro-referee", "first_s", "Tile(hand[2], 0)", "[hand[2], 0]").complete


def test_a_turn_of_a_port_that_raises_has_no_picture_from_the_call_before():
    result = result_of("tsuro-board", "ports", "degrees // 45) % 8]", "degrees // 45)]")
    failed = [check for check in result.checks if not check.passed]
    assert [check.steps[-1].raised for check in failed] == ["IndexError"] * 2
    assert not any(step.actual for check in failed for step in check.steps)


@pytest.mark.slow  # a player with no deadline takes the whole limit of a call
@pytest.mark.parametrize(
    ("bug", "check"),
    [
        ("A first tile has no deadline", "test_bad_starts[a player that never answers-hang]"),
        ("first tiles with no deadline", "test_deadlines[first tile]"),
        ("turns with no deadline", "test_deadlines[turn]"),
        ("without asking whether it is legal", "test_every_kind_of_cheat[first tile]"),
        ("The avatar that would loop", "test_anothers_loop"),
    ],
)
def test_a_rule_that_is_broken_in_one_situation_loses_that_check(bug, check):
    checks = seeded("tsuro-referee", bug, hidden=True).checks
    assert [each.id.partition("::")[2] for each in checks if not each.passed] == [check]
