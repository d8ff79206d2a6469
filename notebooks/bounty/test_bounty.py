"""The public checks. In a level's picture, p is the player, w a wall, and +5 or *2 a bounty.

The checks follow [rules] in assignment.toml. `spell` puts l, r, u and d into its letters.
"""

from math import ceil, sqrt
from pathlib import Path
from string import Template

import pytest

from gamelib.bounty import picture as view
from gamelib.bounty.bounties import add
from gamelib.bounty.levels import Level
from gamelib.bounty.rules import Rules

RULES = Rules.of(Path(__file__).parent)
SIZE, LAST, RECTANGLE, STEPS = RULES.size, RULES.size - 1, RULES.rectangle, RULES.steps
NOTHING_SAVED = (-1, -1)

# Three rectangles that are just big enough: a squarish one, one that is 2 wide, and the thinnest.
WIDTH = ceil(sqrt(RECTANGLE))
HEIGHT = ceil(RECTANGLE / WIDTH)
ROWS = ceil(RECTANGLE / 2)
LONG, SHORT = RULES.shapes(RECTANGLE)[0]

WORDS = {
    "size": SIZE,
    "last": LAST,
    "too_far": SIZE + 2,
    "rectangle": RECTANGLE,
    "squarish": f"{WIDTH} by {HEIGHT}",
    "too_few": 2 * ROWS - 2,
    "enough": 2 * ROWS,
    "thinnest": "straight line" if SHORT == 1 else f"{LONG} by {SHORT} strip",
    "left": RULES.letters[0],
}

cases, spell = pytest.mark.parametrize, RULES.spell


def question(name):
    """Mark a check, and fill in each $word of its docstring."""

    def mark(check):
        check.__doc__ = Template(check.__doc__ or "").safe_substitute(WORDS)
        return pytest.mark.question(name)(check)

    return mark


def snapshot(game):
    return view.snapshot(game, RULES)


def start(student, picture="p", at=None):
    """Make the student's game from a picture, in which / starts a new row."""
    level = Level.parse(picture.replace("/", "\n"))
    if at:
        level = level._replace(player_x=at[0], player_y=at[1])
    return watched(student, student.Game(**{k: v for k, v in level._asdict().items() if v}))


def watched(student, game):
    student.watch(lambda: snapshot(game))
    return game


def as_lists(grid):
    """A grid may be a numpy array, or a list of them."""
    if hasattr(grid, "tolist"):
        return grid.tolist()
    if isinstance(grid, list):
        return [column.tolist() if hasattr(column, "tolist") else column for column in grid]
    return grid


def filled(grid):
    return [
        (x, y)
        for x, column in enumerate(as_lists(grid))
        for y, thing in enumerate(column)
        if thing is not None and thing is not False
    ]


def expect(student, game, **expected):
    """Compare parts of the game: its player, score, saved, walls and (squares of) bounties."""
    parts = {
        "player": lambda: (game.player_x, game.player_y),
        "saved": lambda: (game.save_x, game.save_y),
        "score": lambda: game.score,
        "walls": lambda: filled(game.field),
        "bounties": lambda: filled(game.bounties),
    }
    actual = {name: parts[name]() for name in expected}
    if actual != expected:
        student.show(expected=picture_of(game, expected))
    assert named(actual) == named(expected)


def named(parts):
    """As a failure should call them."""
    words = {"player": "player at", "saved": "saved square at", "walls": "list of walls"}
    words["bounties"] = "list of squares with a bounty"
    return {words.get(name, name): value for name, value in parts.items()}


def picture_of(game, parts):
    scene = dict(parts)
    if "score" in parts:
        scene["score"] = str(parts["score"])
    if parts.get("saved") == NOTHING_SAVED:
        scene["saved"] = None
    if "bounties" in parts:
        labels = {(x, y): label for x, y, label in snapshot(game)["bounties"]}
        scene["bounties"] = [(x, y, labels.get((x, y), "?")) for x, y in parts["bounties"]]
    return scene


