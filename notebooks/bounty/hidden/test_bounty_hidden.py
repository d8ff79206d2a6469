"""The hidden checks: each stated rule, in random games against the model answer.

A setting is (walls, bounties, player, score, saved square or None). A play runs beside the
student's code, and yields only what the text settles. A `draw_` function makes one case.
"""

from functools import partial, reduce
from itertools import permutations, product
from operator import neg
from pathlib import Path
from string import ascii_letters, digits, punctuation

import pytest
from test_bounty import (
    HEIGHT,
    LAST,
    LONG,
    NOTHING_SAVED,
    RECTANGLE,
    ROWS,
    RULES,
    SHORT,
    SIZE,
    WIDTH,
    Expect,
    ending,
    filled,
    produce,
    question,
    snapshot,
    spell,
    start,
    start_level,
    watched,
)

from autograder.checks import play_against, random_cases
from autograder.course.answers import Answers
from gamelib.bounty import Level, Rules, add, multiply
from gamelib.bounty.picture import ARROWS

cases = pytest.mark.parametrize
twice = cases("seed", [1, 2])

MODEL = Answers(Path(__file__).parents[1]).model()
WAYS = ["left", "right", "up", "down"]
GRID = frozenset(product(range(SIZE), repeat=2))  # frozen, so that no check has to put it back
LETTERS = spell("lrudLRUD")
BOUNTIES = {
    "gains": [add(n) for n in range(1, 10)],
    "sums": [add(n) for n in (1, 2, 4, 8, 16, -32, -64)],
    "factors": [multiply(n) for n in (2, 2, 3, 5, -7)],
    "mixed": [add(1), add(3), add(7), multiply(2), multiply(3)],
    "losses": [add(-9), add(-4), add(2), multiply(0), multiply(-1), multiply(-2), multiply(3)],
    "halves": [add(5), add(0.25), multiply(0.5), add(-1.5)],  # a float holds these exactly
    "half sums": [add(n) for n in (0.5, 0.25, 1.5)],
    "nothings": [add(0), multiply(1)],
    "functions": [abs, neg, partial(max, 4), partial(min, 2), add(-6), multiply(3)],
}


def any_square(chance):
    return divmod(chance.randrange(SIZE * SIZE), SIZE)


def draw_setting(chance, walls=0, bounties=0, kind="mixed", score=0, side=4):
    """Everything lies in one small patch, which is often against an edge."""
    left, top = (chance.choice([0, SIZE - side, chance.randint(0, SIZE - side)]) for _ in "xy")
    patch = [(left + x, top + y) for x in range(side) for y in range(side)]
    player, *squares = chance.sample(patch, 1 + walls + bounties)
    prizes = [(x, y, chance.choice(BOUNTIES[kind])) for x, y in squares[walls:]]
    return squares[:walls], prizes, player, score, None


def is_possible(case):
    walls, bounties, player, _, saved = case[0]
    squares = [*walls, *((x, y) for x, y, _ in bounties)]
    return len(set(squares)) == len(squares) and not {player, saved} & set(walls)


def starts_clear(case):
    """A bounty under the player has rules of its own, which a smaller case should not bring in."""
    _, bounties, player, _, _ = case[0]
    return is_possible(case) and player not in [bounty[:2] for bounty in bounties]


def may_overlap(case):
    """As is_possible, but a bounty may lie on a wall."""
    (walls, bounties, *rest), *_ = case
    return is_possible([(walls, [], *rest)]) and is_possible([([], bounties, *rest)])


def walled_in(case):
    """The case, with a wall under every bounty that can have one."""
    (walls, bounties, player, score, saved), *rest = case
    under = {(x, y) for x, y, _ in bounties} - {player, saved, *walls}
    return ([*walls, *sorted(under)], bounties, player, score, saved), *rest


def with_bounties_on_walls(case):
    (walls, bounties, *others), *rest = case
    return (walls, [*bounties, *((x, y, add(2)) for x, y in walls)], *others), *rest


def stays_on_walls(case):
    """Every bounty lies on a wall, so a smaller case too has none that a step collects."""
    walls, bounties, *_ = case[0]
    return may_overlap(case) and all((x, y) in walls for x, y, _ in bounties)


def mirrored(case):
    """A case whose calls have no direction, and its three mirror images."""
    (walls, bounties, player, score, saved), calls = case
    for flip_x, flip_y in product([False, True], repeat=2):

        def image(x, y, *rest, flip_x=flip_x, flip_y=flip_y):
            return LAST - x if flip_x else x, LAST - y if flip_y else y, *rest

        things = ([image(*thing) for thing in listed] for listed in (walls, bounties))
        yield (*things, image(*player), score, image(*saved)), calls


def ready_to_collect(case):
    """The case, with a bounty underfoot and a big rectangle. Only a step may collect them."""
    (walls, bounties, player, score, _), *rest = case
    corner = tuple(0 if coordinate > LAST / 2 else LAST for coordinate in player)
    walls = [wall for wall in walls if wall != corner]
    return (walls, [*bounties, (*player, add(4))], player, score, corner), *rest


def each_way(draw, *arguments):
    return [case for way in WAYS for case in random_cases(1, draw, way, *arguments)]


def ahead(square, way, steps=1):
    dx, dy = ARROWS[way[0]]
    return square[0] + dx * steps, square[1] + dy * steps


