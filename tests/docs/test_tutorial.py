"""Follow the tutorial, and compare what each command prints with what the page shows."""

import doctest
import os
import re
import shlex
import subprocess
import sys

from tests.helpers import ROOT, autograder, read_csv

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
AFTER_INSTALLING = PAGE[PAGE.index("## Make a course") :]
STEP = re.compile(r"```sh\n(?P<commands>.*?)```\n(?:\n```text\n(?P<shown>.*?)```)?", re.DOTALL)


def type_in(command):
    program, *arguments = shlex.split(command)
    if program == "autograder":
        return autograder(*arguments)
    if program == "cd":
        os.chdir(*arguments)
        return ""
    if program == "python":
        program = sys.executable
    return subprocess.check_output([program, *arguments], encoding="utf-8-sig")


def matches(shown, printed):
    """On the page, "..." stands for any text, and long lines are wrapped."""
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, printed, flags)


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    checkout = tmp_path / "kit"
    checkout.mkdir()
    (checkout / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(checkout)

    for step in STEP.finditer(AFTER_INSTALLING):
        printed = "".join(type_in(command) for command in step["commands"].splitlines())
        assert matches(step["shown"] or "", printed), f"{step['commands']}printed:\n{printed}"

    # 102 passes one of the four checks of a 40-point question. 103 loses a 60-point question.
    marks = {row[1]: float(row[-1]) for row in read_csv("upload.csv")[1:]}
    assert marks == {"101": 100, "102": 60 + 40 / 4, "103": 100 - 60}
    for path in re.findall(r"`((?:source|release|feedback|reports)/[^`]+)`", PAGE):
        assert os.path.exists(path), path
