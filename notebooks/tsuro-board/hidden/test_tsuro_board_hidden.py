"""The hidden checks: other boards, with the answers worked out by the reference."""

from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from test_tsuro_board import (
    CORNER,
    PAIR,
    SHARING,
    THREE,
    expect_answer,
    expect_exit,
    expect_loop,
    expect_place,
    expect_route,
    expect_state,
    five_tests,
    make_board,
    spelled,
    tidy,
    tiles_of,
)

from autograder.course.answers import Answers
from gamelib.tsuro import (
    Board,
    InfiniteLoop,
    InvalidState,
    Malformed,
    Tile,
    derive_tiles,
    numbering,
)
from gamelib.tsuro.harnesses import answer_board
from gamelib.tsuro.samples import samples, turned

question, cases = pytest.mark.question, pytest.mark.parametrize

CROWDED = list(islice(samples(seed=7, most_tiles=11), 40))
GROUPS = [CROWDED[start::4] for start in range(4)]
FAMILIES = [set(spelled(family)) for family in derive_tiles()]


def right_answer(state, actions):
    return answer_board([("the test", value) for value in [state, *actions]])[0]


@question("ports")
def test_half_turns_and_edges(student):
    """Half turns work, and across may leave the board."""
    assert [student.turn_port(port, 180) for port in "ADH"] == list("EHD")
    assert tidy(student.across((0, 0, "H"))) == [-1, 0, "C"]
    assert tidy(student.across((9, 9, "E"))) == [9, 10, "B"]


@question("tiles")
@cases("degrees", [180, 270])
def test_every_tile(student, degrees):
    """Every tile is right when turned by {degrees}."""
    for index in range(35):
        port = "ABCDEFGH"[index % 8]
        expect_exit(student, [index, degrees], port, Tile(index, degrees).exit(port))


@question("tiles")
def test_every_symmetry(student):
    """same_tile knows which tiles are symmetric."""
    for index in range(35):
        for other in [index, 90], [index, 180], [(index + 1) % 35, 0]:
            assert student.same_tile([index, 0], other) == (Tile(index) == Tile(*other))


@question("catalogue")
@cases("step", [1, 7])
def test_one_of_each_family(student, step):
    """distinct_tiles keeps exactly one pairing of each tile."""

    def families(ways):
        return sorted(next((i for i, f in enumerate(FAMILIES) if way in f), -1) for way in ways)

    for ways in (sorted(set().union(*FAMILIES))[::step], ["AB CD EF GH"]):
        answer = student.distinct_tiles([way.split() for way in ways])
        assert families(spelled(answer)) == sorted(set(families(ways)))


@question("board")
def test_crowded_states(student):
    """Crowded states come back whole, and boards share nothing."""
    boards = [(make_board(student, board.state()), board.state()) for board, _, _ in GROUPS[0]]
    for board, state in boards:
        expect_state(student, board, state)


@question("route")
@cases("group", GROUPS[:2])
def test_routes_back(student, group):
    """Routes are right on crowded boards."""
    for board, colour, _ in group:
        spot = board.avatar(colour).across()
        expect_route(student, tiles_of(board.state()), tuple(spot), board.route(spot))


@question("route")
def test_long_routes(student):
    """Long routes are followed to the end."""
    state = [
        [[(7 * x + 11 * y) % 35, 90 * (x * y % 4)], x, y] for x in range(10) for y in range(10)
    ]
    board = Board.from_state(state)
    spots = [(x, y, port) for _, x, y in state for port in numbering.PORTS]
    for spot in sorted(spots, key=lambda spot: len(board.route(spot)))[-2:]:
        expect_route(student, state, spot, board.route(spot))


@question("place")
@cases("group", GROUPS[:3])
def test_crowded_places(student, group):
    """Placing is right on crowded boards."""
    for board, colour, hand in group:
        try:
            after = board.place(colour, [hand[0], 90])
        except InfiniteLoop:
            expect_loop(student, board.state(), colour, [hand[0], 90])
        else:
            expect_place(student, board.state(), colour, [hand[0], 90], after.state())


@question("place")
def test_leaving_by_every_side(student):
    """An avatar can leave by any of the four sides."""
    state, tile = CORNER, Tile(21, 90)
    for _ in range(4):
        state, tile = turned(state), tile.rotated()
        after = Board.from_state(state).place("white", tile)
        expect_place(student, state, "white", list(tile), after.state())


@question("xboard")
@cases("group", GROUPS[2:])
def test_crowded_answers(student, group):
    """The harness is right on crowded boards."""
    for board, colour, hand in group:
        actions = [[colour, [hand[1], 180]]]
        expect_answer(student, board.state(), actions, right_answer(board.state(), actions))


@question("xboard")
def test_stops_at_once(student):
    """The harness stops at the first ending, and tries the endings in order."""
    together = [[[0, 0], colour, "E", 5, 0] for colour in ("blue", "green")]
    for state, actions in [
        (together, []),
        (turned(PAIR), [["red", [6, 90]], ["red", [34, 0]], ["red", [0, 0]]]),
        (turned(PAIR), [["blue", [32, 270]], ["red", [6, 90]]]),
        (turned(THREE), [["black", [29, 90]]]),
        (turned(SHARING), [["white", [23, 270]]]),
    ]:
        expect_answer(student, state, actions, right_answer(state, actions))


# The student's own tests meet the model answer with each of these seeded bugs in turn.
TO_CATCH = [
    "Tiles turn anticlockwise",
    "Paths run one way only",
    "A route stops after one tile",
    "Only the acting avatar moves",
    "Only the acting avatar's loop is noticed",
    "Only red's collisions count",
    "Red's death is reported before a collision",
    "Only the first action is applied",
]


@cache
def faulty_harness(bug):
    given = vars(numbering) | {"InfiniteLoop": InfiniteLoop, "keeps_methods": lambda cls: cls}
    given["method_of"] = lambda cls: lambda function: setattr(cls, function.__name__, function)
    return Answers(Path(__file__).parents[1]).load(given, bug)["xboard"]


def is_right(state, actions, expected):
    try:
        return tidy(right_answer(state, actions)) == tidy(expected)
    except (Malformed, InvalidState):
        return False


def catches(harness, state, actions, expected):
    try:
        return tidy(harness(state, actions)) != tidy(expected)
    except Exception:
        return True


@question("board_tests")
@cases("number", [1, 2, 3, 4, 5])
def test_is_right(student, number):
    """Test {number} is valid, and expects what the reference gives."""
    if not is_right(*five_tests(student)[number - 1]):
        pytest.fail("The reference refuses this input, or gives another answer.")


@question("board_tests")
@cases("bug", TO_CATCH)
def test_catches(student, bug):
    """The tests catch this bug: {bug}."""
    tests = [test for test in five_tests(student) if is_right(*test)]
    harness = faulty_harness(bug)
    if not any(catches(harness, *test) for test in tests):
        pytest.fail("The faulty harness passes all of the right tests.")
