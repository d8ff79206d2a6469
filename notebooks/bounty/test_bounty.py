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
    "too_far": SIZE + 2,
    "rectangle": RECTANGLE,
    "squarish": f"{WIDTH} by {HEIGHT}",
    "too_few": 2 * ROWS - 2,
    "enough": 2 * ROWS,
    "thinnest": "straight line" if SHORT == 1 else f"{LONG} by {SHORT} strip",
}

cases, spell = pytest.mark.parametrize, RULES.spell


def question(name, weight=1):
    """Mark a check, and fill in each $word of its docstring."""

    def mark(check):
        check.__doc__ = Template(check.__doc__ or "").safe_substitute(WORDS)
        return pytest.mark.question(name, weight=weight)(check)

    return mark


def snapshot(game):
    return view.snapshot(game, RULES)


def start(student, picture="p", at=None):
    """The student's game, and what to expect of it, from a picture in which / starts a new row."""
    level = Level.parse(picture.replace("/", "\n"))
    if at:
        level = level._replace(player_x=at[0], player_y=at[1])
    return start_level(student, level)


def start_level(student, level):
    game = student.Game(**{name: value for name, value in level._asdict().items() if value})
    return game, Expect(student, game, level)


def watched(student, game):
    student.watch(lambda: view.snapshot_through(student.run, game, RULES))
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


def ending(moves, walls, bounties, x, y, score=0):
    """What comes of a move string, in words."""
    waiting = {(x, y): function for x, y, function in bounties}
    letters = "".join(moves.lower().split())
    for letter in letters:
        if letter not in STEPS:
            return f"{letter!r}, which is no move"
        x, y = x + STEPS[letter][0], y + STEPS[letter][1]
        if (x, y) in walls or {x, y} & {-1, SIZE}:
            return f"a bump at ({x}, {y})"
        score = waiting.pop((x, y))(score) if (x, y) in waiting else score
    return f"a score of {score}" if moves else ""


