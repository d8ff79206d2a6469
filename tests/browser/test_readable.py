"""Boards and replays in a narrow window, without a kernel, and in an untrusted notebook."""

import shutil

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from autograder.course.answers import Answers
from tests.helpers import ROOT
from tests.lab import command, jupyterlab, local_page

pytestmark = pytest.mark.xdist_group("readable")

ADVICE = "This is a still picture. To play, run the cells from the top."
BOARDS = [
    "class Mine(Game):\n  def up(self): print('going up'); oops\nBountyBoard(Mine)",
    "TsuroBoard()",
    "LevelEditor()",
    "CaseBuilder()",
    "PlayTheBots()",
    "GameViewer(play_game([Player(name, second_s) for name in 'abc']))",
    "TileGallery()",
]
CHART = "plot_win_rates({'mine': win_rate(second_s, games=3)})"


@pytest.fixture(scope="module")
def lab(browser, template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "bounty"
    shutil.copytree(ROOT / "notebooks/bounty", folder)
    shutil.copy(template.root / "release/bounty/assignment.toml", folder)  # it lists the questions
    with jupyterlab(folder) as lab:
        yield lab


@pytest.fixture
def page(browser):
    page = local_page(browser, 1000, 720)
    yield page
    page.close()


def run_everything(lab, page):
    answers = Answers(lab.root)
    bug = next(bug for bug in answers.bugs if bug.name == "Up goes down")
    imports = (f"from {name} import *" for name in ("autograder.checks", "gamelib.views"))
    setup = [*imports, "from gamelib.tsuro import *", "SIZE = 10", *answers.with_bug(bug).values()]
    name = lab.run(page, "\n".join(setup), 'check("moving")', *BOARDS, CHART)
    page.evaluate("jupyterapp.shell.expandLeft()")
    expect(page.get_by_role("application")).to_have_count(len(BOARDS))
    expect(page.get_by_alt_text("mine wins")).to_be_visible()
    return name


def reopen(lab, page, name):
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    lab.open(page, name)
    page.evaluate("jupyterapp.shell.expandLeft()")


def assert_accessible(page, selector):
    found = Axe().run(page, context=selector)
    assert found.violations_count == 0, found.generate_report()


def assert_readable(page, pictures, count):
    expect(pictures).to_have_count(count)
    notebook = page.locator(".jp-Notebook").bounding_box()
    assert notebook["width"] < 750  # the file browser is open
    for picture in pictures.all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
        box = picture.bounding_box()
        assert 250 <= box["width"] <= notebook["x"] + notebook["width"] - box["x"]


@pytest.mark.slow
def test_narrow_then_restarted_then_not_trusted(lab, page):
    name = run_everything(lab, page)
    assert_readable(page, page.locator(".gk-picture > svg"), len(BOARDS))
    assert_readable(page, page.locator(".gk-frame img:visible"), 2)
    assert_readable(page, page.get_by_alt_text("mine wins"), 1)
    for panel in page.locator(".gk-panel").all()[:-1]:
        main, side = (panel.locator(part).bounding_box() for part in (".gk-main", ".gk-side"))
        assert main["y"] == side["y"]
    bounty = page.locator(".gk-panel").first
    bounty.get_by_role("application").press("ArrowUp")
    expect(bounty.get_by_role("log")).to_have_text("going up")
    assert bounty.bounding_box()["height"] < 560  # so the error is in view with the board
    assert_accessible(page, ".gk-panel, .gk-replay")

    page.get_by_role("radio").first.click()
    with page.expect_response(lambda answer: answer.request.method == "PUT" and name in answer.url):
        for key in ["d", "d", "Control+s"]:
            page.keyboard.press(key)
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".gk-problem")).to_have_text([ADVICE] * len(BOARDS))
    expect(page.locator(".gk-panel button")).to_have_text([
        "Copy the level as Python", "Copy the case"
    ])  # fmt: skip

    notebook = nbformat.read(lab.root / name, 4)
    notebook.metadata["from"] = "another computer"  # which breaks the signature
    nbformat.write(notebook, lab.root / "untrusted.ipynb")
    reopen(lab, page, "untrusted.ipynb")
    expect(page.get_by_text(ADVICE)).to_have_count(len(BOARDS))
    expect(page.get_by_text("Run this cell to choose another call.").first).to_be_visible()
    assert_readable(page, page.locator(".jp-OutputArea img:visible"), len(BOARDS) + 3)
    expect(page.get_by_alt_text("Player at (4, 7)")).to_be_visible()
    assert_accessible(page, ".jp-OutputArea img, .jp-OutputArea form")


@pytest.mark.slow
def test_the_next_day(lab, page):
    name = lab.run(page, "from gamelib.views import *\nTsuroBoard()")
    expect(page.get_by_role("application")).to_be_visible()
    command(page, "docmanager:save")
    reopen(lab, page, name)
    expect(page.get_by_text("model not found")).to_be_attached()
    expect(page.get_by_text("model not found")).to_be_hidden()
    expect(page.get_by_text(ADVICE)).to_be_visible()
    assert_readable(page, page.get_by_alt_text("3 tiles"), 1)
    command(page, "notebook:run-all-cells")
    expect(page.get_by_role("application")).to_be_visible()
    expect(page.get_by_text(ADVICE)).to_be_hidden()


@pytest.mark.slow
def test_a_board_whose_kernel_is_shut_down_says_so(lab, page):
    lab.run(page, "from gamelib.views import *\nBountyBoard()")
    board = page.get_by_role("application")
    expect(board).to_be_visible()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    board.press("ArrowDown")
    expect(page.locator(".gk-problem")).to_contain_text("run the cells from the top")


@pytest.mark.slow
def test_the_dark_theme_is_accessible(lab, page):
    run_everything(lab, page)
    command(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    assert_accessible(page, ".gk-panel, .gk-replay")
