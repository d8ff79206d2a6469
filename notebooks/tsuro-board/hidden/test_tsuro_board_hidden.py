"""The hidden checks: each stated rule, on random boards against the model answer.

A play runs beside the student's code, and yields only what the text settles. A `draw_` function
makes one case. In a case, places and tile-pats are tuples, so that they stay whole as it shrinks.
"""

import json
from functools import cache
from itertools import islice
from pathlib import Path

import pytest
from test_tsuro_board import (
    all_in_order,
    as_answered,
    expect_one_of_each,
    fault_of,
    is_a_loop,
    meeting,
    one_avatar,
    one_path,
    one_port,
    one_square,
    placed,
    red_route,
    side_by_side,
    tidy,
    tiles_of,
)

from autograder.checks import play_against, random_cases
from autograder.course.answers import Answers
from gamelib.tsuro import Board, InvalidState, Malformed, Tile, derive_tiles
from gamelib.tsuro.geometry import AHEAD, SQUARES
from gamelib.tsuro.harnesses import answer_board
from gamelib.tsuro.numbering import COLOURS, DEGREES, PORTS
from gamelib.tsuro.samples import any_tile, happenings, samples, shuffled_state

question, cases = pytest.mark.question, pytest.mark.parametrize
twice = cases("seed", [1, 2])

ANSWERS = Answers(Path(__file__).parents[1])
MODEL = ANSWERS.model()
BOARDS = [sample.board for sample in islice(samples(seed=7, most_tiles=9), 150)]
PATS = [(index, degrees) for index in range(35) for degrees in DEGREES]


def listed(value):
    return json.loads(json.dumps(value))


def is_valid(case):
    """Whether the reference takes the state, and it names nothing twice."""
    return len(Board.from_state(case[0]).state()) == len(case[0])


def compare(student, play, count, draw, *arguments, valid=is_valid):
    play_against(MODEL, student, play, random_cases(count, draw, *arguments), valid)


# 1. Ports


def play_turns(code, case):
    for port, degrees in case:
        answer = code.turn_port(port, degrees)
        code.show(one_port(port, answer))
        yield answer


def play_across(code, spot):
    answer = tidy(code.across(spot))
    code.show(meeting(spot, answer))
    yield answer


def draw_spot(chance, ports, inside):
    spot = *chance.choice(SQUARES), chance.choice(ports)
    return spot if (spot in AHEAD) == inside else None


@question("ports", weight=2)
@cases("ports", ["ABC", "DEF", "GH"])
def test_every_turn(student, ports):
    """turn_port is right for every port and every angle."""
    turns = [(port, degrees) for port in ports for degrees in DEGREES]
    play_against(MODEL, student, play_turns, [turns], lambda case: set(case) <= set(turns))


@question("ports", weight=2)
@cases("ports", ["AB", "CD", "EF", "GH"])
def test_random_across(student, ports):
    """across gives the same point from the next square, wherever it is asked."""
    compare(student, play_across, 6, draw_spot, ports, True, valid=lambda spot: spot in AHEAD)


@question("ports", weight=2)
@cases("ports", ["AB", "CD", "EF", "GH"])
def test_across_the_edge(student, ports):
    """across may give a square that is off the board."""
    compare(student, play_across, 4, draw_spot, ports, False, valid=bool)


# 2. Tiles


def play_exits(code, case):
    tile, ports = case
    for port in ports:
        answer = code.exit_port(list(tile), port)
        code.show(one_path(tile, port, answer))
        yield answer


def play_same(code, pair):
    answer = code.same_tile(*map(list, pair))
    code.show(side_by_side(*pair, answer))
    yield answer


def are_tiles(pats):
    return all(pat in PATS for pat in pats)


def draw_near_twins(chance, seed):
    """Two tile-pats with at least two paths in common, and often all four."""
    a, b = any_tile(chance), any_tile(chance)
    return (tuple(a), tuple(b)) if sum(a.exit(p) == b.exit(p) for p in PORTS) >= 4 else None