class Expect:
    """Compares a game with what is right, and draws both.

    The Expected picture is the level, with each change that the check has stated since.
    Nothing in it comes from the student's game.
    """

    def __init__(self, student, game, level):
        self.student, self.game, self.level = student, watched(student, game), level
        self.labels = {(x, y): view.label(function) for x, y, function in level.bounties}
        self.scene = snapshot(None)
        player = level.player_x, level.player_y
        self.draw(walls=sorted(level.walls), bounties=sorted(self.labels), player=player, score=0)

    def draw(self, **parts):
        """Change the Expected picture, in parts that this check does not compare."""
        if "score" in parts:
            parts["score"] = str(parts["score"])
        if parts.get("saved") == NOTHING_SAVED:
            parts["saved"] = None
        if "bounties" in parts:
            parts["bounties"] = [(x, y, self.labels[x, y]) for x, y in parts["bounties"]]
        self.scene = self.scene | parts

    def show(self, **yours):
        """Put the Expected picture beside the game, with these added to the game's."""
        self.student.show(yours, self.scene)

    def state(self, **parts):
        """Compare parts of the game: its player, score, saved, walls and (squares of) bounties."""
        game = self.game
        readers = {
            "player": ("player at", lambda: (game.player_x, game.player_y)),
            "saved": ("saved square at", lambda: (game.save_x, game.save_y)),
            "score": ("score", lambda: game.score),
            "walls": ("list of walls", lambda: filled(game.field)),
            "bounties": ("list of squares with a bounty", lambda: filled(game.bounties)),
        }
        actual, expected = {}, {}
        for name, value in parts.items():
            words, read = readers[name]
            actual[words], expected[words] = read(), value
        self.draw(**parts)
        self.show()
        assert actual == expected

    def empty_grid(self, name, blank):
        grid, expected = as_lists(getattr(self.game, name)), [[blank] * SIZE] * SIZE
        self.draw(missing=[])
        self.show(missing=view.missing_squares(grid, SIZE))
        assert grid == expected, f"{name}:"
        for x, y in filled(grid):  # 0 == False
            pytest.fail(f"{name}[{x}][{y}] is {grid[x][y]!r}. It should be {blank}.")

    def payouts(self, square, expected, scores=(0, 10)):
        """Compare what a square's bounty makes of these scores."""
        x, y = square
        bounty = self.game.bounties[x][y]
        if not callable(bounty):
            words = f"bounties[{x}][{y}] is {bounty!r}. It should be a function of the score"
            pytest.fail(f"{words}, like those that add(...) and multiply(...) make.")
        for score, right in zip(scores, expected, strict=True):
            paid = self.student.run(bounty, score)
            self.draw(target=square, caption=f"makes {right} of {score}")
            self.show(target=square, caption=f"makes {paid!r} of {score}")
            if paid != right:
                words = f"From a score of {score}, the bounty at {square} gives {paid!r}."
                pytest.fail(f"{words} It should give {right}.")

    def route(self, target, *routes, note=""):
        """Any of these routes is right."""
        route, expected = self.game.suggest_move(*target), [spell(moves) for moves in routes]
        yours = {"target": target, "route": str(route), "caption": repr(route)}
        if route in expected[1:]:  # as right as the one that would be drawn beside it
            self.student.show(yours)
            return
        self.draw(target=target, route=expected[0], caption=repr(expected[0]))
        self.show(**yours)
        if route not in expected:  # a route from another square is bound to be wrong
            player, start = (self.game.player_x, self.game.player_y), self.scene["player"]
            if player != start:
                pytest.fail(f"Your player is at {player}. It should have stayed at {start}.")
        if len(expected) == 1:
            assert route == expected[0], note
        assert route in expected

    def best(self, expected, order=""):
        """`order` has the labels of the bounties, in an order that gives the best score."""
        answer = self.game.max_bounty()
        squares = {label: square for square, label in self.labels.items()}
        trail = [squares[label] for label in order.split()]
        best = {"trail": trail, "caption": f"{order or 'No bounty'} gives {expected}"}
        self.draw(**best)
        self.show(**best if answer == expected else {"caption": f"max_bounty {answer!r}"})
        assert answer == expected

    def solution(self, example):
        """Any moves that end as `example` does are right."""
        moves, expected = self.game.suggest_solution(), spell(example)
        assert moves is not None
        if not isinstance(moves, str):
            pytest.fail(f"The result is {moves!r}. It should be a string, such as {expected!r}.")
        end, right_end = ending(moves, *self.level), ending(expected, *self.level)
        self.draw(route=expected, caption=right_end)
        if end == right_end and moves != expected:  # as right as the example
            self.student.show({"route": moves, "caption": end})
            return
        self.show(route=moves, caption=end)
        if moves != expected and end and right_end:
            should = f"They should end in {right_end}, as {expected!r} does."
            pytest.fail(f"Your moves {moves!r} end in {end}. {should}")
        if right_end and not end:
            pytest.fail(f"The result is '', but there is a solution, such as {expected!r}.")
        assert moves == expected


# 1. A new game


@question("start", weight=2)
def test_defaults(student):
    """Game() has the player at (0, 0), no score and nothing saved."""
    _, expect = start(student)
    expect.state(player=(0, 0), score=0, saved=NOTHING_SAVED)


@question("start", weight=2)
def test_empty_grids(student):
    """An empty game has $size by $size grids of False and None."""
    _, expect = start(student)
    expect.empty_grid("field", False)
    expect.empty_grid("bounties", None)


@question("start")
def test_walls(student):
    """Walls go in field[x][y]."""
    game, expect = start(student, "p . w / . . . / w w .")
    expect.state(walls=[(0, 2), (1, 2), (2, 0)])
    assert as_lists(game.field)[2][0] is True, "field[2][0]:"


@question("start")
def test_bounty_grid(student):
    """Bounties go in bounties[x][y]."""
    _, expect = start(student, "p . +5 / *2 . .")
    expect.state(bounties=[(0, 1), (2, 0)])
    expect.payouts((2, 0), [5, 15])


@question("start")
def test_starting_on_a_bounty(student):
    """A bounty under the starting square stays there."""
    _, expect = start(student, ". . . / . . +5", at=(2, 1))
    expect.state(player=(2, 1), score=0, bounties=[(2, 1)])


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
    """{what} raises ValueError."""
    with pytest.raises(ValueError):
        watched(student, student.Game(**arguments))
        student.show({"caption": "No error"})


# 2. Moving


