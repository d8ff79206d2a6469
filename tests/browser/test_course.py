"""What a student and an instructor see of a course, in a browser."""

import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from autograder.pages import render
from gamelib.tsuro import Player, picture, play_game, second_s
from gamelib.views.tsuro_film import as_reel
from tests.helpers import autograder, hand_in, run, work
from tests.lab import command, jupyterlab

pytestmark = pytest.mark.xdist_group("browser")


def steps_through(report):
    """In the replay of a failed up(), the boards differ, and the first step is the start."""
    replay = report.locator(".gk-replay").first
    pictures = replay.locator("img:visible")
    expect(pictures).to_have_count(2)
    expect(pictures.last).to_have_attribute("aria-label", "Player at (4, 7). Score 0.")
    replay.get_by_role("radio").last.press("ArrowUp")
    expect(pictures).to_have_attribute("aria-label", "Player at (4, 6). Score 0.")


def works_in_a_release(template, lab, page, folder):
    """A student whose up() goes down runs the notebook, reads the replay, plays and saves."""
    path = folder / "up.ipynb"
    path.write_bytes(work(template, "bounty", bug="Up goes down")["bounty.ipynb"])
    lab.open(page, path.relative_to(lab.root).as_posix())
    command(page, "notebook:run-all-cells")
    expect(page.locator(".gk-totals")).to_contain_text("Moving")
    expect(page.locator(".gk-report").nth(1)).to_contain_text("2 failed")
    steps_through(page.locator(".gk-report").nth(1))
    page.get_by_role("application").first.press("ArrowUp")
    expect(page.locator(".gk-status").first).to_contain_text("Player at (0, 1)")
    command(page, "docmanager:save")
    saved = json.loads(path.read_text())
    assert "Player at (4, 7)" in json.dumps([cell.get("outputs") for cell in saved["cells"]])
    assert page.refused == []


def test_a_released_notebook(template, lab, page):
    """The folder's own gamelib, which has no reference, hides the installed one."""
    with zipfile.ZipFile(template.root / "release/bounty.zip") as release:
        release.extractall(lab.root)
    works_in_a_release(template, lab, page, lab.root / "bounty")


@pytest.mark.slow
def test_a_released_notebook_with_only_its_own_requirements(template, student_machine, page):
    folder, python = student_machine
    with jupyterlab(folder, python) as lab:
        lab.open(page, "bounty.ipynb")
        command(page, "notebook:run-all-cells")
        expect(page.locator(".gk-totals")).to_contain_text("more are decided at marking")
        expect(page.locator(".gk-problem").first).to_contain_text("Game is not written yet")
        works_in_a_release(template, lab, page, folder)


@pytest.mark.slow
def test_feedback_the_formgrader_and_the_assignment_list(course, page, tmp_path):
    hand_in(course, "bounty", "s1", work(course, "bounty", bug="Up goes down"))
    autograder("grade", "bounty")
    page.goto(Path("feedback/s1/bounty/bounty.html").resolve().as_uri())
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".gk-frame img:visible").first.bounding_box()["width"] > 280
    page.set_viewport_size({"width": 1280, "height": 900})
    steps_through(page.locator("#moving"))
    assert page.refused == []
    (tmp_path / "exchange").mkdir()
    with open("nbgrader_config.py", "a") as config:
        config.write(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n")
        config.write(f"c.Exchange.cache = {str(tmp_path / 'cache')!r}\n")
    run("nbgrader", "release_assignment", "bounty")
    with course.gradebook() as gradebook:
        submission = gradebook.find_submission_notebook("bounty", "bounty", "s1").id
    with jupyterlab(course.root) as lab:
        lab.visit(page, f"formgrader/submissions/{submission}/")
        steps_through(page.locator(".gk-report").nth(1))
        lab.open(page, "explore/bounty.ipynb")
        command(page, "nbgrader:open-assignment-list")
        page.get_by_role("button", name="Fetch", exact=True).click()
        expect(page.get_by_role("button", name="Submit")).to_be_visible()
    assert Path("bounty/test_bounty.py").exists()


def open_event(page, folder, template, **values):
    path = folder / f"{template}.html"
    path.write_text(render.page(template, name="tsuro", absent=[], **values), encoding="utf-8")
    page.goto(path.as_uri())


def test_the_tournament_replays_a_game(page, tmp_path):
    reel = as_reel(play_game([Player(name, second_s) for name in "abc"]))
    entry = {"name": "a", "games": 3, "wins": 1, "shared": 0, "expelled": 0, "replay": reel}
    open_event(
        page, tmp_path, "tournament", ranking=[entry], most_replays=1, rounds=1, seed=0, seats=3
    )
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.get_by_role("button", name="Replay")).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Replay").click()
    page.get_by_role("slider").fill("2")
    expect(page.locator("dialog svg circle:visible")).to_have_count(2)
    for button, move in [("Next", 3), ("Previous", 2)]:
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("status")).to_contain_text(f"Move {move} of")
    page.get_by_role("slider").press("End")
    restart = "button => (button.click(), document.querySelector('dialog input').value)"
    assert page.get_by_role("button", name="Play", exact=True).evaluate(restart) == "0"
    assert page.refused == []


def test_the_testfest_opens_a_case(page, tmp_path):
    board = picture.draw({"state": [[[0, 0], "red", "E", 4, 0]]})
    case = {"number": 0, "text": "", "authors": ["s2"], "picture": board + board}
    faults = [("s1", {0: "red died"})]
    open_event(
        page, tmp_path, "testfest", rows=[case], columns=faults, found={0: 1}, tests=1, sound=[]
    )
    page.locator(".fault").click()
    expect(page.locator("dialog svg:visible")).to_have_count(2)
    expect(page.get_by_role("status")).to_contain_text("s1 gave: red died")
    assert page.refused == []
