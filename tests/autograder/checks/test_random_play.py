"""Random play against the model answer: what it finds, and what it must not charge for."""

import shutil
from random import Random

import pytest

from autograder.authoring.supplying import supply_kit
from autograder.checks.assignment.settings import Assignment
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.random_play import random_cases
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.engine.grader import grade
from autograder.errors import KitError
from autograder.files import write_files
from autograder.model import Job
from tests.helpers import cell, notebook

SETTINGS = """
format = 1
name = "sums"
title = "Sums"
seconds = 0.1
[questions.total]
title = "Totals"
points = 1
provides = ["total"]
"""
SUITE = '''
import pytest
from autograder.checks.process.direct import Direct
from autograder.checks.suites.random_play import play_against, random_cases

MODEL = Direct({"total": sum})

def draw(chance):
    return chance.choices(range(1, 100), k=8)

def play(code, numbers):
    yield code.total(numbers)

@pytest.mark.question("total")
def test_totals(student):
    """Totals are right."""
    play_against(MODEL, student, play, random_cases(20, draw), lambda numbers: 0 not in numbers)
'''
SPIN = "import time\ndef spin(seconds):\n    end = time.process_time() + seconds\n"
SPIN += "    while time.process_time() < end: pass\n"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sums")
    (folder / "assignment.toml").write_text(SETTINGS)
    (folder / "test_sums.py").write_text(SUITE)
    return Suite(Assignment.load(folder), hidden=True)


def outcome(suite, body):
    names = {}
    exec(f"{SPIN}def total(numbers):\n    {body}", names)
    (check,) = Checker(suite, local_link(suite.assignment, names)).run("total").checks
    return check


@pytest.mark.parametrize(
    "body",
    [
        "return sum(numbers)",
        "return float(sum(numbers))",
        "return sum(numbers.pop() for _ in numbers[:])",
        "spin(0.01); return sum(numbers)",  # so all the cases together take over the limit
    ],
)
def test_a_right_answer_passes(suite, body):
    assert outcome(suite, body).passed


@pytest.mark.parametrize(
    ("body", "call", "message"),
    [
        ("return sum(n for n in numbers if n < 90)", "total([90])", "is 0. It should be 90."),
        ("return float(sum(numbers[:2]))", "total([1, 1, 1])", "is 2.0. It should be 3."),
        ("return __import__('fractions').Fraction(sum(numbers[:2]))", "total([1, 1, 1])", "be 3."),
        ("return sum(numbers[:2])", "total([1, 1, 1])", "is 2. It should be 3."),
        ("return sum(numbers) + 0 // (len(numbers) < 2)", "total([1, 1])", "ZeroDivisionError"),
    ],
)
def test_a_failure_is_shrunk_to_the_smallest_valid_case(suite, body, call, message):
    check = outcome(suite, body)
    assert [step.call for step in check.steps] == [call]
    assert message in check.message
    assert check.shows_its_case


def test_a_result_that_claims_to_equal_everything_fails(suite):
    assert not outcome(suite, "return type('Any', (), {'__eq__': lambda *_: True})()").passed


def test_a_hang_is_reported_as_one(suite):
    check = outcome(suite, "spin(60 * (max(numbers) > 95)); return sum(numbers)")
    assert "ran out of time" in check.message
    assert check.steps[-1].outcome == "did not finish"


def test_the_same_code_fails_in_the_same_way_even_if_it_uses_chance(suite):
    body = "import random; return sum(numbers) + (random.random() < 0.7)"
    first, second = (outcome(suite, body) for _ in range(2))
    assert first == second
    assert not first.passed


def test_cases_depend_only_on_the_name_and_arguments_of_their_draw():
    def draw(chance, least):
        return number if (number := chance.random()) > least else None

    chance = Random("draw (0.5,)")
    drawn = [chance.random() for _ in range(50)]
    assert random_cases(3, draw, 0.5) == [number for number in drawn if number > 0.5][:3]
    with pytest.raises(KitError, match="draw gave 0 cases"):
        random_cases(1, draw, 1)


@pytest.fixture(scope="module")
def graded(nim, tmp_path_factory):
    """The real marking of a `total` that first does something."""
    course = Course(shutil.copytree(nim.root, tmp_path_factory.mktemp("sums") / "course"))
    other = '@pytest.mark.question("total")\ndef test_none(student): assert student.total([]) == 0'
    book = notebook(
        cell("## Totals (2 points)", kind="markdown"),
        cell("### BEGIN SOLUTION\ndef total(numbers): return sum(numbers)\n### END SOLUTION"),
        cell("from autograder.checks import check\ncheck('total')"),
    )
    files = {"sums.ipynb": book, "test_sums.py": (SUITE + other).encode()}
    write_files(course.folder("source", "sums"), files | {"assignment.toml": b"seconds = 0.1"})
    supply_kit(course.source("sums"))
    master = load_master(course, "sums")

    def graded(first):
        answer = f"{SPIN}def total(numbers):\n    {first}\n    return sum(numbers)"
        return grade(master, Job("ada", submission(master, {"total-answer": answer})))

    return graded


@pytest.mark.parametrize(
    ("accident", "words"), [("spin(60)", "ran out of time"), ("os.abort()", "crashed")]
)
def test_in_grading_an_accident_costs_only_the_checks_that_meet_it(graded, accident, words):
    result = graded(f"import os; 99 in numbers and {accident}")
    play, other = result.checks["total"]
    assert (play.passed, other.passed) == (False, True)
    assert words in play.message
    assert result.status.has_marks


def test_in_grading_a_slow_right_answer_loses_nothing(graded):
    """Each call is within the limit, though all 20 together are not."""
    assert graded("spin(0.02)").scores == {"total": 2}