@question("moving")
@cases(("way", "end"), [("left", (3, 6)), ("right", (5, 6)), ("up", (4, 5)), ("down", (4, 7))])
def test_one_step(student, way, end):
    """{way}() takes one step.

    From (4, 6), a step {way} lands on {end}.
    """
    game, expect = start(student, at=(4, 6))
    getattr(game, way)()
    expect.state(player=end)


@question("moving")
@cases(
    ("way", "end"), [("left", (0, 6)), ("right", (LAST, 6)), ("up", (4, 0)), ("down", (4, LAST))]
)
def test_edges(student, way, end):
    """{way}($too_far) stops at the edge."""
    game, expect = start(student, at=(4, 6))
    getattr(game, way)(SIZE + 2)
    expect.state(player=end)


@question("moving")
def test_several_steps(student):
    """right(3) and down(2) take that many steps."""
    game, expect = start(student)
    game.right(3)
    game.down(2)
    expect.state(player=(3, 2))


@question("moving")
def test_wall_stops_a_step(student):
    """A step into a wall changes nothing."""
    game, expect = start(student, "p . w / . . w")
    game.right()
    expect.state(player=(1, 0))
    game.right()
    expect.state(player=(1, 0))


@question("moving")
def test_no_jumping(student):
    """Several steps do not jump a wall.

    Each step starts from where the one before it left the player.
    """
    game, expect = start(student, "p . . w . . / . / . / . / . / w")
    game.right(5)
    expect.state(player=(2, 0))


@question("moving")
def test_zero_and_negative(student):
    """Zero or negative steps do nothing.

    range(n) is already empty when n is 0 or less.
    """
    game, expect = start(student, at=(5, 5))
    game.left(0)
    game.up(-2)
    expect.state(player=(5, 5))
    game.left(2)
    expect.state(player=(3, 5))


# 3. Bounties


@question("bounties")
def test_collect_in_place(student):
    """check_bounty() collects the bounty under the player.

    The score becomes bounty(score), and that square of bounties becomes None.
    """
    game, expect = start(student, ". +5 / +7 .", at=(1, 0))
    game.check_bounty()
    expect.state(score=5, bounties=[(0, 1)])


@question("bounties")
def test_only_stepped_on(student):
    """A step collects only the bounty it lands on.

    A step calls check_bounty() once the player has moved.
    """
    game, expect = start(student, "p . +5 / . +7 .")
    game.right()
    expect.draw(player=(1, 0))
    expect.state(score=0)
    game.right()
    expect.draw(player=(2, 0))
    expect.state(score=5, bounties=[(1, 1)])


@question("bounties")
def test_pays_once(student):
    """A bounty pays only once."""
    game, expect = start(student, "p +5")
    game.right()
    game.left()
    game.right()
    expect.draw(player=(1, 0))
    expect.state(score=5, bounties=[])


@question("bounties")
def test_function_of_score(student):
    """A bounty is applied to the score.

    The new score is bounty(score).
    """
    game, expect = start(student, "p +3 *4")
    game.right()
    expect.draw(player=(1, 0), bounties=[(2, 0)])
    expect.state(score=3)
    game.right()
    expect.draw(player=(2, 0), bounties=[])
    expect.state(score=12)


@question("bounties")
def test_on_the_way(student):
    """Several steps collect every bounty on the way.

    Each of the n steps is followed by check_bounty().
    """
    game, expect = start(student, "p / +1 / . / +10 / .")
    game.down(4)
    expect.state(player=(0, 4), score=11, bounties=[])


@question("bounties")
def test_bump_collects_nothing(student):
    """A blocked step collects nothing."""
    game, expect = start(student, "+5 w")
    game.right()
    expect.state(score=0)
    game.down()
    game.up()
    expect.draw(bounties=[])
    expect.state(score=5)


# 4. The saved rectangle


@question("rectangle")
def test_save(student):
    """save() records the position, and a later save replaces it."""
    game, expect = start(student, at=(2, 5))
    game.save()
    expect.state(saved=(2, 5))
    game.right()
    game.save()
    expect.draw(player=(3, 5))
    expect.state(saved=(3, 5))


