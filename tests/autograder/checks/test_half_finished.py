"""In every state on the way to the answer, a student is told nothing that is false."""

import re
import sys
from random import Random

import pytest

from autograder.authoring.courses import init_course
from autograder.authoring.known_mistakes import with_known_mistakes
from autograder.checks.process import cell_log
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master

from .half_finished import honest_states, run_cells, states

NAMES = ["bounty", "tsuro-board", "tsuro-rules", "tsuro-referee"]
SAID_ONLY_OF = {
    "You have defined": "misspelt",
    "Delete the raise": "leftover raise",
    "@method_of": "not attached",
    "Did you forget return?": "no return",
    "write print for return": "no such slip is made",
    "Your own `except` hid": None,  # any slip, but never an honest state
    "This may be why": None,
}


@pytest.fixture(autouse=True)
def forget_cells():
    yield
    cell_log.ran.clear()


def falsehoods(state, result, titles):
    statuses = {check.status for check in result.checks}
    if result.name in state.untouched and not statuses <= {"not attempted", "passed"}:
        yield f"it is untouched, and has {sorted(statuses)}"
    if result.name in state.finished and not result.complete:
        yield "it is finished, and does not pass"
    for check in result.checks:
        said = f"{check.message} {check.advice}"
        if check.looks_like not in ("", state.slip):
            yield f"it is said to be “{check.looks_like}”"
        for name in set(re.findall(r"(\w+) is not written", said)) - state.unwritten:
            yield f"{name} is written: {said}"
        for words, slip in SAID_ONLY_OF.items():
            if words in said and not (state.slip == slip or (slip is None and state.slip)):
                yield said
        for title in re.findall(r"(?:fault lies in|This uses) “(.*?)”", said):
            if titles[title] in state.finished:
                yield said


def every_falsehood(source, choose):
    answers = Answers(source)
    suite, questions = Suite(answers.assignment), answers.assignment.questions
    titles = {question.title: name for name, question in questions.items()}
    found = []
    for state in choose(list(states(answers))):
        checker = Checker(suite, local_link(suite.assignment, run_cells(suite.assignment, state)))
        for name in [state.at, *sorted(state.untouched - {state.at})]:
            said = dict.fromkeys(falsehoods(state, checker.run(name), titles))
            found += [f"{state.name}: of {name}, {words}" for words in said]
    return found


def source_of(name, folder, monkeypatch):
    init_course(folder, [name])
    monkeypatch.setattr(sys, "path", [*sys.path, str(folder / "source" / name)])
    return Course(folder).source(name)


@pytest.mark.parametrize("name", NAMES)
def test_some_states(name, tmp_path, monkeypatch):
    def some(states):
        return Random(name).sample([it for it in states if it.at != "strategy"], 12)

    assert every_falsehood(source_of(name, tmp_path, monkeypatch), some) == []


def test_a_bug_is_not_named_in_a_half_written_rectangle(tmp_path, monkeypatch):
    source = source_of("bounty", tmp_path, monkeypatch)
    listed = source / "hidden" / "bugs.toml"
    bugs = listed.read_text().split("[[bug]]")
    listed.write_text("".join(f"[[bug]]{bug}" for bug in bugs if "both corners" in bug))
    with_known_mistakes(load_master(Course(tmp_path), "bounty"), source)

    def rectangles(states):
        simple = ("", "misspelt", "not attached")
        return [
            it
            for it in states
            if it.name.startswith("rectangle with parts (0") and it.slip in simple
        ]

    assert every_falsehood(source, rectangles) == []


@pytest.mark.parametrize(
    ("name", "question", "old", "new", "is_told"),
    [
        ("bounty", "bounties", "        self.check_bounty()\n", "", True),
        ("tsuro-board", "ports", "x + dx", "x - dx", False),  # only exit_port needs turn_port
    ],
)
def test_a_helper_that_is_never_called(name, question, old, new, is_told, tmp_path, monkeypatch):
    answers = Answers(source_of(name, tmp_path, monkeypatch))
    state = next(it for it in honest_states(answers) if question in it.finished)
    state.cells = [(at, source.replace(old, new)) for at, source in state.cells]
    suite = Suite(answers.assignment)
    result = suite.run(
        question, local_link(suite.assignment, run_cells(suite.assignment, state)), {}
    )
    assert not result.complete
    assert any("nothing in your code calls it" in c.advice for c in result.checks) == is_told


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_state_with_the_seeded_bugs_known(name, tmp_path, monkeypatch):
    source = source_of(name, tmp_path, monkeypatch)
    with_known_mistakes(load_master(Course(tmp_path), name), source)
    found = every_falsehood(source, lambda states: states)
    assert not found, "\n".join(found)
