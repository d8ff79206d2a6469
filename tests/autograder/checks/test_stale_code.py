"""The checks test the code that is in the notebook now. A real kernel hears of each edit."""

import json
import os
import time

import pytest
from jupyter_client.manager import start_new_kernel

from tests.helpers import cell, notebook

SETTINGS = """format = 1
name = "a"
title = "A"
[questions.f]
title = "F"
points = 4
provides = ["f"]
[questions.size]
title = "Size"
points = 4
provides = ["Box.size"]
"""
SUITE = """import pytest
@pytest.mark.question("f")
def test_f(student):
    assert student.f() == 1
@pytest.mark.question("size")
def test_size(student):
    assert student.Box().size() == 1
"""
RESET = """%reset -f
from autograder.checks import check, keeps_methods, method_of, summary
from autograder.checks import stale_code
from autograder.checks.process import cell_log, methods
for kept in (cell_log.ran, cell_log.deleted, methods._added, stale_code._last_checked): kept.clear()
"""
BOX = "@keeps_methods\nclass Box:\n    pass"
WHOLE_BOX = "@keeps_methods\nclass Box:\n    def size(self): return 1"
SIZE = "@method_of(Box)\ndef size(self):\n    return 1"
BLANK = "@method_of(Box)\ndef size(self):\n    raise NotImplementedError()"
HELPER, F = "def one(): return 1", "def f(): return one()"


class Editor:
    def __init__(self, client, path):
        self.client, self.path = client, path

    def run(self, name, source, deleted=()):
        """Gives what the cell showed. A cell with no name is from an editor that sends no ids."""
        metadata = {"cellId": name, "deletedCells": list(deleted)} if name else {}
        request = self.client.session.msg(
            "execute_request", {"code": source, "silent": False}, metadata=metadata
        )
        self.client.shell_channel.send(request)
        shown = {}
        while True:
            message = self.client.get_iopub_msg(timeout=60)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            if message["content"].get("execution_state") == "idle":
                return shown.get("text/plain", "")
            shown = shown or message["content"].get("data", {})

    def follow(self, steps):
        """`name: source` runs a cell, `-name` deletes one, and a list is saved as the notebook."""
        deleted = []
        for step in steps:
            if isinstance(step, list):
                self.path.write_bytes(notebook(*map(cell, [RESET, *step])))
                os.utime(self.path, (time.time(), time.time()))  # a file's own clock is coarse
            elif step.startswith("-"):
                deleted.append(step[1:])
            else:
                shown, deleted = self.run(*step.split(": ", 1), deleted), []
        return shown


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a")
    (folder / "assignment.toml").write_text(SETTINGS)
    (folder / "test_a.py").write_text(SUITE)
    environment = os.environ | {"JPY_SESSION_NAME": "mine.ipynb"}
    environment.pop("AUTOGRADER_CHECKS_RUN_OUTSIDE", None)
    manager, client = start_new_kernel(
        cwd=folder, env=environment, extra_arguments=["--Kernel.stop_on_error_timeout=0"]
    )
    yield Editor(client, folder / "mine.ipynb")
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def editor(running):
    running.path.unlink(missing_ok=True)
    running.run("setup", RESET)
    return running


GONE = {
    "a method is emptied": ("size", "", f"a: {BOX}", f"b: {SIZE}", f"b: {BLANK}"),
    "and its class run again": ("size", "", f"a: {BOX}", f"b: {SIZE}", f"b: {BLANK}", f"a: {BOX}"),
    "a method is deleted": ("size", "old size", f"a: {BOX}", f"b: {SIZE}", "b: 1", f"a: {BOX}"),
    "its cell is deleted": ("size", "old size", f"a: {BOX}", f"b: {SIZE}", "-b"),
    "it loses its decorator": ("size", "old size", f"a: {BOX}", f"b: {SIZE}", f"b: {SIZE[16:]}"),
    "it was assigned": ("size", "old size", f"a: {BOX}", "b: Box.size = lambda it: 1", "-b"),
    "a helper is renamed": ("f", "old one", f"a: {HELPER}\n{F}", f"a: def uno(): return 1\n{F}"),
    "a variable is renamed": ("f", "old n,", "a: n = 1", "b: def f(): return n", "a: m = 1"),
    "an import is deleted": ("f", "old e,", "a: from math import e", "b: f = lambda: e // 2", "-a"),
    "a value was made by it": (
        "f", "made with one", f"a: {HELPER}", "b: n = one()", "c: def f(): return n", "-a"
    ),
    "a later try is deleted": ("f", "defines it now", "a: f = int", "b: f = lambda: 1", "-b"),
    "a helper no longer runs": ("f", "SyntaxError", f"a: {HELPER}", f"b: {F}", "a: def one(): 1 +"),
    "it is not reached": ("f", "ZeroDivision", f"a: {HELPER}", f"b: {F}", f"a: 1/0\n{HELPER}"),
    "a cell is cleared and saved": ("f", "old one", f"a: {HELPER}", f"b: {F}", ["", F]),
    "no ids are sent": ("size", "old size", f": {BOX}", f": {SIZE}", f": {BLANK}", [BOX, BLANK]),
    "an edit is only saved": ("f", "but not run", f"a: {HELPER}", f"b: {F}", ["one = 2", F]),
}  # fmt: skip


