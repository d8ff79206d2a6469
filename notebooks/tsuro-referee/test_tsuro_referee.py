"""The public checks. Each asks twice, so that no fixed answer can pass."""

import json
from collections.abc import Collection
from itertools import zip_longest
from pathlib import Path
from textwrap import shorten

import pytest
from game_table import ScriptedGame

from gamelib.tsuro.actions import FirstTile, Turn, read_action
from gamelib.tsuro.board import Board
from gamelib.tsuro.notation import Malformed
from gamelib.tsuro.rules import legal_turns, refusal

question, cases = pytest.mark.question, pytest.mark.parametrize

GAMES = json.loads((Path(__file__).parent / "games.json").read_text())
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
TOP = [[[0, 0], x, 0] for x in (2, 5, 8)]
RIGHT = [[[0, 0], 9, y] for y in (2, 5, 8)]
BOTTOM = [[[0, 0], x, 9] for x in (7, 4, 1)]


def action_of(answer):
    """The student's action as one of ours. What looks nothing like one is given back as it is."""
    if type(answer) in (list, tuple) and len(answer) in (2, 5):  # it would equal an action
        kind = "Turn" if len(answer) == 2 else "FirstTile"
        raise AssertionError(f"The result is a plain {type(answer).__name__}, and not a {kind}.")
    try:
        match answer:
            case (colour, tile):
                return read_action([colour, tile])
            case (colour, tile, x, y, port):
                return read_action([tile, colour, port, x, y])
    except Malformed as error:
        kind = type(answer).__name__
        fault = (
            f"with nonsense inside: {error}"
            if kind in ("Turn", "FirstTile")
            else "and not an action"
        )
        raise AssertionError(f"The result is a {kind}, {fault}.") from None
    return answer


def scene(state, action):
    spot = Board.from_state(state).avatar(action.colour) if isinstance(action, Turn) else None
    pending = action.to_json() if isinstance(action, FirstTile) else None
    pending = [action.tile, *spot.across()[:2]] if spot else pending
    caption = str(action.to_json()) if pending else repr(action)
    previews = {}
    if spot:
        laid = Board.from_state([[place[0], *place[-2:]] for place in [*state, pending]])
        previews = {action.colour: [spot, *laid.route(spot)]}
    shown = {"pending": pending, "previews": previews, "caption": caption}
    return {"state": state, "zoom": True} | shown


def choose(student, name, state, colour, hand):
    student.start({"state": state, "zoom": True})
    action = action_of(student[name](Board.from_state(state), colour, list(hand)))
    student.show(scene(state, action))
    assert action is not None
    return action


def expect_action(student, state, action, expected):
    expected = expected and read_action(expected)
    student.show(scene(state, action), scene(state, expected))
    assert action == expected


def expect_choice(student, name, state, hand, expected):
    colour = read_action(expected).colour
    student.start({"state": state, "zoom": True})
    answer = student[name](Board.from_state(state), colour, hand)
    expect_action(student, state, action_of(answer), expected)


def expect_asking(student, state, colour, hand, move, accepted):
    student.start({"state": state, "zoom": True})
    game = scripted_game(student, [[move]], [])
    answer = student.ask(game.players[0], Board.from_state(state), colour, hand)
    expect_action(student, state, action_of(answer), move if accepted else None)
    asked = [entry[0] for entry in game.log]
    assert asked == ["first_tile" if len(hand) == 3 else "turn"], "What the player was asked for:"


def scripted_game(student, scripts, tiles):
    return student.run(ScriptedGame, scripts, tiles)


def request(colour, hand, state):
    """What matters of one request to a player."""
    avatars = {place[1]: (*place[3:], place[2]) for place in state if len(place) == 5}
    return {
        "player": colour,
        "hand": hand,
        "number of tiles on the board": len({tuple(place[-2:]) for place in state}),
        "list of avatars on the board": sorted(avatars.items()),
    }


