"""`autograder testfest`: every student's board tests run on every student's harness."""

import json

from test_tsuro_board import tidy
from test_tsuro_board_hidden import is_right

from gamelib.tsuro import Board, InfiniteLoop
from gamelib.tsuro.picture import draw
from gamelib.views.tsuro_moves import Position, reference_board


def tests_of(student):
    return list(student.board_tests())[:5]


def is_valid(test):
    match test:
        case [state, [*actions], expected]:
            return len(actions) <= 100 and is_right(state, actions, expected)
    return False


def fault(student, test):
    """What the student's harness gives instead of the right answer, or None if it is right."""
    state, actions, expected = test
    answer = student.xboard(state, actions)
    return None if tidy(answer) == tidy(expected) else repr(answer)


def describe(test):
    state, actions, expected = test
    return "\n".join(map(json.dumps, [state, *actions])) + f"\nExpected: {json.dumps(expected)}"


def picture(test):
    """The first board, beside the last one that the actions reach."""
    state, actions, _ = test
    position, last = Position(state, {}), {}
    for colour, tile in actions:
        if colour not in position.avatars:
            break
        try:
            Board.from_state(position.state).place(colour, tile)
        except InfiniteLoop:
            last = {"pending": position.pending(colour, tile)}
            last["previews"] = position.routes(reference_board, colour, tile)
            break
        position = position.after(reference_board, colour, tile)
    before = {"state": state, "zoom": True, "caption": "Before"}
    after = position.scene() | last | {"zoom": True, "caption": "After"}
    return draw(before | {"beside": after}) + draw(after | {"beside": before})
