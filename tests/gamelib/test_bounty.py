import copy
from fractions import Fraction
from functools import reduce
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gamelib.bounty import Game, GameProducer, Level, TooManyBounties, add, multiply
from gamelib.bounty.levels import BEST_SCORES, LEVELS
from gamelib.bounty.planning import best_score

squares = st.tuples(st.integers(0, 9), st.integers(0, 9))
factors = st.fractions(-3, 3, max_denominator=3).map(multiply)
bounties = st.integers(-5, 5).map(add) | factors


@st.composite
def games(draw, side=10):
    places = st.tuples(st.integers(0, side - 1), st.integers(0, side - 1))
    player, *others = draw(st.lists(places, min_size=1, max_size=2 * side + 1, unique=True))
    prizes = [(*square, draw(bounties)) for square in others[:4]]
    return Game(others[4:], prizes, *player)


def played(game, moves):
    game = copy.deepcopy(game)
    game.move(moves)
    return game


def brute_force(score, functions):
    return max(reduce(lambda s, f: f(s), order, score) for order in permutations(functions))


@given(games(), st.text("lrud", max_size=40))
def test_the_player_stays_on_free_squares(game, moves):
    after = played(game, moves)
    assert {after.player_x, after.player_y} <= set(range(10))
    assert not after.field[after.player_x][after.player_y]


@given(games(), squares)
def test_a_suggestion_is_given_exactly_when_a_one_turn_route_arrives(game, target):
    before, dx, dy = vars(copy.deepcopy(game)), target[0] - game.player_x, target[1] - game.player_y
    across, along = "lr"[dx > 0] * abs(dx), "ud"[dy > 0] * abs(dy)
    ends = {route: played(game, route) for route in (across + along, along + across)}
    arriving = [route for route, end in ends.items() if (end.player_x, end.player_y) == target]
    assert game.suggest_move(*target) in (arriving or [""])
    assert vars(game) == before


@settings(max_examples=400)
@given(st.lists(bounties, max_size=6), st.integers(-5, 5))
def test_max_bounty_is_exact(functions, score):
    game = Game(bounties=[(x, 5, function) for x, function in enumerate(functions)])
    game.score = score
    assert game.max_bounty() == brute_force(score, functions)


def test_max_bounty_takes_a_full_board_of_helpers():
    kinds = [add(3), add(-1), multiply(2), multiply(Fraction(1, 2))]
    game = Game(bounties=[(x, y, kinds[(10 * x + y) % 4]) for x in range(10) for y in range(10)])
    # There are 25 of each. The halves go first, on a score of 0, and the losses go last.
    assert game.max_bounty() == (25 * 3) * 2**25 - 25


def test_other_functions_are_exact_up_to_the_limit_and_refused_past_it():
    game = Game(bounties=[(x, 1, lambda s, x=x: (s * 3 + x) % 11) for x in range(10)])
    assert game.max_bounty() == 10
    game.bounties[0][2] = abs
    for method in (game.max_bounty, game.suggest_solution):
        with pytest.raises(TooManyBounties, match="limit is 10"):
            method()


@given(games(side=4))
def test_a_solution_is_found_whenever_suggested_legs_can_reach_the_best(game):
    def reachable(now):
        legs = (now.suggest_move(x, y) for x in range(4) for y in range(4) if now.bounties[x][y])
        ends = (played(now, leg) for leg in legs if leg)
        return any(end.score == best or reachable(end) for end in ends)

    best, moves = game.max_bounty(), game.suggest_solution()
    assert played(game, moves).score == best if moves else not reachable(game)


def test_the_rectangle_is_collected_by_x_then_y():
    game = Game(bounties=[(0, 2, add(1)), (1, 1, multiply(10))])
    game.save()
    game.move("rrdd")
    assert (game.score, game.save_x) == (10, -1)


def test_the_handouts_situations():
    game = GameProducer.handout_rectangle()
    game.save()
    game.move("rddd")
    assert (game.score, game.saveX) == (5, 0)
    game.down()
    assert (game.score, game.saveX, game.playerY) == (10, -1, 4)
    assert GameProducer.handout().suggestMove(3, 3) == "dddrrr"


def test_the_handouts_spellings_can_be_assigned():
    game = GameProducer.game2()
    game.playerX, game.playerY = 6, 3
    game.checkBounty()
    assert (game.player_x, game.score, game.maxBounty()) == (6, 1, 2)


@pytest.mark.parametrize(
    "arguments",
    [{"walls": [(3, 10)]}, {"bounties": [(3, 10, abs)]}, {"player_x": 3, "player_y": 10}],
)
def test_errors_name_the_position(arguments):
    with pytest.raises(ValueError, match=r"\(3, 10\)"):
        Game(**arguments)


def test_a_game_prints_and_draws_itself():
    game = Game(*Level.parse("p w +5 *2"))
    assert str(game).splitlines()[1].split()[:5] == ["0", "p", "w", "+5", "×2"]
    assert ">+5</text>" in game._repr_svg_()


@pytest.mark.parametrize("name", LEVELS)
def test_a_levels_best_score_is_reached_and_cannot_be_beaten(name):
    game, bounties = Game(*LEVELS[name]), [bounty for *_, bounty in LEVELS[name].bounties]
    some = (part for size in range(len(bounties)) for part in combinations(bounties, size + 1))
    assert max(best_score(0, part) for part in some) == BEST_SCORES[name]
    if name == "Walled garden":  # its best bounty takes a rectangle
        game.down(2)
        game.save()
        game.move("uurrrrrdddddllll")
    else:
        game.move(game.suggest_solution())
    assert game.score == BEST_SCORES[name]
