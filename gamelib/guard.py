"""Call someone else's function so that a loop, an exit or a flood of prints does no harm.

This is protection from accidents. Class grading adds a process boundary around it.
"""

import builtins
import io
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, NamedTuple, NoReturn

from .timelimit import PATIENCE, Endless, OutOfTime, TimeLimit

__all__ = ["PATIENCE", "OutOfTime", "TimeLimit", "attempt", "describe"]

MOST_PRINTED = 2_000  # characters kept from one call
TOO_SLOW = "It ran out of time before it had finished."

Settings = list[tuple[object, str, object]]  # a module, one of its names, and a value for it


class Attempt(NamedTuple):
    value: Any
    error: BaseException | None
    printed: str


def attempt(
    action: Callable[[], Any], seconds: float = 1, patience: float | None = PATIENCE
) -> Attempt:
    """Run `action`, and report what it returned, raised and printed.

    It gets `seconds` of processor time, or `patience` times as long if it is only waiting.
    """
    return attempt_within(TimeLimit(seconds, patience), action, MOST_PRINTED)


def attempt_within(limit: TimeLimit, action: Callable[[], Any], most_printed: int) -> Attempt:
    sink = Sink(most_printed)
    harmless: Settings = [
        (sys, "stdout", sink),
        (sys, "stderr", sink),
        (builtins, "input", no_keyboard),
        (os, "_exit", sys.exit),
    ]
    for name in ("exit", "quit"):
        if _ends_jupyter(name):
            harmless.append((sys.modules["__main__"], name, sys.exit))
    originals = [(module, name, vars(module)[name]) for module, name, _ in harmless]
    try:
        _set_all(harmless)
        value, error = limit.run(action)
    finally:
        _set_all(originals)
    return Attempt(value, error, sink.text)


def _set_all(settings: Settings) -> None:
    for module, name, value in settings:
        vars(module)[name] = value


def _ends_jupyter(name: str) -> bool:
    """Whether this name in the notebook is still Jupyter's own way to shut the kernel down."""
    value = vars(sys.modules["__main__"]).get(name)
    return type(value).__name__.endswith("ExitAutocall")


class Sink(io.TextIOBase):
    """A stream that keeps only the start of what is written to it."""

    def __init__(self, most: int = MOST_PRINTED) -> None:
        self.text, self._most = "", most

    def write(self, text: str) -> int:
        if len(self.text) < self._most:
            self.text = (self.text + text)[: self._most]
        return len(text)


class NoKeyboard(BaseException):
    """Raised by `input()` where nobody is there to type. `except Exception` cannot hide it."""


def no_keyboard(prompt: object = "") -> NoReturn:
    raise NoKeyboard("input() was called, but nobody is there to type")


def describe(error: BaseException) -> str:
    """One line on what went wrong."""
    if isinstance(error, Endless):
        return "It ran out of time. Is there a loop that never ends?"
    if isinstance(error, OutOfTime):
        return TOO_SLOW
    if isinstance(error, MemoryError):
        return "It ran out of memory. Is there a list that grows for ever?"
    if isinstance(error, SystemExit):
        return "It called exit(). Use return to leave a function."
    if isinstance(error, NoKeyboard):
        return "It called input(), but nobody is there to type."
    message = attempt(lambda: str(error)).value or ""  # even its __str__ is not ours
    return f"{type(error).__name__}: {message[:500]}".removesuffix(": ")


advisers: list[Callable[[BaseException], str]] = []  # a notebook's checks add theirs


def explained(error: BaseException) -> list[str]:
    """What a failed check would say of this error: what it is, where, and what it may mean."""
    return [describe(error), *own_lines(error), *advice_for(error)]


def advice_for(error: BaseException) -> list[str]:
    advice = [attempt(partial(advise, error)).value for advise in advisers]
    return list(filter(None, advice))


def is_own(frame: FrameType) -> bool:
    """Whether a call is in the user's own notebook or script, and not in a library."""
    file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    return not (
        file.startswith((os.path.dirname(os.__file__), "<frozen"))
        or "site-packages" in file
        or "dist-packages" in file
        or module.startswith(("gamelib.", "autograder."))
    )


def own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """The part of a traceback that is in such calls."""
    return [
        traceback.FrameSummary(frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_own(frame)
    ]


def own_lines(error: BaseException) -> list[str]:
    """The last few of those frames, as text."""
    return [f"in {f.name}, line {f.lineno}: {f.line}" for f in own_frames(error)[-5:]]
