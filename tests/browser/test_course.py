"""What a student and an instructor see of a course, in a browser."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.helpers import autograder, hand_in, run, work
from tests.lab import command, jupyterlab


def steps_through(report):
    """In the replay of a failed up(), the boards differ, and the first step is the start."""
    replay = report.locator(".gk-replay").first
    pictures = replay.locator("img:visible")
    expect(pictures).to_have_count(2)
    expect(pictures.last).to_have_attribute("aria-label", "Player at (4, 7). Score 0.")
    replay.get_by_role("radio").last.press("ArrowUp")
    expect(pictures).to_have_attribute("aria-label", "Player at (4, 6). Score 0.")


@pytest.mark.xdist_group("student_machine")
def test_a_released_notebook_with_no_reference_installed(template, student_machine, page):
    folder, python = student_machine
    (folder / "up.ipynb").write_bytes(work(template, "bounty", bug="Up goes down")["bounty.ipynb"])
    with jupyterlab(folder, python) as lab:
        lab.open(page, "bounty.ipynb")
        command(page, "notebook:run-all-cells")
        expect(page.locator(".gk-totals")).to_contain_text("more are decided at marking")
        expect(page.locator(".gk-problem").first).to_have_text("Game is not written yet.")
        lab.open(page, "up.ipynb")
        command(page, "notebook:run-all-cells")
        expect(page.locator(".gk-totals")).to_contain_text("Moving 5.38 / 6.46 points")
        steps_through(page.locator(".gk-report").nth(1))
        page.get_by_role("application").first.press("ArrowUp")
        expect(page.locator(".gk-status").first).to_contain_text("Player at (0, 1)")
        command(page, "docmanager:save")
    saved = json.loads((folder / "up.ipynb").read_text())
    assert "Player at (4, 7)" in json.dumps([cell.get("outputs") for cell in saved["cells"]])
    assert page.refused == []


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


def test_the_event_pages_open_their_pictures(course, page):
    hand_in(course, "tsuro-referee", "s1", work(course, "tsuro-referee"))
    hand_in(course, "tsuro-board", "s1", work(course, "tsuro-board", bug="Only the first action"))
    autograder("tournament", "--rounds=1")
    page.goto(Path("reports/tournament.html").resolve().as_uri())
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
    autograder("testfest")
    page.goto(Path("reports/testfest.html").resolve().as_uri())
    page.locator(".fault").click()
    expect(page.locator("dialog svg:visible")).to_have_count(2)
    expect(page.get_by_role("status")).to_contain_text("s1 gave: ")
    assert page.refused == []
