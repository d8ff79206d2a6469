import json
import linecache
import sys
from base64 import b64decode
from random import Random
from types import ModuleType
from uuid import uuid4
from xml.etree import ElementTree

import pytest

from autograder.checks.process.advice import advice_on
from gamelib import guard
from gamelib.bounty import Game, GameProducer, Level, add, multiply, picture
from gamelib.svg import as_image
from gamelib.tsuro import (
    Board,
    InvalidState,
    Player,
    Tile,
    Turn,
    Variant,
    make_strategy,
    play_game,
    second_s,
)
from gamelib.tsuro.referee import Table, deck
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
from gamelib.views.tsuro_flaws import flaw

PAIR = [[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]
UNWRITTEN = "is not written yet, or its cell has not been run."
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
    assert "Best score: 72" in after(board, "level 3")["controls"]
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
    assert after(board, "step left")["problem"] == f"left {UNWRITTEN}"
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
    sheet = after(TileGallery(), "turn 270")["picture"]
    assert all(f"[{index}, 270]" in sheet for index in range(35))


def test_the_tsuro_board_judges_previews_and_undoes():
    board = TsuroBoard(PAIR, hand=[32, 6])
    assert board.view["controls"].count("✓ legal") == 3
    assert "this is a loop" in after(board, "choose 2")["status"]
    assert "Not placed: this is a loop" in after(board, "place")["problem"]
    assert "this is a" not in "".join(ElementTree.fromstring(board.option_buttons()).itertext())
    assert "red at (1, 0) E." in after(board, "choose 5", "place")["status"]
    after(board, "undo")
    assert board.state == PAIR


def test_the_tsuro_board_takes_its_answers_from_the_code_it_is_given():
    board = TsuroBoard(PAIR, board=Board.from_state, legal=lambda *question: NASTY)
    assert board.view["controls"].count("? unclear") == 8
    assert NASTY not in board.view["controls"]
    assert "gave None, not a board" in TsuroBoard(PAIR, board=lambda state: None).view["problem"]
    status = TsuroBoard(PAIR, legal=lambda *question: "legal").view["status"]
    assert "? unclear: the rule gave 'legal', not True or False" in status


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
    assert after(viewer, "seek 4")["status"].startswith("Move 4 of")
    step = after(viewer, "toggle")["next"]
    assert after(viewer, step, step)["status"].startswith("Move 5 of")
    on_its_way = viewer.view["next"]
    assert "Result: 1." in after(viewer, "end", on_its_way)["status"]
    assert viewer.view["next"] is None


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


@pytest.fixture
def run_cell(monkeypatch):
    """Runs cells as IPython does, which keeps their history and their lines."""
    notebook = ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    monkeypatch.setattr(guard, "advisers", [lambda error: advice_on(error, vars(notebook))])
    notebook._ih = []

    def run(source):
        notebook._ih.append(source)
        file = f"<cell {uuid4()}>"
        monkeypatch.setitem(linecache.cache, file, (0, None, source.splitlines(True), file))
        exec(compile(source, file, "exec"), vars(notebook))
        return notebook

    run("from gamelib import bounty, tsuro\nfrom gamelib.views import *")
    return run


@pytest.mark.parametrize("actions", [["reset", "step save"], ["step save"]])
@pytest.mark.parametrize("given", [lambda game: game, lambda game: game()])
def test_the_bounty_board_runs_the_latest_class(run_cell, given, actions):
    cell = "class Game(bounty.Game):\n  def save(self): self.score += {}"
    board = BountyBoard(given(run_cell(cell.format(12)).Game))
    assert "Score 12" in after(board, "step save")["status"]
    run_cell(cell.format(11))
    status = after(board, *actions)["status"]
    assert "Score 11" in status
    assert ("began again" in status) == ("reset" not in actions)
    assert after(board, "step save")["status"].endswith("Score 22.")


@pytest.mark.parametrize(
    ("make", "action"),
    [
        (lambda board: TsuroBoard(board=board), "reset"),
        (lambda board: TsuroBoard(board=board), "rotate"),
        (lambda board: CaseBuilder(f'{json.dumps(PAIR)} ["red", [6, 0]]', board=board), "forward"),
    ],
)
def test_the_tsuro_boards_run_the_latest_class(run_cell, make, action):
    panel = make(run_cell("class Board:\n  def __init__(self, state): pass").Board)
    assert "route is not written yet" in after(panel, action)["problem"]
    run_cell("class Board:\n  def __new__(_, s): print('new'); return tsuro.Board.from_state(s)")
    view = after(panel, action)
    assert (view["problem"], view["printed"][:4]) == ("", "new\n")


def test_the_tsuro_board_asks_the_latest_rule(run_cell):
    board = TsuroBoard(legal=run_cell("def rule(*question): return False").rule)
    assert "Not placed" in after(board, "place")["problem"]
    run_cell("def rule(*question): return True")
    assert "4 tiles" in after(board, "place")["status"]


@pytest.mark.parametrize("square", [(10, 3), (-1, 0), (4, 10), (0, -1), (500, -500)])
def test_a_player_off_the_grid_is_in_the_picture(square):
    drawn = ElementTree.fromstring(picture.draw(picture.snapshot(Game()) | {"player": square}))
    left, top, width, height = map(float, drawn.get("viewBox").split())
    x, y, radius = (float(drawn.find("{*}circle").get(name)) for name in ("cx", "cy", "r"))
    assert left + radius <= x <= left + width - radius
    assert top + radius <= y <= top + height - radius
    assert f"Off the grid at {square}" in drawn.itertext()


def test_an_authors_picture_becomes_an_image_if_it_can():
    image = ElementTree.fromstring(as_image("<svg><text>&lt;X</text></svg>") + "</img>")
    assert image.get("alt") == "<X"
    assert b64decode(image.get("src").partition(",")[2]).startswith(b'<svg xmlns="http')
    for other in ["<svg>&nbsp;</svg>", "<table></table>", "words"]:
        assert as_image(other) == other


@pytest.mark.parametrize("index", range(0, 35, 7))
def test_the_tsuro_board_ends_a_game_as_the_referee_does(index):
    record = play_game([Player(name, second_s) for name in "abc"], seed=index)
    table = Table(["white", "black", "red"], deck(index), Variant.MERCIFUL)
    for event in record.events[:3]:
        table.play(event.action)
    board = TsuroBoard(table.board.state(), hand=[index, 17])
    while not table.over:
        legal = [mark for mark, _ in board.verdicts].index("✓ legal")
        table.hand = board.hand
        table.play(Turn(table.colour, Tile(*board.options[legal])))
        assert after(board, f"choose {legal}", "place")["problem"] == ""
        assert dict(Board.from_state(board.state).avatars) == dict(table.board.avatars)
    assert f"Game over: {' and '.join(table.record().result.winners[0])} " in board.view["status"]
    assert "game is over" in after(board, "place")["problem"]


def test_a_forced_loop_lays_no_tile_and_puts_the_player_out():
    mixed = [[[33, 90], "red", "E", 0, 8], [[7, 90], "green", "D", 1, 9]]
    statuses = [
        after(TsuroBoard(mixed, hand=[16, 29]), f"choose {option}", "place")["status"]
        for option in range(8)
    ]
    assert TsuroBoard(mixed, hand=[16, 29]).view["controls"].count("✓ loop") == 1
    assert any("Red is forced into a loop" in s and "2 tiles; green" in s for s in statuses)


def test_free_play_is_chosen():
    board = TsuroBoard(PAIR, hand=[32, 6])
    assert "Free play" in after(board, "deal")["problem"]
    suicide = next(i for i, (_, reason) in enumerate(board.verdicts) if "a suicide" in reason)
    after(board, f"choose {suicide}", "place")
    assert board.state == PAIR
    assert "Out: red" in after(board, "free", "place")["status"]


def test_a_copied_case_is_a_test_with_its_answer_left_open():
    builder = CaseBuilder(f'{json.dumps(PAIR)} ["red", [32, 180]]')
    assert eval(f"[{builder.python}]") == [
        (PAIR, [["red", [32, 180]]], "your expected answer here")
    ]
    assert "your expected answer" in builder.view["controls"]
    assert "your expected answer" not in after(builder, "form 1")["controls"]
    view = after(builder, "forward")
    assert (view["problem"], "makes a loop" in view["status"]) == ("", True)


def test_an_invalid_case_cannot_be_loaded_or_copied():
    builder = CaseBuilder()
    assert "faces off" in after(builder, "load", pasted='[[[0,0],"red","A",0,0]]')["problem"]
    view = after(builder, "square 4 1")
    assert "not joined to the edge" in view["problem"]
    assert "gk-copyable" not in view["controls"]
    assert "gk-copyable" in after(builder, "tool tile", "square 4 0")["controls"]
    assert "blue is not on the board" in after(builder, "colour 4", "add")["problem"]
    assert builder.json.count("\n") == 0


def test_flaws_are_those_that_the_reference_finds():
    chance, valid = Random(0), 0
    for _ in range(2000):
        standing = [[], [], ["red", chance.choice("ACEG")], ["blue", chance.choice("BDFH")]]
        state = [
            [[chance.randrange(2), 0], *chance.choice(standing), *chance.choices(range(3), k=2)]
            for _ in range(4)
        ]
        if flaw(state):
            with pytest.raises(InvalidState):
                Board.from_state(state)
        else:
            valid += bool(Board.from_state(state))
    assert valid > 100


def misspelt(board, colour, hand):
    print("thinking")
    return Trun(colour, hand)  # noqa: F821


def test_a_person_starts_where_they_choose_and_sees_why_a_bot_was_expelled():
    game = PlayTheBots([make_strategy(misspelt), second_s])
    assert "not an edge square" in after(game, "square 4 4", "place")["problem"]
    assert "white at (0, 5) D" in after(game, "square 0 5", "port 3", "choose 9", "place")["status"]
    view = after(game, f"choose {game.verdicts.index(('✓ legal', ''))}", "place")
    assert "Bot 1: black, expelled: NameError" in view["controls"]
    assert "Bot 2: red" in view["controls"]
    assert "return Trun(colour, hand)" in view["problem"]
    assert view["printed"] == "thinking\n"


def test_the_viewer_says_why_a_strategy_was_expelled():
    record = play_game([Player(name, make_strategy(misspelt)) for name in "abc"])
    problem = GameViewer(record).view["problem"]
    assert problem.startswith("Expelled 3 times: a, b, c.\nNameError")
    assert problem.endswith("It printed:\nthinking")


# The first version of each forgets the bounties, or pays 1. The mended one pays 7.
FORGETFUL = "class Game(bounty.Game):\n  def __init__(self, *a, **k): super().__init__()"
MENDED = "class Game(bounty.Game): pass"
PRIZE = "def prize(score): return score + {}"


@pytest.mark.parametrize(
    "cells",
    [
        ["board = BountyBoard(Game([], [(1, 0, bounty.add(7))]))"],
        ["board = BountyBoard(\n  game=Game(bounties=[(1, 0, lambda s: s + 7)]),\n)"],
        ["mine = Game([], [(1, 1, bounty.add(7))])\nmine.down()", "board = BountyBoard(mine)"],
        ["def one(): return Game([], [(1, 0, bounty.add(7))])", "board = BountyBoard(one())"],
        ["def one(): return Game([], [(1, 0, bounty.add(7))])", "board = BountyBoard(one)"],
        ["board, _ = [BountyBoard(Game([], [(1, 0, bounty.add(n))])) for n in (7, 8)]"],
    ],
)
def test_reset_makes_a_students_own_level_with_todays_constructor(run_cell, cells):
    board = [run_cell(cell) for cell in [FORGETFUL, *cells]][-1].board
    assert "Score 0." in after(board, "step right")["status"]
    run_cell(MENDED)
    assert "Score 7." in after(board, "reset", "step right")["status"]


@pytest.mark.parametrize("prize", [PRIZE, "prize = lambda score: score + {}"])
@pytest.mark.parametrize(
    "given", ["Game([], [(1, 0, prize)])", "Game, {'a': bounty.Level([], [(1, 0, prize)])}"]
)
def test_reset_takes_todays_bounty_function(run_cell, prize, given):
    board = run_cell(f"{MENDED}\n{prize.format(1)}\nboard = BountyBoard({given})").board
    run_cell(prize.format(7))
    assert "Score 7." in after(board, "reset", "step right")["status"]


def test_a_game_that_cannot_be_made_again_is_kept_and_says_so(run_cell):
    run_cell(f"{MENDED}\n{PRIZE.format(1)}\ngames = [Game(), Game([], [(1, 0, prize)])]")
    notebook = run_cell("board = BountyBoard(games.pop())")
    assert len(notebook.games) == 1
    run_cell(f"{MENDED}\n{PRIZE.format(7)}")
    assert "An earlier __init__ made" in after(notebook.board, "reset")["status"]
    assert "Score 7." in after(notebook.board, "step right")["status"]


def test_what_is_not_a_game_is_named():
    assert "game1 was given without ()" in BountyBoard(GameProducer.game1).view["status"]
    with pytest.raises(TypeError, match="not a Level"):
        BountyBoard(Level())
    with pytest.raises(TypeError, match="make_strategy"):
        PlayTheBots([misspelt, second_s])


@pytest.mark.parametrize(
    "cell",
    [
        "mine = tsuro.make_strategy(lambda *view: print('{}'))",
        "def turn(*view): print('{}')\nif 'mine' not in dir(): mine = tsuro.make_strategy(turn)",
        "class Bot:\n  first_tile = turn = lambda *view: print('{}')\nmine = Bot()",
    ],
)
def test_a_new_game_is_played_by_todays_bots(run_cell, cell):
    game = PlayTheBots([run_cell(cell.format("before")).mine, second_s])
    run_cell(cell.format("mended"))
    after(game, "new", "square 5 9", "place")
    view = after(game, f"choose {game.verdicts.index(('✓ legal', ''))}", "place")
    assert view["problem"].endswith("It printed:\nmended")


HALF_A_BOARD = """
def exit_port(): raise NotImplementedError()
class Board:
    def __init__(self, state): pass
    def route(self, spot): return []
    def place(self, colour, tile): return self
    def state(self): return []
"""


@pytest.mark.parametrize(
    ("change", "told"),
    [
        ("Board.place = lambda *_: None", "place gave None, not a board."),
        ("Board.place = lambda *_: [1]", "place gave [1], not a board."),
        ("Board.route = lambda *_: exit_port()", f"exit_port {UNWRITTEN}"),
        ("Board.route = lambda *_: None", "route gave None, not a list of spots."),
        ("Board.route = lambda *_: [(1, 2)]", "route gave a list in which (1, 2) is not a spot."),
        ("Board.state = lambda _: None", "state gave None, not a list of places."),
        ("del Board.state", f"state {UNWRITTEN}"),
        ("del Board.route\ndef route(self, spot): return []", "Put the line @method_of(Board)"),
        ("Board.rout = Board.route\ndel Board.route", "It has rout."),
        ("Board.route = lambda *_: exit_prot()", "Did you mean exit_port?"),
        (
            "def route(*_):\n  raise NotImplementedError()\n  return []\nBoard.route = route",
            "Delete the raise on line 2.",
        ),
    ],
)
def test_a_board_names_the_code_that_failed(run_cell, change, told):
    run_cell(HALF_A_BOARD)
    assert told in after(TsuroBoard(board=run_cell(change).Board), "place")["problem"]


def test_an_action_that_failed_is_not_counted_as_played():
    builder = CaseBuilder(f'{json.dumps(PAIR)} ["red", [6, 0]]', board=lambda state: None)
    assert after(builder, "forward")["status"].startswith("After 0 of 1 actions")


@pytest.mark.parametrize("part", ["picture", "status", "controls", "standing_problem"])
def test_an_error_while_drawing_is_shown(part):
    gallery = TileGallery()
    setattr(gallery, part, lambda: 1 / 0)
    view = after(gallery, "turn 90")
    assert view["problem"].startswith("ZeroDivisionError")
    assert view["picture"].startswith("<svg")


def test_a_drawing_can_be_brought_back_in_a_new_editor():
    level = Level([], [(9, 9, abs)])
    editor = LevelEditor(level)
    after(
        editor, "square 1 0", "tool add", "square 2 2", "tool multiply", "square 3 3", amount="-4"
    )
    builder = CaseBuilder()
    after(builder, "square 4 0", "add", "tool tile", "square 5 5")  # which is not valid yet
    for drawn, new in [(editor, LevelEditor(level)), (builder, CaseBuilder())]:
        assert new.view["start"] == drawn.view["start"]
        after(new, "restore", drawing=drawn.view["drawing"])
        assert new.python == drawn.python


def test_in_grading_a_board_shows_the_same_picture_each_time(monkeypatch):
    shown = []
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    monkeypatch.setattr("gamelib.views.still.display", lambda *data, raw: shown.append(data))
    for _ in range(2):
        BountyBoard(GameProducer.game1())._ipython_display_()
    assert shown[0] == shown[1]
    assert shown[0][0]["image/svg+xml"].startswith("<svg")