def expect_payouts(student, game, square, expected, scores=(0, 10)):
    """Compare what a square's bounty makes of these scores."""
    paid = student.run(lambda g, x, y: [g.bounties[x][y](s) for s in scores], game, *square)
    student.show({"target": square, "caption": f"gives {paid}"}, {"caption": f"gives {expected}"})
    assert paid == expected, f"What the bounty at {square} makes of the scores {list(scores)}:"


def expect_route(student, game, target, *routes, note=""):
    route, routes = game.suggest_move(*target), [spell(moves) for moves in routes]
    right = route if route in routes else routes[0]
    student.show(
        {"target": target, "route": str(route), "caption": repr(route)},
        {"route": right, "caption": repr(right)},
    )
    if len(routes) == 1:
        assert route == routes[0], note
    assert route in routes


def expect_best(student, game, best, order=""):
    """`order` has the labels of the bounties, in an order that gives `best`."""
    answer = game.max_bounty()
    if answer is not None and answer != best:
        squares = {label: (x, y) for x, y, label in snapshot(game)["bounties"]}
        trail = [squares[label] for label in order.split() if label in squares]
        student.show(
            {"caption": f"max_bounty {answer!r}"},
            {"trail": trail, "caption": f"{order or 'No bounty'} gives {best}"},
        )
    assert answer == best


def ending(moves, walls, bounties, x, y, score=0):
    """What comes of a move string, in words."""
    waiting = {(x, y): function for x, y, function in bounties}
    letters = "".join(moves.lower().split())
    for letter in letters:
        dx, dy = STEPS.get(letter, (0, 0))
        x, y = x + dx, y + dy
        if letter not in STEPS or (x, y) in walls or {x, y} & {-1, SIZE}:
            return f"a bump at ({x}, {y})"
        score = waiting.pop((x, y))(score) if (x, y) in waiting else score
    return f"a score of {score}" if moves else "no moves"


def expect_solution(student, picture, example):
    """Any moves that end as `example` does are right."""
    game, level = start(student, picture), Level.parse(picture.replace("/", "\n"))
    moves, example = game.suggest_solution(), spell(example)
    assert moves is not None
    actual, expected = ending(moves, *level), ending(example, *level)
    student.show({"route": moves, "caption": actual}, {"route": example, "caption": expected})
    assert actual == expected, f"The outcome of your moves {moves!r}:"
    return game


# 1. A new game


@question("start")
def test_defaults(student):
    """Game() has the player at (0, 0), no score and nothing saved."""
    expect(student, start(student), player=(0, 0), score=0, saved=NOTHING_SAVED)


@question("start")
def test_empty_grids(student):
    """An empty game has $size by $size grids of False and None."""
    game = start(student)
    assert as_lists(game.field) == [[False] * SIZE] * SIZE
    assert as_lists(game.bounties) == [[None] * SIZE] * SIZE


@question("start")
def test_walls(student):
    """Walls go in field[x][y].

    x comes first. If a whole row fills up, your $size columns are all the same list.
    """
    expect(student, start(student, "p . w / . . . / w w ."), walls=[(0, 2), (1, 2), (2, 0)])


@question("start")
def test_bounty_grid(student):
    """Bounties go in bounties[x][y].

    Store the function itself. Do not call it yet.
    """
    game = start(student, "p . +5 / *2 . .")
    expect(student, game, bounties=[(0, 1), (2, 0)])
    expect_payouts(student, game, (2, 0), [5, 15])


@question("start")
def test_starting_on_a_bounty(student):
    """A bounty under the starting square stays there."""
    game = start(student, ". . . / . . +5", at=(2, 1))
    expect(student, game, player=(2, 1), score=0, bounties=[(2, 1)])


@question("start")
@cases(
    ("what", "arguments"),
    [
        ("A wall off the grid", {"walls": [(SIZE, 3)]}),
        ("A bounty off the grid", {"bounties": [(2, -1, add(1))]}),
        ("A player on a wall", {"walls": [(4, 2)], "player_x": 4, "player_y": 2}),
    ],
)
def test_impossible_games(student, what, arguments):
    """{what} raises ValueError.

    Test every position before you use it, the player's too. Python itself accepts an index of -1.
    """
    with pytest.raises(ValueError):
        watched(student, student.Game(**arguments))
        student.show({"caption": "No error"}, {"caption": "ValueError"})


