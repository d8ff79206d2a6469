"""The `[rules]` table of the bounty assignment."""

import json
import re
import runpy
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from autograder.authoring.courses import init_course
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.course.rules import save_rules
from autograder.course.source import read_source
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.model import Job
from gamelib.bounty.rules import require_rules
from tests.helpers import ROOT, autograder, edit, run

SHIPPED = ROOT / "notebooks" / "bounty"
TWELVE = {"size": 12, "rectangle": 12, "letters": "adws"}


def set_rules(folder, **rules):
    """Replace the whole table."""
    path = folder / "assignment.toml"
    table = "".join(f"{name} = {json.dumps(value)}\n" for name, value in rules.items())
    others = re.sub(r"(?m)^\[rules\]\n(.+\n)*", "", path.read_text())
    path.write_text(f"{others}\n[rules]\n{table}")


@pytest.fixture
def bounty(tmp_path):
    return Path(shutil.copytree(SHIPPED, tmp_path / "source" / "bounty"))


def text_of(folder):
    return "\n".join(cell.source for cell in read_source(folder / "bounty.ipynb").cells)


def mark(folder, names):
    assignment = Answers(folder).assignment
    checker = Checker(Suite(assignment, hidden=True), local_link(assignment, names))
    return sum(checker.run(question).score for question in assignment.questions)


def test_no_default_is_left_in_the_text_the_model_answer_or_the_bugs(bounty):
    set_rules(bounty, size=13, rectangle=15, letters="hjkn")
    text = text_of(bounty) + "\n".join(bug.name for bug in Answers(bounty).bugs)
    not_rules = r"10 points|## 9\.|\(10\)|\+10 at"
    left = re.findall(r"\b(?:9|10|ten|nine)\b|[\"`][lrud]+[\"`]", re.sub(not_rules, "", text))
    assert left == []
    assert "a 13 by 13 grid" in text and '`move("jjn")` goes right, right, down' in text
    assert "2 × 7 = 14 squares: nothing" in text and "makes 2 × 8 = 16 squares" in text
    assert text.count("\n. . w        . . w") == 5  # with the first row and the last two, 8


def test_the_saved_notebook_follows_each_change_and_comes_back_the_same(bounty):
    for rules in TWELVE, {"rectangle": 20, "letters": "dlru"}, {"size": 16, "rectangle": 7}, {}:
        set_rules(bounty, **rules)
        save_rules(bounty)
        saved = json.loads((bounty / "bounty.ipynb").read_bytes())["cells"]
        shutil.copy(SHIPPED / "bounty.ipynb", fresh := bounty / "fresh.json")
        assert ["".join(c["source"]) for c in saved] == [c.source for c in read_source(fresh).cells]
    assert (bounty / "bounty.ipynb").read_bytes() == (SHIPPED / "bounty.ipynb").read_bytes()


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        *(({"size": size}, "from 10 to 16") for size in (9, 17, 12.0, "12", True)),
        *(({"rectangle": n}, "from 7 to 20") for n in (6, 21, 9.0, [9])),
        ({"rectangle": 11}, "not one of 11, 13, 17, 19: no rectangle on a 10 by 10 grid"),
        *(
            ({"letters": letters}, "four different small letters")
            for letters in ("aaws", "ADWS", "adw", "adwsx", "ad 1", "adwé", list("adws"), 4)
        ),
        ({"sise": 12}, "`sise` is not a rule"),
    ],
)
def test_rules_that_cannot_work_are_refused(bounty, rules, words):
    set_rules(bounty, **rules)
    with pytest.raises(KitError, match=words):
        Answers(bounty)


def test_an_assignment_without_rules_refuses_the_table(tmp_path):
    folder = Path(shutil.copytree(ROOT / "notebooks" / "tsuro-rules", tmp_path / "tsuro-rules"))
    set_rules(folder, size=12)
    with pytest.raises(KitError, match="no rules to vary"):
        read_source(folder / "tsuro-rules.ipynb")
    with pytest.raises(KitError, match="no rules to vary"):
        save_rules(folder)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("a 10 by 10 grid", "a 10 x 10 grid", "no longer says “a 10 by 10 grid”"),
        ("require_rules()", "pass", "Put the require_rules line back"),
    ],
)
def test_a_notebook_that_cannot_follow_is_refused(bounty, old, new, words):
    edit(bounty / "bounty.ipynb", old, new)
    assert new in text_of(bounty)
    set_rules(bounty, size=12)
    with pytest.raises(KitError, match=words):
        text_of(bounty)


def test_a_notebook_stops_beside_checks_of_other_rules(bounty):
    set_rules(bounty, **TWELVE)
    with chdir(bounty):
        require_rules(**TWELVE)
        with pytest.raises(RuntimeError, match=r"written for Rules\(size=10"):
            require_rules()


def test_stock_nbgrader_does_not_mark_by_rules_that_were_not_released(bounty, monkeypatch):
    shutil.copytree(bounty, bounty.parents[1] / "release" / "bounty")
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    Answers(bounty)
    set_rules(bounty, **TWELVE)
    with pytest.raises(KitError, match="rules that students were given"):
        Answers(bounty)


@pytest.mark.parametrize("rules", [(10, 20, "zqxj"), (16, 7, "dlru")])
def test_the_reference_earns_everything_at_the_corners(bounty, rules):
    set_rules(bounty, **dict(zip(TWELVE, rules, strict=True)))
    assert mark(bounty, runpy.run_path(str(bounty / "hidden" / "reference.py"))) == 100


def test_the_public_answer_earns_under_70_even_with_its_own_settings(quick_course):
    course = quick_course
    init_course(course.root, ["bounty"])
    set_rules(folder := course.source("bounty"), **TWELVE)
    master = load_master(course, "bounty")
    own = {
        "bounty.ipynb": (SHIPPED / "bounty.ipynb").read_bytes(),
        "assignment.toml": (SHIPPED / "assignment.toml").read_bytes(),
    }
    jobs = [
        Job("pasted", submission(master, Answers(SHIPPED).cells), is_for_staff=True),
        Job("edited", own, is_for_staff=True),
    ]
    with LocalPool(master, 1) as pool:
        results = {result.student: result for result in pool.grade(jobs)}
    marks = {name: sum(result.scores.values()) for name, result in results.items()}
    assert [name for name in marks if results[name].doubts] == ["edited"]
    assert "other rules: the default rules, where yours are size=12" in results["edited"].doubts[0]
    assert mark(folder, Answers(folder).model()._names) == 100
    assert 50 <= marks["pasted"] == marks["edited"] < 70


@pytest.mark.slow
@pytest.mark.parametrize("rules", [(12, 12, "adws"), (10, 20, "zqxj"), (16, 7, "dlru")])
def test_verify_passes_and_the_source_notebook_runs(course, rules):
    set_rules(course.source("bounty"), **dict(zip(TWELVE, rules, strict=True)))
    lines = autograder("verify", "bounty", "--mutants", "0").splitlines()
    assert [line[:2] for line in lines[:-1]] == ["ok"] * 7
    assert "Success" in run("nbgrader", "validate", "source/bounty/bounty.ipynb")
