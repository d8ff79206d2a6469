"""The hidden checks: each stated rule, on random boards against the model answer.

A play runs beside the student's code, and yields only what the text settles. A `draw_` function
makes one case. A request is (state, action in its JSON form, hand), with tuples for what must stay
whole as it shrinks.
"""

import json
from itertools import islice
from pathlib import Path

import pytest
from test_tsuro_rules import TURNS, picture

from autograder.checks import play_against, random_cases
from autograder.course.answers import Answers
from gamelib.tsuro import Board, outcome
from gamelib.tsuro.actions import read_action
from gamelib.tsuro.geometry import faces_board, neighbours, on_board, on_edge
from gamelib.tsuro.numbering import COLOURS, DEGREES, PORTS
from gamelib.tsuro.rules import options
from gamelib.tsuro.samples import any_tile, happenings, samples, shuffled_state, turned

question, cases = pytest.mark.question, pytest.mark.parametrize

MODEL = Answers(Path(__file__).parents[1]).model()
BOARDS = [sample.board for sample in islice(samples(seed=11, most_tiles=7), 150)]
FIELDS = {"Turn": ["colour", "tile"], "FirstTile": ["colour", "tile", "x", "y", "port"]}


def listed(value):
    return json.loads(json.dumps(value))


def is_valid(case):
    state, action, hand = case
    board = Board.from_state(state)
    turn = read_action([action[1], action[0]] if len(action) == 5 else action)  # if well formed
    can_act = len(action) == 5 or board.avatar(turn.colour)
    return can_act and len(set(hand)) == len(hand) and len(board.state()) == len(state)


def compare(student, play, *drawn, valid=is_valid):
    play_against(MODEL, student, play, [case for cases in drawn for case in cases], valid)


# 1. Actions


def draw_fields(chance, kind):
    values = chance.choice(COLOURS), tuple(any_tile(chance)), *chance.sample(range(10), 2)
    return (*values, chance.choice(PORTS))[: len(FIELDS[kind])]


def draw_twins(chance, kind):
    one, other = draw_fields(chance, kind), draw_fields(chance, kind)
    return (kind, one, other) if all(a != b for a, b in zip(one, other, strict=True)) else None


def draw_json(chance, kind):
    colour, tile, *place = draw_fields(chance, kind)
    return kind, (tile, colour, place[2], *place[:2]) if place else (colour, tile)


def play_values(code, case):
    kind, values, others = case
    action = code[kind](*values)
    yield {"comparison of equal actions": action == code[kind](*values)}
    for n, name in enumerate(FIELDS[kind]):
        other = code[kind](*values[:n], others[n], *values[n + 1 :])
        yield {f"comparison of actions that differ in {name}": action == other}
        try:
            setattr(action, name, others[n])
            yield {f"assignment to {name}": "allowed"}
        except Exception:
            yield {f"assignment to {name}": "refused"}


def play_reading(code, case):
    kind, value = case
    try:
        action = code.read_action(listed(value))
    except ValueError:
        yield {"error": "ValueError"}
        return
    yield {"error": None}
    values = code.run(lambda: [getattr(action, name) for name in FIELDS[kind]])
    yield dict(zip(FIELDS[kind], listed(values), strict=True))
    yield {f"test for being a {kind}": code.run(isinstance, action, code[kind])}
    yield {"comparison of two readings": action == code.read_action(listed(value))}


def as_drawn(case):
    """These cases are small already."""
    return False


@question("actions", weight=2)
@cases("kind", FIELDS)
def test_random_values(student, kind):
    """Actions are equal just when all their fields are, and no field can be assigned to."""
    compare(student, play_values, random_cases(1, draw_twins, kind), valid=as_drawn)


@question("actions")
@cases("kind", FIELDS)
def test_random_reading(student, kind):
    """read_action gives the right kind of action, with each part in its own field."""
    compare(student, play_reading, random_cases(5, draw_json, kind), valid=as_drawn)


@question("actions", weight=2)
def test_other_lengths(student):
    """read_action reads a first tile, but raises ValueError for any length but 2 and 5."""
    turn, first = ("black", (30, 180)), ((30, 180), "black", "B", 2, 9)
    values = [turn[:1], (*turn, 0), first[:4], first, (*first, 0), (*first, 0, 0)]
    compare(student, play_reading, [("FirstTile", value) for value in values], valid=as_drawn)


# 2. A legal first tile


def asking(code, case, function, *arguments):
    state, action, _ = case
    code.start({"state": state, "zoom": True})
    answer = code[function](*arguments)
    code.watch(lambda: picture(state, action, answer))
    return answer


