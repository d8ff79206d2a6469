"""Keys and clicks in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.lab import command, local_page, run_instead

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def page(browser, lab):
    """One open notebook, in which each test puts its own cells."""
    page = local_page(browser)
    lab.run(page, "")
    yield page
    page.close()


def show(page, code):
    run_instead(page, "from gamelib.views import *", code)
    page.get_by_role("application").focus()
    return page.locator(".gk-panel"), page.locator(".gk-panel").get_by_role("status")


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_the_bounty_board(page):
    panel, status = show(page, "BountyBoard()")
    press(page, "s ArrowRight ArrowDown ArrowDown")
    expect(status).to_have_text("Player at (1, 2). Score 1. Saved (0, 0): 6 of 9 squares.")
    press(page, "d d a b x m u")  # each of these means something to JupyterLab
    expect(status).to_contain_text("Player at (1, 1). Score 0.")
    expect(page.locator(".jp-CodeCell")).to_have_count(2)
    panel.locator('[data-action="square 1 4"]').click()
    expect(status).to_contain_text('suggest_move(1, 4) gives "ddd"')
    press(page, "Shift+ArrowUp")
    expect(status).to_contain_text('suggest_move(1, 3) gives "dd"')
    press(page, "Tab ArrowDown")
    expect(panel.get_by_label("Level")).to_have_value("1")
    expect(panel.get_by_label("Level")).to_be_focused()
    panel.get_by_label("Level").select_option(label="First steps")
    expect(status).to_contain_text("Player at (0, 0)")
    press(page, "ArrowDown")
    expect(status).to_contain_text("Player at (0, 1)")
    panel.get_by_label("Moves").press_sequentially("dd?\n")
    expect(panel.get_by_role("alert")).to_contain_text("'?' is not a move")
    press(page, "Backspace Enter")
    expect(status).to_contain_text("Player at (0, 3)")
    expect(page.locator(".jp-CodeCell")).to_have_count(2)
    assert page.refused == []


def test_a_board_follows_the_class_and_leaves_jupyterlab_its_keys(lab, page):
    mine = """from gamelib import bounty, views
runs = globals().get("runs", 0) + 1
class Game(bounty.Game):
    def save(self, run=runs):
        print("<b>run", run)"""
    run_instead(page, mine, "views.BountyBoard(Game)", "'next'")
    name = page.evaluate("jupyterapp.shell.currentWidget.context.path")
    board, cells = page.get_by_role("application"), page.locator(".jp-CodeCell")
    board.press("s")
    expect(page.locator(".gk-printed")).to_have_text("<b>run 1")
    expect(page.get_by_text("This is a still picture")).to_be_hidden()
    cells.first.locator(".cm-content").click()
    command(page, "notebook:run-cell")
    board.click()
    press(page, "s")
    expect(page.locator(".gk-printed")).to_have_text("<b>run 2")
    with page.expect_response(lambda answer: answer.request.method == "PUT" and name in answer.url):
        press(page, "Control+s")
    assert "still picture" in (lab.root / name).read_text()
    press(page, "Escape")
    expect(cells.nth(1)).to_be_focused()
    last_run = int(cells.first.locator(".jp-InputPrompt").inner_text().strip("[]:"))
    board.press("Shift+Enter")
    expect(cells.nth(1).locator(".jp-InputPrompt")).to_have_text(f"[{last_run + 1}]:")


def test_reset_makes_a_level_again_from_the_cell_that_made_it(page):
    cell = """from gamelib import bounty, views