@question("tiles")
@cases("degrees", DEGREES)
@cases("ports", ["ACEG", "BDFH"])
def test_every_tile(student, degrees, ports):
    """exit_port follows every path of every tile, in each rotation."""
    tiles = [((index, degrees), list(ports)) for index in range(35)]
    play_against(MODEL, student, play_exits, tiles, lambda case: are_tiles(case[:1]))


@question("tiles", weight=2)
@cases("turn", [90, 180, 270])
def test_every_symmetry(student, turn):
    """same_tile knows which rotations of a tile join the same ports."""
    pairs = [((i, 90 * (i % 4)), (i, (90 * i + turn) % 360)) for i in range(35)]
    play_against(MODEL, student, play_same, pairs, are_tiles)


@question("tiles")
@twice
def test_near_twins(student, seed):
    """same_tile compares all four paths."""
    compare(student, play_same, 30, draw_near_twins, seed, valid=are_tiles)


# 3. Why 35 tiles?

FAMILIES = sorted([" ".join(way) for way in all_in_order(family)] for family in derive_tiles())
LEAST_TURNED = {str(way.split()): family[0].split() for family in FAMILIES for way in family}


def play_pairings(code, letters):
    yield {"list of pairings": all_in_order(code.pairings("".join(letters)))}


def play_distinct(code, ways):
    found = all_in_order(code.distinct_tiles([way.split() for way in ways]))
    tiles = sorted((LEAST_TURNED.get(str(way), way) for way in found), key=str)
    yield {"list of tiles, in some rotation,": tiles}


def draw_letters(chance, count, in_order):
    letters = chance.sample(PORTS, count)
    return sorted(letters) if in_order else letters


def draw_pairings(chance, families, count, in_order):
    ways = chance.choices([w for f in chance.sample(FAMILIES, families) for w in f], k=count)
    if in_order:
        return ways
    jumbled = ([pair[:: chance.choice([1, -1])] for pair in way.split()] for way in ways)
    return [" ".join(chance.sample(pairs, 4)) for pairs in jumbled]


def is_even(letters):
    return letters and len(letters) % 2 == 0


@question("catalogue", weight=2)
@cases("count", [4, 6])
def test_random_letters(student, count):
    """pairings gives every way to pair up the letters, each way once."""
    compare(student, play_pairings, 2, draw_letters, count, True, valid=is_even)


@question("catalogue", weight=2)
def test_jumbled_letters(student):
    """pairings takes its letters in any order."""
    drawn = [case for n in (2, 4, 8) for case in random_cases(1, draw_letters, n, False)]
    play_against(MODEL, student, play_pairings, drawn, is_even)


@question("catalogue", weight=2)
@cases(("families", "count"), [(3, 8), (12, 30)])
def test_one_of_each_family(student, families, count):
    """distinct_tiles keeps exactly one pairing of each tile that it is given."""
    compare(student, play_distinct, 1, draw_pairings, families, count, True, valid=bool)


@question("catalogue", weight=2)
@cases("families", [2, 5])
def test_jumbled_pairings(student, families):
    """Neither the order of the pairs nor of their letters makes another tile."""
    compare(student, play_distinct, 1, draw_pairings, families, 12, False, valid=bool)


# 4. The board


def make_board(code, state):
    code.start({"state": state, "zoom": True})
    return code.Board(listed(state))


def shown_state(code, board):
    state = sorted(tidy(board.state()), key=str)
    code.show({"state": state, "zoom": True})
    return state


def play_tiles(code, case):
    state, squares = case
    board = make_board(code, state)
    for square in squares:
        tile = tidy(board.tile_at(*square))
        code.watch(lambda square=square, tile=tile: one_square(state, square, tile))
        yield tile


def play_avatars(code, case):
    board = make_board(code, case[0])
    for colour in COLOURS:
        spot = tidy(board.avatar(colour))
        code.watch(lambda colour=colour, spot=spot: one_avatar(case[0], colour, spot))
        yield spot