def request_scene(colour, hand, state):
    square = next((tuple(place[-2:]) for place in state if colour in place), None)
    caption = f"{colour} is asked, with {hand}" if colour else "Nobody is asked"
    return {"state": state, "zoom": True, "cursor": square, "caption": caption}


def nobody_after(requests):
    return None, [], requests[-1][2] if requests else []


def is_list_of(kind, value):
    """Any collection will do, but a string is not a list of its letters."""
    is_list = isinstance(value, Collection) and not isinstance(value, str)
    return is_list and all(isinstance(item, kind) for item in value)


def ranks_and_cheaters(result):
    match result:
        case [ranks, cheaters] if is_list_of(Collection, ranks):
            if all(is_list_of(str, colours) for colours in [*ranks, cheaters]):
                return ranks, cheaters
    raise AssertionError(
        f"The result is {shorten(repr(result), 200)}. It should be a pair, (ranks, cheaters): "
        "a list of lists of colours, and then a list of colours."
    )


def standings(ranks, cheaters):
    return {"ranking": [sorted(rank) for rank in ranks], "list of cheaters": sorted(cheaters)}


def standings_scene(state, result):
    ranks = " > ".join("=".join(map(str, rank)) for rank in result["ranking"]) or "no ranks"
    cheaters = " ".join(map(str, result["list of cheaters"]))
    caption = ranks + f"; cheated: {cheaters}" * bool(cheaters)
    return {"state": state, "zoom": True, "cursor": None, "caption": caption}


def expect_game(student, scripts, asked, ranks, cheaters):
    student.start({"state": [], "zoom": True})
    game = scripted_game(student, scripts, [index for _, hand, _ in asked for index in hand])
    result = student.referee(game.players, game.tiles)
    assert result is not None
    seen = [entry[1:] for entry in game.log]
    for number, (theirs, ours) in enumerate(zip_longest(seen, asked), start=1):
        theirs, ours = theirs or nobody_after(seen), ours or nobody_after(asked)
        student.show(request_scene(*theirs), request_scene(*ours))
        assert theirs[0] == ours[0], f"The player asked in request {number}:"
        assert request(*theirs) == request(*ours), f"Request {number} is not right."
    actual, expected = standings(*ranks_and_cheaters(result)), standings(ranks, cheaters)
    student.show(standings_scene(asked[-1][2], actual), standings_scene(asked[-1][2], expected))
    assert actual == expected


# 1. The first strategy


@question("first_s")
@cases(
    ("where", "state", "start"),
    [
        ("past other tiles", PAIR, [[9, 0], "white", "C", 4, 0]),
        ("into the corner", [*TOP[:2], [[0, 0], 7, 0]], [[9, 0], "white", "E", 9, 0]),
        ("down the right", TOP, [[9, 0], "white", "A", 9, 1]),
        ("back along the bottom", TOP + RIGHT, [[9, 0], "white", "A", 8, 9]),
        ("up the left", TOP + RIGHT + BOTTOM, [[9, 0], "white", "A", 0, 8]),
    ],
)
def test_first_start(student, where, state, start):
    """first_start begins at (1, 0), and looks {where}.

    List the 36 edge squares in order, try each port on each, and let refusal judge.
    """
    expect_choice(student, "first_start", [], [0, 1, 2], [[2, 0], "red", "C", 1, 0])
    expect_choice(student, "first_start", state, [7, 8, 9], start)


@question("first_s")
def test_first_s(student):
    """first_s plays its first tile unrotated, even when that is illegal."""
    expect_choice(student, "first_s", PAIR, [6, 32], ["red", [6, 0]])
    expect_choice(student, "first_s", CORNER, [13, 4], ["red", [13, 0]])


# 2. The second strategy


