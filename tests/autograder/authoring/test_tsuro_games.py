"""The short cuts of tsuro-referee's checks change no result."""

from importlib import import_module

import pytest

from autograder.checks.fixture.link import local_link
from autograder.checks.process.direct import Direct
from autograder.checks.suites.checker import Checker
from gamelib.tsuro import Board

from .test_fair_marks import answers, game_table, suite  # noqa: F401  (a fixture)

NAME = "tsuro-referee"


@pytest.fixture
def hidden():
    return import_module("test_tsuro_referee_hidden")


def strategy(first_line, setup=""):
    names = answers(NAME).model()._names
    body = f" {first_line}\n return second_s(board, colour, hand)"
    exec(f"{setup}\ndef my_turn(board, colour, hand):\n{body}", names)
    return Direct(names)


@pytest.mark.parametrize(
    "line",
    [
        "hand.reverse()",
        "if not any(colour is each for each in COLOURS): return None",
        "if len(board.tiles) > 9: return Turn('green', Tile(hand[0]))",
        "return Turn(colour, [hand[0], 90])",
    ],
)
def test_games_side_by_side_end_as_they_do_one_by_one(hidden, line):
    code, seatings = strategy(line), hidden.SEATINGS * 2
    assert hidden.results_side_by_side(code, seatings) == hidden.results_one_by_one(code, seatings)


@pytest.mark.parametrize(
    ("line", "setup"),
    [
        ("seen.append(hand)", "seen = []"),
        ("seen[0].append(hand)", "seen = ([],)"),
        ("global last; last = colour", ""),
        ("[note(c) for c in COLOURS]", "def note(colour, seen=[]): seen.append(colour)"),
        ("note(colour)", "def note(colour, *, seen=[]): seen.append(colour)"),
        ("note(colour)", "note = (lambda seen: lambda colour: seen.append(colour))([])"),
        ("note.items.append(hand)", "def note(): pass\nnote.items = []"),
        ("my_turn.last = colour", ""),
        ("setattr(my_turn, 'last', colour)", ""),
        ("my_turn.__dict__['last'] = colour", ""),
        ("Memory.items.append(hand)", "class Memory: items = []"),
        ("next(turns)", "turns = iter(range(999))"),
        ("random.shuffle(hand)", "import random"),
        ("shuffle(hand)", "from random import shuffle"),
        ("import time", ""),
        ("print(hand)", ""),
        ("if len(board.tiles) > 9: 1 / 0", ""),
        ("return colour, Tile(hand[0])", ""),
        ("return None", ""),
        ("while True: pass", ""),
    ],
)
def test_a_strategy_that_keeps_state_or_goes_wrong_is_played_one_by_one(hidden, line, setup):
    assert hidden.results_side_by_side(strategy(line, setup), hidden.SEATINGS) is None


def test_the_model_answer_plays_its_90_games_in_few_crossings():
    link, calls = local_link(answers(NAME).assignment, answers(NAME).model()._names), []
    transport = link.transport
    link.transport = lambda call, answer: calls.append(call) or transport(call, answer)
    checks = Checker(suite(NAME), link).run("strategy").checks
    assert checks[-1].notes == ["Your strategy won 54 of the 90 games."]
    assert len(calls) < 100


def test_a_player_that_hangs_misses_its_deadline_even_if_the_stop_is_caught():
    table, handled = import_module("game_table"), []

    def forgiving():
        try:
            table.scripted(["hang"], []).turn(Board(), "red", [1, 2])
        except BaseException:
            handled.append("a cheater")  # no handler runs after a real deadline
            return "a move"

    with pytest.raises(table.PlayerFailed, match="ran out of time"):
        table.in_time(forgiving)
    assert not handled
    assert table.in_time(lambda: "a move") == "a move"
