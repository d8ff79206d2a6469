"""A released folder has only part of gamelib. Its boards must manage with that."""

import subprocess
import sys
import tomllib

import pytest

from autograder.files import write_files
from autograder.kit import kit_files
from tests.helpers import ROOT

SHOW = """
from gamelib import views
try:
    print(views.{}.view["status"])
except TypeError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("assignment", "board", "told", "withheld"),
    [
        ("bounty", "BountyBoard()", "try BountyBoard(Game)", "bounty/game"),
        ("tsuro-board", "CaseBuilder()", "as in board=Board", "tsuro/board"),
        ("tsuro-rules", "TsuroBoard()", "White to play [3, 0]. 3 tiles", "tsuro/rules"),
        ("tsuro-referee", "TsuroBoard()", "White to play [3, 0] ✓ legal", "tsuro/referee"),
    ],
)
def test_a_board_given_no_code(tmp_path, assignment, board, told, withheld):
    settings = tomllib.loads((ROOT / "notebooks" / assignment / "assignment.toml").read_text())
    files = kit_files(tuple(settings["modules"]))
    assert f"gamelib/{withheld}.py" not in files
    write_files(tmp_path, files)
    command = [sys.executable, "-X", "utf8", "-c", SHOW.format(board)]
    assert told in subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
