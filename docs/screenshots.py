"""Remake the pictures in docs/images: python -m docs.screenshots [FOLDER]"""

import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from autograder.course.answers import Answers
from tests.lab import chromium, command, jupyterlab, local_page


def press(page, panel, *keys):
    panel.get_by_role("application").focus()
    for key in keys:
        page.keyboard.press(key)
        page.wait_for_timeout(250)


def in_jupyterlab(page, course, images):
    answers = Answers(course / "source" / "bounty")
    bug = next(bug for bug in answers.bugs if "empty in some directions" in bug.name)
    setup = "from autograder.checks import *\nSIZE = 10\n" + "\n".join(
        answers.with_bug(bug).values()
    )
    with jupyterlab(course / "release" / "bounty") as lab:
        lab.run(page, setup, 'check("rectangle")')
        page.locator(".gk-report").screenshot(path=images / "replay.png")
    with jupyterlab(course / "explore") as lab:
        lab.run(page, "from gamelib.views import *\nBountyBoard()", "TsuroBoard()")
        bounty, tsuro = (page.locator(".gk-panel").nth(n) for n in (0, 1))
        bounty.get_by_label("Level").select_option(label="Order matters")
        expect(bounty.locator("svg")).to_contain_text("×3")
        press(
            page,
            bounty,
            *["ArrowDown"] * 5,
            "ArrowRight",
            "ArrowRight",
            "s",
            "ArrowDown",
            "ArrowRight",
        )
        bounty.locator('[data-action="square 8 2"]').click()
        bounty.locator('[data-action="square 3 9"]').click()
        expect(bounty.get_by_role("status")).to_contain_text("(3, 9)")
        bounty.screenshot(path=images / "bounty.png")
        for _ in range(13):
            tsuro.get_by_role("button", name="✓ legal").first.click()
            press(page, tsuro, "Enter")
        command(page, "apputils:change-theme", theme="JupyterLab Dark")
        page.wait_for_timeout(3000)
        tsuro.screenshot(path=images / "tsuro.png")


def at_the_desk(page, course, images):
    with jupyterlab(course) as lab:
        lab.open(page, "marking/tsuro-rules-you.ipynb")
        command(page, "notebook:run-all-cells")
        page.frame_locator(".gk-desk iframe").get_by_text("is simulated").wait_for()
        page.keyboard.type("13")
        expect(page.locator("[data-part=score]")).to_have_text("9 / 20")
        page.locator(".gk-desk").screenshot(path=images / "desk.png")


def main(images):
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        course = Path(folder, "course")
        subprocess.run([sys.executable, "-m", "autograder", "demo", course], check=True)
        page = local_page(browser, 1180, 1250)
        page.goto((course / "reports" / "bounty.html").as_uri())
        page.get_by_text("is treated as a saved corner").first.click()
        page.screenshot(path=images / "report.png")
        at_the_desk(local_page(browser, 1280, 900), course, images)
        in_jupyterlab(page, course, images)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parent / "images"))
