"""Making a course with all, some or none of our assignments."""

from pathlib import Path

import pytest

from autograder.authoring.editions import RECORD
from tests.helpers import autograder, run


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listed(folder):
    return sorted(path.name for path in Path(folder).glob("*"))


def test_only_adds_those_named_with_their_games_tours():
    said = autograder("init", "c", "--only", "tsuro-rules", "--only", "tsuro-board")
    assert said.endswith("autograder release tsuro-board\n")
    assert listed("c/source") == ["tsuro-board", "tsuro-rules"]
    assert listed("c/explore") == ["tournament.ipynb", "tsuro.ipynb"]
    assert Path("c/source/tsuro-rules", RECORD).exists()
    Path("c/explore/tsuro.ipynb").write_text("mine")
    said = autograder("init", "c", "--only", "bounty", "--only", "tsuro-rules")
    assert "added: bounty." in said
    assert Path("c/explore/bounty.ipynb").exists()
    assert Path("c/explore/tsuro.ipynb").read_text() == "mine"


def test_an_empty_course_is_ready_for_an_assignment_of_ones_own(monkeypatch):
    assert autograder("init", "c", "--empty").endswith("autograder new NAME\n")
    assert listed("c") == ["course-format.json", "gradebook.db", "nbgrader_config.py", "source"]
    monkeypatch.chdir("c")
    assert "none of our assignments" in autograder("upgrade")
    autograder("new", "mine")
    assert listed("source") == ["mine"]


def test_a_bad_choice_writes_nothing():
    assert "Choose from: bounty, tsuro-board" in autograder("init", "c", "--only", "x", status=1)
    assert "not both" in autograder("init", "c", "--only", "bounty", "--empty", status=2)
    assert listed(".") == []


@pytest.mark.slow
def test_stock_nbgrader_releases_a_working_assignment_straight_after_init():
    autograder("init", "c", "--only", "bounty")
    run("nbgrader", "generate_assignment", "bounty", cwd="c")
    assert Path("c/release/bounty/autograder/checks/suites/suite.py").exists()
    assert not Path("c/release/bounty/hidden").exists()
