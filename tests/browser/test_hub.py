"""A week on the hub of `make hub`, from a student's fetch to their feedback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import psutil
import pytest
from playwright.sync_api import expect

from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import work
from tests.lab import local_page


@contextmanager
def make_hub(folder):
    command = [sys.executable, "-m", "autograder.demo.hub", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.match(r"Open (\S+) .* password (\w+)", line) for line in process.stdout)
            url, password = next(filter(None, found)).groups()
            yield SimpleNamespace(url=url, password=password)
            started = psutil.Process(process.pid).children(recursive=True)
            sockets = [s for p in started if p.is_running() for s in listening(p)]
            assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(90)
    left = psutil.wait_procs(started, timeout=5)[1]
    assert [p.cmdline() for p in left if p.status() != "zombie"] == []


def listening(process):
    return [s for s in process.net_connections() if s.status == "LISTEN"]


def log_in(browser, hub, name, path="lab"):
    page = local_page(browser)
    page.goto(f"{hub.url}/hub/login?next=/hub/user-redirect/{path}")
    expect(page.get_by_text("only for trying things out")).to_be_visible()
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(hub.password)
    page.keyboard.press("Enter")
    page.get_by_role("menuitem", name="Nbgrader").wait_for(timeout=180_000)
    page.locator("#jupyterlab-splash").wait_for(state="detached")
    return page


def picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/hub-{name}.png")


def press(page, name):
    page.get_by_role("button", name=re.compile(f"^{name}$", re.I)).click()


def dialog_says(page, words):
    expect(page.locator(".jp-Dialog")).to_contain_text(words, timeout=120_000)
    expect(page.locator(".jp-Dialog")).not_to_contain_text("Traceback")
    picture(page, words.split()[0].lower().strip("!"))
    page.locator(".jp-Dialog .jp-mod-accept").click()


def validate(page, words):
    page.locator(".assignment-notebooks-link").click()
    press(page, "Validate")
    dialog_says(page, words)


def latest_row(page, words):
    """Refresh the list until its last line has these words, and give the line."""
    row = page.locator("#submitted_assignments_list .item_name", has_text="receipt").last
    for _ in range(30):
        if re.search(words, row.inner_text()):
            return row.inner_text()
        page.wait_for_timeout(1000)
        page.locator("#refresh_assignments_list").click()
    pytest.fail(row.inner_text())


def open_feedback(page, file):
    press(page, "Fetch Feedback")
    page.get_by_text("(view feedback)").click()
    page.locator(".jp-DirListing-item", has_text=file).dblclick()
    return page.frame_locator(".jp-HTMLViewer:visible iframe")


def back_to_the_list(page):
    page.locator(".lm-TabBar-tab", has_text="Assignments").click()


@pytest.mark.slow
def test_a_student_hands_in_twice_and_reads_what_the_instructor_wrote(browser, tmp_path):
    with make_hub(tmp_path) as hub:
        course, folder = Course(tmp_path / "course"), tmp_path / "homes/student/bounty"
        python = [tmp_path / "students-python/bin/python", "-Ic"]
        assert subprocess.run([*python, "import student_exchange"]).returncode == 0
        assert subprocess.run([*python, "import gamelib"], capture_output=True).returncode == 1

        student = log_in(browser, hub, "student")
        student.get_by_role("menuitem", name="Nbgrader").click()
        student.get_by_role("menuitem", name="Assignment List").click()
        press(student, "Fetch")
        validate(student, "not attempted")

        press(student, "Submit")  # the blank notebook
        first = latest_row(student, r"\d+ of \d+")
        picture(student, "list")
        result = open_feedback(student, "latest result.html")
        expect(result.frame_locator("iframe").locator("main")).to_contain_text("check")
        picture(student, "result")

        back_to_the_list(student)
        write_files(folder, work(course, "bounty"))
        validate(student, "Success!")
        press(student, "Submit")
        second = latest_row(student, r"\b(\d+) of \1\b")
        assert first.split(".")[0] != second.split(".")[0] and "Mark" not in second

        teacher = log_in(browser, hub, "teacher", "lab/tree/marking/bounty-teacher.ipynb")
        mark(teacher)
        teacher.goto(f"{hub.url}/services/autograder/bounty")
        picture(teacher, "class")
        press(teacher, "Release marks")
        press(teacher, "Release marks now")

        latest_row(student, "Mark: 98 / 100")
        picture(student, "marked")
        feedback = open_feedback(student, "bounty.html")
        expect(feedback.get_by_text("Say why this works.")).to_be_visible()
        picture(student, "feedback")

        write_files(folder, {"more.py": b""})
        back_to_the_list(student)
        press(student, "Submit")
        dialog_says(student, "released")

        student.goto(f"{hub.url}/hub/home")
        press(student, "Services")
        student.get_by_role("link", name="autograder").click()
        expect(student.locator("main")).to_contain_text("98 / 100")
        assert student.refused == teacher.refused == []


def mark(teacher):
    """At the desk, on the teacher's own server."""
    expect(teacher.get_by_text("| Idle")).to_be_visible()
    teacher.locator(".jp-Cell .cm-content").first.click()
    teacher.keyboard.press("Shift+Enter")
    teacher.get_by_label("Go to a student, by name or id").fill("student")
    teacher.keyboard.press("Enter")
    desk = teacher.locator(".gk-desk")
    expect(desk.locator("[data-part=who]")).to_have_text("student")
    desk.locator("[data-part=marks] button", has_text="Moving").click()
    desk.locator("[data-part=other]").fill("-2")
    teacher.keyboard.press("Enter")
    expect(desk.locator("[data-part=headline]")).to_have_text("Final mark: 98 / 100")
    desk.locator("[data-part=comment]").fill("Say why this works.")
    teacher.keyboard.press("Escape")
    expect(desk.locator("[data-part=saved]")).to_contain_text("Saved")
    picture(teacher, "desk")