def new_game(code, setting):
    walls, bounties, player, score, saved = setting
    game = watched(code, code.Game(list(walls), list(bounties), *player))
    if score:
        game.score = score
    if saved:
        game.save_x, game.save_y = saved
    return game


def assigned_game(code, setting):
    """An empty game, which is then given the attributes of another."""
    other = new_game(code, setting)
    game = watched(code, code.Game())
    for name in ["field", "bounties", "player_x", "player_y", "score", "save_x", "save_y"]:
        setattr(game, name, getattr(other, name))
    return game


def standing(game):
    return {
        "player at": (game.player_x, game.player_y),
        "score": game.score,
        "saved square at": (game.save_x, game.save_y),
    }


def grids(game):
    return {"list of walls": filled(game.field), "list of bounty squares": filled(game.bounties)}


def play_calls(code, case, make=new_game):
    setting, calls = case
    game = make(code, setting)
    for name, *arguments in calls:
        getattr(game, name)(*arguments)
        yield standing(game)
    if setting[1]:
        yield {"list of bounty squares": filled(game.bounties)}


def play_assigned_calls(code, case):
    return play_calls(code, case, assigned_game)


def compare(student, play, count, draw, *arguments, valid=starts_clear):
    play_against(MODEL, student, play, random_cases(count, draw, *arguments), valid)


# 1. A new game


def draw_level(chance, walls, bounties, seed=0):
    return (draw_setting(chance, walls, bounties, "functions", side=SIZE),)


def play_start(code, case):
    game = new_game(code, case[0])
    yield standing(game) | grids(game)
    pays = code.run(lambda: [game.bounties[x][y](-5) for x, y, _ in case[0][1]])
    yield {"list of what the bounties make of -5": pays}


def draw_start_on_a_bounty(chance):
    walls, bounties, player, *rest = draw_setting(chance, 2, 1)
    return ((walls, [*bounties, (*player, add(3))], player, *rest),)


def draw_edge_cases(chance, thing, axis):
    """One thing, moved along a line from outside the grid, over it, and out of the other side."""
    other = chance.randint(1, SIZE - 2)
    values = -chance.randint(2, 9), -1, 0, LAST, SIZE, SIZE + chance.randint(1, 9)
    return thing, [(value, other) if axis == "x" else (other, value) for value in values]


def draw_walls_underfoot(chance):
    return "player and wall", [draw_setting(chance, side=SIZE)[2]]


def play_refusal(code, case):
    thing, squares = case
    for x, y in squares:
        player = {"player_x": x, "player_y": y}
        walls, bounties = [(LAST, LAST), (0, LAST)], [(LAST, 0, abs), (LAST, LAST, abs)]
        others = {"walls": walls, "bounties": bounties, "player_x": 5, "player_y": 5}
        games = {
            "player": [player, others | player],
            "wall": [
                others | {"walls": [*walls, (x, y)], "bounties": []},
                others | {"walls": [(x, y), *walls]},
            ],
            "bounty": [
                {"bounties": [*bounties, (x, y, abs)]},
                others | {"bounties": [(x, y, abs), *bounties]},
            ],
            "player and wall": [
                {"walls": [(x, y)]} | player,
                {"walls": [(y, x)]} | player,
                {"walls": [walls[0], (x, y), walls[1]], "bounties": [(x, y, abs)]} | player,
            ],
        }
        for arguments in games[thing]:
            try:
                watched(code, code.Game(**arguments))
                error = None
            except ValueError:
                code.watch(lambda: snapshot(None))
                error = "ValueError"
            code.show({"caption": error or "No error"})
            yield {"error": error}


@question("start", weight=2)
def test_games_share_nothing(student):
    """Each game has grids of its own."""
    level = Level([(LAST, LAST)], [(LAST, 0, add(1))], 0, LAST)
    first, _ = start_level(student, level)
    _, expect = start(student)
    expect.state(walls=[], bounties=[])
    expect = Expect(student, first, level)
    expect.state(walls=[(LAST, LAST)], bounties=[(LAST, 0)], player=(0, LAST))


@question("start", weight=2)
def test_random_players(student):
    """The player starts where it is told to, with no score and nothing saved."""
    compare(student, play_start, 3, draw_level, 0, 0)


@question("start", weight=2)
@twice
def test_random_walls(student, seed):
    """Every wall goes in field[x][y], and nowhere else."""
    compare(student, play_start, 2, draw_level, 25, 0, seed)


@question("start", weight=2)
def test_random_bounties(student):
    """Every bounty's function goes in bounties[x][y]."""
    compare(student, play_start, 3, draw_level, 0, 12)


@question("start", weight=2)
def test_bounties_on_walls(student):
    """A bounty may lie on a wall."""
    levels = [walled_in(case) for case in random_cases(2, draw_level, 2, 3)]
    play_against(MODEL, student, play_start, levels, may_overlap)


@question("start", weight=2)
def test_random_starts_on_a_bounty(student):
    """A bounty under the starting square is not collected."""
    compare(student, play_start, 2, draw_start_on_a_bounty, valid=is_possible)


@question("start", weight=2)
@cases("thing", ["player", "wall", "bounty"])
def test_off_the_grid(student, thing):
    """A player, wall or bounty off the grid raises ValueError, and one on its edge does not."""
    lines = [case for axis in "xy" for case in random_cases(1, draw_edge_cases, thing, axis)]
    play_against(MODEL, student, play_refusal, lines)


