"""Run a program with lines typed into it. This runs in the student's process."""

import builtins
import io
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

from autograder.files import decode

from .failures import Unwritten

MOST_SHOWN = 1_000_000  # characters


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

    def input(self, prompt: object = "", /) -> str:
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
            suppress(_NoMoreLines, SystemExit),
        ):
            run(*arguments)
    finally:
        printed.write(terminal.screen)  # for the report, even if it raised an error
    return terminal.screen, len(terminal.waiting), terminal.asked_for_more


def _script(file: str) -> Callable[..., None]:
    if not Path(file).is_file():
        raise Unwritten(file)
    code = compile(decode(Path(file).read_bytes()), str(Path(file).resolve()), "exec")
    names = {"__name__": "__main__", "__file__": file, "exit": sys.exit, "quit": sys.exit}
    return lambda: exec(code, names)
