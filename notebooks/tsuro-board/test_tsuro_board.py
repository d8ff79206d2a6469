"""The public checks. Most ask twice, so that no fixed answer can pass."""

import json
from collections.abc import Iterable, Sized
from functools import partial
from pathlib import Path
from textwrap import shorten

import pytest

from gamelib.tsuro.numbering import COLOURS, PORTS, SIZE
from gamelib.tsuro.picture import is_place

question, cases = pytest.mark.question, pytest.mark.parametrize

# The symmetric tiles, and the turn after which each looks the same again.
PERIOD = dict.fromkeys([1, 2, 4, 7, 34], 90) | dict.fromkeys(
    [0, 3, 5, 8, 11, 12, 16, 21, 22, 25], 180
)

# Each tile is in the spelling that `tidy` keeps, so a message quotes it as it was given.
ALONE = [[[12, 0], "red", "E", 2, 0]]
CHAIN = [[[15, 270], "red", "B", 1, 3], [[15, 90], 0, 3]]
PAIR = [[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]
FACING = [[[2, 0], "red", "C", 1, 0], [[0, 0], "white", "H", 3, 0]]
APART = [[[15, 270], "red", "F", 0, 1], [[33, 270], "white", "F", 1, 0]]
CORNER = [[[18, 180], "red", "H", 9, 9], [[34, 0], "white", "D", 7, 9]]
SHARING = [
    [[32, 180], "red", "G", 2, 0],
    [[4, 0], "white", "A", 0, 2],
    [[4, 0], "green", "C", 0, 2],
]
THREE = [[[26, 270], "red", "A", 9, 3], [[8, 0], "blue", "H", 9, 1], [[8, 0], "black", "F", 9, 1]]
# For the pictures: the last tile that each xboard case lays, and the routes that it makes.
LAST_MOVES = json.loads((Path(__file__).parent / "last_moves.json").read_text())


def tidy(value):
    """Lists for tuples, and one spelling for each tile, so that right answers compare equal."""
    match value:
        case [int(index), int(degrees)] if degrees in (0, 90, 180, 270):
            return [index, degrees % PERIOD.get(index, 360)]
        case [*items]:
            return [tidy(item) for item in items]
    return value


def make_board(student, state):
    student.start({"state": state, "zoom": True})
    return student.Board(state)


def meeting(spot, answer):
    """White stands on a spot, and red on the one that is said to meet it."""
    said = answer if isinstance(answer, list) else []
    places = [[[2, 0], "white", spot[2], *spot[:2]], [[2, 0], "red", *said[2:], *said[:2]]]
    return {"state": places, "zoom": True, "caption": f"{spot[2]} meets {answer}"}


def one_port(port, answer):
    return {"paths": [str(answer)], "caption": f"{port} goes to {answer}"}


def one_path(tile, port, answer):
    return {"tile": tile, "paths": [port + str(answer)]}


def red_route(state, spot, route):
    drawn = route if isinstance(route, list) else []
    return {"state": state, "zoom": True, "previews": {"red": [spot, *drawn]}}


def side_by_side(a, b, answer):
    return {"state": [[a, 1, 1], [b, 2, 1]], "zoom": True, "caption": f"The same: {answer!r}"}


def one_square(state, square, tile):
    """The board, with the tile that is said to be on this square."""
    places = [place for place in state if tuple(place[-2:]) != square] + [[tile, *square]]
    return {"state": places, "zoom": True, "cursor": square, "caption": f"{square} has {tile}"}


def one_avatar(state, colour, spot):
    """The tiles, with this avatar where it is said to be."""
    said, tiles = spot if isinstance(spot, list) else [], tiles_of(state)
    standing = [[tile, colour, *said[2:], x, y] for tile, x, y in tiles if [x, y] == said[:2]]
    return {"state": tiles + standing, "zoom": True, "caption": f"{colour} is at {spot}"}


def as_answered(move, answer):
    """The last move of a game, with red where the answer has it."""
    scene = move | {"zoom": True, "previews": {}, "caption": repr(answer)}
    if is_place(answer) or answer == "red died":
        others = [[p[0], *p[-2:]] if "red" in p else p for p in move["state"]]
        scene["state"] = others + [answer] * is_place(answer)
        if is_place(answer) and move["pending"] and move["pending"][1:] == answer[3:]:
            scene["pending"] = None  # which would hide the tile that the answer names
    return scene


def tiles_of(state, *more):
    return [[place[0], *place[-2:]] for place in state] + list(more)


def expect_alone(student, picture, answer, expected):
    """For a call that depends on none before it. An earlier call's picture would only mislead."""
    if answer != expected:
        student.show(picture(answer), picture(expected))
    assert answer == expected


def expect_tile(student, state, board, square, expected):
    answer = tidy(board.tile_at(*square))
    student.show(one_square(state, square, answer), one_square(state, square, expected))
    assert answer == expected


def expect_avatar(student, state, board, colour, expected):
    answer = tidy(board.avatar(colour))
    student.show(one_avatar(state, colour, answer), one_avatar(state, colour, expected))
    assert answer == expected


def expect_exit(student, tile, port, expected):
    expect_alone(student, partial(one_path, tile, port), student.exit_port(tile, port), expected)


def expect_state(student, board, expected):
    answer = board.state()
    assert answer is not None
    actual, expected = (sorted(tidy(state), key=str) for state in (answer, expected))
    student.show({"state": actual, "zoom": True}, {"state": expected, "zoom": True})
    assert actual == expected


def expect_route(student, state, spot, expected):
    answer, expected = tidy(make_board(student, state).route(spot)), tidy(expected)
    student.show(red_route(state, spot, answer), red_route(state, spot, expected))
    assert answer == expected


def placed(board, colour, tile):
    after = board.place(colour, list(tile))
    if after is board:
        raise AssertionError("place returned the board that it was called on, and not a new one.")
    return after


def expect_place(student, state, colour, tile, expected):
    after = make_board(student, state).place(colour, tile)
    assert after is not None
    if type(after) in (list, dict):
        pytest.fail(f"place returned a {type(after).__name__}, and not a Board.")
    expect_state(student, after, expected)


def is_a_loop(error):
    return "InfiniteLoop" in [kind.__name__ for kind in type(error).__mro__]


def expect_loop(student, colour):
    board, move = make_board(student, PAIR), last_move(PAIR, [["red", [32, 180]]])
    with pytest.raises(Exception) as caught:
        board.place(colour, [32, 180])
        student.show(
            move | {"zoom": True, "previews": {}, "caption": "No error"},
            move | {"zoom": True, "caption": "InfiniteLoop"},
        )
        pytest.fail("This tile makes a loop, so place should have raised InfiniteLoop.")
    if not is_a_loop(caught.value):
        raise caught.value


def last_move(state, actions):
    return LAST_MOVES[repr([state, actions])]


def expect_answer(student, state, actions, expected):
    student.start({"state": state, "zoom": True})
    answer, expected = tidy(student.xboard(state, actions)), tidy(expected)
    if answer != expected:
        move = last_move(state, actions)
        shown = move if move["pending"] else as_answered(move, expected)
        student.show(as_answered(move, answer), shown | {"zoom": True, "caption": repr(expected)})
    assert answer == expected


def in_order(way):
    """A pairing with its letters and its pairs sorted. Anything else is left as it came."""
    try:
        pairs = sorted("".join(sorted(pair)) for pair in way)
    except TypeError:
        return way
    return pairs if pairs and all(len(pair) == 2 for pair in pairs) else way


def all_in_order(ways):
    return sorted(map(in_order, ways), key=str) if isinstance(ways, Iterable) else ways


def is_pairing(way, ports):
    are_pairs = isinstance(way, list) and all(isinstance(it, str) and len(it) == 2 for it in way)
    return are_pairs and sorted("".join(way)) == sorted(ports)


def expect_count(ways, count, what):
    assert ways is not None
    if not isinstance(ways, Sized):
        pytest.fail(f"The result is {ways!r}. It should be a list of pairings.")
    assert len(ways) == count, f"The number of {what}:"


def expect_pairings(answer, *right):
    """Each of `right` is a right answer."""
    assert answer is not None
    if all_in_order(answer) not in right:
        other = " Any order will do" + ", and any rotation" * (len(right) > 1) + "."
        pytest.fail(f"The result is {shorten(repr(answer), 200)}. It should be {right[0]}.{other}")


# 1. Ports


@question("ports", weight=2)
@cases(("degrees", "letters"), [(0, "ABCDEFGH"), (90, "CDEFGHAB"), (270, "GHABCDEF")])
def test_turn_port(student, degrees, letters):
    """turn_port turns every port by {degrees} degrees.

    A quarter turn moves a port two letters on, and after H comes A.
    """
    for port, expected in zip(PORTS, letters, strict=True):
        expect_alone(student, partial(one_port, port), student.turn_port(port, degrees), expected)


@question("ports")
@cases(
    ("side", "ports", "square", "meets"),
    [
        ("north", "AB", [2, 4], "FE"),
        ("east", "CD", [3, 5], "HG"),
        ("south", "EF", [2, 6], "BA"),
        ("west", "GH", [1, 5], "DC"),
    ],
)
def test_across(student, side, ports, square, meets):
    """across steps over the {side} side.

    The port it meets is the mirror image, not the diagonally opposite one. North is y - 1.
    """
    for port, met in zip(ports, meets, strict=True):
        spot, expected = (2, 5, port), [*square, met]
        expect_alone(student, partial(meeting, spot), tidy(student.across(spot)), expected)


# 2. Tiles


@question("tiles")
@cases(
    ("tile", "exits"),
    [([12, 0], "CHAFGDEB"), ([19, 0], "CEAGBHDF"), ([12, 90], "GDEBCHAF"), ([19, 270], "GEHFBDAC")],
)
def test_exits(student, tile, exits):
    """exit_port follows every path of {tile}, both ways.

    Turn both ends of each path clockwise, then look for the port at either end.
    """
    for port, expected in zip(PORTS, exits, strict=True):
        expect_exit(student, tile, port, expected)


@question("tiles")
@cases(
    ("what", "same", "different"),
    [
        ("tiles", ([19, 90], [19, 90]), ([0, 0], [1, 0])),
        ("quarter turns", ([2, 0], [2, 90]), ([19, 0], [19, 90])),
        ("half turns", ([12, 90], [12, 270]), ([33, 0], [33, 180])),
        ("near twins", ([3, 0], [3, 180]), ([3, 0], [3, 90])),
    ],
)
def test_same_tile(student, what, same, different):
    """same_tile tells {what} apart by their paths.

    Two tile-pats are the same just when each of the eight ports leads to the same place in both.
    """
    for pair, expected in [(same, True), (different, False)]:
        expect_alone(student, partial(side_by_side, *pair), student.same_tile(*pair), expected)


# 3. Why 35 tiles?


@question("catalogue", weight=2)
def test_small_pairings(student):
    """Two ports pair up in one way, and four in three."""
    expect_pairings(student.pairings("AB"), [["AB"]])
    expect_pairings(student.pairings("ACEG"), [["AC", "EG"], ["AE", "CG"], ["AG", "CE"]])


@question("catalogue", weight=2)
def test_pairing_counts(student):
    """Six ports pair up in 15 ways, and eight in 105.

    Always pair the first letter first, and each way turns up just once.
    """
    for ports, count in (("ABCDEF", 15), (PORTS, 105)):
        ways = all_in_order(student.pairings(ports))
        expect_count(ways, count, "ways")
        for way in ways:
            if not is_pairing(way, ports):
                pytest.fail(f"The result has {way!r}, which is not a pairing of {ports}.")
            if ways.count(way) > 1:
                pytest.fail(f"The result has the pairing {way} more than once, in some order.")


@question("catalogue")
def test_rotations_are_one_tile(student):
    """Rotations of a pairing count as one tile.

    Give each pairing a name that all its rotations share, such as the least of their spellings.
    """
    turns = [["AC", "BH", "DF", "EG"], ["AG", "BD", "CE", "FH"]]
    other = ["AB", "CD", "EF", "GH"]
    one = student.distinct_tiles([["AC", "BH", "DF", "EG"], ["HF", "EC", "DB", "GA"]])
    expect_pairings(one, *([turn] for turn in turns))
    two = student.distinct_tiles([list(way) for way in (turns[0], other, turns[1])])
    expect_pairings(two, *([other, turn] for turn in turns))


@question("catalogue")
def test_thirty_five(student, monkeypatch):
    """The 105 pairings make 35 tiles, found without PATHS, which this check empties."""
    monkeypatch.setattr(student, "PATHS", [], raising=False)
    ways = student.pairings(PORTS)
    expect_count(student.distinct_tiles(ways), 35, "tiles")
    expect_count(student.distinct_tiles(ways[:1]), 1, "tiles")


# 4. The board


@question("board", weight=2)
def test_tile_at(student):
    """tile_at finds tiles with and without an avatar."""
    board = make_board(student, CHAIN)
    expect_tile(student, CHAIN, board, (1, 3), [15, 270])
    expect_tile(student, CHAIN, board, (0, 3), [15, 90])


@question("board", weight=2)
def test_no_tile(student):
    """tile_at gives None for an empty square, and off the board.

    If you keep a list of lists, remember that index -1 is its last item.
    """
    board = make_board(student, CORNER)
    expect_tile(student, CORNER, board, (9, 9), [18, 180])
    for square in [(8, 9), (9, 7), (-1, 9), (9, -1), (9, 10), (10, 9)]:
        expect_tile(student, CORNER, board, square, None)


@question("board", weight=2)
def test_avatar(student):
    """avatar gives (x, y, port), or None."""
    board = make_board(student, SHARING)
    expect_avatar(student, SHARING, board, "white", [0, 2, "A"])
    expect_avatar(student, SHARING, board, "green", [0, 2, "C"])
    expect_avatar(student, SHARING, board, "blue", None)


@question("board")
@cases(("what", "state"), [("a bare tile", CHAIN), ("two avatars on a tile", SHARING)])
def test_state(student, what, state):
    """state describes a board with {what}, and the empty board.

    A tile with an avatar on it has no short place as well.
    """
    expect_state(student, make_board(student, state), state)
    expect_state(student, student.Board([]), [])


# 5. Following a path


@question("route")
@cases(
    ("what", "state", "spot", "route"),
    [
        ("faces an empty square", tiles_of(ALONE), (2, 0, "E"), []),
        ("leaves the board", tiles_of(APART, [[20, 90], 0, 2]), (0, 1, "F"), [(0, 2, "H")]),
        (
            "crosses three tiles",
            tiles_of(CHAIN, [[32, 90], 1, 2]),
            (1, 3, "B"),
            [(1, 2, "F"), (1, 3, "G"), (0, 3, "A")],
        ),
        (
            "crosses one tile twice",
            tiles_of(PAIR, [[6, 0], 1, 0]),
            (2, 0, "G"),
            [(1, 0, "G"), (0, 0, "C"), (1, 0, "F")],
        ),
        ("loops", tiles_of(PAIR, [[32, 180], 1, 0]), (0, 0, "C"), [(1, 0, "G"), (0, 0, "C")]),
    ],
)
def test_route(student, what, state, spot, route):
    """route follows a path that {what}, and one that crosses a single tile.

    Step across, find the exit, and repeat. Only the same square and the same port make a loop.
    """
    expect_route(student, state, spot, route)
    expect_route(student, tiles_of(ALONE, [[0, 0], 2, 1]), (2, 0, "E"), [(2, 1, "F")])


# 6. Placing a tile


@question("place")
@cases(
    ("what", "state", "colour", "tile", "after"),
    [
        ("moves the avatar", ALONE, "red", [19, 0], [[[12, 0], 2, 0], [[19, 0], "red", "E", 2, 1]]),
        (
            "follows a long path to its end",
            CHAIN,
            "red",
            [32, 90],
            [[[15, 90], "red", "A", 0, 3], [[32, 90], 1, 2], [[15, 270], 1, 3]],
        ),
        (
            "moves every avatar that faces the square",
            FACING,
            "red",
            [33, 0],
            [[[33, 0], "red", "F", 2, 0], [[0, 0], "white", "D", 3, 0], [[2, 0], 1, 0]],
        ),
        (
            "removes an avatar that leaves, and no other",
            APART,
            "red",
            [20, 90],
            [[[33, 270], "white", "F", 1, 0], [[15, 270], 0, 1], [[20, 90], 0, 2]],
        ),
        (
            "can push another avatar off",
            CORNER,
            "white",
            [21, 90],
            [[[21, 90], "white", "A", 8, 9], [[34, 0], 7, 9], [[18, 180], 9, 9]],
        ),
        (
            "lets two avatars share a spot",
            PAIR,
            "red",
            [6, 0],
            [[[6, 0], "red", "F", 1, 0], [[6, 0], "blue", "F", 1, 0], *tiles_of(PAIR)],
        ),
    ],
)
def test_place(student, what, state, colour, tile, after):
    """place {what}.

    Lay the tile on a copy. Then take each avatar's route, and see what its last spot faces.
    """
    expect_place(student, state, colour, tile, after)


@question("place")
def test_loops(student):
    """place raises InfiniteLoop, whoever would loop."""
    expect_loop(student, "blue")
    expect_loop(student, "red")


@question("place")
def test_old_board(student):
    """place leaves the old board as it was.

    Make a new Board, with collections of its own, before you change anything.
    """
    before = make_board(student, ALONE)
    after = placed(before, "red", [0, 0])
    assert after is not None
    expect_state(student, before, ALONE)
    expect_avatar(student, [*ALONE, [[0, 0], 2, 1]], after, "red", [2, 1, "F"])


# 7. The board harness

TOGETHER = [*ALONE, [[12, 0], "blue", "E", 2, 0]]


@question("xboard")
@cases(
    ("what", "state", "actions", "answer"),
    [
        ("there are no actions", CHAIN, [], CHAIN[0]),
        ("red moves twice", ALONE, [["red", [0, 0]], ["red", [2, 0]]], [[2, 0], "red", "F", 2, 2]),
        ("another avatar leaves", PAIR, [["blue", [6, 90]]], [[6, 90], "red", "E", 1, 0]),
        ("there is no red", SHARING[1:], [["white", [23, 180]]], "red never played"),
        ("red is pushed off", CORNER, [["white", [21, 90]], ["white", [0, 0]]], "red died"),
        ("one loops as red leaves", PAIR, [["red", [32, 180]]], "infinite"),
        ("two others collide", SHARING, [["white", [23, 180]], ["red", [0, 0]]], "collision"),
        ("two collide as red leaves", THREE, [["red", [29, 0]]], "collision"),
        ("the state begins with a collision", TOGETHER, [], "collision"),
    ],
)
def test_xboard(student, what, state, actions, answer):
    """xboard answers when {what}, and after one ordinary move.

    Steps 1 and 2 come before any action. The three endings are tested after every action, in order.
    """
    expect_answer(student, state, actions, answer)
    expect_answer(student, ALONE, [["red", [19, 0]]], [[19, 0], "red", "E", 2, 1])


# 8. Five tests of your own

KINDS = ["a place", "collision", "infinite", "red died", "red never played"]


def kind_of(test):
    """Which kind of answer a test expects, or None."""
    match test:
        case [_, _, [_, "red", _, _, _] as place] if is_place(place):
            return "a place"
        case [_, _, str(words)] if words in KINDS[1:]:
            return words
    return None


def beside(x, y):
    """The squares that the ports face, two ports to a square."""
    return [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]


def state_faults(state):
    if strays := [place for place in state if not is_place(place)]:
        yield f"{strays[0]!r} is not a place (see section 4)"
        return
    tiles = {(x, y): tile for tile, *_, x, y in tidy(state)}
    for tile, *standing, x, y in tidy(state):
        if tile != tiles[x, y]:
            yield f"{(x, y)} has two different tiles"
        if standing:
            colour, port = standing
            ahead = beside(x, y)[PORTS.index(port) // 2]
            if sum(colour in place for place in state) > 1:
                yield f"{colour} appears twice"
            if ahead in tiles or {-1, SIZE} & set(ahead):
                yield f"{colour} does not face an empty square of the board"
    joined = [square for square in tiles if {0, SIZE - 1} & set(square)]
    for square in joined:  # which grows as we go
        joined += [near for near in beside(*square) if near in tiles and near not in joined]
    for square in sorted(tiles.keys() - set(joined)):
        yield f"the tile at {square} is not joined to the edge"


def action_faults(state, actions):
    for action in actions:
        match action:
            case [str(colour), tile] if colour in COLOURS and is_place([tile, 0, 0]):
                if not any(colour in place for place in state):
                    yield f"an action is for {colour}, which is not in the state"
            case _:
                yield f"{action!r} is not an action, [colour, tile-pat]"


def fault_of(test):
    """Why a test is not well formed, as far as that can be told without playing it."""
    match test:
        case [[*state], [*actions], expected]:
            fault = next(state_faults(state), None) or next(action_faults(state, actions), None)
            return fault or ("" if kind_of(test) else f"{expected!r} is not an answer of xboard")
    return "it is not (state, actions, expected)"


def expect_one_of_each(tests):
    assert len(tests) == 5, "The number of tests:"
    if missing := [kind for kind in KINDS if kind not in map(kind_of, tests)]:
        pytest.fail(f"No test expects: {', '.join(missing)}.")


@question("board_tests")
def test_shape(student):
    """There are five well-formed tests, one for each kind of answer."""
    tests = student.board_tests()
    assert tests is not None
    for number, test in enumerate(tests[:10], start=1):
        fault = fault_of(test)
        words = f"is not well formed: {fault}" if fault else f"is well formed ({kind_of(test)})"
        student.tell_student(f"{'✗' if fault else '✓'} Test {number} {words}.")
    covered = [kind for kind in KINDS if kind in [kind_of(t) for t in tests if not fault_of(t)]]
    student.tell_student(
        f"The well-formed tests cover {len(covered)} of the 5 kinds of answer"
        + f": {', '.join(covered)}" * bool(covered)
        + "."
    )
    expect_one_of_each(tests)
    if faulty := [str(number) for number, test in enumerate(tests, start=1) if fault_of(test)]:
        pytest.fail(f"Not well formed: test {', '.join(faulty)}.")
