"""A newer kit never changes the cases on which a released assignment is marked."""

import tarfile
from importlib import import_module
from pathlib import Path

from autograder.checks import random_cases
from autograder.files import write_files
from autograder.library import KEPT, games_of, installed_games, using_games
from autograder.migration.sources import migrated
from tests.helpers import ROOT, autograder, edit, exported, hand_in, work

SUITE = """
from gamelib.tsuro.numbering import SIZE
@pytest.mark.question("take")
def test_a_case_from_the_library(student):
    assert student.take(SIZE, 1) == SIZE - 1
"""


def test_grading_and_the_next_release_use_the_games_that_were_kept(quick_course):
    course = quick_course
    source = course.source("nim")
    with open(source / "hidden/test_nim_hidden.py", "a") as suite:
        suite.write(SUITE)
    write_files(source / "hidden" / KEPT, installed_games())
    edit(source / "hidden" / KEPT / "tsuro/numbering.py", "SIZE = 10", "SIZE = 11")  # as it was
    autograder("release", "nim", "--unproven")
    model = work(course, "nim")
    wrong_on_11 = b"\\n    if pile == 11: return 0\\n    return pile - stones"
    files = {"nim.ipynb": model["nim.ipynb"].replace(b"\\n    return pile - stones", wrong_on_11)}
    hand_in(course, "nim", "s1", files)
    autograder("grade", "nim")
    assert exported("nim") == {"s1": ("graded", "92")}  # one of the five checks of 40 points
    assert not list(Path("release/nim").rglob(KEPT))


def test_a_course_of_the_first_release_draws_the_positions_that_it_did(tmp_path):
    with tarfile.open(ROOT / "tests/promises/releases/d3bc7bb/course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")

    def first_hand():
        return next(import_module("gamelib.tsuro.samples").samples(1)).hand

    today = first_hand()
    with migrated(tmp_path / "source/tsuro-board") as source, using_games(games_of(source)):
        assert first_hand() == [31, 14] != today  # as a checkout of that release gives
    assert first_hand() == today


def test_random_cases_are_seeded_as_they_always_were():
    def numbers(chance, most):
        return chance.randrange(most)

    assert random_cases(4, numbers, 1000) == [93, 101, 336, 292]  # as a checkout of e3ee948 gives
