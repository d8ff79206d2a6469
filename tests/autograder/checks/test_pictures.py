"""An Expected picture is one that the reference really reaches, whatever the student wrote."""

import json
import runpy
import shutil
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
from tests.helpers import ROOT, edit

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]
LAST_MOVES = json.loads((ROOT / "notebooks" / "tsuro-board" / "last_moves.json").read_text())


class Shown(NamedTuple):
    calls: int  # how many had been made
    raised: list[str]  # the classes of the last call's error
    actual: dict | None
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
            calls, failure = len(record.calls), record.calls and record.calls[-1].failure
            pair = record._pictures.get(calls, [None, None])
            shown.append(Shown(calls, failure.kinds if failure else [], *pair, any(scenes[1:])))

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


def copy_of(name, tmp_path):
    """Some checks save time by drawing only a wrong answer. The copy's draw the reference too."""
    folder = shutil.copytree(ROOT / "notebooks" / name, tmp_path / "source" / name)
    for path in folder.glob("test_*.py"):
        path.write_bytes(path.read_bytes().replace(b"if answer != expected:", b"if True:"))
    return folder


def is_same(expected, actual):
    """xboard's Expected is the moment before its last tile, with the reference's answer.

    test_fair_marks.py holds each of those stored moves to the reference.
    """
    move = {key: expected.get(key) for key in ["state", "pending", "previews"]}
    if actual and move["pending"] and move in LAST_MOVES.values():
        return expected["caption"] == actual.get("caption")
    return expected == actual


def fault_of(shown, references):
    """`references` are the pictures that the same check takes of the reference."""
    alike = [each for each in references if each.calls == shown.calls]
    offered = [each.expected for each in alike if each.was_offered]
    if shown.expected is None:
        return "the Expected scene is not whole"
    if shown.expected.get("caption") == "Nobody is asked":  # the reference's game is over by now
        is_last = shown.expected["state"] == alike[-1].actual["state"]
        return None if is_last else f"the reference does not end in {shown.expected}"
    if offered and shown.expected not in offered:
        return f"the reference is not shown {shown.expected}"
    if any(is_same(shown.expected, each.actual) for each in alike):
        return None
    if any(shown.expected.get("caption") in each.raised for each in alike):
        return None  # the reference has no state to draw, and the picture names its error
    return f"the reference does not reach {shown.expected}"


def false_pictures(folder, pictures_of, most_bugs=None):
    """`most_bugs` is for each question."""
    answers = Answers(folder)
    suite = Suite(replace(answers.assignment, seconds=1))
    faults, drawn = [], set()
    with importing_from(answers.assignment):
        reference = runpy.run_path(str(folder / "hidden" / "reference.py"))
        for question in suite.checks:
            if question == "strategy":  # any strategy may be right, and its games take long
                continue
            right = pictures_of(suite, reference, question)
            runs = {"the reference": right}
            for bug in [bug for bug in answers.bugs if bug.question == question][:most_bugs]:
                runs[bug.name] = pictures_of(suite, answers.model(bug.name)._names, question)
            for who, run in runs.items():
                offered = [(check, it) for check in run for it in run[check] if it.was_offered]
                for check, shown in offered:
                    drawn.add(check)
                    if fault := fault_of(shown, right[check]):
                        faults.append(f"{check}, with {who}: {fault}")
    assert len(drawn) > sum(map(len, suite.checks.values())) / 2
    return faults


@pytest.mark.parametrize("name", NAMES)
def test_with_the_reference_and_one_bug_for_each_question(name, pictures_of, tmp_path):
    assert false_pictures(copy_of(name, tmp_path), pictures_of, most_bugs=1) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_with_every_seeded_bug(name, pictures_of, tmp_path):
    assert false_pictures(copy_of(name, tmp_path), pictures_of) == []


@pytest.mark.slow
@pytest.mark.parametrize("rules", [(12, 12, "adws"), (10, 20, "zqxj"), (16, 7, "dlru")])
def test_with_other_rules_for_bounty(rules, pictures_of, tmp_path):
    folder = copy_of("bounty", tmp_path)
    set_rules(folder, **dict(zip(["size", "rectangle", "letters"], rules, strict=True)))
    assert false_pictures(folder, pictures_of, most_bugs=0) == []


def test_a_collected_bounty_that_is_still_drawn_is_found(pictures_of, tmp_path):
    folder = copy_of("bounty", tmp_path)
    edit(folder / "test_bounty.py", "draw(player=(2, 0), bounties=[])", "draw(player=(2, 0))")
    (fault,) = false_pictures(folder, pictures_of, most_bugs=0)
    assert fault.startswith("test_function_of_score, with the reference: the reference does not")


def test_only_a_bounty_that_is_known_to_differ_is_ringed():
    def with_a_bounty(bounty):
        return picture.snapshot(None) | {"bounties": [(4, 1, picture.label(bounty))]}

    right = with_a_bounty(add(5))
    assert picture._differences(with_a_bounty(lambda score: score + 5), right) == set()
    assert picture._differences(with_a_bounty(5), right) == {(4, 1)}
    assert picture._differences(with_a_bounty(abs), picture.snapshot(None)) == {(4, 1)}


@pytest.mark.parametrize(
    ("question", "old", "new", "words", "drawn"),
    [
        ("start", "SIZE for _ in range(SIZE)", "9 for _ in range(9)", "10 items, not 9", "ing: 19"),
        ("producer", "add(5)", "5", "bounties[4][1] is 5. It should be a function", '"700">5<'),
        (
            "suggest_move",
            "return route",
            "self.move(route); return route",
            "stayed at",
            "at (2, 4)",
        ),
    ],
)
def test_the_words_and_the_picture_both_show_the_mistake(question, old, new, words, drawn):
    answers = Answers(ROOT / "notebooks" / "bounty")
    answers.cells[f"{question}-answer"] = answers.cells[f"{question}-answer"].replace(old, new)
    link = local_link(answers.assignment, answers.model()._names)
    checks = Suite(answers.assignment).run(question, link, {}).checks
    first = next(check for check in checks if not check.passed)
    last = first.steps[-1]
    assert words in first.message
    assert drawn in picture.draw(last.actual) and drawn not in picture.draw(last.expected)


def test_a_snapshot_from_the_students_process_is_not_taken_on_trust():
    sent = {"walls": [(1, 2), (10**9, 0)], "bounties": [(3, 4, 5), ({0}, 0, "")], "score": b"7"}
    sent |= {"player": (0.5, 1), "saved": [2, 2], "rules": (10**9, 9, "lrud")}
    scene = picture.snapshot_through(lambda *_: sent, None, picture.USUAL)
    assert scene == {
        "walls": [(1, 2)],
        "bounties": [(3, 4, "5")],
        "player": None,
        "saved": (2, 2),
        "score": "b'7'",
    }