def play_first(code, case):
    state, (tile, colour, port, x, y), hand = case
    board, action = Board.from_state(state), code.FirstTile(colour, tile, x, y, port)
    yield asking(code, case, "first_tile_is_legal", board, action, list(hand))


def circumstances(board, x, y, port):
    """Each rule that a first tile here would break, or else whether it has a diagonal neighbour."""
    sides = zip(["above", "right", "below", "left"], neighbours(x, y), strict=True)
    found = [side for side, square in sides if board.tile_at(*square)]
    if not on_board(x, y):
        return [*found, "outside"]
    found += ["inland"] * (not on_edge(x, y)) + ["taken"] * bool(board.tile_at(x, y))
    found += ["outwards"] * (not faces_board(x, y, port))
    diagonal = any(board.tile_at(x + dx, y + dy) for dx in (-1, 1) for dy in (-1, 1))
    return found or ["diagonal" if diagonal else "free"]


def draw_first(chance, wanted, seed=0):
    """A first tile near the others, of which nothing is notable but `wanted`."""
    board, hand = chance.choice(BOARDS), tuple(chance.sample(range(35), 3))
    x, y = (n + chance.randint(-2, 2) for n in chance.choice(board.avatars)[1][:2])
    port, index = chance.choice(PORTS), chance.choice(hand)
    colours = [c for c in COLOURS if bool(board.avatar(c)) == (wanted == "twice")]
    place = "free" if wanted in ("twice", "not offered") else wanted
    if wanted == "not offered":
        index = chance.choice([other for other in range(35) if other not in hand])
    if colours and circumstances(board, x, y, port) == [place]:
        action = (index, chance.choice(DEGREES)), chance.choice(colours), port, x, y
        return shuffled_state(chance, board), action, hand


def firsts(count, wanted, seed=0):
    return random_cases(count, draw_first, wanted, seed)


def round_the_edge(depth, steps):
    """First tiles on an empty board, this far in from each side, and these steps along it."""
    places = [[[21, 0], "green", port, x, depth] for x, ports in steps.items() for port in ports]
    for _ in range(4):
        places = turned(places)
        yield from (([], (tuple(tile), *rest), (21, 0, 9)) for tile, *rest in places)


@question("first_tile", weight=2)
def test_random_hands(student):
    """A first tile may be any tile of the hand, in any rotation, and no other."""
    compare(student, play_first, firsts(3, "not offered"), firsts(8, "free"))


@question("first_tile", weight=2)
def test_random_colours(student):
    """A new colour can start, and one that is on the board cannot start again."""
    compare(student, play_first, firsts(4, "twice"), firsts(2, "free", 1))


@question("first_tile", weight=2)
def test_random_inland(student):
    """A first tile goes on the edge, and not further in."""
    compare(student, play_first, firsts(3, "inland"), firsts(2, "free", 2))


@question("first_tile", weight=2)
def test_every_side(student):
    """The edge is the outermost squares, on all four sides."""
    compare(student, play_first, round_the_edge(0, {4: "E"}), round_the_edge(1, {1: "E", 5: "E"}))


@question("first_tile", weight=2)
def test_outside(student):
    """A first tile may go on the edge, but not on a square off the board."""
    outside = round_the_edge(-1, {0: "E", 5: "E", 9: "F"})
    compare(student, play_first, outside, firsts(2, "free", 3))


@question("first_tile", weight=2)
def test_random_taken(student):
    """A first tile may go on an empty square, but not on one that is taken."""
    compare(student, play_first, firsts(3, "taken"), firsts(2, "free", 4))


@question("first_tile", weight=2)
@cases("side", ["above", "right", "below", "left"])
def test_random_neighbours(student, side):
    """A first tile may go on the edge, unless a tile is above, below, left or right of it."""
    compare(student, play_first, firsts(4, side), firsts(3, "free", side))


@question("first_tile")
def test_far_side(student):
    """A tile beside the square is a neighbour, but one on the far side of the board is not."""
    opposites = [((0, 4, "C"), (9, 4, "H")), ((6, 0, "E"), (6, 9, "A"))]
    facing = [
        ([((5, 0), "red", far[2], *far[:2])], ((5, 0), "green", near[2], *near[:2]), (3, 4, 5))
        for pair in opposites
        for near, far in (pair, pair[::-1])
    ]
    compare(student, play_first, facing, firsts(2, "left", 1))