def play_states(code, states):
    for board in [make_board(code, state) for state in states]:
        yield {"state": shown_state(code, board)}


def draw_squares(chance, where, seed=0):
    board = chance.choice(BOARDS)
    taken = list(board.tiles)[:3]
    others = {
        "tiles": list(board.tiles)[3:],
        "empty": [square for x, y in taken for square in [(y, x), (x, 9 - y)]],
        "outside": [(x + d, y + e) for x, y in taken for d, e in [(-10, 0), (0, -10), (10, -1)]],
    }
    return shuffled_state(chance, board), [*taken, *others[where]]


def draw_states(chance, count, sharing):
    boards = chance.sample(BOARDS, count)
    spots = [spot[:2] for _, spot in boards[0].avatars]
    if (len(set(spots)) < len(spots)) == sharing:
        return tuple(shuffled_state(chance, board) for board in boards)


@question("board", weight=2)
def test_random_tiles(student):
    """tile_at gives the tile on a square."""
    compare(student, play_tiles, 3, draw_squares, "tiles")


@question("board", weight=2)
@cases("where", ["empty", "outside"])
def test_random_gaps(student, where):
    """tile_at gives a square's tile, or None if the square is empty or off the board."""
    compare(student, play_tiles, 4, draw_squares, where)


@question("board", weight=2)
@cases("sharing", [False, True])
def test_random_avatars(student, sharing):
    """avatar gives each colour's spot, or None."""
    compare(student, play_avatars, 3, draw_states, 1, sharing)


@question("board", weight=2)
@cases("sharing", [False, True])
def test_random_states(student, sharing):
    """state has a long place for each avatar, and a short one for each other tile."""
    compare(student, play_states, 3, draw_states, 1, sharing)


@question("board", weight=2)
def test_boards_share_nothing(student):
    """Making a board does not change any other."""
    drawn = random_cases(1, draw_states, 2, False)
    play_against(MODEL, student, play_states, drawn, lambda c: all(is_valid([s]) for s in c))


# 5. Following a path


def play_route(code, case):
    state, spot = case
    route = tidy(make_board(code, state).route(spot))
    code.show(red_route(state, spot, route))
    yield route


def starts_on_a_tile(case):
    return is_valid(case) and Board.from_state(case[0]).tile_at(*case[1][:2])


def kind_of_route(spot, route):
    squares = [step[:2] for step in [spot, *route]]
    if not route:
        return "empty"
    if route[-1] == spot:
        return "loop"
    if len(set(squares)) < len(squares):
        return "returns" if squares[0] in squares[1:-1] else "crosses"
    return "stops" if route[-1] in AHEAD else "leaves"


def draw_route(chance, kind):
    board = chance.choice(BOARDS)
    spot = *chance.choice(list(board.tiles)), chance.choice(PORTS)
    if kind_of_route(spot, board.route(spot)) == kind:
        return shuffled_state(chance, board), spot


def draw_long_route(chance):
    """Every square has a tile, and none turns a path straight back."""
    board = Board(tuple(Tile(chance.randrange(22), chance.choice(DEGREES)) for _ in SQUARES))
    spot = max(AHEAD, key=lambda spot: len(board.route(spot)))
    return [(tuple(tile), x, y) for tile, x, y in tiles_of(board.state())], tuple(spot)


@question("route", weight=2)
def test_routes_that_stop(student):
    """A route has one spot for each tile crossed, and stops before an empty square."""
    compare(student, play_route, 6, draw_route, "stops", valid=starts_on_a_tile)


@question("route")
def test_routes_that_leave(student):
    """A route stops where it faces the outside of the board."""
    compare(student, play_route, 10, draw_route, "leaves", valid=starts_on_a_tile)


@question("route")
def test_empty_routes(student):
    """A route is empty if no tile lies ahead, and only then."""
    drawn = random_cases(6, draw_route, "empty") + random_cases(2, draw_route, "stops")
    play_against(MODEL, student, play_route, drawn, starts_on_a_tile)