@question("start", weight=2)
def test_player_on_a_wall(student):
    """A player on a wall raises ValueError, and one elsewhere does not."""
    squares = [*random_cases(3, draw_walls_underfoot), ("player and wall", [(0, 0)])]
    play_against(MODEL, student, play_refusal, squares)


# 2. Moving


def draw_open_steps(chance, way):
    setting = draw_setting(chance, side=SIZE)
    steps = chance.randint(2, 5)
    return (setting, [(way,), (way, steps)]) if ahead(setting[2], way, steps + 1) in GRID else None


def draw_wall_ahead(chance, way):
    walls, _, player, *rest = draw_setting(chance, 3, side=SIZE)
    wall = ahead(player, way, chance.randint(2, 6))
    if wall in GRID and wall not in walls:
        return ([*walls, wall], [], player, *rest), [(way, chance.randint(6, 9)), (way,)]


def draw_walk(chance, walls, least, most, seed=0):
    calls = [(way, chance.randint(least, most)) for way in chance.sample(WAYS * 2, 8)]
    return draw_setting(chance, walls, side=6), calls


@question("moving")
@cases("way", WAYS)
def test_open_steps(student, way):
    """Each direction takes n steps, or one if n is left out."""
    compare(student, play_calls, 3, draw_open_steps, way)


@question("moving")
@cases("way", WAYS)
def test_wall_ahead(student, way):
    """A wall stops the player, in each direction."""
    compare(student, play_calls, 3, draw_wall_ahead, way)
    covered = [with_bounties_on_walls(case) for case in random_cases(1, draw_wall_ahead, way)]
    play_against(MODEL, student, play_calls, covered, stays_on_walls)


@question("moving")
@twice
def test_random_edges(student, seed):
    """The edge of the grid stops the player."""
    compare(student, play_calls, 2, draw_walk, 0, 5, SIZE + 4, seed)


@question("moving")
@twice
def test_random_negative_steps(student, seed):
    """Zero or negative steps do nothing, in any direction."""
    compare(student, play_calls, 3, draw_walk, 0, -2, 2, seed)


@question("moving")
@twice
def test_random_walks(student, seed):
    """A blocked step changes nothing, and later steps go on from there."""
    compare(student, play_calls, 3, draw_walk, 9, 1, 4, seed)


@question("moving", weight=2)
def test_assigned_walls(student):
    """A step goes by field, player_x and player_y, even after they are assigned to."""
    play_against(MODEL, student, play_assigned_calls, each_way(draw_wall_ahead), starts_clear)


# 3. Bounties


def draw_harvest(chance, kind, seed=0):
    """A walk that comes back on itself, with every bounty of this kind on the way."""
    calls = [(way, chance.randint(1, 3)) for way in chance.sample(WAYS * 2, 8)]
    path = [any_square(chance)]
    for way, steps in calls:
        path += [ahead(path[-1], way, n) for n in range(1, steps + 1)]
    squares, functions = sorted(set(path[1:])), BOUNTIES[kind]
    if set(path) <= GRID and len(functions) <= len(squares) < len(path) - 3:
        places = zip(chance.sample(squares, len(functions)), functions, strict=True)
        return ([], [(*square, function) for square, function in places], path[0], 0, None), calls


def draw_underfoot(chance, seed):
    walls, bounties, player, *rest = draw_setting(chance, 0, 3, score=chance.randint(-9, 9))
    bounties.append((*player, chance.choice(BOUNTIES["losses"])))
    return (walls, bounties, player, *rest), [("check_bounty",), ("check_bounty",)]


def draw_bump(chance, way, obstacle):
    """The player stands on a bounty, gets nowhere, and then steps off it and back."""
    player = any_square(chance)
    back, blocked = WAYS[WAYS.index(way) ^ 1], ahead(player, way)
    if (blocked in GRID) == (obstacle == "wall") and ahead(player, back) in GRID:
        setting = [blocked] * (blocked in GRID), [(*player, add(4))], player, 0, None
        return setting, [(way,), (way, 2), (back, 0), (back, -1), (back,), (way,)]


@question("bounties", weight=2)
@twice
def test_random_harvests(student, seed):
    """Each bounty that is stepped on is applied to the score, once."""
    compare(student, play_calls, 3, draw_harvest, "mixed", seed)


@question("bounties", weight=2)
def test_random_losses(student):
    """A bounty may take the score to zero, or below it."""
    compare(student, play_calls, 4, draw_harvest, "losses")


@question("bounties", weight=2)
def test_random_functions(student):
    """A bounty may be any function, and the score any number."""
    compare(student, play_calls, 3, draw_harvest, "functions")
    compare(student, play_calls, 2, draw_harvest, "halves")


@question("bounties")
@twice
def test_random_underfoot(student, seed):
    """check_bounty() collects what is under the player, and nothing else."""
    compare(student, play_calls, 3, draw_underfoot, seed, valid=is_possible)


@question("bounties")
@cases("obstacle", ["wall", "edge"])
def test_bumps(student, obstacle):
    """A blocked step, or a move of no steps, collects nothing, in any direction."""
    play_against(MODEL, student, play_calls, each_way(draw_bump, obstacle), is_possible)


@question("bounties", weight=2)
def test_assigned_bounties(student):
    """A step collects what is in bounties, even after that is assigned to."""
    compare(student, play_assigned_calls, 1, draw_harvest, "gains")