@question("first_tile", weight=2)
def test_random_diagonals(student):
    """A first tile on the edge may have a diagonal neighbour, but none may go further in."""
    compare(student, play_first, firsts(10, "diagonal"), firsts(2, "inland", 1))


@question("first_tile")
@cases("steps", [{3: "ACEG"}, {6: "BDFH"}, {0: PORTS}])
def test_every_port(student, steps):
    """The port must face a square of the board, on every side and in every corner."""
    compare(student, play_first, round_the_edge(0, steps))


# 3. What a tile would do


def play_outcome(code, case):
    state, (colour, tile), _ = case
    yield asking(code, case, "outcome", Board.from_state(state), colour, list(tile))


def draw_move(chance, wanted, unwanted, seed):
    board, tile = chance.choice(BOARDS), any_tile(chance)
    colour = chance.choice(board.colours)
    words = happenings(board, colour, tile)
    if words.issuperset(wanted) and words.isdisjoint(unwanted):
        return shuffled_state(chance, board), (colour, tuple(tile)), ()


def moves(count, *wanted, unless=("loops", "actor leaves"), seed=0):
    return random_cases(count, draw_move, wanted, unless, seed)


def suicides(count, *wanted, seed=0):
    return moves(count, "actor leaves", *wanted, unless=("loops",), seed=seed)


@question("outcome", weight=2)
@cases("seed", [1, 2])
def test_random_suicides(student, seed):
    """It is a suicide if the acting avatar would leave, and safe if not, whatever its colour."""
    compare(student, play_outcome, suicides(4, seed=seed), moves(3, seed=seed))


@question("outcome", weight=2)
def test_random_joint_exits(student):
    """It is a suicide even if another avatar leaves too, but a long move is safe."""
    compare(student, play_outcome, suicides(3, "another leaves"), moves(2, "long"))


@question("outcome", weight=2)
def test_random_own_loops(student):
    """It is a loop when the acting avatar would loop, but a long move is safe."""
    compare(student, play_outcome, moves(3, "actor loops", unless=()), moves(2, "long", seed=1))


@question("outcome", weight=2)
def test_random_other_loops(student):
    """It is a loop when any other avatar would loop, but safe if that one only moves."""
    loops = moves(3, "another loops", "actor moves", unless=())
    compare(student, play_outcome, loops, moves(2, "another moves"))


@question("outcome", weight=2)
def test_loops_come_first(student):
    """Leaving the board is a suicide, unless another avatar loops."""
    loops = moves(2, "loops", "actor leaves", unless=())
    compare(student, play_outcome, loops, suicides(2, "another moves"))


@question("outcome", weight=2)
@cases("who", ["another leaves", "red leaves"])
def test_random_pushes(student, who):
    """Pushing somebody else off is safe, but leaving the board is a suicide."""
    compare(student, play_outcome, moves(3, who), suicides(2, seed=who))


@question("outcome", weight=2)
def test_random_collisions(student):
    """A collision is safe, but leaving the board is a suicide."""
    compare(student, play_outcome, moves(3, "collision"), suicides(2, seed=3))


# 4. A legal turn


def play_turn(code, case):
    state, action, hand = case
    board, action = Board.from_state(state), code.Turn(*action)
    yield asking(code, case, "turn_is_legal", board, action, list(hand))