@question("route")
@cases("kind", ["returns", "crosses"])
def test_routes_that_cross(student, kind):
    """A route may cross a tile again, even its first, without being a loop."""
    compare(student, play_route, 5, draw_route, kind, valid=starts_on_a_tile)


@question("route")
@cases("half", [0, 1])
def test_routes_that_loop(student, half):
    """A route that comes back to its starting spot ends with that spot."""
    drawn = random_cases(6, draw_route, "loop")[half::2]
    play_against(MODEL, student, play_route, drawn, starts_on_a_tile)


@question("route")
def test_long_routes(student):
    """A route is followed to its end, however long it is."""
    compare(student, play_route, 1, draw_long_route, valid=starts_on_a_tile)


# 6. Placing a tile


def last_move(state, actions):
    """The board before the action that ends a game, its tile, and the routes that it makes."""
    from gamelib.tsuro import samples, tiles  # only pictures need these, and students lack them

    board, move = samples.Board.from_state(state), {"state": state, "pending": None, "previews": {}}
    for colour, tile in actions if board.avatar("red") and not board.has_collision() else ():
        tile = tiles.Tile(*tile)
        move = {"state": board.state(), "pending": [tile, *board.avatar(colour).across()[:2]]}
        move["previews"] = samples.routes(board, colour, tile)
        if samples.happenings(board, colour, tile) & {"loops", "collision", "red leaves"}:
            break
        board = board.place(colour, tile)
    return listed(move)


def play_places(code, case):
    state, actions = case
    board = make_board(code, state)
    for colour, tile in actions:
        try:
            board = board.place(colour, list(tile))
        except Exception as error:
            if not is_a_loop(error):
                raise
            code.watch(lambda: last_move(state, actions) | {"zoom": True, "caption": "A loop"})
            yield {"error": "InfiniteLoop"}
            return
        code.show({"state": state, "zoom": True, "caption": "No error. The game began like this"})
        yield {"error": None}
        yield {"state": shown_state(code, board)}


def play_old_board(code, case):
    state, actions = case
    board = make_board(code, state)
    for colour, tile in actions:
        try:
            after = placed(board, colour, tile)
        except Exception as error:
            if not is_a_loop(error):
                raise
            after = None
        yield {"old board's state": shown_state(code, board)}
        yield {"new board's state": None if after is None else shown_state(code, after)}


def is_playable(case):
    """Whether each action names a colour that is then on the board, even after an ending."""
    board = Board.from_state(case[0])
    for colour, tile in case[1]:
        if "loops" not in happenings(board, colour, Tile(*tile)):
            board = board.place(colour, tile)
    return is_valid(case)


def draw_game(chance, *plan):
    """Each step of the plan lists what its action must bring about, or after "no", must not."""
    board = first = chance.choice(BOARDS)
    actions = []
    for step in plan:
        wanted = {word for word in step.split(", ") if not word.startswith("no ")}
        unwanted = {word.removeprefix("no ") for word in step.split(", ")} - wanted
        for _ in range(8 if board.avatars else 0):
            colour, tile = chance.choice(board.colours), any_tile(chance)
            words = happenings(board, colour, tile)
            if wanted <= words and not unwanted & words:
                break
        else:
            return None
        actions.append((colour, tuple(tile)))
        board = board if "loops" in words else board.place(colour, tile)
    return shuffled_state(chance, first), actions


def placing(student, count, *plan):
    compare(student, play_places, count, draw_game, *plan, valid=is_playable)


PLAIN = "no loops, no leaves, no collision"


@question("place", weight=2)
def test_random_moves(student):
    """The tile goes on the square that the avatar faces, and those facing elsewhere stay put."""
    placing(student, 5, f"another stays, no another moves, {PLAIN}")


@question("place", weight=2)
def test_random_long_moves(student):
    """An avatar follows its route to the end."""
    placing(student, 4, f"long, no another moves, {PLAIN}")


@question("place", weight=2)
@cases("more", ["long", "no long"])
def test_random_company(student, more):
    """Every avatar that faces the square moves."""
    placing(student, 3, f"another moves, {more}, {PLAIN}")