@question("rectangle")
@cases(("across", "along"), [("right", "down"), ("left", "down"), ("right", "up"), ("left", "up")])
def test_each_direction(student, across, along):
    """A $squarish rectangle is collected when going {across} and {along}."""
    x, y = WIDTH - 1, HEIGHT - 1
    prize = ". " * x + "+4"
    game, expect = start(student, prize + " / ." * (2 * y - 1) + " / " + prize, at=(x, y))
    game.save()
    getattr(game, across)(x)
    getattr(game, along)(y)
    left_behind = (x, 0 if along == "down" else 2 * y)
    expect.draw(player=(2 * x if across == "right" else 0, 2 * y if along == "down" else 0))
    expect.state(score=4, saved=NOTHING_SAVED, bounties=[left_behind])


@question("rectangle")
def test_too_few_squares(student):
    """$too_few squares are not enough, but $enough are."""
    game, expect = start(student, "p . w" + " / . . w" * (ROWS - 3) + " / +5")
    game.save()
    game.right()
    game.down(ROWS - 2)
    expect.draw(player=(1, ROWS - 2))
    expect.state(score=0, saved=(0, 0))
    game.down()
    expect.draw(player=(1, ROWS - 1), bounties=[])
    expect.state(score=5, saved=NOTHING_SAVED)


@question("rectangle")
def test_all_inside_none_outside(student):
    """Every bounty inside is collected, even behind a wall, and none outside."""
    top = "p" + " ." * (WIDTH - 1) + " +100"
    game, expect = start(student, top + " / +1 w / +2 +4" + " / ." * (HEIGHT - 3) + " / +100")
    game.save()
    game.right(WIDTH - 1)
    game.down(HEIGHT - 1)
    expect.draw(player=(WIDTH - 1, HEIGHT - 1))
    expect.state(score=7, bounties=[(0, HEIGHT), (WIDTH, 0)])


@question("rectangle")
def test_thin_rectangle(student):
    """A $thinnest of $rectangle squares is a rectangle too."""
    game, expect = start(student, "+5")
    game.save()
    if SHORT > 1:
        game.down(SHORT - 1)
    game.right(LONG - 2)
    expect.draw(player=(LONG - 2, SHORT - 1))
    expect.state(score=0, saved=(0, 0))
    game.right()
    expect.draw(player=(LONG - 1, SHORT - 1), bounties=[])
    expect.state(score=5, saved=NOTHING_SAVED)


@question("rectangle")
def test_needs_a_save(student):
    """With nothing saved there is no rectangle.

    (-1, -1) means that nothing is saved. It is not a corner.
    """
    game, expect = start(student, "p / +5")
    game.right(3)
    game.down(3)
    expect.draw(player=(3, 3))
    expect.state(score=0)
    game.save()
    expect.state(saved=(3, 3))


@question("rectangle")
def test_closes_part_way(student):
    """The rectangle is checked after every step of a longer move.

    It closes as soon as it has $rectangle squares, so later steps do not make it larger.
    """
    game, expect = start(student, "p / +1" + " / ." * (HEIGHT - 2) + " / +10")
    game.save()
    game.right(WIDTH - 1)
    game.down(HEIGHT + 1)
    expect.draw(player=(WIDTH - 1, HEIGHT + 1))
    expect.state(score=1, bounties=[(0, HEIGHT)], saved=NOTHING_SAVED)


@question("rectangle")
def test_own_square_first(student):
    """The bounty under the player pays before the rest of the rectangle.

    A step calls check_bounty() first, and check_bounties() after it.
    """
    middle = " / . +5" + " / ." * (HEIGHT - 3) + " / " + ". " * (WIDTH - 1)
    for picture, across, along, end in [
        (f"p{middle}*2", "right", "down", (WIDTH - 1, HEIGHT - 1)),
        (f"*2{middle}p", "left", "up", (0, 0)),
    ]:
        game, expect = start(student, picture)
        game.save()
        getattr(game, across)(WIDTH - 1)
        getattr(game, along)(HEIGHT - 1)
        expect.draw(player=end, bounties=[])
        expect.state(score=5)


# 5. Move strings