# 2. Moving


@question("moving")
@cases(("way", "end"), [("left", (3, 6)), ("right", (5, 6)), ("up", (4, 5)), ("down", (4, 7))])
def test_one_step(student, way, end):
    """{way}() takes one step.

    x grows to the right, and y grows downwards.
    """
    game = start(student, at=(4, 6))
    getattr(game, way)()
    expect(student, game, player=end)


@question("moving")
@cases(
    ("way", "end"), [("left", (0, 6)), ("right", (LAST, 6)), ("up", (4, 0)), ("down", (4, LAST))]
)
def test_edges(student, way, end):
    """{way}($too_far) stops at the edge.

    Squares run from 0 to $last. Test the new position before you look in the field.
    """
    game = start(student, at=(4, 6))
    getattr(game, way)(SIZE + 2)
    expect(student, game, player=end)


@question("moving")
def test_several_steps(student):
    """right(3) and down(2) take that many steps."""
    game = start(student)
    game.right(3)
    game.down(2)
    expect(student, game, player=(3, 2))


@question("moving")
def test_wall_stops_a_step(student):
    """A step into a wall changes nothing.

    Look at field[x][y] for the square you are going to, not the one you are on.
    """
    game = start(student, "p . w / . . w")
    game.right()
    expect(student, game, player=(1, 0))
    game.right()
    expect(student, game, player=(1, 0))


@question("moving")
def test_no_jumping(student):
    """Several steps do not jump a wall.

    Take the n steps one at a time.
    """
    game = start(student, "p . . w . .")
    game.right(5)
    expect(student, game, player=(2, 0))


@question("moving")
def test_zero_and_negative(student):
    """Zero or negative steps do nothing.

    range(n) is already empty when n is 0 or less.
    """
    game = start(student, at=(5, 5))
    game.left(0)
    game.up(-2)
    expect(student, game, player=(5, 5))
    game.left(2)
    expect(student, game, player=(3, 5))


# 3. Bounties


@question("bounties")
def test_collect_in_place(student):
    """check_bounty() collects the bounty under the player.

    Assign the function's result to the score, then set the square to None.
    """
    game = start(student, ". +5 / +7 .", at=(1, 0))
    game.check_bounty()
    expect(student, game, score=5, bounties=[(0, 1)])


@question("bounties")
def test_only_stepped_on(student):
    """A step collects only the bounty it lands on.

    Your step must call self.check_bounty() after it has moved.
    """
    game = start(student, "p . +5 / . +7 .")
    game.right()
    expect(student, game, score=0)
    game.right()
    expect(student, game, score=5, bounties=[(1, 1)])


@question("bounties")
def test_pays_once(student):
    """A bounty pays only once."""
    game = start(student, "p +5")
    game.right()
    game.left()
    game.right()
    expect(student, game, score=5, bounties=[])


@question("bounties")
def test_function_of_score(student):
    """A bounty is applied to the score.

    The new score is bounty(score). Nothing is added to that.
    """
    game = start(student, "p +3 *4")
    game.right()
    expect(student, game, score=3)
    game.right()
    expect(student, game, score=12)


@question("bounties")
def test_on_the_way(student):
    """Several steps collect every bounty on the way.

    Check for a bounty after each step, not only after the last.
    """
    game = start(student, "p / +1 / . / +10 / .")
    game.down(4)
    expect(student, game, player=(0, 4), score=11, bounties=[])


@question("bounties")
def test_bump_collects_nothing(student):
    """A blocked step collects nothing."""
    game = start(student, "+5 w")
    game.right()
    expect(student, game, score=0)
    game.down()
    game.up()
    expect(student, game, score=5)


# 4. The saved rectangle


@question("rectangle")
def test_save(student):
    """save() records the position, and a later save replaces it."""
    game = start(student, at=(2, 5))
    game.save()
    expect(student, game, saved=(2, 5))
    game.right()
    game.save()
    expect(student, game, saved=(3, 5))