@question("place", weight=2)
@cases("who", ["actor leaves, no another leaves", "another leaves, no actor leaves"])
def test_random_exits(student, who):
    """An avatar that ends facing off the board is removed, on any side, and the tiles stay."""
    placing(student, 10, f"{who}, no loops")


@question("place", weight=2)
def test_random_meetings(student):
    """Two avatars may end on the same spot, and both go on from there."""
    meet = "collision, no loops, no leaves"
    drawn = random_cases(3, draw_game, meet) + random_cases(
        2, draw_game, meet, f"another moves, {meet}"
    )
    play_against(MODEL, student, play_places, drawn, is_playable)


@question("place", weight=2)
@cases("who", ["actor loops", "another loops, no actor loops"])
def test_random_loops(student, who):
    """place raises InfiniteLoop if any avatar loops, and only then."""
    drawn = random_cases(3, draw_game, who) + random_cases(1, draw_game, f"long, {PLAIN}")
    play_against(MODEL, student, play_places, drawn, is_playable)


@question("place", weight=2)
@cases("length", [2, 4])
def test_random_games(student, length):
    """The board that place gives can be played on in its turn."""
    placing(student, 2, *[PLAIN] * length)


@question("place")
@cases("step", [PLAIN, "leaves, no loops"])
def test_random_old_boards(student, step):
    """place leaves the old board as it was, even when it raises InfiniteLoop."""
    drawn = random_cases(2, draw_game, step) + random_cases(1, draw_game, "loops")
    play_against(MODEL, student, play_old_board, drawn, is_playable)


# 7. The board harness

GOES_ON = "no loops, no collision, no red leaves"
DIES = "red leaves, no loops, no collision"
MEET = "collision, no loops, no red leaves"


def answer_picture(state, actions, answer):
    """Only a right answer is drawn with the routes that lead to it."""
    from gamelib.tsuro.harnesses import answer_board  # as in last_move

    move = last_move(state, actions)
    right = tidy(answer_board([("", value) for value in [state, *actions]])[0])
    if answer == right and move["pending"]:
        return move | {"zoom": True, "caption": repr(answer)}
    return as_answered(move, answer)


def play_harness(code, case):
    code.start({"state": case[0], "zoom": True})
    answer = tidy(code.xboard(*listed(case)))
    code.watch(lambda: answer_picture(*listed(case), answer))
    yield answer


def answering(student, *drawn):
    """One more game ends with red on the board, so that no fixed answer can pass."""
    games = [game for games in drawn for game in games]
    games += random_cases(1, draw_game, f"red moves, {GOES_ON}")
    play_against(MODEL, student, play_harness, games, is_playable)


def games(count, *plan):
    return random_cases(count, draw_game, *plan)


def draw_start(chance, red, together):
    """With or without red, and with or without two avatars on one spot."""
    state = shuffled_state(chance, chance.choice(BOARDS))
    standing = [place for place in state if len(place) == 5]
    tile, _, *spot = chance.choice(standing)
    spare = [colour for colour in COLOURS if not any(colour in place for place in standing)]
    if len(spare) > 1:
        state += [(tile, spare[0], *spot)] * together
        state = [p if red or "red" not in p else (p[0], spare[1], *p[2:]) for p in state]
        actor = next(place[1] for place in state if len(place) == 5)
        return state, [(actor, tuple(any_tile(chance)))] * chance.randint(0, 1)


@question("xboard", weight=2)
@cases(("count", "length"), [(4, 1), (4, 3), (1, 12)])
def test_random_places(student, count, length):
    """With no ending, the answer is red's place after all the actions."""
    answering(student, games(count, *[GOES_ON] * length), games(1))


@question("xboard")
def test_others_leave(student):
    """It gives red's place when only other avatars leave the board, even by the same spot."""
    answering(student, games(3, f"leaves, {GOES_ON}"), games(1, f"leave together, {GOES_ON}"))


