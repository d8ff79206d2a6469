import json
from xml.etree import ElementTree

import pytest

from gamelib.bounty import Game, GameProducer, add, multiply
from gamelib.tsuro import Player, play_game, second_s
from gamelib.tsuro.tournament import WinRate
from gamelib.views import (
    BountyBoard,
    CaseBuilder,
    GameViewer,
    LevelEditor,
    PlayTheBots,
    TileGallery,
    TsuroBoard,
    plot_win_rates,
)

PAIR = [[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]
NASTY = "<b>&'\"</b>"


def after(panel, *actions, **fields):
    for action in actions:
        panel.act(action, **fields)
    return panel.view


def test_the_bounty_board_plays_a_copy():
    game = GameProducer.game1()
    board = BountyBoard(game)
    assert "Saved (0, 0): 4 of 9" in after(board, "step save", "step right", "step down")["status"]
    assert "Score 10" in after(board, "move", moves="ddrr")["status"]
    assert "Player at (1, 1)" in after(board, "undo")["status"]
    assert 'suggest_move(4, 4) gives "dddrrr"' in after(board, "square 4 4")["status"]
    assert "Player at (1, 1)" in after(board, "level 2")["status"]
    assert game.player_x == 0


def test_a_students_faults_show_beside_a_board_that_still_works():
    class Unfinished:
        def __init__(self, *level):
            self.player_x, self.player_y, self.score = 0, 0, NASTY

        def right(self):
            self.player_x += 1

        def down(self):
            self.player_y = 5
            while True:
                pass

    board = BountyBoard(Unfinished)
    assert after(board, "step left")["problem"] == "left is not written yet."
    assert "ran out of time" in after(board, "step down")["problem"]
    view = after(board, "step right")
    assert (view["problem"], view["status"][:16]) == ("", "Player at (1, 0)")
    assert f"Score {NASTY}" in "".join(ElementTree.fromstring(view["picture"]).itertext())


def test_the_editors_python_makes_its_level():
    editor = LevelEditor()
    after(
        editor, "square 1 0", "tool multiply", "square 2 2", "tool player", "square 3 4", amount="3"
    )
    game = eval(editor.python, {"Game": Game, "add": add, "multiply": multiply})
    assert (game.field[1][0], game.bounties[2][2], game.player_y) == (True, multiply(3), 4)
    assert "whole number" in after(editor, "tool add", "use", amount="x")["problem"]


def test_the_gallery_has_every_tile_in_any_rotation():
    picture = after(TileGallery(), "turn 270")["picture"]
    assert all(f"[{index}, 270]" in picture for index in range(35))


def test_the_tsuro_board_judges_previews_and_undoes():
    board = TsuroBoard(PAIR, hand=[32, 6])
    assert board.view["controls"].count("✓ legal") == 3
    assert "this is a loop" in after(board, "choose 2")["status"]
    assert "InfiniteLoop" in after(board, "place")["problem"]
    assert "red at (1, 0) E." in after(board, "choose 5", "place")["status"]
    after(board, "undo")
    assert board.state == PAIR


def test_the_tsuro_board_takes_its_answers_from_the_code_it_is_given():
    from gamelib.tsuro import Board

    board = TsuroBoard(PAIR, board=Board.from_state, legal=lambda *question: NASTY)
    assert board.view["controls"].count("✗ illegal") == 8
    assert NASTY not in board.view["controls"]
    assert TsuroBoard(PAIR, board=lambda state: None).view["problem"] == "route is not written yet."


def test_a_built_case_can_be_pasted_back_and_stepped_through():
    builder = CaseBuilder()
    after(builder, "square 4 0", "index 2", "add")
    assert list(map(json.loads, builder.json.splitlines())) == [
        [[[0, 0], "red", "E", 4, 0]],
        ["red", [2, 0]],
    ]
    other = CaseBuilder()
    assert "red at (4, 1) E" in after(other, "load", "forward", pasted=builder.json)["status"]
    assert "line 1, column" in after(other, "load", pasted="[[")["problem"]
    assert other.json == builder.json


def test_a_game_can_be_watched_to_its_end():
    viewer = GameViewer(play_game([Player(name, second_s) for name in "abc"]))
    viewer.children[0].children[0].value = 4
    assert viewer.screen.view["status"].startswith("Move 4 of")
    assert "Result: 1." in after(viewer.screen, "step 999")["status"]


@pytest.mark.parametrize("seed", range(3))
def test_a_person_can_always_finish_a_game_against_the_bots(seed):
    game = PlayTheBots(seed=seed)
    while not game.view["status"].startswith("Result"):
        legal = [mark for mark, _ in game.verdicts].index("✓ legal")
        assert after(game, f"choose {legal}", "place")["problem"] == ""
    assert "You" in game.view["status"].partition("expelled")[0]


def test_the_plot_shows_names_as_text():
    words = list(ElementTree.fromstring(plot_win_rates({NASTY: WinRate(3, 4)}).data).itertext())
    assert {NASTY, "75% of 4"} <= set(words)