@question("rectangle")
@cases(("across", "along"), [("right", "down"), ("left", "down"), ("right", "up"), ("left", "up")])
def test_each_direction(student, across, along):
    """A $squarish rectangle is collected when going {across} and {along}.

    The width is abs(dx) + 1. Loop from the smaller coordinate to the larger, both included.
    """
    x, y = WIDTH - 1, HEIGHT - 1
    prize = ". " * x + "+4"
    game = start(student, prize + " / ." * (2 * y - 1) + " / " + prize, at=(x, y))
    game.save()
    getattr(game, across)(x)
    getattr(game, along)(y)
    left_behind = (x, 0 if along == "down" else 2 * y)
    expect(student, game, score=4, saved=NOTHING_SAVED, bounties=[left_behind])


@question("rectangle")
def test_too_few_squares(student):
    """$too_few squares are not enough, but $enough are."""
    game = start(student, "p . w" + " / . . w" * (ROWS - 3) + " / +5")
    game.save()
    game.right()
    game.down(ROWS - 2)
    expect(student, game, score=0, saved=(0, 0))
    game.down()
    expect(student, game, score=5, saved=NOTHING_SAVED)


@question("rectangle")
def test_all_inside_none_outside(student):
    """Every bounty inside is collected, even behind a wall, and none outside.

    Collect at each covered square. check_bounty() only looks under the player.
    """
    top = "p" + " ." * (WIDTH - 1) + " +100"
    game = start(student, top + " / +1 w / +2 +4" + " / ." * (HEIGHT - 3) + " / +100")
    game.save()
    game.right(WIDTH - 1)
    game.down(HEIGHT - 1)
    expect(student, game, score=7, bounties=[(0, HEIGHT), (WIDTH, 0)])


@question("rectangle")
def test_thin_rectangle(student):
    """A $thinnest of $rectangle squares is a rectangle too."""
    game = start(student, "+5")
    game.save()
    if SHORT > 1:
        game.down(SHORT - 1)
    game.right(LONG - 2)
    expect(student, game, score=0, saved=(0, 0))
    game.right()
    expect(student, game, score=5, saved=NOTHING_SAVED)


@question("rectangle")
def test_needs_a_save(student):
    """With nothing saved there is no rectangle.

    (-1, -1) is not a corner. Test for it first.
    """
    game = start(student, "p / +5")
    game.right(3)
    game.down(3)
    expect(student, game, score=0)
    game.save()
    expect(student, game, saved=(3, 3))


@question("rectangle")
def test_closes_part_way(student):
    """The rectangle is checked after every step of a longer move.

    It closes as soon as it has $rectangle squares, so later steps do not make it larger.
    """
    game = start(student, "p / +1" + " / ." * (HEIGHT - 2) + " / +10")
    game.save()
    game.right(WIDTH - 1)
    game.down(HEIGHT + 1)
    expect(student, game, score=1, bounties=[(0, HEIGHT)], saved=NOTHING_SAVED)


@question("rectangle")
def test_own_square_first(student):
    """The bounty under the player pays before the rest of the rectangle.

    After a step, call check_bounty first, and then check_bounties.
    """
    middle = " / . +5" + " / ." * (HEIGHT - 3) + " / " + ". " * (WIDTH - 1)
    for picture, across, along in [
        (f"p{middle}*2", "right", "down"),
        (f"*2{middle}p", "left", "up"),
    ]:
        game = start(student, picture)
        game.save()
        getattr(game, across)(WIDTH - 1)
        getattr(game, along)(HEIGHT - 1)
        expect(student, game, score=5)


# 5. Move strings


@question("move")
@cases(
    ("text", "end"), [(spell("rrd"), (6, 5)), (spell("llu"), (2, 3)), (spell("drruuld"), (5, 4))]
)
def test_letters(student, text, end):
    """move("{text}") takes one step for each letter."""
    game = start(student, at=(4, 4))
    game.move(text)
    expect(student, game, player=end)


@question("move")
def test_skips_blocked(student):
    """A blocked step is skipped, and the rest go on."""
    game = start(student, "p . w")
    game.move(spell("urrrdd"))
    expect(student, game, player=(1, 2))