versions = globals().get("versions", 0) + 1
class Game(bounty.Game):
    def __init__(self, x, y=versions):
        super().__init__(player_x=x, player_y=y)"""
    run_instead(page, cell, "%precision 3\nlevel = Game(4)", "views.BountyBoard(level)")
    expect(page.locator(".gk-status")).to_contain_text("Player at (4, 1)")
    page.locator(".jp-CodeCell").first.locator(".cm-content").click()
    command(page, "notebook:run-cell")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator(".gk-status")).to_have_text("Player at (4, 2). Score 0.")


def test_an_endless_loop_leaves_the_board_usable(page):
    mine = (
        "from gamelib.bounty import Game\nclass Mine(Game):\n  def up(self):\n    while True: pass"
    )
    panel, status = show(page, f"{mine}\nBountyBoard(Mine)")
    press(page, "ArrowUp")
    expect(panel.get_by_role("alert")).to_contain_text("while True: pass")
    panel.get_by_role("button", name="right").click()
    expect(status).to_contain_text("Player at (1, 0)")


def test_the_editor_copies_its_level(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    panel, status = show(page, "LevelEditor()")
    panel.get_by_role("button", name="Wall").click()
    press(page, "ArrowRight Enter a")
    expect(panel).to_contain_text("This drawing is not saved")
    panel.get_by_label("Amount").fill("7")
    panel.locator('[data-action="square 5 6"]').click()
    expect(status).to_contain_text("Walls: 1. Bounties: 1.")
    panel.get_by_role("button", name="Copy").click()
    expect(panel.get_by_role("button", name="Copied")).to_be_visible()
    assert "[(5, 6, add(7))]" in page.evaluate("navigator.clipboard.readText()")
    command(page, "notebook:run-all-cells")
    expect(status).to_contain_text("Walls: 0. Bounties: 0.")
    panel.get_by_role("button", name="Bring back my last drawing").click()
    expect(status).to_contain_text("Walls: 1. Bounties: 1.")


def test_the_tsuro_board(page):
    state = '[[[33, 90], "red", "G", 2, 0], [[33, 0], "blue", "C", 0, 0]]'
    panel, status = show(page, f"TsuroBoard({state}, hand=[32, 6])")
    press(page, "r r")
    expect(status).to_contain_text("[32, 180] ✗ illegal: this is a loop")
    panel.get_by_role("button", name="[6, 90]").click()
    panel.get_by_role("button", name="Place").press("Enter")
    expect(status).to_contain_text("3 tiles; red at (1, 0) E.")


def test_a_pasted_case_is_stepped_through(page):
    panel, status = show(page, "CaseBuilder()")
    panel.get_by_label("Harness JSON to load").fill('[[[0,0],"red","E",4,0]] ["red",[2,0]]')
    panel.get_by_role("button", name="Load").click()
    panel.get_by_role("button", name="Step forward").click()
    expect(status).to_contain_text("After 1 of 1 actions: 2 tiles; red at (4, 1) E.")


def test_one_more_enter_does_not_wipe_the_result(page):
    code = "from gamelib.tsuro import *\nbad = make_strategy(lambda *view: Trun)\n"
    panel, status = show(page, code + "PlayTheBots([bad, bad])")
    panel.locator('[data-action="square 9 5"]').click()
    press(page, "Enter")
    expect(status).to_contain_text("white at (9, 5)")
    panel.get_by_role("button", name="✓ legal").first.click()
    panel.get_by_role("button", name="Place").press("Enter")
    expect(status).to_have_text("Result: 1. You; expelled: Bot 1, Bot 2.")
    expect(panel.get_by_role("alert")).to_contain_text("name 'Trun' is not defined")
    expect(page.get_by_role("application")).to_be_focused()


def test_a_game_plays_and_jumps(page):
    game = (
        "from gamelib.tsuro import *\nGameViewer(play_game([Player(n, second_s) for n in 'abc']))"
    )
    panel, status = show(page, game)
    press(page, "Space")
    expect(status).to_contain_text(" lays ")
    press(page, "End")
    expect(status).to_contain_text("Result: 1.")
    expect(panel.get_by_role("button", name="Play")).to_be_visible()
    panel.get_by_role("slider").fill("2")
    expect(status).to_contain_text("Move 2 of")


# Holds the page up for longer than anywidget will wait, as the first board's script is loaded.
BUSY = """
const made = URL.createObjectURL;
URL.createObjectURL = (blob) => {
    if (blob.type === "text/javascript" && !window.heldUp) {
        window.heldUp = true;
        for (const end = Date.now() + 2200; Date.now() < end; );
    }
    return made(blob);
};"""


@pytest.mark.slow
def test_boards_come_back_after_a_reload_on_a_busy_machine(browser, lab):
    page = local_page(browser)
    lab.run(page, "from gamelib.views import *\nLevelEditor()", "BountyBoard()")
    editor, board = page.locator(".gk-panel").first, page.locator(".gk-panel").last
    expect(page.locator(".gk-panel")).to_have_count(2)
    editor.locator('[data-action="square 5 6"]').click()
    expect(editor).to_contain_text("Walls: 1.")
    command(page, "docmanager:save")
    page.add_init_script(BUSY)
    page.reload()
    expect(page.locator(".gk-panel")).to_have_count(2)
    assert page.evaluate("window.heldUp")
    expect(page.locator(".gk-still:visible")).to_have_count(0)
    editor.locator('[data-action="square 7 6"]').click()
    expect(editor).to_contain_text("Walls: 2.")
    board.get_by_role("application").press("ArrowDown")
    expect(board).to_contain_text("Player at (0, 1)")
    page.close()