# 4. The saved rectangle. Its order is open, so a game's bounties all add or all multiply.


def enough(width, height):
    """This shape, or the nearest to it that has enough squares."""
    if width * height >= RECTANGLE:
        return width, height
    return enough(width + 1, height) if width < height else enough(width, height + 1)


def all_enough(*shapes):
    return [enough(*shape) for shape in shapes]


NEARLY = next(shape for n in range(RECTANGLE - 1, 0, -1) for shape in RULES.shapes(n))


def draw_rectangle(chance, width, height, kind="sums", walls=0):
    """The saved square is on any side of the player, with bounties in and around the rectangle."""
    x, y = player = any_square(chance)
    saved = x + chance.choice([-1, 1]) * (width - 1), y + chance.choice([-1, 1]) * (height - 1)
    if saved in GRID:
        xs, ys = (range(min(pair) - 1, max(pair) + 2) for pair in zip(player, saved, strict=True))
        near = sorted({(x, y) for x in xs for y in ys} & GRID - {player, saved})
        squares = [*chance.sample(near, min(len(near), 7 + walls)), *{saved} - {player}, player]
        bounties = [(*square, chance.choice(BOUNTIES[kind])) for square in squares[walls:]]
        return (squares[:walls], bounties, player, 1, saved), [("check_bounties",)]


def rectangles(student, sizes, *arguments):
    drawn = [case for size in sizes for case in random_cases(1, draw_rectangle, *size, *arguments)]
    play_against(MODEL, student, play_calls, drawn, is_possible)


def closes(play, case):
    """A walk that closes no rectangle tests little. The default rules keep their known cases."""
    saved = (seen.get("saved square at") for seen in play(MODEL, case))
    return Rules(levels=RULES.levels) == RULES or NOTHING_SAVED in saved


def draw_saving_walk(chance, kind, saves, seed=0):
    calls = []
    for _ in range(saves):
        ways = chance.sample([chance.choice(WAYS[:2]), *WAYS], 3)
        calls += [("save",), *((way, chance.randint(1, WIDTH + 1)) for way in ways)]
    case = draw_setting(chance, 2, 12, kind, score=1, side=WIDTH + 3), calls
    return case if closes(play_calls, case) else None


def draw_closing_step(chance, way):
    """One step lands on a factor, and closes a rectangle of sums."""
    if case := draw_rectangle(chance, *enough(3, 4)):
        _, bounties, landing, _, saved = case[0]
        if (player := ahead(landing, way, -1)) in GRID:
            return ([], [*bounties[:-1], (*landing, multiply(3))], player, 1, saved), [(way,)]


def has_one_result(case):
    (_, bounties, player, _, _), calls = case
    factors = {(x, y) for x, y, bounty in bounties if bounty == multiply(3)}
    return is_possible(case) and all(factors <= {ahead(player, way)} for (way,) in calls)


def draw_bump_in_a_rectangle(chance, way, obstacle):
    if case := draw_rectangle(chance, *enough(4, 3)):
        _, bounties, player, score, saved = case[0]
        blocked, back = ahead(player, way), WAYS[WAYS.index(way) ^ 1]
        if (blocked in GRID) == (obstacle == "wall"):
            others = [bounty for bounty in bounties if bounty[:2] != blocked]
            calls = [(way,), (back, 0), (back, -1), *case[1]]
            return ([blocked] * (blocked in GRID), others, player, score, saved), calls


def bumps_in_a_rectangle():
    return each_way(draw_bump_in_a_rectangle, "wall") + each_way(draw_bump_in_a_rectangle, "edge")


def draw_growing(chance, way):
    """The first of two steps closes the rectangle, which would hold more after the second."""
    saved = any_square(chance)
    beside = ahead(saved, chance.choice(WAYS[2:] if way in WAYS[:2] else WAYS[:2]), WIDTH - 1)
    if {beside, ahead(beside, way, HEIGHT)} <= GRID:
        bounties = [(*ahead(saved, way, n), add(n)) for n in (HEIGHT - 1, HEIGHT)]
        return ([], bounties, ahead(beside, way, HEIGHT - 2), 0, saved), [(way, 2)]


@question("rectangle")
@cases(
    "sizes",
    [
        [(2, ROWS - 1), (ROWS - 1, 2), (WIDTH, HEIGHT), (2, ROWS), (ROWS, 2)],
        [NEARLY[::-1], NEARLY, (SHORT, LONG), (LONG, SHORT), (1, 1)],
    ],
)
def test_enough_squares(student, sizes):
    """A rectangle of any shape is collected with $rectangle squares or more, and not with fewer."""
    drawn = [case for size in sizes for case in random_cases(1, draw_rectangle, *size)]
    (walls, _, *rest), calls = drawn[2]  # with nothing to collect, it is still forgotten
    on_every_side = [image for case in drawn for image in mirrored(case)]
    empty = (walls, [], *rest), calls
    play_against(MODEL, student, play_calls, [*on_every_side, empty], is_possible)


@question("rectangle")
@cases(
    "sizes",
    [all_enough((3, 4), (4, 3), (4, 4), (6, 2)), all_enough((2, 6), (5, 3), (3, 5), (SIZE, SIZE))],
)
def test_inside_and_outside(student, sizes):
    """Every bounty inside the rectangle is collected, and none outside, on any side."""
    rectangles(student, sizes)
    rectangles(student, sizes[:1], "nothings")


