"""The workers' part of class events. An assignment's own hooks say what is played or tested."""

import runpy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from autograder.checks.assignment.settings import HIDDEN
from autograder.checks.calls.protocol import Namespace
from autograder.checks.fixture.link import Link
from autograder.checks.fixture.student import Student
from autograder.checks.fixture.trial import Halt, Trial
from autograder.checks.suites.collecting import importing_from
from autograder.engine.grader import Grader, grader_for
from autograder.errors import KitError, Unreadable
from autograder.files import Files
from autograder.model import Master

NOT_WRITTEN = "not written"
_THEIRS = (Exception, Halt, SystemExit)


class Game(NamedTuple):
    players: list[str]
    ranks: list[list[str]]
    expelled: list[str]
    picture: str
    captions: list[str]


@lru_cache(maxsize=2)
def _hooks(grader: Grader, event: str) -> Namespace:
    if grader.suite is None:
        raise KitError("Only an assignment with suites can have class events.")
    with importing_from(grader.suite.assignment):
        return runpy.run_path(str(grader.suite.assignment.folder / HIDDEN / f"{event}.py"))


@contextmanager
def _link_to(grader: Grader, files: Files) -> Iterator[Link]:
    with grader.loaded(files) as session:
        yield grader.link(session)


def _reason(error: BaseException, trial: Trial | None) -> str:
    failure = trial and (trial.failure_of(error) or trial.record.blank)
    if isinstance(error, KitError) and not failure:  # our fault, so nobody is left out for it
        raise error
    if not failure:
        return str(error)[:200]
    if failure.is_unwritten and not failure.advice:
        return NOT_WRITTEN
    return " ".join([failure.message[:200], *failure.lines[-1:], failure.advice]).strip()


def setting(master: Master, task: tuple[str, str]) -> tuple[Any, dict[str, bool]]:
    """A value from an event's hooks, and the protections that are on."""
    event, name = task
    grader = grader_for(master)
    with grader.empty_session() as session:
        return _hooks(grader, event).get(name), session.current().protections


def try_out(master: Master, files: Files) -> str | None:
    """Why this submission cannot enter the tournament, if it cannot."""
    grader = grader_for(master)
    enter = _hooks(grader, "tournament")["try_out"]
    trial = None
    try:
        with _link_to(grader, files) as link:
            enter(Student(trial := Trial(link)))
    except _THEIRS as error:
        return _reason(error, trial)
    return None


def play_table(master: Master, table: tuple[dict[str, Files | None], int]) -> list[Game]:
    """One game for each way round the table. Each student has a confined process of their own."""
    entrants, seed = table
    play = _hooks(grader_for(master), "tournament")["play"]
    with ExitStack() as stack:
        links = {
            name: files and stack.enter_context(_link_to(grader_for(master, seat), files))
            for seat, (name, files) in enumerate(entrants.items())
        }
        games, names = [], list(links)
        for turn in range(len(names)):
            order = names[turn:] + names[:turn]
            seated = {name: links[name] for name in order}
            students = {name: link and Student(Trial(link)) for name, link in seated.items()}
            played = {"players": order, **play(students, seed)}
            games.append(Game(*(played[name] for name in Game._fields)))
        return games


def collect_tests(master: Master, files: Files) -> tuple[list[tuple[str, Any]], str | None]:
    """A student's valid tests, each with its description, and what was wrong with the rest."""
    grader = grader_for(master)
    hooks, trial = _hooks(grader, "testfest"), None
    try:
        with _link_to(grader, files) as link:
            tests = hooks["tests_of"](Student(trial := Trial(link)))
        valid = [
            (hooks["describe"](test), _plain(test)) for test in tests if hooks["is_valid"](test)
        ]
    except _THEIRS as error:
        return [], _reason(error, trial)
    return valid, f"{len(tests) - len(valid)} invalid or wrong" if len(valid) < len(tests) else None


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def run_tests(master: Master, task: tuple[Files, list[Any]]) -> dict[int, str] | str:
    """What a student's code gave for each test that it fails, or why it could not be tried."""
    files, tests = task
    grader = grader_for(master)
    fault, faults, unwritten = _hooks(grader, "testfest")["fault"], {}, 0
    try:
        with _link_to(grader, files) as link:
            for number, test in enumerate(tests):
                trial = Trial(link)
                try:
                    if wrong := fault(Student(trial), test):
                        faults[number] = wrong[:200]
                except _THEIRS as error:
                    faults[number] = _reason(error, trial)
                unwritten += faults.get(number) == NOT_WRITTEN or bool(trial.record.blank)
                trial.close()
    except Unreadable as error:
        return str(error)
    return NOT_WRITTEN if unwritten == len(tests) else faults


def picture(master: Master, test: Any) -> str:
    return str(_hooks(grader_for(master), "testfest")["picture"](test))