@question("xboard")
@cases("together", [False, True])
def test_no_red(student, together):
    """It gives red's place, but "red never played" if there is no red, whatever else is true."""
    answering(student, random_cases(3, draw_start, False, together))


@question("xboard")
def test_first_collisions(student):
    """It gives red's place, but "collision" if the state begins with two avatars on one spot."""
    answering(student, random_cases(6, draw_start, True, True))


@question("xboard", weight=2)
def test_random_deaths(student):
    """It gives red's place, but "red died" when red leaves the board, whoever laid the tile."""
    answering(student, games(3, DIES), games(2, GOES_ON, f"no actor leaves, {DIES}"))


@question("xboard")
def test_random_collisions(student):
    """It gives red's place, but "collision" when any two avatars come to share a spot."""
    answering(student, games(3, MEET), games(2, f"red stays, {MEET}"))


@question("xboard")
def test_random_infinite(student):
    """It gives red's place, but "infinite" when any avatar loops."""
    answering(student, games(2, "actor loops"), games(2, "loops, no actor loops, no red loops"))


@question("xboard")
def test_loops_come_first(student):
    """It gives red's place, or an ending: a loop comes before a collision or red's death."""
    pair = [((25, 270), "black", "F", 1, 5), ((25, 270), "green", "A", 1, 5)]
    state = [((34, 90), "red", "D", 0, 6), ((22, 180), 0, 5), *pair]
    loop_and_collision = state, [("red", (32, 270))]  # too rare to be drawn
    answering(student, games(2, "loops, red leaves"), [loop_and_collision])


@question("xboard")
def test_collisions_come_second(student):
    """It gives red's place, or an ending: a collision comes before red's death."""
    answering(student, games(2, "collision, red leaves, no loops"))


@question("xboard")
@cases("first", [DIES, MEET, "loops"])
def test_stops_at_once(student, first):
    """It gives red's place, or the first ending. The endings are tested after every action."""
    later = {DIES: [MEET, "loops"], MEET: ["leave together", "loops"], "loops": [DIES, GOES_ON]}
    answering(student, *(games(1, first, then) for then in later[first]))


# 8. The student's own tests meet the model answer with each of these seeded bugs in turn.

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
    return ANSWERS.model(bug).xboard


def why_wrong(state, actions, expected):
    if fault := fault_of((state, actions, expected)):
        return f"is not valid: {fault}"
    try:
        right = answer_board([("the test", value) for value in [state, *actions]])[0]
    except (Malformed, InvalidState) as error:
        return f"is not valid: {str(error).removeprefix('the test: ')}"
    return "" if tidy(right) == tidy(expected) else f"should expect {right!r}"


def is_right(state, actions, expected):
    return not why_wrong(state, actions, expected)


def catches(harness, state, actions, expected):
    try:
        return tidy(harness(state, actions)) != tidy(expected)
    except Exception:
        return True


def judged_tests(student):
    """Each of the five tests, and what is wrong with it."""
    tests = student.board_tests()
    expect_one_of_each(tests)
    return [(test, why_wrong(*test)) for test in tests]


@question("board_tests")
@cases("number", [1, 2, 3, 4, 5])
def test_is_right(student, number):
    """Each test is valid, and expects what our harness gives."""
    _, fault = student.once(judged_tests)[number - 1]
    student.tell_student(f"✗ Test {number} {fault}." if fault else f"✓ Test {number} is right.")
    if fault:
        pytest.fail(f"Test {number} {fault}.")


@question("board_tests")
@cases("bug", TO_CATCH)
def test_catches(student, bug):
    """The right tests catch each of our faulty harnesses."""
    judged = enumerate(student.once(judged_tests), start=1)
    harness = faulty_harness(bug)
    by = [str(number) for number, (test, fault) in judged if not fault and catches(harness, *test)]
    words = f"✓ Caught by test {', '.join(by)}" if by else "✗ Missed"
    student.tell_student(f"{words}: the faulty harness “{bug}”.")
    if not by:
        pytest.fail(f"The faulty harness “{bug}” passes all of the right tests.")