def draw_turn(chance, chosen, among, offered, only_safe, seed):
    """An option with the `chosen` outcome, from a hand whose outcomes are those `among`."""
    board, tile, other = chance.choice(BOARDS), any_tile(chance), any_tile(chance)
    colour = chance.choice(board.colours)
    if tile.index == other.index or outcome(board, colour, tile).value != chosen:
        return None
    own = tile.index if offered else (tile.index + 1) % 35
    hand = tuple(chance.sample([own, other.index], 2))
    outcomes = [outcome(board, colour, option).value for option in options(hand)]
    safe = [n // 4 == hand.index(own) for n, it in enumerate(outcomes) if it == "safe"]
    fits = only_safe is None or set(safe) == {only_safe == "its own"}
    if set(outcomes) == set(among.split()) and len(set(hand)) == 2 and fits:
        return shuffled_state(chance, board), (colour, tuple(tile)), hand


def turns(count, chosen, among, offered=True, only_safe=None, seed=0):
    return random_cases(count, draw_turn, chosen, among, offered, only_safe, seed)


def legal_and_not(seed):
    return [*turns(1, "safe", "safe", seed=seed), *turns(1, "suicide", "safe suicide", seed=seed)]


def on_other_sides(words):
    """The visible cases of a rule, on turned boards, and with the hand either way round."""
    for state, colour, (index, degrees), hand, _ in next(TURNS[r] for r in TURNS if words in r):
        for _ in range(3):
            state, degrees, hand = turned(state), (degrees + 90) % 360, hand[::-1]
            places = [(tuple(tile), *rest) for tile, *rest in state]
            yield places, (colour, (index, degrees)), tuple(hand)


@question("turn")
def test_random_offers(student):
    """A safe tile is legal if it is from the hand, and only then."""
    compare(student, play_turn, turns(3, "safe", "safe", False), turns(3, "safe", "safe"))


@question("turn")
@cases("among", ["safe suicide", "safe loop"])
def test_random_safe_turns(student, among):
    """A safe option is legal, whatever the others do, and a needless suicide is not."""
    compare(student, play_turn, turns(3, "safe", among), legal_and_not(among))


@question("turn")
@cases("where", ["its own", "the other"])
def test_random_needless_suicides(student, where):
    """When any rotation of either tile is safe, that is legal, and a suicide is not."""
    needless = turns(5, "suicide", "safe suicide", only_safe=where)
    compare(student, play_turn, needless, legal_and_not(where))


@question("turn")
def test_one_safe_option(student):
    """One safe option of the eight is legal, and is enough to forbid the rest."""
    compare(student, play_turn, on_other_sides("very last"))


@question("turn")
@cases("where", ["its own", "the other"])
def test_random_needless_loops(student, where):
    """When any rotation of either tile is safe, that is legal, and a loop or a suicide is not."""
    needless = turns(2, "loop", "safe loop", only_safe=None if where == "its own" else where)
    compare(student, play_turn, needless, legal_and_not(f"{where} loop"))


@question("turn")
@cases("seed", [1, 2])
def test_random_forced_suicides(student, seed):
    """A safe option is legal, and a suicide just when all eight options are suicides."""
    compare(student, play_turn, turns(3, "suicide", "suicide", seed=seed), legal_and_not(seed))


@question("turn")
def test_random_forced_offers(student):
    """A turn is legal if it is safe or forced, but even a forced one needs a tile from the hand."""
    loops = [
        (state, (colour, (34, 0)), hand)
        for state, (colour, _), hand in on_other_sides("forced loop")
    ]
    compare(student, play_turn, turns(2, "suicide", "suicide", False), loops, legal_and_not(3))


@question("turn")
def test_forced_loops(student):
    """A loop is legal when all eight are loops. So is a safe option, but no needless suicide."""
    compare(student, play_turn, on_other_sides("forced loop"), legal_and_not(4))


@question("turn")
@cases("chosen", ["suicide", "loop"])
def test_mixed_hands(student, chosen):
    """A safe option is legal, but no suicide or loop in a hand of mixed outcomes is."""
    rows = islice(on_other_sides("mix"), 6)
    own = [row for row in rows if MODEL.outcome(Board.from_state(row[0]), *row[1]) == chosen]
    compare(student, play_turn, own, legal_and_not(chosen))


# 5. The rules harness


def play_harness(code, case):
    state, action, hand = listed(case)
    yield asking(code, case, "xrules", state, [action, *hand])


@question("xrules", weight=2)
def test_random_turn_hands(student):
    """xrules takes a turn's hand from the rest of the request."""
    compare(student, play_harness, turns(2, "safe", "safe", False), turns(3, "safe", "safe"))


@question("xrules")
def test_random_unsafe_turns(student):
    """xrules calls a safe turn legal, and a suicide or a loop that is not forced cheating."""
    mixed = islice(on_other_sides("mix"), 2, 4)  # a loop and a suicide
    compare(student, play_harness, turns(2, "loop", "safe loop"), mixed, legal_and_not(1))


@question("xrules")
def test_forced_verdicts(student):
    """xrules calls a turn legal just when it is safe or forced, and its tile is from the hand."""
    loop = islice(on_other_sides("forced loop"), 1)
    suicides = [*turns(2, "suicide", "suicide"), *turns(2, "suicide", "suicide", False)]
    compare(student, play_harness, suicides, loop, legal_and_not(2))


@question("xrules")
def test_random_first_hands(student):
    """xrules gives a first tile all three tiles of its hand."""
    compare(student, play_harness, firsts(2, "not offered"), firsts(8, "free"))


@question("xrules")
@cases("faults", [["inland", "outwards", "taken"], ["twice", "above", "right", "below", "left"]])
def test_random_first_verdicts(student, faults):
    """xrules judges a first tile by the rule for first tiles."""
    compare(student, play_harness, *(firsts(1, fault) for fault in faults), firsts(2, "diagonal"))