@question("rectangle", weight=2)
def test_walls_inside(student):
    """Walls inside the rectangle count as squares, and hide nothing."""
    rectangles(student, all_enough((3, 3), (2, 5), (9, 1)), "sums", 5)
    covered = [walled_in(case) for case in random_cases(2, draw_rectangle, *enough(3, 4))]
    play_against(MODEL, student, play_calls, covered, may_overlap)


@question("rectangle")
def test_one_after_another(student):
    """Each bounty in the rectangle is applied to the score that the one before it left."""
    rectangles(student, all_enough((3, 3), (4, 3), (3, 5)), "factors")
    rectangles(student, [enough(4, 4)], "half sums")


@question("rectangle", weight=2)
@cases("kind", ["gains", "sums", "factors"])
def test_random_saving_walks(student, kind):
    """The rectangle closes at the first step that gives it $rectangle squares, and is forgotten."""
    compare(student, play_calls, 3, draw_saving_walk, kind, 1)


@question("rectangle")
def test_closes_part_way_in_each_direction(student):
    """The rectangle is checked after every step of a longer move, in each direction."""
    play_against(MODEL, student, play_calls, each_way(draw_growing), is_possible)


@question("rectangle", weight=2)
@twice
def test_random_saves(student, seed):
    """Each save() starts a new rectangle, in place of any earlier one."""
    compare(student, play_calls, 2, draw_saving_walk, "sums", 3, seed)
    ready = ready_to_collect((([], [], (seed, LAST), 0, None), [("save",)]))
    play_against(MODEL, student, play_calls, [ready], is_possible)


@question("rectangle")
def test_closing_steps(student):
    """The square that a step lands on pays before the rest of the rectangle."""
    play_against(MODEL, student, play_calls, each_way(draw_closing_step), has_one_result)


@question("rectangle")
def test_bumps_close_nothing(student):
    """A blocked step, or a move of no steps, does not check the rectangle."""
    play_against(MODEL, student, play_calls, bumps_in_a_rectangle(), is_possible)


@question("rectangle")
def test_assigned_rectangle(student):
    """The rectangle collects what is in bounties, even after that is assigned to."""
    compare(student, play_assigned_calls, 1, draw_rectangle, *enough(3, 4), valid=is_possible)


# 5. Move strings. A text is a list of characters, so that it can shrink.


def draw_text(chance, letters, walls=0, bounties=0, kind="mixed", saved=False):
    *setting, _ = draw_setting(chance, walls, bounties, kind)
    letters, length = spell(letters), WIDTH * HEIGHT + WIDTH if saved else 12
    texts = [chance.choices(letters, k=length), [], chance.choices(letters, k=5)]
    case = (*setting, setting[2] if saved else None), texts
    return case if not saved or closes(play_texts, case) else None


def draw_bad_text(chance, strangers):
    setting, (text, _, other) = draw_text(chance, "lrud", bounties=8)
    text.insert(chance.choice([0, 5, 12, 12]), chance.choice(strangers))
    return setting, [text, other]


def play_texts(code, case):
    setting, texts = case
    game = new_game(code, setting)
    for text in map("".join, texts):
        try:
            game.move(text)
            error = None
        except ValueError as raised:
            strangers = set("".join(text.split())) - set(LETTERS)
            error = "ValueError" + ", with the character" * any(c in str(raised) for c in strangers)
        code.show({"caption": error or "No error"})
        yield {"error": error} | standing(game)
    yield {"list of bounty squares": filled(game.bounties)}


def as_moves(case, letters):
    """The case, with a call of move in place of each call of left, right, up or down."""
    setting, calls = case

    def as_move(name, steps=1):
        return ("move", letters[WAYS.index(name)] * steps) if name in WAYS else (name,)

    return setting, [as_move(*call) for call in calls]


def play_small_letters(code, case):
    return play_calls(code, as_moves(case, LETTERS[:4]))


def play_capitals(code, case):
    return play_calls(code, as_moves(case, LETTERS[4:]))


def blocked_steps(student, play):
    bumps = [*each_way(draw_bump, "wall"), *each_way(draw_bump, "edge"), *bumps_in_a_rectangle()]
    play_against(MODEL, student, play, [*each_way(draw_wall_ahead), *bumps], is_possible)


def closing_steps(student, play):
    play_against(MODEL, student, play, each_way(draw_growing), is_possible)
    play_against(MODEL, student, play, each_way(draw_closing_step), has_one_result)


def without_a_step(student, *texts):
    ready = ready_to_collect((([], [], (4, 4), 0, None), [list(text) for text in texts]))
    play_against(MODEL, student, play_texts, [ready], is_possible)


@question("move", weight=2)
def test_random_letters(student):
    """Each letter is one step, and an empty string does nothing."""
    compare(student, play_texts, 2, draw_text, "lrud")
    without_a_step(student, "")


@question("move", weight=2)
def test_random_bumps(student):
    """A blocked letter changes nothing, and the rest go on."""
    compare(student, play_texts, 3, draw_text, "lrud", 6)
    blocked_steps(student, play_small_letters)


@question("move")
def test_random_collecting(student):
    """Each letter's step collects the bounty that it lands on."""
    compare(student, play_texts, 2, draw_text, "lrud", 0, 10)


