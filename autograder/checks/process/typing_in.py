"""Run a program with lines typed into it. This runs in the student's process."""

import builtins
import io
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import ExitStack, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any
from unittest.mock import patch

from autograder.cells import parse
from autograder.checks.calls.origins import is_library
from autograder.checks.calls.protocol import Namespace
from autograder.files import decode

from .advice import delete_the_raise
from .failures import Unwritten

MOST_SHOWN = 1_000_000  # characters
_INPUTS = ("input", "raw_input", "no_keyboard")  # Python's, a kernel's, and ours


class _NoMoreLines(BaseException):
    """`except Exception` cannot hide it, so a loop that asks again and again ends."""


class Terminal(io.TextIOBase):
    """The screen and the keyboard. What is typed shows, as it does in a real one."""

    encoding = "utf-8"

    def __init__(self, lines: list[str]) -> None:
        self.waiting, self.asked_for_more = list(lines), False
        self._screen = io.StringIO()

    @property
    def screen(self) -> str:
        return self._screen.getvalue()

    def write(self, text: str) -> int:
        self._screen.write(text[: MOST_SHOWN - self._screen.tell()])
        return len(text)

    def input(self, prompt: object = "") -> str:
        if self.asked_for_more:
            raise _NoMoreLines
        self.write(str(prompt))
        if not self.waiting:
            self.asked_for_more = True
            raise _NoMoreLines
        return self.readline().removesuffix("\n")

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        """As `sys.stdin`, it simply ends."""
        line = f"{self.waiting.pop(0)}\n" if self.waiting else ""
        self.write(line)
        return line

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))


def type_into(
    program: Callable[..., Any] | str, lines: list[str], *arguments: Any
) -> tuple[str, int, bool]:
    """The screen, how many lines were left unread, and whether it asked for more."""
    terminal, printed = Terminal(lines), sys.stdout
    run = _script(program) if isinstance(program, str) else program
    try:
        with (
            patch.object(builtins, "input", terminal.input),
            patch.object(sys, "stdin", terminal),
            redirect_stdout(terminal),
            _under_their_names_too(terminal, getattr(run, "__globals__", {})),
            suppress(_NoMoreLines, SystemExit),
        ):
            run(*arguments)
    finally:
        printed.write(terminal.screen)  # for the report, even if it raised an error
    return terminal.screen, len(terminal.waiting), terminal.asked_for_more


def _under_their_names_too(terminal: Terminal, own: Namespace) -> ExitStack:
    """After `ask = input` or `from sys import stdout`, the student's code holds the real ones."""

    def swapped(name: str, value: Any) -> Any:
        if name in ("stdin", "stdout") and isinstance(value, io.TextIOBase):
            return terminal
        is_ours = callable(value) and is_library(getattr(value, "__module__", None))
        return terminal.input if is_ours and getattr(value, "__name__", "") in _INPUTS else value

    stack = ExitStack()
    for namespace in own, vars(sys.modules["__main__"]):
        for name, value in list(namespace.items()):
            if swapped(name, value) is not value:
                stack.callback(namespace.__setitem__, name, value)
                namespace[name] = swapped(name, value)
            elif type(value) is FunctionType and value.__defaults__:
                stack.callback(setattr, value, "__defaults__", value.__defaults__)
                value.__defaults__ = tuple(swapped("", each) for each in value.__defaults__)
    return stack


def _script(file: str) -> Callable[..., None]:
    if not Path(file).is_file():
        raise Unwritten(file)
    names = {"__name__": "__main__", "__file__": file, "exit": sys.exit, "quit": sys.exit}
    return partial(run_script, file, decode(Path(file).read_bytes()), os.path.abspath(file), names)


def run_script(title: str, source: str, file: str, names: Namespace) -> None:
    code = compile(parse(source) or source, file, "exec", dont_inherit=True)
    try:
        exec(code, names)
    except NotImplementedError as error:
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name != "<module>":
            raise
        lines = [text.strip() for text in source.split("\n")]
        is_last = not any(lines[line:])
        if is_last and lines[line - 2] == "# YOUR CODE HERE":
            raise Unwritten(title) from None
        raise AssertionError(delete_the_raise(line)) from None
