"""An Expected picture is one that the reference really reaches, whatever the student wrote."""

import runpy
import shutil
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pytest

from autograder.checks.fixture.record import CallRecord
from autograder.checks.fixture.trial import Trial
from autograder.checks.suites.collecting import importing_from
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from gamelib.bounty import add, picture
from tests.autograder.authoring.test_rules import set_rules
from tests.helpers import ROOT

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]


class Shown(NamedTuple):
    calls: int  # how many were made before it
    actual: dict
    expected: dict | None
    was_offered: bool  # the check gave an Expected scene, though it may not be whole


@pytest.fixture
def pictures_of(monkeypatch):
    """Every picture that a question's public checks take, and not only the last of each call."""
    shown = []

    def spy_on(method):
        real = getattr(CallRecord, method)

        def spy(record, *scenes):
            real(record, *scenes)
            if pair := record._pictures.get(len(record.calls)):
                shown.append(Shown(len(record.calls), *pair, any(scenes[1:])))

        monkeypatch.setattr(CallRecord, method, spy)

    def pictures(suite, names, question):
        link, by_check = local_link(suite.assignment, names), {}
        with suite._running(link):
            unused = Trial(link)  # only a replay of some trial takes pictures
            unused.close()
            for item in suite.checks[question]:
                shown.clear()
                with suite._trial(item, link, first_run=unused):
                    by_check[item.name] = list(shown)
        return by_check

    spy_on("show")
    spy_on("_photograph")
    return pictures


def faults(shown, references):
    """`references` are the pictures that the same check takes of the reference."""
    alike = [each for each in references if each.calls == shown.calls]
    offered = [each.expected for each in alike if each.was_offered]
    if shown.expected is None:
        yield "the Expected scene is not whole"
    elif shown.expected not in [each.actual for each in alike]:
        yield f"the reference does not reach {shown.expected}"
    elif offered and shown.expected not in offered:
        yield f"the reference is not shown {shown.expected}"


def false_pictures(name, pictures_of, choose, folder=None):
    answers = Answers(folder or ROOT / "notebooks" / name)
    suite = Suite(replace(answers.assignment, seconds=1))
    found, compared = [], 0
    with importing_from(answers.assignment):
        reference = runpy.run_path(str(answers.assignment.folder / "hidden" / "reference.py"))
        bugs = defaultdict(list)
        for bug in answers.bugs:
            bugs[bug.question].append(bug.name)
        for question in suite.checks:
            if question == "strategy":  # any strategy may be right, and its games take long
                continue
            right = pictures_of(suite, reference, question)
            runs = {"the reference": right}
            for bug in choose(bugs[question]):
                runs[bug] = pictures_of(suite, answers.model(bug)._names, question)
            for who, run in runs.items():
                for check, pictures in run.items():
                    for each in (each for each in pictures if each.was_offered):
                        compared += 1
                        found += [f"{check}, with {who}: {it}" for it in faults(each, right[check])]
    assert compared > 20
    return found


@pytest.mark.parametrize("name", NAMES)
def test_with_the_reference_and_one_bug_for_each_question(name, pictures_of):
    assert false_pictures(name, pictures_of, lambda bugs: bugs[:1]) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_with_every_seeded_bug(name, pictures_of):
    assert false_pictures(name, pictures_of, list) == []


@pytest.mark.slow
@pytest.mark.parametrize("rules", [(12, 12, "adws"), (10, 20, "zqxj"), (16, 7, "dlru")])
def test_with_other_rules_for_bounty(rules, pictures_of, tmp_path):
    folder = shutil.copytree(ROOT / "notebooks" / "bounty", tmp_path / "source" / "bounty")
    set_rules(folder, **dict(zip(["size", "rectangle", "letters"], rules, strict=True)))
    assert false_pictures("bounty", pictures_of, lambda bugs: [], folder) == []


def test_only_a_bounty_that_is_known_to_differ_is_ringed():
    def with_a_bounty(bounty):
        return picture.snapshot(None) | {"bounties": [(4, 1, picture.label(bounty))]}

    right = with_a_bounty(add(5))
    assert picture._differences(with_a_bounty(lambda score: score + 5), right) == set()
    assert picture._differences(with_a_bounty(5), right) == {(4, 1)}
    assert picture._differences(with_a_bounty(abs), picture.snapshot(None)) == {(4, 1)}
