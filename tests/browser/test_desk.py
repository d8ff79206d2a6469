"""Two markers on one JupyterLab."""

import os
import signal
from contextlib import chdir

import psutil
import pytest
from playwright.sync_api import expect

from autograder.desk.opening import route
from tests.essays import essay_course, stored, submit
from tests.helpers import autograder, exported
from tests.lab import command, jupyterlab, local_page, wait_for_kernel

HOSTILE = """<img src="http://example.invalid/x.png" onerror="parent.document.title='taken'">
<script>parent.document.title='taken'</script> ![](http://example.invalid/y.png) **Answer {}**"""


def sit(lab, browser, marker):
    page = local_page(browser)
    lab.visit(page, route(lab.root / "marking" / f"lab-{marker}.ipynb", lab.root))
    wait_for_kernel(page)
    start(page)
    return page


def start(page):
    command(page, "notebook:run-all-cells")
    expect(answer(page)).to_contain_text("Answer")


def answer(page):
    return page.frame_locator(".gk-desk iframe").locator("strong")


def part(page, name):
    return page.locator(f".gk-desk [data-part={name}]")


@pytest.mark.slow
def test_two_markers_share_a_class_and_lose_nothing(browser, tmp_path):
    with chdir(tmp_path):
        course = essay_course(tmp_path)
        for student in "abc":
            submit(course, student, HOSTILE.format(student))
        autograder("grade", "lab")
        autograder("mark", "lab", "--no-browser", "--marker", "ada", "--marker", "bob")
    with jupyterlab(tmp_path) as lab:
        ada, bob = sit(lab, browser, "ada"), sit(lab, browser, "bob")
        hers, his = (answer(page).inner_text()[-1] for page in (ada, bob))
        (last,) = set("abc") - {hers, his}

        ada.keyboard.type("12c")
        ada.keyboard.type("Good, 1 and 2.\nYes.")
        ada.keyboard.press("Escape")
        ada.keyboard.press("Enter")
        expect(answer(ada)).to_have_text(f"Answer {last}")
        assert stored(course, hers) == (
            10,
            "- (+6) Both signs\n- (+4) Zero\n\nGood, 1 and 2.\nYes.",
        )
        expect(part(ada, "comment")).to_have_value("")
        expect(part(ada, "draft")).to_be_hidden()
        expect(part(bob, "progress")).to_have_text("1 of 3 marked")

        answer(bob).click()  # keys work from inside the answer too
        bob.keyboard.press("1")
        expect(part(bob, "score")).to_have_text("6 / 10")
        bob.get_by_label("Edit: Both signs").click()
        bob.get_by_label("The item's points").fill("5")
        bob.keyboard.press("Enter")
        expect(part(bob, "score")).to_have_text("5 / 10")
        assert stored(course, hers)[0] == 9
        if folder := os.environ.get("SCREENSHOTS"):
            bob.screenshot(path=f"{folder}/desk.png")
        assert not ada.refused and not bob.refused and "taken" not in bob.title()
        bob.close()

        kernel = ada.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.id")
        ours = psutil.Process().children(recursive=True)
        (process,) = (p for p in ours if p.status() != "zombie" and kernel in " ".join(p.cmdline()))
        process.send_signal(signal.SIGSTOP)
        ada.keyboard.type("cTyped as it died")
        expect(part(ada, "problem")).to_contain_text("Not saved yet")
        process.kill()
        ada.locator(".jp-Dialog .jp-mod-accept").click()
        wait_for_kernel(ada)
        command(ada, "notebook:run-all-cells")
        ada.get_by_text("Use it for this answer").click()
        ada.keyboard.press("0")
        expect(part(ada, "progress")).to_have_text("3 of 3 marked")
        assert stored(course, last) == (0, "Typed as it died")
        ada.close()
    with chdir(tmp_path):
        assert [exported("lab")[s][1] for s in (hers, his, last)] == ["29", "25", "20"]