@question("move")
def test_move_collects(student):
    """A move string collects bounties and closes the rectangle.

    Use your four methods for the steps, and this comes free.
    """
    game = start(student, "p +1 / . +2" + " / ." * (HEIGHT - 2) + " / +50")
    game.save()
    game.move(spell("r" * (WIDTH - 1) + "d" * HEIGHT))
    expect(student, game, score=3, saved=NOTHING_SAVED)


@question("move")
def test_capitals_and_spaces(student):
    """Capitals and white space are accepted.

    text.split() breaks a string at any kind of white space.
    """
    game = start(student)
    game.move(spell("R r\tD\nd "))
    expect(student, game, player=(2, 2))


@question("move")
def test_bad_letter(student):
    """Another character raises ValueError, before any step.

    Go through the text twice: once to check it, and once to move.
    """
    game = start(student)
    with pytest.raises(ValueError) as caught:
        game.move(spell("rr7d"))
        student.show({"caption": "No error"}, {"player": (0, 0), "caption": "ValueError"})
    if "7" not in str(caught.value):
        pytest.fail("The error's message should contain the character, 7.")
    expect(student, game, player=(0, 0))


# 6. Suggesting a move. Each check asks twice, so that no fixed answer can pass.


@question("suggest_move")
def test_straight(student):
    """A straight line needs no turn."""
    game = start(student, at=(4, 4))
    for target, route in {(7, 4): "rrr", (2, 4): "ll", (4, 3): "u", (4, 6): "dd"}.items():
        expect_route(student, game, target, route)


@question("suggest_move")
def test_either_route(student):
    """With no walls, either route will do.

    "$left" * 3 is "$left$left$left", but "$left" * -3 is empty.
    """
    game = start(student, at=(4, 4))
    expect_route(student, game, (6, 5), "rrd", "drr")
    expect_route(student, game, (3, 1), "luuu", "uuul")


@question("suggest_move")
def test_round_a_wall(student):
    """If one route meets a wall, the other is given."""
    expect_route(student, start(student, "p . w / . . w / . . w"), (3, 3), "dddrrr")
    expect_route(student, start(student, "p / w"), (2, 2), "rrdd")


@question("suggest_move")
def test_wall_on_the_corner(student):
    """A wall on the corner square blocks that route."""
    expect_route(student, start(student, "w . . / . / . . p"), (0, 1), "llu", "ull")
    expect_route(student, start(student, ". . w / . / . . p"), (0, 0), "lluu")


@question("suggest_move")
@cases(
    ("what", "target"),
    [
        ("Both routes being blocked", (3, 3)),
        ("A target that is a wall", (2, 0)),
        ("A target off the grid", (0, SIZE)),
        ("A negative target", (-1, 1)),
        ("The player's own square", (0, 0)),
    ],
)
def test_no_route(student, what, target):
    """{what} gives the empty string.

    Check that the target is on the grid, and then every square of the route, the last included.
    """
    game = start(student, "p . w / . / . / . w")
    expect_route(student, game, target, "")
    expect_route(student, game, (0, 2), "dd", note="That is right, but this target has a route.")


@question("suggest_move")
def test_suggesting_changes_nothing(student):
    """suggest_move does not change the game.

    Follow the route with your own x and y, not with the player.
    """
    game = start(student, "p +5 . / +3")
    expect_route(student, game, (2, 0), "rr")
    expect(student, game, player=(0, 0), score=0, bounties=[(0, 1), (1, 0)])
    expect_route(student, game, (0, 2), "dd")


# 7. The best score


@question("max_bounty")
def test_sum(student):
    """Bounties that add are summed, even behind walls."""
    expect_best(student, start(student, "p +5 / +10"), 15, "+5 +10")
    expect_best(student, start(student, "p w +7 / w w"), 7, "+7")


@question("max_bounty")
def test_current_score(student):
    """max_bounty starts from the current score."""
    game = start(student, "p +5")
    expect_best(student, game, 5, "+5")
    game.score = 20
    expect_best(student, game, 25, "+5")