@pytest.mark.parametrize("case", GONE)
def test_removed_code_earns_nothing(editor, case):
    question, words, *steps = GONE[case]
    told = editor.follow([*steps, f"check: check({question!r})"])
    assert ": 0 / 4 points" in told and words in told
    assert ("Careful" in told) == bool(words)  # an emptied method is simply gone
    assert words in editor.run("summary", "summary()")


STILL_THERE = {
    "a blank under a whole class": ("size", f"a: {WHOLE_BOX}", f"b: {BLANK}", f"b: {BLANK}"),
    "the class's own is under it": (
        "size", f"a: {WHOLE_BOX}", f"b: {SIZE.replace('1', '2')}", f"b: {BLANK}"
    ),
    "it moves into the class": ("size", f"a: {BOX}", f"b: {SIZE}", f"a: {WHOLE_BOX}", "-b"),
    "a blank under another cell": ("size", f"a: {BOX}", f"b: {SIZE}", f"c: {BLANK}", f"c: {BLANK}"),
    "a blank in the same cell": ("size", f"a: {BOX}", *[f"b: {SIZE}\n{BLANK}"] * 2),
    "it moves to another cell": ("f", f"a: {HELPER}\n{F}", f"b: {HELPER}", f"a: {F}"),
    "a split is saved": ("f", f"a: {HELPER}\n{F}", [HELPER, F], f"a: {F}"),
    "a copy is deleted": ("f", f"a: {HELPER}\n{F}", f"b: {HELPER}", "-b"),
    "a deletion is undone": ("f", f"a: {HELPER}\n{F}", "-a", f"a: {HELPER}\n{F}"),
    "an error below it": ("f", f"a: {HELPER}\n{F}", f"a: \n\n{HELPER}\n{F}\n1/0"),
    "it moves to a module": ("f", "a: e = 2", "b: f = lambda: e // 2", "a: from math import *"),
    "the saved file is older": ("f", ["def f(): pass"], f"a: {HELPER}\n{F}"),
    "a builtin was covered": ("f", "a: len = 3", "-a", "b: def f(): return len('a')"),
    "it is timed": ("f", f"a: {HELPER}\n{F}", f"a: %%time\n{HELPER}\n{F}"),
}  # fmt: skip


@pytest.mark.parametrize("case", STILL_THERE)
def test_code_that_is_there_is_checked_without_a_word(editor, case):
    question, *steps = STILL_THERE[case]
    told = editor.follow([*steps, f"check: check({question!r})"])
    assert ": 4 / 4 points" in told and "Careful" not in told


def test_with_no_ids_and_nothing_saved_an_emptied_method_is_doubted(editor):
    told = editor.follow([f": {BOX}", f": {SIZE}", f": {BLANK}", ": check('size')"])
    assert "size was blank when it was last run" in told
    assert "Careful" not in editor.follow([[BOX, SIZE, BLANK], ": check('size')"])


def test_what_the_answer_does_not_use_is_not_mentioned_and_nothing_is_lost(editor):
    wrong = "def f():\n    n = 2\n    return n"
    told = editor.follow(["try: n = 7", "try: n + 1", f"a: {wrong}", "check: check('f')"])
    assert ": 0 / 4 points" in told and "Careful" not in told
    assert json.loads(editor.run("try", "n")) == 7