@question("move")
def test_random_closing(student):
    """Each letter's step checks the rectangle, after it has collected what it lands on."""
    compare(student, play_texts, 4, draw_text, "lrrudd", 0, 10, "sums", True)
    closing_steps(student, play_small_letters)


@question("move")
def test_random_capitals(student):
    """Capital letters work as small ones do."""
    compare(student, play_texts, 2, draw_text, "LRUDLRUDlrud")


@question("move")
def test_capitals_are_ordinary_steps(student):
    """A capital letter's step is stopped by walls, collects bounties and checks the rectangle."""
    blocked_steps(student, play_capitals)
    closing_steps(student, play_capitals)


@question("move")
def test_random_white_space(student):
    """Spaces, tabs and new lines are ignored."""
    compare(student, play_texts, 2, draw_text, "lrud \t\n")
    without_a_step(student, " ", "\t\n")


STRANGERS = "".join(letter for letter in "zqxjkfg" if letter not in LETTERS)[:3]


@question("move")
@cases("strangers", [STRANGERS.upper(), STRANGERS, "%7;"])
def test_random_strangers(student, strangers):
    """Any other character raises ValueError, which names it, before any step is taken."""
    compare(student, play_texts, 3, draw_bad_text, strangers)
    without_a_step(student, strangers[0])


@question("move")
def test_every_stranger(student):
    """No other letter, digit or punctuation is a move, or is ignored."""
    others = sorted(set(ascii_letters + digits + punctuation) - {*LETTERS, *"\\'"})  # repr escapes
    setting, texts = ([], [], (4, 4), 0, None), [[spell("r"), other] for other in others]
    play_against(MODEL, student, play_texts, [(setting, texts)], is_possible)


# 6. Suggesting a move


def free_routes(walls, player, target):
    """Each route with at most one turn that meets no wall, and the squares that it passes."""
    dx, dy = target[0] - player[0], target[1] - player[1]
    across, along = "r" * dx + "l" * -dx, "d" * dy + "u" * -dy
    free = {}
    for route in (across + along, along + across):
        squares = [player]
        for letter in route:
            squares.append(ahead(squares[-1], letter))
        if not any(square in walls for square in squares):
            free[spell(route)] = squares[1:]
    return free


def play_routes(code, case, make=new_game):
    setting, targets = case
    game = make(code, setting)
    for target in targets:
        route = game.suggest_move(*target)
        code.show({"target": target, "route": str(route), "caption": repr(route)})
        if route and route[0] in spell("ud"):  # either free route will do
            free = list(free_routes(setting[0], setting[2], target))
            route = free[0] if route in free else route
        yield route
    if setting[1]:
        yield standing(game) | grids(game)


def play_assigned_routes(code, case):
    return play_routes(code, case, assigned_game)


def draw_targets(chance, kind, seed=0):
    """Three targets of this kind, and one in a free straight line."""
    setting = walls, _, player, _, _ = draw_setting(chance, 5, side=6)
    found = {kind: [], "straight": []}
    for target in chance.sample(sorted(GRID - {player}), len(GRID) - 1):
        count = len(free_routes(walls, player, target))
        if target in walls:
            its_kind = "wall"
        elif target[0] == player[0] or target[1] == player[1]:
            its_kind = "straight" if count else "no detour"
        else:
            its_kind = ["neither", "one", "both"][count]
        found.get(its_kind, []).append(target)
        if len(found[kind]) > 2 and found["straight"]:
            return setting, [*found[kind][:3], found["straight"][-1]]


def draw_outside(chance, seed):
    setting = draw_setting(chance, side=SIZE)
    (x, y), n = setting[2], chance.randint(0, LAST)
    outside = [(-1, y), (SIZE, y), (x, -1), (x, SIZE), (n, SIZE + 2), (SIZE + 1, n), (-3, -n)]
    return setting, [*outside, (x, y), (0, LAST), (LAST, 0)]


def draw_busy_game(chance):
    walls, bounties, player, *_ = draw_setting(chance, 2, 8)
    return (walls, bounties, player, 3, player), [bounty[:2] for bounty in bounties[:3]]


@question("suggest_move", weight=2)
def test_random_straight_lines(student):
    """A target in a free straight line needs no turn."""
    compare(student, play_routes, 3, draw_targets, "straight")


@question("suggest_move", weight=2)
@twice
def test_random_two_routes(student, seed):
    """If both routes are free, one of them is given."""
    compare(student, play_routes, 2, draw_targets, "both", seed)


@question("suggest_move")
@cases("seed", [1, 2, 3])
def test_random_one_route(student, seed):
    """If only one route is free, that one is given."""
    compare(student, play_routes, 3, draw_targets, "one", seed)


@question("suggest_move")
@cases("kind", ["neither", "no detour"])
def test_random_no_route(student, kind):
    """If no route with at most one turn is free, the answer is the empty string."""
    compare(student, play_routes, 3, draw_targets, kind)


@question("suggest_move", weight=2)
def test_random_wall_targets(student):
    """A target that is a wall gives the empty string."""
    compare(student, play_routes, 2, draw_targets, "wall")


@question("suggest_move")
@twice
def test_random_outside(student, seed):
    """A target off the grid, or the player's own square, gives the empty string."""
    compare(student, play_routes, 1, draw_outside, seed)


