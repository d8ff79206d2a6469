"""The workers' part of class events. An assignment's own hooks say what is played or tested."""

import runpy
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

from autograder.checks.assignment import HIDDEN, KitError
from autograder.checks.errors import Halt, StudentError
from autograder.checks.handle import Student
from autograder.checks.suite import importing_from
from autograder.submissions.reading import Unreadable

from .grader import Grader, grader_for
from .job import Files, Master


@lru_cache(maxsize=2)
def _hooks(grader: Grader, event: str) -> dict[str, Any]:
    if grader.suite is None:
        raise KitError("Only an assignment with suites can have class events.")
    with importing_from(grader.suite.assignment):
        return runpy.run_path(str(grader.suite.assignment.folder / HIDDEN / f"{event}.py"))


def _reason(error: BaseException) -> str:
    if isinstance(error, KitError):  # our fault, so nobody should be left out for it
        raise error
    if not isinstance(error, StudentError | Halt):
        return str(error)[:200]
    return (
        "not written"
        if "NotImplementedError" in error.failure.kinds
        else error.failure.message[:200]
    )


def setting(master: Master, task: tuple[str, str]) -> tuple[Any, dict[str, bool]]:
    """A value from an event's hooks, and the protections that are on."""
    event, name = task
    grader = grader_for(master)
    with grader.running(next(iter(master.notebooks.values())), lambda: None) as runner:
        return _hooks(grader, event).get(name), runner.session().protections


def try_out(master: Master, files: Files) -> str | None:
    """Why this submission cannot enter the tournament, if it cannot."""
    grader = grader_for(master)
    enter = _hooks(grader, "tournament")["try_out"]
    try:
        with grader.loaded(files) as link:
            enter(Student(link))
    except (Exception, Halt) as error:
        return _reason(error)
    return None


def play_table(master: Master, table: tuple[dict[str, Files | None], int]) -> list[dict[str, Any]]:
    """One game for each way round the table. Each student has a confined process of their own."""
    entrants, seed = table
    play = _hooks(grader_for(master), "tournament")["play"]
    with ExitStack() as stack:
        links = {
            name: files and stack.enter_context(grader_for(master, seat).loaded(files))
            for seat, (name, files) in enumerate(entrants.items())
        }
        games, names = [], list(links)
        for turn in range(len(names)):
            order = names[turn:] + names[:turn]
            students = {name: Student(link) if (link := links[name]) else None for name in order}
            games.append({"players": order, **play(students, seed)})
        return games


def collect_tests(master: Master, files: Files) -> tuple[list[tuple[str, Any]], str | None]:
    """A student's valid tests, each with its description, and what was wrong with the rest."""
    grader = grader_for(master)
    hooks = _hooks(grader, "testfest")
    try:
        with grader.loaded(files) as link:
            tests = hooks["tests_of"](Student(link))
        valid = [
            (hooks["describe"](test), _plain(test)) for test in tests if hooks["is_valid"](test)
        ]
    except (Exception, Halt) as error:
        return [], _reason(error)
    return valid, f"{len(tests) - len(valid)} invalid or wrong" if len(valid) < len(tests) else None


def _plain(value: Any) -> Any:
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def run_tests(master: Master, task: tuple[Files, list[Any]]) -> dict[int, str] | str:
    """What a student's code gave for each test that it fails, or why it could not be tried."""
    files, tests = task
    grader = grader_for(master)
    fault, faults = _hooks(grader, "testfest")["fault"], {}
    try:
        with grader.loaded(files) as link:
            for number, test in enumerate(tests):
                try:
                    if wrong := fault(Student(link), test):
                        faults[number] = wrong[:200]
                except (Exception, Halt) as error:
                    faults[number] = _reason(error)
    except Unreadable as error:
        return str(error)
    return "not written" if list(faults.values()) == ["not written"] * len(tests) else faults


def picture(master: Master, test: Any) -> str:
    return str(_hooks(grader_for(master), "testfest")["picture"](test))
