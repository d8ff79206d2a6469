"""A check on a program that talks."""

from collections.abc import Callable, Sequence
from typing import Any

from autograder.checks.calls.protocol import Operation
from autograder.checks.compare.showing import listed
from autograder.checks.fixture.student import Student, trial_of
from autograder.checks.process.typing_in import type_into


def conversation(
    student: Student,
    program: Callable[..., Any] | str,
    *typed: object,
    arguments: Sequence[Any] = (),
) -> str:
    """Type these lines into a function or a `.py` file, and give all that a terminal would show.

    A function is called with the `arguments`.
    It fails if the program asks for more lines than these, or ends without reading them all.
    """
    trial, lines = trial_of(student), [str(line) for line in typed]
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


def _lines(lines: list[str]) -> str:
    return f"the line {listed(lines)}" if len(lines) == 1 else f"the lines {listed(lines)}"
