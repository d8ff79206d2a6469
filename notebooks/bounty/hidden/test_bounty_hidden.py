"""The hidden checks: the stated rules again, on other levels."""

from pathlib import Path
from random import Random

import pytest
from test_bounty import (
    NOTHING_SAVED,
    expect,
    expect_best,
    expect_route,
    expect_solution,
    produce,
    start,
    watched,
)

from autograder.checks import play_against
from autograder.course.answers import Answers
from gamelib.bounty import add, multiply

question, cases = pytest.mark.question, pytest.mark.parametrize


@question("start")
def test_games_share_nothing(student):
    """Two games have grids of their own, right into the far corner."""
    first = watched(student, student.Game([(9, 9)], [(9, 0, add(1))], 0, 9))
    expect(student, first, walls=[(9, 9)], bounties=[(9, 0)], player=(0, 9))
    expect(student, start(student), walls=[], bounties=[])


@question("start")
def test_other_impossible_games(student):
    """A player, wall or bounty off any side of the grid raises ValueError."""
    for x, y in [(-1, 4), (4, -1), (10, 4), (4, 10)]:
        player = {"player_x": x, "player_y": y}
        for arguments in (player, {"walls": [(x, y)]}, {"bounties": [(x, y, add(1))]}):
            with pytest.raises(ValueError):
                student.Game(**arguments)


@question("moving")
@cases(("way", "end"), [("left", (1, 3)), ("right", (4, 3)), ("up", (3, 2)), ("down", (3, 5))])
def test_walls_on_every_side(student, way, end):
    """{way}(5) stops at a wall."""
    game = start(student, ". / . . . w / . / w . . p . w / . / . / . . . w")
    getattr(game, way)(5)
    expect(student, game, player=end)


@question("moving")
def test_negative_the_other_ways(student):
    """Negative steps do nothing in any direction."""
    game = start(student, at=(3, 7))
    for way in ("right", "down", "left"):
        getattr(game, way)(-1)
        expect(student, game, player=(3, 7))
    game.up(3)
    expect(student, game, player=(3, 4))


@question("bounties")
def test_collects_in_every_direction(student):
    """Bounties are collected in all four directions, losses included."""
    game = start(student, "*3 . -1 / +2 . +4 / . +1 p")
    game.left(2)
    game.up(2)
    game.right(2)
    game.down(2)
    expect(student, game, score=12, bounties=[])


@question("bounties")
def test_bounty_that_gives_zero(student):
    """A bounty that makes the score 0 still counts."""
    game = start(student, "p +9 *0 +2")
    game.right(3)
    expect(student, game, score=2, bounties=[])


@question("rectangle")
def test_far_corner(student):
    """A rectangle in the far corner is collected."""
    game = watched(student, student.Game([], [(9, 8, add(3)), (6, 8, add(50))], 9, 9))
    game.save()
    game.left(2)
    game.up(2)
    expect(student, game, score=3, saved=NOTHING_SAVED, bounties=[(6, 8)])


@question("rectangle")
def test_second_rectangle(student):
    """After one rectangle closes, another needs a new save."""
    game = start(student, "p / . +1 / . / . . . +10 / . / . . . . . +100")
    game.save()
    game.right(2)
    game.down(4)
    game.right(2)
    expect(student, game, score=1, saved=NOTHING_SAVED)
    game.save()
    game.up(2)
    game.left(2)
    expect(student, game, score=11, bounties=[(5, 5)])


@question("rectangle")
def test_rectangle_can_shrink(student):
    """The rectangle depends on where the player is, not where it has been."""
    game = start(student, ". . . . . . . p / . . . . . . +5")
    game.save()
    game.left(6)
    game.right(6)
    game.down(3)
    expect(student, game, score=0, saved=(7, 0))
    game.left()
    game.down()
    expect(student, game, score=5, saved=NOTHING_SAVED)


