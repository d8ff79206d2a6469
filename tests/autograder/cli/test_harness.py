import sys

import pytest

from tests.helpers import ROOT, SCRIPTS, autograder


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "1-in.json").write_text("[]")
    (tmp_path / "1-out.json").write_text('[[2, 0], "red", "E", 1, 1]', encoding="utf-16")
    return tmp_path


def test_our_harness_passes_our_board_tests():
    folder = ROOT / "notebooks/tsuro-board/hidden/board-tests"
    assert "5 passed, 0 failed" in autograder("harness", folder, "--", SCRIPTS / "xboard")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("""print('[[2,90],\\n"red","E",1,1.0]')""", "1 passed"),
        ("""print('[[2,0],"red","F",1,1]')""", 'output[2]: expected "E", got "F"'),
        ("""print('[[2,0],"red","E",1,true]')""", "expected 1, got true"),
        ("print('red')", "cannot be read: line 1"),
        ("pass", "got []"),
        ("1 / 0", "status 1: ZeroDivisionError"),
        ("import time; time.sleep(99)", "did not finish within 2 s"),
        ("while True: print('x' * 999)", "printed more than"),
    ],
)
def test_each_difference_is_explained(pair, program, words):
    command = ["harness", pair, "--seconds=2", "--", sys.executable, "-c", program]
    assert words in autograder(*command, status=int(words != "1 passed"))


def test_a_missing_half_or_program_is_an_error(pair):
    assert "cannot be run" in autograder("harness", pair, "--", pair / "absent", status=1)
    (pair / "2-in.json").write_text("[]")
    assert "2-out.json, to make a pair" in autograder("harness", pair, "--", "true", status=1)