@question("max_bounty")
def test_none_left(student):
    """With no bounties, it is the score."""
    game = start(student)
    expect_best(student, game, 0)
    game.score = -4
    expect_best(student, game, -4)


@question("max_bounty")
def test_best_order(student):
    """The best order is used, wherever the bounties lie.

    Try every order, and keep the highest result.
    """
    expect_best(student, start(student, "p *2 +5"), 10, "+5 ×2")
    expect_best(student, start(student, "p +1 *3 +2 *2"), 18, "+1 +2 ×3 ×2")


@question("max_bounty")
def test_losses(student):
    """Bounties that lose points are applied too.

    The best result can be negative, so do not start your search from 0.
    """
    expect_best(student, start(student, "p -3 *2 +5"), 7, "+5 ×2 −3")
    expect_best(student, start(student, "p -3 -4"), -7, "−3 −4")


@question("max_bounty")
def test_any_function(student):
    """Bounties may be any functions, and the game does not change."""

    def square(score):
        return score * score

    game = watched(student, student.Game(bounties=[(1, 0, square), (2, 0, add(-3))]))
    expect_best(student, game, 9, "−3 f")
    expect(student, game, score=0, bounties=[(1, 0), (2, 0)])
    game.score = 5
    expect_best(student, game, 22, "f −3")


# 8. Ready-made games

SHORT_WALL = [(3, 0), (3, 1), (3, 2)]
TWO_WALLS = [(3, 3), (3, 4), (3, 5), (5, 3), (5, 4), (5, 5)]


def produce(student, name):
    return watched(student, getattr(student.GameProducer, name)())


@question("producer")
@cases(("name", "player"), [("game1", (0, 0)), ("game3", (4, 1))])
def test_games_one_and_three(student, name, player):
    """{name}() matches the table."""
    game = produce(student, name)
    expect(student, game, player=player, score=0, walls=SHORT_WALL, bounties=[(3, 3), (4, 1)])
    expect_payouts(student, game, (4, 1), [5, 15])
    expect_payouts(student, game, (3, 3), [10, 20])


@question("producer")
def test_game_two(student):
    """game2() matches the table.

    The bounty at (6, 3) needs a function of your own, with an if.
    """
    game = produce(student, "game2")
    expect(student, game, player=(3, 2), walls=TWO_WALLS, bounties=[(4, 4), (6, 3)])
    expect_payouts(student, game, (4, 4), [1, 11])
    expect_payouts(student, game, (6, 3), [1, 13])


@question("producer")
def test_fresh_games(student):
    """Each call makes a new game.

    Call Game(...) inside the method.
    """
    produce(student, "game1").score = 99
    expect(student, produce(student, "game1"), score=0, player=(0, 0))


# 9. Stretch


@question("suggest_solution")
def test_simple_tours(student):
    """A solution collects the bounties."""
    expect_solution(student, "p . +5", "rr")
    expect_solution(student, "p w / . w / . . +3 / . / +4", "ddrrlldd")


@question("suggest_solution")
def test_far_one_first(student):
    """A solution takes the bounties in the best order."""
    expect_solution(student, "*2 p . . +5", "rrrllll")
    expect_solution(student, "+1 / . / . / p / *3", "uuudddd")


@question("suggest_solution")
def test_no_solution(student):
    """A bounty that is walled in gives the empty string."""
    expect_solution(student, "p +1 w +5 w / . . w w w", "")
    expect_solution(student, "p +1", "r")


@question("suggest_solution")
def test_forced_order(student):
    """A corridor that forces a poor order gives the empty string.

    The leg to the +5 collects the *2 on the way. Play the plan on a copy, and compare the score.
    """
    expect_solution(student, "p *2 +5 w / w w w w", "")
    expect_solution(student, "p +5 *2 w / w w w w", "rr")


@question("suggest_solution")
def test_solving_changes_nothing(student):
    """suggest_solution does not change the game.

    copy.copy shares the lists of bounties. copy.deepcopy does not.
    """
    game = expect_solution(student, "+2 p w / w w", "l")
    expect(student, game, player=(1, 0), score=0, bounties=[(0, 0)])
    expect_solution(student, "p / +6", "d")
