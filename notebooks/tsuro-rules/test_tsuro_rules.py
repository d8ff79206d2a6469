"""The public checks. Each sets a legal case beside an illegal one, so no fixed answer can pass."""

import pytest

from gamelib.tsuro.board import Board

question, cases = pytest.mark.question, pytest.mark.parametrize

ONE = [[[12, 0], "white", "E", 4, 0]]
PAIR = [[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]
CORNER = [[[18, 0], "red", "D", 8, 9], [[32, 90], "black", "A", 7, 9]]
DOOMED = [[[24, 0], "red", "C", 1, 1], [[8, 180], "green", "B", 0, 1]]
MIXED = [[[33, 90], "red", "E", 0, 8], [[7, 90], "green", "D", 1, 9]]
RINGS = [
    [[34, 90], "red", "G", 7, 9],
    [[34, 90], "black", "C", 7, 9],
    [[32, 270], "green", "A", 9, 9],
    [[32, 270], "blue", "G", 9, 9],
]
CONTRAST = "The move in the title is judged rightly. This is another, which is tried for contrast."


def picture(state, action, verdict):
    """The action on its board, with where it leads. Its tile is laid if the verdict allows that."""
    scene = {"state": state, "zoom": True, "pending": action, "caption": repr(verdict)}
    if len(action) == 2:
        board, (colour, tile) = Board.from_state(state), action
        scene["pending"] = [tile, *board.avatar(colour).across()[:2]]
        laid = Board.from_state([[p[0], *p[-2:]] for p in [*state, scene["pending"]]])
        scene["previews"] = {c: [spot, *laid.route(spot)] for c, spot in board.avatars}
        if verdict == "suicide":
            scene["state"] = [[p[0], *p[-2:]] if colour in p else p for p in state]
    scene["cursor"] = tuple(scene["pending"][-2:])
    return scene | {"pending": None} if verdict in (False, "cheating", "loop") else scene


def judged(student, state, action, answer, expected, note=""):
    if answer != expected:
        student.show(picture(state, action, answer), picture(state, action, expected))
    assert answer == expected, note


def expect_first(student, state, place, hand, legal):
    student.start({"state": state, "pending": place, "zoom": True})
    tile, colour, port, x, y = place
    action = student.FirstTile(colour, tuple(tile), x, y, port)
    answer = student.first_tile_is_legal(Board.from_state(state), action, hand)
    judged(student, state, place, answer, legal, "This first tile breaks no rule." * legal)


def expect_outcome(student, state, colour, tile, expected):
    student.start({"state": state, "zoom": True})
    answer = student.outcome(Board.from_state(state), colour, tile)
    judged(student, state, [colour, tile], answer, expected)


def expect_turn(student, state, colour, tile, hand, legal, note=""):
    student.start({"state": state, "zoom": True})
    action = student.Turn(colour, tuple(tile))
    answer = student.turn_is_legal(Board.from_state(state), action, hand)
    judged(student, state, [colour, tile], answer, legal, note)


def expect_verdict(student, state, request, expected):
    student.start({"state": state, "zoom": True})
    judged(student, state, request[0], student.xrules(state, request), expected)


def expect_fields(student, action, **expected):
    assert action is not None
    found = student.run(lambda: {name: getattr(action, name) for name in expected})
    if isinstance(found.get("tile"), list):  # which is as good as a tuple
        expected["tile"] = list(expected["tile"])
    elif isinstance(found.get("tile"), tuple):  # and so is a named one
        found["tile"] = tuple(found["tile"])
    assert found == expected


# 1. Actions


@question("actions")
def test_turn_fields(student):
    """A Turn has a colour and a tile."""
    expect_fields(student, student.Turn("red", (6, 90)), colour="red", tile=(6, 90))


@question("actions")
def test_first_tile_fields(student):
    """A FirstTile has a colour, tile, x, y and port, in that order."""
    action = student.FirstTile("blue", (5, 0), 9, 4, "H")
    expect_fields(student, action, colour="blue", tile=(5, 0), x=9, y=4, port="H")


@question("actions")
def test_values(student):
    """Actions with equal fields are equal, and others are not.

    A plain class compares by identity. A dataclass compares its fields.
    """
    one, twin, other = (student.Turn("red", (6, degrees)) for degrees in (90, 90, 180))
    assert bool(one == twin), "Two Turns with equal fields should be ==, and these are not."
    assert not one == other, "Two Turns with different tiles should not be ==."  # noqa: SIM201


@question("actions")
def test_frozen(student):
    """An action cannot be altered.

    @dataclass(frozen=True) refuses assignments. Each of the two classes needs its own.
    """
    for action in student.Turn("red", (6, 90)), student.FirstTile("red", (5, 0), 9, 4, "H"):
        expect_fields(student, action, colour="red")
        with pytest.raises(Exception):  # noqa: B017  (the text names no class)
            action.colour = "blue"
            pytest.fail(f"Assigning to a {type(action).__name__}'s colour should raise an error.")


@question("actions")
def test_reading(student):
    """read_action reads both kinds.

    The JSON forms are [colour, tile-pat] and [tile-pat, colour, port, x, y]. A FirstTile has its
    fields in another order.
    """
    turn = student.read_action(["red", [6, 90]])
    expect_fields(student, turn, colour="red", tile=(6, 90))
    first = student.read_action([[5, 0], "green", "H", 9, 4])
    expect_fields(student, first, colour="green", tile=(5, 0), x=9, y=4, port="H")


@question("actions")
def test_reading_nonsense(student):
    """read_action raises ValueError for a list of another length."""
    for value in ([[5, 0], 9, 4], []):
        with pytest.raises(ValueError):
            student.read_action(value)


# 2. A legal first tile


@question("first_tile")
@cases(
    ("what", "legal", "illegal"),
    [
        ("be in the hand", [[5, 270], "red", "C", 0, 5], [[6, 0], "red", "C", 0, 5]),
        ("be for a new colour", [[3, 0], "red", "C", 0, 5], [[3, 0], "white", "C", 0, 5]),
        ("be on the edge", [[3, 0], "red", "H", 9, 5], [[3, 0], "red", "H", 8, 5]),
        ("be on the board", [[3, 0], "red", "E", 0, 0], [[3, 0], "red", "E", 0, -1]),
        ("go on an empty square", [[3, 0], "red", "E", 6, 0], [[3, 0], "red", "E", 4, 0]),
        ("have no tile to its left", [[3, 0], "red", "H", 6, 0], [[3, 0], "red", "E", 5, 0]),
        ("have no tile to its right", [[3, 0], "red", "C", 2, 0], [[3, 0], "red", "E", 3, 0]),
        ("face the board", [[4, 0], "red", "A", 5, 9], [[4, 0], "red", "E", 5, 9]),
        ("face the board from a corner", [[4, 0], "red", "D", 0, 0], [[4, 0], "red", "G", 0, 0]),
    ],
)
def test_first_tile(student, what, legal, illegal):
    """A first tile must {what}.

    Write one small test for each point in the list. All of them must hold.
    """
    expect_first(student, ONE, illegal, [3, 4, 5], False)
    expect_first(student, ONE, legal, [3, 4, 5], True)


@question("first_tile")
def test_diagonal(student):
    """A diagonal neighbour does not matter, but one above does."""
    state = [[[0, 0], "white", "C", 0, 1]]
    expect_first(student, state, [[3, 0], "red", "C", 1, 0], [3, 4, 5], True)
    expect_first(student, state, [[3, 0], "red", "C", 0, 2], [3, 4, 5], False)


# 3. What a tile would do


@question("outcome", weight=2)
@cases(
    ("what", "colour", "tile", "expected"),
    [
        ("Leaving the board is a suicide", "red", [32, 0], "suicide"),
        ("Going round for ever is a loop", "blue", [32, 180], "loop"),
        ("Another avatar's loop is a loop, even if you leave", "red", [32, 180], "loop"),
        ("Any colour can leave the board", "blue", [6, 90], "suicide"),
    ],
)
def test_unsafe(student, what, colour, tile, expected):
    """{what}, but an ordinary move is safe.

    Try board.place, catch InfiniteLoop, and then look for the acting avatar on the new board.
    """
    expect_outcome(student, PAIR, colour, tile, expected)
    expect_outcome(student, ONE, "white", [0, 0], "safe")


@question("outcome")
@cases(("what", "tile"), [("Pushing another off", [6, 90]), ("A collision", [6, 0])])
def test_safe(student, what, tile):
    """{what} is safe, but leaving the board is a suicide."""
    expect_outcome(student, PAIR, "red", tile, "safe")
    expect_outcome(student, DOOMED, "green", [8, 0], "suicide")


# 4. A legal turn. Each row is a state, a colour, a tile, the hand, and whether it is legal.

SAFE = (PAIR, "red", [6, 90], [32, 6], True)
SUICIDE = (PAIR, "red", [6, 180], [32, 6], False)
TURNS = {
    "The tile must be from the hand": [(PAIR, "red", [6, 90], [32, 7], False), SAFE],
    "A suicide is illegal when a rotation is safe": [SUICIDE, SAFE],
    "A suicide is illegal when the other tile is safe": [
        (PAIR, "red", [32, 0], [32, 6], False),
        SAFE,
    ],
    "One safe option, the very last, is enough": [
        (CORNER, "red", [4, 0], [4, 13], False),
        (CORNER, "red", [13, 270], [4, 13], True),
    ],
    "A loop is illegal when something is safe": [(PAIR, "red", [32, 180], [32, 6], False), SAFE],
    "A forced suicide is legal": [(DOOMED, "green", [7, 90], [8, 7], True), SUICIDE],
    "A forced loop is legal": [(RINGS, "blue", [33, 0], [32, 33], True), SUICIDE],
    "A forced suicide still needs a tile from the hand": [
        (DOOMED, "green", [1, 0], [8, 7], False),
        SAFE,
    ],
    "A mix of loops and suicides has no legal move": [
        (MIXED, "red", [16, 0], [16, 29], False),
        (MIXED, "red", [29, 0], [16, 29], False),
        SAFE,
    ],
    "A collision is legal": [(PAIR, "red", [6, 0], [32, 6], True), SUICIDE],
}


@question("turn")
@cases("rule", TURNS)
def test_turn(student, rule):
    """{rule}.

    Work out the outcome of all eight options. An unsafe one is legal only if all eight match it.
    """
    for case in TURNS[rule]:
        expect_turn(student, *case, "" if case[-1] == TURNS[rule][0][-1] else CONTRAST)


# 5. The rules harness


@question("xrules")
@cases(
    ("what", "legal", "cheating"),
    [
        ("turns", [["red", [6, 90]], 6, 32], [["red", [32, 0]], 32, 6]),
        ("the hand", [["red", [6, 90]], 32, 6], [["red", [6, 90]], 32, 33]),
        (
            "first tiles",
            [[[5, 0], "green", "H", 9, 4], 3, 4, 5],
            [[[5, 0], "green", "C", 9, 4], 3, 4, 5],
        ),
    ],
)
def test_xrules(student, what, legal, cheating):
    """xrules judges {what}.

    The hand is everything after the first item. The kind of action says which rule to ask.
    """
    expect_verdict(student, PAIR, legal, "legal")
    expect_verdict(student, PAIR, cheating, "cheating")
