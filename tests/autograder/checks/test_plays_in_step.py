"""A play runs in the student's process, and yet it sees the suite's data as the check does."""

import pytest

from autograder.checks.assignment.settings import Assignment
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite, local_link

SETTINGS = """
format = 1
name = "sums"
title = "Sums"
[questions.total]
title = "Totals"
points = 1
provides = ["total", "added"]
"""
SUITE = """
import pytest
from autograder.checks import play_against
from autograder.checks.process.direct import Direct

pytestmark = pytest.mark.question("total")
MODEL = Direct({"total": sum, "added": sum})
NAME, NAMES, NUMBERS, PRINTED = "total", ["total"], [1, 2], []

class Box:
    def __iter__(self):
        return iter([3, 4])

BOX = Box()

def by_name(code, case):
    yield code[NAME]([case])

def by_list(code, case):
    yield code[NAMES[0]]([case])

def with_numbers(code, case):
    yield code.total(NUMBERS)

def counting_lines(code, case):
    before = len(PRINTED)
    yield code.total([case]), len(PRINTED) - before

def with_a_box(code, case):
    yield code.total(BOX)

@pytest.mark.parametrize("name", ["total", "added"])
def test_rebound(student, name):
    global NAME
    NAME = name
    play_against(MODEL, student, by_name, [5])

@pytest.mark.parametrize("name", ["total", "added"])
def test_changed(student, name):
    NAMES[0] = name
    play_against(MODEL, student, by_list, [5])

def test_left_alone(student):
    play_against(MODEL, student, with_numbers, [0])
    assert NUMBERS == [1, 2]

def test_numbers(student):
    play_against(MODEL, student, with_numbers, [0])

def test_quiet(student, monkeypatch):
    monkeypatch.setattr("builtins.print", lambda *words: PRINTED.append(words))
    play_against(MODEL, student, counting_lines, [7])

def test_box(student):
    play_against(MODEL, student, with_a_box, [0])
"""
MERGES = """
def total(numbers):
    result = sum(numbers)
    if numbers == [1, 2]:
        numbers[:] = [3]
    return result
"""


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sums")
    (folder / "assignment.toml").write_text(SETTINGS)
    (folder / "test_sums.py").write_text(SUITE)
    return Suite(Assignment.load(folder), hidden=True)


@pytest.mark.parametrize(
    ("slip", "failing"),
    [
        ("", []),
        ("added = len", ["test_rebound[added]", "test_changed[added]"]),
        (MERGES, ["test_left_alone"]),
        ("total = lambda n: sum(n) if type(n) is list else 0", ["test_box"]),
        ("total = lambda numbers: print(numbers) or sum(numbers)", ["test_quiet"]),
        ("", []),  # after all of those
    ],
)
def test_a_play_is_always_as_the_check_has_it(suite, slip, failing):
    names = {}
    exec(f"total = added = lambda numbers: sum(numbers)\n{slip}", names)
    checks = Checker(suite, local_link(suite.assignment, names)).run("total").checks
    assert [check.id.partition("::")[2] for check in checks if not check.passed] == failing
