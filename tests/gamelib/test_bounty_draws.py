"""Bounty's suites, under the rules that `draw` gives to students."""

import runpy
import shutil
from random import Random

import pytest

from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from gamelib.bounty.rules import RECTANGLES, SIZES, Rules
from tests.autograder.authoring.test_rules import SHIPPED, set_rules, text_of

draw = runpy.run_path(str(SHIPPED / "hidden" / "wording.py"))["draw"]
DRAWS = [draw(Random(seed)) for seed in range(1000)]
# Only these two rules shape the random cases, so one draw of each pair stands for all.
BY_SHAPE = {(rules["size"], rules["rectangle"]): rules for rules in DRAWS}
QUICK = [(10, 7), (16, 20)]


def bounty_with(rules, tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "source" / "bounty")
    set_rules(folder, **rules)
    return folder


def test_draws_are_valid_and_have_every_shape_but_the_public_one():
    for rules in map(Rules.from_table, DRAWS):
        assert rules.levels and not set(rules.letters) & set("lrudswp")
    allowed = {(size, n) for size in SIZES for n in RECTANGLES if Rules(size).shapes(n)}
    assert set(BY_SHAPE) == {(size, n) for size, n in allowed if n != 9}


def test_the_notebook_states_every_drawn_rule(tmp_path):
    rules = BY_SHAPE[12, 14]
    line = 'require_rules(size=12, rectangle=14, letters="{letters}", levels={levels})'
    assert line.format(**rules) in text_of(bounty_with(rules, tmp_path))


@pytest.mark.parametrize(
    ("size", "rectangle"),
    [pytest.param(*it, marks=() if it in QUICK else pytest.mark.slow) for it in sorted(BY_SHAPE)],
)
def test_both_right_answers_earn_everything(size, rectangle, tmp_path):
    answers = Answers(bounty_with(BY_SHAPE[size, rectangle], tmp_path))
    assignment, alternative = answers.assignment, {}
    exec("\n".join(answers.alternative().values()), alternative)
    suite = Suite(assignment, hidden=True)
    for names in answers.model()._names, alternative:
        checker = Checker(suite, local_link(assignment, names))
        assert sum(checker.run(question).score for question in assignment.questions) == 100
