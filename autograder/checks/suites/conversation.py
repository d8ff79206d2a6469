"""A check on a program that talks."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from autograder.checks.assignment.programs import label
from autograder.checks.calls.protocol import Operation
from autograder.checks.compare.showing import listed
from autograder.checks.fixture.student import Student, trial_of
from autograder.checks.process.programs import key_of
from autograder.checks.process.typing_in import type_into
from autograder.errors import KitError


def conversation(
    student: Student,
    program: Callable[..., Any] | str,
    *typed: object,
    arguments: Sequence[Any] = (),
) -> str:
    """Type these lines into a program, and give all that a terminal would show.

    It is the name of a `### PROGRAM` cell or of a `.py` file, or a function, given the `arguments`.
    It fails if the program asks for more lines than these, or ends without reading them all.
    """
    trial, lines = trial_of(student), [str(line) for line in typed]
    if isinstance(program, str):
        program = _file(student, program) if program.endswith(".py") else _cell(student, program)
    trial.record.clear()  # only the conversation that fails is shown
    screen, unread, asked_for_more = trial.ask(
        Operation.RUN, "", type_into, program, lines, *arguments
    )
    if asked_for_more:
        given = f"after {_lines(lines)}" if lines else "where there is nothing to type"
        raise AssertionError(f"It asks for more input than it should. It asked again {given}.")
    if unread:
        left = _lines(lines[-unread:])
        raise AssertionError(f"It asks for less input than it should. It never read {left}.")
    return str(screen)


def _cell(student: Student, name: str) -> Any:
    try:
        return student[key_of(name)]
    except AttributeError:
        if os.environ.get("NBGRADER_EXECUTION") == "autograde":  # which restores no such line
            raise KitError(f"No cell has the line {label(name)}. Put it back.") from None
        raise


def _file(student: Student, file: str) -> str:
    """At marking, checks run in a copy of the author's folder, and the student's code elsewhere."""
    if not trial_of(student).link.is_local and Path(file).exists():
        raise KitError(
            f"{file} is in the assignment's folder, so students would be given it, and be marked "
            f"on it. Delete it, and put its text in an answer cell that begins %%writefile {file}"
        )
    return file


def _lines(lines: list[str]) -> str:
    return f"the line {listed(lines)}" if len(lines) == 1 else f"the lines {listed(lines)}"