@question("move")
@cases(
    ("text", "end"), [(spell("rrd"), (6, 5)), (spell("llu"), (2, 3)), (spell("drruuld"), (5, 4))]
)
def test_letters(student, text, end):
    """move("{text}") takes one step for each letter."""
    game, expect = start(student, at=(4, 4))
    game.move(text)
    expect.state(player=end)


@question("move")
def test_skips_blocked(student):
    """A blocked step is skipped, and the rest go on."""
    game, expect = start(student, "p . w")
    game.move(spell("urrrdd"))
    expect.state(player=(1, 2))


@question("move")
def test_move_collects(student):
    """A move string collects bounties and closes the rectangle."""
    game, expect = start(student, "p +1 / . +2" + " / ." * (HEIGHT - 2) + " / +50")
    game.save()
    game.move(spell("r" * (WIDTH - 1) + "d" * HEIGHT))
    expect.draw(player=(WIDTH - 1, HEIGHT), bounties=[(0, HEIGHT)])
    expect.state(score=3, saved=NOTHING_SAVED)


@question("move")
def test_capitals_and_spaces(student):
    """Capitals and white space are accepted."""
    game, expect = start(student)
    game.move(spell("R r\tD\nd "))
    expect.state(player=(2, 2))


@question("move")
def test_bad_letter(student):
    """Another character raises ValueError, before any step."""
    game, expect = start(student)
    with pytest.raises(ValueError) as caught:
        game.move(spell("rr7d"))
        expect.show()
    if "7" not in str(caught.value):
        pytest.fail("The error's message should contain the character, 7.")
    expect.state(player=(0, 0))


# 6. Suggesting a move. Each check asks twice, so that no fixed answer can pass.


@question("suggest_move")
def test_straight(student):
    """A straight line needs no turn."""
    _, expect = start(student, at=(4, 4))
    for target, route in {(7, 4): "rrr", (2, 4): "ll", (4, 3): "u", (4, 6): "dd"}.items():
        expect.route(target, route)


@question("suggest_move")
def test_either_route(student):
    """With no walls, either route will do."""
    _, expect = start(student, at=(4, 4))
    expect.route((6, 5), "rrd", "drr")
    expect.route((3, 1), "luuu", "uuul")


@question("suggest_move")
def test_round_a_wall(student):
    """If one route meets a wall, the other is given."""
    _, expect = start(student, "p . w / . . w / . . w")
    expect.route((3, 3), "dddrrr")
    _, expect = start(student, "p / w")
    expect.route((2, 2), "rrdd")


@question("suggest_move")
def test_wall_on_the_corner(student):
    """A wall on the corner square blocks that route."""
    _, expect = start(student, "w . . / . / . . p")
    expect.route((0, 1), "llu", "ull")
    _, expect = start(student, ". . w / . / . . p")
    expect.route((0, 0), "lluu")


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
    """{what} gives the empty string."""
    _, expect = start(student, "p . w / . / . / . w")
    expect.route(target, "")
    expect.route((0, 2), "dd", note="The first answer is right, but this target has a route.")


@question("suggest_move")
def test_suggesting_changes_nothing(student):
    """suggest_move does not change the game."""
    _, expect = start(student, "p +5 . / +3")
    expect.route((2, 0), "rr")
    expect.state(player=(0, 0), score=0, bounties=[(0, 1), (1, 0)])
    expect.route((0, 2), "dd")


# 7. The best score


@question("max_bounty")
def test_sum(student):
    """Bounties that add are summed, even behind walls."""
    _, expect = start(student, "p +5 / +10")
    expect.best(15, "+5 +10")
    _, expect = start(student, "p w +7 / w w")
    expect.best(7, "+7")


@question("max_bounty")
def test_current_score(student):
    """max_bounty starts from the current score."""
    game, expect = start(student, "p +5")
    expect.best(5, "+5")
    game.score = 20
    expect.draw(score=20)
    expect.best(25, "+5")


@question("max_bounty")
def test_none_left(student):
    """With no bounties, it is the score."""
    game, expect = start(student)
    expect.best(0)
    game.score = -4
    expect.draw(score=-4)
    expect.best(-4)


@question("max_bounty")
def test_best_order(student):
    """The best order is used, wherever the bounties lie."""
    _, expect = start(student, "p +1 *2 +5")
    expect.best(12, "+1 +5 ×2")
    _, expect = start(student, "p +1 *3 +2 *2")
    expect.best(18, "+1 +2 ×3 ×2")


