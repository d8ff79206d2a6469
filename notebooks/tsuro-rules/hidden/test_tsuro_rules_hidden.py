"""The hidden checks: other boards, with the answers worked out by the reference."""

from itertools import islice

import pytest
from test_tsuro_rules import (
    SAFE,
    SUICIDE,
    TURNS,
    expect_first,
    expect_outcome,
    expect_turn,
    expect_verdict,
    fields,
)

from gamelib.tsuro import Board, FirstTile, Tile, Turn, outcome, refusal
from gamelib.tsuro.rules import options
from gamelib.tsuro.samples import samples, turned

question, cases = pytest.mark.question, pytest.mark.parametrize

TIGHT = [
    (board, colour, hand)
    for board, colour, hand in islice(samples(seed=11, most_tiles=11), 40)
    if len({outcome(board, colour, tile) for tile in options(hand)}) > 1
]


@question("actions")
def test_reading_keeps_x_and_y_apart(student):
    """read_action gives equal first tiles for equal input, and refuses a long list."""
    one, twin = (student.read_action([[30, 180], "black", "B", 2, 9]) for _ in "12")
    assert fields(student, one, "x y port") == [2, 9, "B"]
    assert one == twin
    with pytest.raises(ValueError):
        student.read_action([[30, 180], "black", "B", 2, 9, 0])


@question("first_tile")
@cases("quarters", [1, 2, 3])
def test_every_side(student, quarters):
    """The first-tile rule holds on every side of the board."""
    state = [[[0, 0], 6, 0], [[0, 0], 6, 1], [[0, 0], 5, 1], [[0, 0], "blue", "G", 4, 1]]
    squares = [(x, 0, "C") for x in range(2, 10)] + [(2, 0, "B"), (2, 1, "C"), (0, 0, "E")]
    places = [[[21, 0], "green", port, x, y] for x, y, port in squares]
    for _ in range(quarters):
        state, places = turned(state), turned(places)
    for tile, colour, port, x, y in places:
        action = FirstTile(colour, Tile(*tile), x, y, port)
        legal = not refusal(Board.from_state(state), action, [21, 0, 9])
        expect_first(student, state, action.to_json(), [21, 0, 9], legal)
    port, x, y = [("C", -1, 9), ("A", 9, 10), ("G", 10, 0)][quarters - 1]
    expect_first(student, [], [[21, 0], "green", port, x, y], [21, 0, 9], False)


@question("outcome")
@cases("group", [TIGHT[0:3], TIGHT[3:6]])
def test_crowded_outcomes(student, group):
    """Outcomes are right on crowded boards."""
    for board, colour, hand in group:
        for tile in options(hand):
            expected = outcome(board, colour, tile).value
            expect_outcome(student, board.state(), colour, list(tile), expected)


@question("turn")
@cases("group", [TIGHT[6:8], TIGHT[8:10]])
def test_crowded_turns(student, group):
    """Turns are judged rightly on crowded boards."""
    for board, colour, hand in group:
        for tile in options(hand):
            legal = not refusal(board, Turn(colour, tile), hand)
            expect_turn(student, board.state(), colour, list(tile), hand, legal)


@question("turn")
@cases("word", ["forced suicide", "forced loop", "mix", "very last"])
def test_turned_cases(student, word):
    """The “{word}” cases hold on a turned board, with the hand swapped."""
    rows = [row for rule in TURNS if word in rule for row in TURNS[rule]]
    for state, colour, (index, degrees), hand, legal in rows:
        expect_turn(
            student, turned(state), colour, [index, (degrees + 90) % 360], hand[::-1], legal
        )


@question("xrules")
@cases("word", ["forced", "mix"])
def test_hard_verdicts(student, word):
    """xrules gives the “{word}” verdicts."""
    rows = [row for rule in TURNS if word in rule for row in TURNS[rule]]
    for state, colour, tile, hand, legal in [*rows, SAFE, SUICIDE]:
        expect_verdict(student, state, [[colour, tile], *hand], "legal" if legal else "cheating")