@question("second_s")
@cases(
    ("what", "state", "hand", "turn"),
    [
        ("rotates the first tile before it tries the second", CORNER, [13, 0], ["red", [13, 270]]),
        ("goes on to the second tile", CORNER, [4, 13], ["red", [13, 270]]),
        ("avoids loops as well as suicides", PAIR, [32, 6], ["red", [6, 0]]),
        ("takes a forced suicide", DOOMED, [8, 7], ["green", [8, 0]]),
        ("plays the first tile when nothing is legal", MIXED, [16, 29], ["red", [16, 0]]),
    ],
)
def test_second_s(student, what, state, hand, turn):
    """second_s {what}, and plays a first option that is legal.

    The order is the first tile's four rotations, and then the second's. If none of the eight is
    legal, the answer is the first of them.
    """
    expect_choice(student, "second_s", state, hand, turn)
    expect_choice(student, "second_s", PAIR, [6, 32], ["blue", [6, 0]])


# 3. Asking a stranger

GOOD_START = [[5, 0], "white", "H", 9, 4]


@question("ask")
@cases(
    ("what", "move"),
    [
        ("an illegal turn", ["red", [32, 0]]),
        ("a tile that was not dealt", ["red", [4, 90]]),
        ("a tile that the player wrote into its hand", "new hand"),
        ("a turn for another colour", ["blue", [6, 0]]),
        ("an error", "raise"),
        ("a player that never answers", "hang"),
        ("None", "nothing"),
        ("a string", "text"),
        ("a Turn whose tile is not a tile", "bad tile"),
    ],
)
def test_bad_turns(student, what, move):
    """ask accepts a legal turn, but not {what}.

    The text lists four reasons to give None, and asks you to give the player a copy of the hand.
    """
    expect_asking(student, PAIR, "red", [32, 6], ["red", [6, 90]], True)
    expect_asking(student, PAIR, "red", [32, 6], move, False)


@question("ask")
@cases(
    ("what", "move"),
    [
        ("an illegal one", [[5, 0], "white", "H", 5, 4]),
        ("one for another colour", [[5, 0], "green", "H", 9, 4]),
        ("one with a tile that the player wrote into its hand", "new hand"),
        ("a player that never answers", "hang"),
    ],
)
def test_bad_starts(student, what, move):
    """ask accepts a legal first tile, but not {what}."""
    expect_asking(student, PAIR, "white", [3, 6, 5], GOOD_START, True)
    expect_asking(student, PAIR, "white", [3, 6, 5], move, False)


# 4. The referee


@question("referee", weight=2)
@cases("what", GAMES)
def test_game(student, what):
    """{what}.

    These players follow scripts. The check compares each request you make, and then the result.
    """
    expect_game(student, **GAMES[what])


# 5. A strategy of your own


@question("strategy")
def test_my_start(student):
    """my_start is legal, on empty and crowded boards."""
    for state in ([], PAIR, TOP + RIGHT + BOTTOM, [[[0, 0], x, 9] for x in (7, 4, 2)]):
        hand = [len(state), 20 + len(state), 30]
        action = choose(student, "my_start", state, "white", hand)
        if not isinstance(action, FirstTile) or action.colour != "white":
            pytest.fail("That is not a FirstTile for white.")
        if refused := refusal(Board.from_state(state), action, hand):
            pytest.fail(f"That is illegal: {refused}.")


@question("strategy")
def test_my_turn(student):
    """my_turn is legal whenever it can be, and always gives a Turn.

    legal_turns can be empty, place can raise InfiniteLoop, and two avatars can share a spot.
    """
    hands = [(PAIR, "red", [32, 6]), (CORNER, "red", [4, 13]), (DOOMED, "green", [8, 7])]
    hands += [(RINGS, "blue", [32, 33]), (MIXED, "red", [16, 29])]  # only loops, and nothing legal
    together = Board.from_state(PAIR).place("red", [6, 0]).state()  # both on one spot
    for state, colour, hand in [*hands, (together, "blue", [1, 20])]:
        action = choose(student, "my_turn", state, colour, hand)
        if not isinstance(action, Turn):
            pytest.fail("That is not a Turn.")
        if legal_turns(Board.from_state(state), colour, hand):
            if action.colour != colour:
                pytest.fail(f"That is not a Turn for {colour}.")
            if refused := refusal(Board.from_state(state), action, hand):
                pytest.fail(f"That is illegal: {refused}.")