@question("max_bounty")
def test_losses(student):
    """Bounties that lose points are applied too.

    Every bounty is applied, so the best result can be negative.
    """
    _, expect = start(student, "p -3 *2 +5")
    expect.best(7, "+5 ×2 −3")
    _, expect = start(student, "p -3 -4")
    expect.best(-7, "−3 −4")


@question("max_bounty")
def test_any_function(student):
    """Bounties may be any functions, and the game does not change."""

    def square(score):
        return score * score

    game, expect = start_level(student, Level(bounties=[(1, 0, square), (2, 0, add(-3))]))
    expect.best(9, "−3 f")
    expect.state(score=0, bounties=[(1, 0), (2, 0)])
    game.score = 5
    expect.draw(score=5)
    expect.best(22, "f −3")


# 8. Ready-made games

SHORT_WALL = [(3, 0), (3, 1), (3, 2)]
TWO_WALLS = [(3, 3), (3, 4), (3, 5), (5, 3), (5, 4), (5, 5)]
FIRST_GAME = Level.parse("p . . w \n . . . w +5 \n . . . w \n . . . +10")
TABLE = {
    "game1": FIRST_GAME,
    "game2": Level(TWO_WALLS, [(4, 4, add(1)), (6, 3, abs)], 3, 2),  # any function is drawn as f
    "game3": FIRST_GAME._replace(player_x=4, player_y=1),
}


def produce(student, name):
    game = getattr(student.GameProducer, name)()
    return game, Expect(student, game, TABLE[name])


@question("producer")
@cases(("name", "player"), [("game1", (0, 0)), ("game3", (4, 1))])
def test_games_one_and_three(student, name, player):
    """{name}() matches the table."""
    _, expect = produce(student, name)
    expect.state(player=player, score=0, walls=SHORT_WALL, bounties=[(3, 3), (4, 1)])
    expect.payouts((4, 1), [5, 15])
    expect.payouts((3, 3), [10, 20])


@question("producer")
def test_game_two(student):
    """game2() matches the table."""
    _, expect = produce(student, "game2")
    expect.state(player=(3, 2), walls=TWO_WALLS, bounties=[(4, 4), (6, 3)])
    expect.payouts((4, 4), [1, 11])
    expect.payouts((6, 3), [1, 13])


@question("producer")
def test_fresh_games(student):
    """Each call makes a new game."""
    game, _ = produce(student, "game1")
    game.score = 99
    _, expect = produce(student, "game1")
    expect.state(score=0, player=(0, 0))


# 9. Stretch


@question("suggest_solution", weight=2)
def test_simple_tours(student):
    """A solution collects the bounties."""
    _, expect = start(student, "p . +5")
    expect.solution("rr")
    _, expect = start(student, "p w / . w / . . +3 / . / +4")
    expect.solution("ddrrlldd")


@question("suggest_solution")
def test_far_one_first(student):
    """A solution takes the bounties in the best order."""
    _, expect = start(student, "*2 p . . +5")
    expect.solution("rrrllll")
    _, expect = start(student, "+1 / . / . / p / *3")
    expect.solution("uuudddd")


@question("suggest_solution")
def test_no_solution(student):
    """A bounty that is walled in gives the empty string."""
    _, expect = start(student, "p +1 w +5 w / . . w w w")
    expect.solution("")
    _, expect = start(student, "p +1")
    expect.solution("r")


@question("suggest_solution")
def test_forced_order(student):
    """A corridor that forces a poor order gives the empty string.

    A leg collects every bounty that it passes over.
    """
    _, expect = start(student, "p *2 +5 w / w w w w")
    expect.solution("")
    _, expect = start(student, "p +5 *2 w / w w w w")
    expect.solution("rr")


@question("suggest_solution")
def test_solving_changes_nothing(student):
    """suggest_solution does not change the game.

    A copy from copy.deepcopy shares nothing with the game. One from copy.copy shares its lists.
    """
    _, expect = start(student, "+2 p w / w w")
    expect.solution("l")
    expect.state(player=(1, 0), score=0, bounties=[(0, 0)])
    _, expect = start(student, "p / +6")
    expect.solution("d")