@question("move")
def test_long_string(student):
    """A long string with bumps ends in the right place, and an empty one does nothing."""
    game = start(student, "p . w / +2 . w / w *5")
    game.move("")
    game.move("LLdDdrrrDDlu uu")
    expect(student, game, player=(0, 3), score=10)


@question("move")
def test_bad_character_last(student):
    """A bad last character stops the whole string."""
    game = start(student, "p +5")
    with pytest.raises(ValueError, match="%"):
        game.move("r d %")
    with pytest.raises(ValueError, match="Z"):
        game.move("rZ")
    expect(student, game, player=(0, 0), score=0)


@question("suggest_move")
def test_every_quarter(student):
    """The free route is found towards each corner."""
    game = start(student, ". w / . . . . w / . . p / w / . . . w")
    for target, route in {(0, 0): "lluu", (4, 0): "uurr", (4, 4): "rrdd", (0, 4): "ddll"}.items():
        expect_route(student, game, target, route)


@question("suggest_move")
def test_no_detours(student):
    """A blocked straight line gives the empty string, though a detour exists."""
    game = start(student, ". / p . w .")
    expect_route(student, game, (4, 1), "")
    expect_route(student, game, (10, 0), "")
    expect_route(student, game, (1, -1), "")
    expect_route(student, game, (9, 9), "d" * 8 + "r" * 9)


@question("max_bounty")
def test_six_bounties(student):
    """Six bounties, with negative factors."""
    expect_best(student, start(student, "p *-2 +3 / -4 *3 +1 *-1"), 48)
    expect_best(student, start(student, "p *0 +3 -8"), 3)


@question("max_bounty")
def test_equal_bounties_in_far_squares(student):
    """Equal bounties each count, in the last row and column too."""
    game = watched(student, student.Game([], [(9, 9, add(2)), (0, 9, add(2)), (9, 0, multiply(3))]))
    expect_best(student, game, 12)
    game.score = 1
    expect_best(student, game, 15)


@question("producer")
def test_all_are_fresh(student):
    """The games are new each time, and game2's odd bounty pays 3 on a negative score."""
    assert student.run(lambda game: game.bounties[6][3](-5), produce(student, "game2")) == -2
    for name, player in {"game2": (3, 2), "game3": (4, 1), "game1": (0, 0)}.items():
        produce(student, name).player_x = 8
        expect(student, produce(student, name), player=player)


@question("suggest_solution")
def test_four_bounties(student):
    """Four bounties round a crossing are taken in the best order."""
    expect_solution(student, "w -1 w / *2 p +3 / w +4 w", 13)
    expect_solution(student, "w w +2 / *3 . p / w w +1", 9)


@question("suggest_solution")
def test_far_squares(student):
    """Bounties in the last row and column are collected."""
    expect_solution(student, "p" + " ." * 8 + " +2", 2)
    expect_solution(student, "p" + " / ." * 8 + " / +3", 3)


@question("suggest_solution")
def test_leg_by_way_of_another(student):
    """A bounty may be reachable only from another bounty."""
    expect_solution(student, "p w +5 w / . w . w / . +1 . w / w w w w", 6)
    expect_solution(student, "p -3 *2 +1 w / w w w w w", None)


MODEL = Answers(Path(__file__).parents[1]).model()


def walks(seed):
    chance = Random(seed)
    for _ in range(20):
        player, *walls = chance.sample([(x, y) for x in range(10) for y in range(10)], 20)
        steps = [
            (chance.choice(["left", "right", "up", "down"]), chance.randint(0, 6)) for _ in range(8)
        ]
        yield walls, player, steps


def walk(code, case):
    walls, player, steps = case
    game = watched(code, code.Game(walls, [], *player))
    for way, n in steps:
        getattr(game, way)(n)
        yield {"player at": (game.player_x, game.player_y)}


@question("moving")
def test_random_walks(student):
    """Walls and edges stop the player, in random games."""
    play_against(MODEL, student, walk, list(walks(0)))