@question("suggest_move")
def test_random_suggestions_change_nothing(student):
    """Bounties are not in the way, and a suggestion changes nothing in the game."""
    compare(student, play_routes, 2, draw_busy_game)
    ready = [ready_to_collect(case) for case in random_cases(1, draw_busy_game)]
    play_against(MODEL, student, play_routes, ready, is_possible)


@question("suggest_move")
def test_only_walls_matter(student):
    """A wall blocks a route even with a bounty on it, and the saved square blocks nothing."""
    cluttered = []
    for case in [*random_cases(1, draw_targets, "one"), *random_cases(1, draw_targets, "neither")]:
        (*setting, _), targets = with_bounties_on_walls(case)
        cluttered.append(((*setting, targets[-1]), targets))
    play_against(MODEL, student, play_routes, cluttered, may_overlap)


@question("suggest_move")
def test_assigned_routes(student):
    """A route goes by field, player_x and player_y, even after they are assigned to."""
    compare(student, play_assigned_routes, 1, draw_targets, "neither")


# 7. The best score


def total(score, order):
    return reduce(lambda score, bounty: bounty[2](score), order, score)


def order_picture(game, setting, answer):
    """An order of the bounties that gives this answer, if one does."""
    scene, (_, bounties, _, score, _) = snapshot(game), setting
    labels = {(x, y): label for x, y, label in scene["bounties"]}
    order = next((o for o in permutations(bounties) if total(score, o) == answer), ())
    trail = [(x, y) for x, y, _ in order]
    words = " ".join(labels.get(square, "?") for square in trail) or "max_bounty"
    return scene | {"trail": trail, "caption": f"{words} gives {answer!r}"}


def play_best(code, case, make=new_game):
    game = make(code, case[0])
    answer = game.max_bounty()
    code.watch(lambda: order_picture(game, case[0], answer))
    yield answer
    yield standing(game) | grids(game)


def play_assigned_best(code, case):
    return play_best(code, case, assigned_game)


def draw_prizes(chance, count, kind, score=0, walls=0):
    return (draw_setting(chance, walls, count, kind, chance.randint(-score, score)),)


def draw_prize_underfoot(chance):
    walls, bounties, player, *rest = draw_setting(chance, 0, 2, "gains")
    return ((walls, [*bounties, (*player, add(5))], player, *rest),)


@question("max_bounty", weight=2)
def test_random_orders(student):
    """The bounties are applied in the best order."""
    compare(student, play_best, 3, draw_prizes, 4, "mixed")


@question("max_bounty", weight=2)
def test_random_scores(student):
    """The best score starts from the current one, whatever that is."""
    compare(student, play_best, 4, draw_prizes, 2, "mixed", 20)


@question("max_bounty", weight=2)
def test_random_losing_bounties(student):
    """Every bounty is applied, even one that lowers the score."""
    compare(student, play_best, 5, draw_prizes, 3, "losses", 3)


@question("max_bounty", weight=2)
def test_random_odd_bounties(student):
    """The best order is found for bounties that are any functions."""
    compare(student, play_best, 4, draw_prizes, 3, "functions", 9)
    compare(student, play_best, 3, draw_prizes, 3, "halves", 9)


@question("max_bounty", weight=2)
def test_random_walled_prizes(student):
    """Walls make no difference to the best score."""
    compare(student, play_best, 2, draw_prizes, 3, "gains", 0, 12)
    covered = [walled_in(case) for case in random_cases(2, draw_prizes, 3, "gains")]
    play_against(MODEL, student, play_best, covered, may_overlap)


@question("max_bounty", weight=2)
def test_saved_square_stays(student):
    """The game does not change, and that includes the saved square."""
    drawn = [setting for (setting,) in random_cases(2, draw_prizes, 2, "mixed", 5)]
    saved = [((*setting[:4], setting[2]),) for setting in drawn]
    play_against(MODEL, student, play_best, [*saved, ready_to_collect(saved[0])], is_possible)


@question("max_bounty", weight=2)
def test_assigned_prizes(student):
    """The bounties that remain are those in bounties, even after that is assigned to."""
    compare(student, play_assigned_best, 1, draw_prizes, 2, "gains")


@question("max_bounty", weight=2)
def test_prize_underfoot(student):
    """A bounty under the player is one of those that remain."""
    compare(student, play_best, 3, draw_prize_underfoot, valid=is_possible)


@question("max_bounty")
def test_equal_prizes(student):
    """Equal bounties each count, wherever they lie."""
    corners = [(x, y, add(2)) for x in (LAST, 0) for y in (LAST, 0)]
    settings = [(([], corners[:count], (4, 4), 1, None),) for count in (2, 4)]
    play_against(MODEL, student, play_best, settings, is_possible)


@question("max_bounty")
def test_few_and_many(student):
    """The best score is found for any number of bounties, up to six."""
    sizes = [case for n in (0, 1, 6) for case in random_cases(1, draw_prizes, n, "mixed", 9)]
    play_against(MODEL, student, play_best, sizes, is_possible)


# 8. Ready-made games


def fill_a_spare_square(game):
    game.field[7][7], game.bounties[7][7] = True, abs


@question("producer")
def test_all_are_fresh(student):
    """Each method makes a new game every time, with no score, nothing saved and its own grids."""
    for name, player in {"game2": (3, 2), "game3": (4, 1), "game1": (0, 0)}.items():
        game, _ = produce(student, name)
        game.player_x = 8
        student.run(fill_a_spare_square, game)
        game, expect = produce(student, name)
        expect.state(player=player, score=0, saved=NOTHING_SAVED)
        if (7, 7) in filled(game.field) + filled(game.bounties):
            pytest.fail("What was put at (7, 7) in one game is in the next one too.")


