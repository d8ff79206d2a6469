import json
from contextlib import chdir
from itertools import product

import pytest

from gamelib.bounty import Game, Rules, picture
from gamelib.bounty.levels import BEST_SCORES, LEVELS, draw_levels
from gamelib.bounty.rules import RECTANGLES, SIZES
from gamelib.views import BountyBoard, LevelEditor

from .test_views import after


class Twelve(Game):
    rules = Rules(12, 12, "adws")


class Students(Twelve):
    """It plays by the rules, and does not tell a board what they are."""

    rules = property(lambda self: Twelve.rules)


@pytest.fixture
def in_the_assignment(tmp_path):
    (tmp_path / "assignment.toml").write_text('[rules]\nsize=12\nrectangle=12\nletters="adws"')
    with chdir(tmp_path):
        yield


def test_a_board_follows_its_folder(in_the_assignment):
    board = BountyBoard(Students)
    assert 'placeholder="dds"' in board.view["controls"]
    assert "square 11 11" in board.view["picture"] and "square 12 0" not in board.view["picture"]
    view = after(board, "move", "step save", "step right", moves="s" * 20)
    assert view["status"] == "Player at (1, 11). Score 0. Saved (0, 11): 2 of 12 squares."
    assert "Rectangle 2 of 12" in view["picture"]
    assert 'suggest_move(2, 11) gives "d"' in after(board, "aim 1 0")["status"]


def test_a_board_follows_a_game_that_has_rules(in_the_assignment):
    assert "square 10 0" not in BountyBoard().view["picture"]


def test_the_editor_reaches_the_last_square(in_the_assignment):
    view = after(LevelEditor(), *["cursor 1 1"] * 15)
    assert "Cursor at (11, 11)" in view["status"] and "square 11 11" in view["picture"]


def test_a_stored_scene_draws_its_route_in_its_own_letters():
    scene = json.loads(json.dumps(picture.snapshot(Twelve(player_x=10), Twelve.rules)))
    right_then_down = [(10, 0), (11, 0), (11, 1)]
    centres = " ".join(f"{36 * x + 18},{36 * y + 18}" for x, y in right_then_down)  # 36 to a square
    assert f'points="{centres}"' in picture.draw(scene | {"route": "ds"})


@pytest.mark.parametrize("rectangle", RECTANGLES)
def test_the_walled_gardens_best_score_can_be_reached(rectangle):
    game = Game(*LEVELS["Walled garden"])
    game.rules = Rules(rectangle=rectangle)
    game.move("dd")
    game.save()
    game.move("uurrrrrrrr")
    game.move(game.suggest_solution())
    assert game.score == BEST_SCORES["Walled garden"]


def test_a_number_always_gives_the_same_levels_and_0_the_usual_ones():
    assert draw_levels(0) == (LEVELS, BEST_SCORES)
    assert draw_levels(7) == draw_levels(7)
    assert len({repr(draw_levels(number)) for number in range(50)}) == 50


def every_image(name):
    """One drawn level for each way to turn or mirror it, with its best score."""
    drawn = [(levels[name], best[name]) for levels, best in map(draw_levels, range(1, 60))]
    images = {tuple(level.walls): (level, best) for level, best in drawn}
    assert len(images) == 8
    return images.values()


@pytest.mark.parametrize("name", ["First steps", "Order matters"])
def test_a_drawn_level_can_be_walked_to_its_best_score(name):
    for (level, best), size in product(every_image(name), SIZES):
        game = type("Game", (Game,), {"rules": Rules(size)})(*level)
        assert game.max_bounty() == best
        game.move(game.suggest_solution())
        assert game.score == best


def test_a_drawn_garden_takes_a_rectangle_and_any_will_do():
    for (level, best), size in product(every_image("Walled garden"), [SIZES[0], SIZES[-1]]):
        # The first three walls run to the right, and the fourth is below the first.
        (x, y), beside, _, below = level.walls[:4]
        letter = {step: letter for letter, step in Rules().steps.items()}
        right, down = (letter[a - x, b - y] for a, b in (beside, below))
        up = down.translate(str.maketrans("lrud", "rldu"))
        for rectangle in RECTANGLES:
            game = type("Game", (Game,), {"rules": Rules(size, rectangle)})(*level)
            assert (game.max_bounty(), game.suggest_solution()) == (best, "")
            game.move(down * 2)
            game.save()
            game.move(up * 2 + right * 8)
            game.move(game.suggest_solution())
            assert game.score == best


def test_a_board_has_its_folders_levels_unless_it_is_given_some(tmp_path):
    (tmp_path / "assignment.toml").write_text("[rules]\nlevels = 7")
    levels, best = draw_levels(7)
    with chdir(tmp_path):
        board = BountyBoard(Students)
        own = BountyBoard(Students, {"First steps": LEVELS["First steps"]})
    assert repr(board.game) == repr(Students(*levels["First steps"])) != repr(own.game)
    assert f"Best score: {best['First steps']}<" in board.view["controls"]
    assert "Best score" not in own.view["controls"]


@pytest.mark.parametrize("levels", [-1, 1.0, "1", True])
def test_levels_is_a_whole_number(levels):
    with pytest.raises(ValueError, match="set `levels` to a whole number"):
        Rules.from_table({"levels": levels})
