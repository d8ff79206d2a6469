import json
from contextlib import chdir

import pytest

from gamelib.bounty import Game, Rules, picture
from gamelib.bounty.levels import BEST_SCORES, LEVELS
from gamelib.bounty.rules import RECTANGLES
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