@question("producer")
def test_odd_bounty(student):
    """The odd bounty of game2 pays 3 on every score but 0."""
    _, expect = produce(student, "game2")
    expect.payouts((6, 3), [-2, 2, 4, 5], (-5, -1, 1, 2))


# 9. Stretch


def is_sure(walls, bounties, player, score, best):
    """Whether legs from bounty to bounty reach `best`, whichever free route each one takes."""
    for bounty in bounties:
        others = [other for other in bounties if other is not bounty]
        routes = free_routes(walls, player, bounty[:2]).values()
        clear = routes and not any(other[:2] in route for other in others for route in routes)
        if clear and is_sure(walls, others, bounty[:2], bounty[2](score), best):
            return True
    return not bounties and score == best


def is_reachable(walls, bounties, player, score, best):
    """Whether any walk at all comes to `best`."""
    waiting, seen, frontier = {b[:2]: b for b in bounties}, {player, *walls}, [player]
    for square in frontier:
        for near in {ahead(square, way) for way in WAYS} & GRID - seen:
            seen.add(near)
            if near not in waiting:
                frontier.append(near)
                continue
            others = [other for other in bounties if other[:2] != near]
            if is_reachable(walls, others, near, waiting[near][2](score), best):
                return True
    return score == best


def as_puzzle(case):
    """The arguments of `is_sure` and `is_reachable`, or None if there is nothing to solve."""
    walls, bounties, player, score, _ = case[0]
    best = max(total(score, order) for order in permutations(bounties))
    return (walls, bounties, player, score, best) if starts_clear(case) and best != score else None


def is_solvable(case):
    puzzle = as_puzzle(case)
    return puzzle and is_sure(*puzzle)


def verdict(case):
    """What the text promises of a puzzle: it is "solvable", "impossible", or None if neither."""
    if is_solvable(case):
        return "solvable"
    puzzle = as_puzzle(case)
    return "impossible" if puzzle and not is_reachable(*puzzle) else None


def draw_puzzle(chance, walls, count, kind, score=0):
    case = (draw_setting(chance, walls, count, kind, score),)
    return case if is_solvable(case) else None


def draw_corridor(chance, wanted, near, far, distance):
    """A corridor of three squares. Its far bounty is at the end, or else beyond a wall."""
    player, way = any_square(chance), chance.choice(WAYS)
    corridor = [ahead(player, way, n) for n in range(3)]
    walls = {ahead(square, side) for square in corridor for side in WAYS} & GRID - set(corridor)
    bounties = [(*corridor[1], near), (*ahead(player, way, distance), far)]
    case = ((sorted(walls), bounties, player, 0, None),)
    return case if bounties[1][:2] in GRID and verdict(case) == wanted else None


def play_solution(code, case):
    walls, bounties, player, score, _ = case[0]
    game = new_game(code, case[0])
    moves = game.suggest_solution()
    result = ending(moves, walls, bounties, *player, score)
    code.show({"route": moves, "caption": result})
    yield {"solution": f"moves that end in {result}" if moves else moves}
    yield standing(game) | {"list of bounty squares": filled(game.bounties)}


@question("suggest_solution", weight=2)
def test_random_tours(student):
    """A solution collects the bounties without a bump, and leaves the game as it was."""
    compare(student, play_solution, 3, draw_puzzle, 5, 2, "gains", valid=verdict)


@question("suggest_solution", weight=2)
def test_random_best_orders(student):
    """A solution takes the bounties in an order that gives the best score."""
    compare(student, play_solution, 3, draw_puzzle, 1, 3, "mixed", valid=verdict)


@question("suggest_solution", weight=2)
def test_random_losing_tours(student):
    """A solution starts from the current score, and allows for bounties that lower it."""
    compare(student, play_solution, 3, draw_puzzle, 1, 2, "losses", -3, valid=verdict)
    compare(student, play_solution, 1, draw_puzzle, 1, 2, "losses", 5, valid=verdict)


@question("suggest_solution", weight=2)
def test_random_mazes(student):
    """A bounty may be reachable only from another bounty."""
    compare(student, play_solution, 2, draw_puzzle, 8, 3, "gains", valid=verdict)


@question("suggest_solution", weight=2)
def test_four_bounties(student):
    """A solution is found for as many as four bounties."""
    compare(student, play_solution, 2, draw_puzzle, 2, 4, "mixed", valid=verdict)


def corridors(student, *impossible):
    drawn = [("impossible", *row) for row in impossible] + [("solvable", add(4), multiply(3), 2)]
    puzzles = [case for row in drawn for case in random_cases(1, draw_corridor, *row)]
    play_against(MODEL, student, play_solution, puzzles, verdict)


@question("suggest_solution", weight=2)
def test_walled_off(student):
    """The answer is the empty string when a wall keeps the score from being max_bounty()."""
    corridors(student, (add(3), add(7), 4), (add(6), add(-2), 4))


@question("suggest_solution", weight=2)
def test_forced_orders(student):
    """The answer is the empty string when the only way to one bounty collects another too soon."""
    corridors(student, (multiply(3), add(2), 2), (multiply(-1), add(-5), 2))
