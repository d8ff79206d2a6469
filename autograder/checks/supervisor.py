"""Runs a notebook's cells unattended, so that one stray statement does not cost a whole answer."""

import ast
import builtins
import os
import sys
import traceback
from collections.abc import Callable, Collection
from types import CodeType
from typing import Any

from gamelib.guard import NoKeyboard, OutOfTime, TimeLimit, describe, no_keyboard, own_frames

from .notebook import CHECKED_ELSEWHERE

STOPS_AT_FULL_LIMIT = 2  # after that many, a statement gets a tenth of the time


class Supervisor:
    """Takes over how an IPython shell runs each top-level statement.

    One that waits for input, exits, or passes a limit is skipped. In a test cell it is an error.
    """

    def __init__(self, shell: Any, patience: float | None = None) -> None:
        self.shell, self.patience = shell, patience
        self.announce: Callable[[int, int], object] = lambda statement, line: None
        self.prepare(seconds=30)
        self._test_files: set[str] = set()
        self._stderr_write = sys.stderr.write
        shell.run_code = self._run_code
        shell.ast_transformers.append(self)
        shell.input_transformers_cleanup.insert(0, _keep_line_numbers)
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        builtins.__dict__["_honest"] = _honest
        os._exit = _exit_only_forks(os._exit)  # type: ignore[assignment]
        os.environ[CHECKED_ELSEWHERE] = "1"
        sys.stderr.write = self._write_stderr  # type: ignore[method-assign]

    def prepare(self, seconds: float, test: bool = False, skip: Collection[int] = ()) -> None:
        """Get ready for the next cell. `skip` numbers the statements that ended a process."""
        self.seconds, self.test, self.skip = seconds, test, skip
        self.notes: list[str] = []
        self.stopped: list[int] = []
        self.stops = self.statement = self.line = self.last_line = 0
        self.exhausted = False

    def report(self) -> dict[str, Any]:
        """How the last cell went, and the line it got to."""
        return {
            name: getattr(self, name) for name in ("notes", "stopped", "last_line", "exhausted")
        }

    def visit(self, cell: ast.Module) -> ast.Module:
        """In a test cell, refuse a value that claims to equal everything."""
        for statement in ast.walk(cell) if self.test else ():
            for node in ast.walk(statement) if isinstance(statement, ast.Assert) else ():
                if isinstance(node, ast.Compare):
                    node.left, *node.comparators = map(_vetted, [node.left, *node.comparators])
            if isinstance(statement, ast.Call) and "equal" in ast.unparse(statement.func).lower():
                statement.args = [
                    a if type(a) is ast.Starred else _vetted(a) for a in statement.args
                ]
        return cell

    def _write_stderr(self, text: str) -> int:
        """To nbgrader, stderr fails a test. That is fair only if the test itself wrote it."""
        if self.test:
            frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
            modules = [frame.f_globals.get("__name__") for frame in frames]
            cells = {f.f_code.co_filename for f in frames if f.f_globals is self.shell.user_ns}
            if "warnings" in modules or "_py_warnings" in modules or cells - self._test_files:
                return sys.stdout.write(text)
        return self._stderr_write(text)

    async def _run_code(self, code: CodeType, result: Any = None, *, async_: bool = False) -> bool:
        """Run one statement, and say whether the cell must stop."""
        self.statement += 1
        lines = [line for *_, line in code.co_lines() if line] or [1]
        self.line, self.last_line = min(lines), max(lines)
        if self.statement in self.skip:
            return False
        if self.test:
            self._test_files.add(code.co_filename)
        self.announce(self.statement, self.line)
        builtins.input = no_keyboard  # a kernel puts its own back before each cell
        seconds = self.seconds / (1 if self.stops < STOPS_AT_FULL_LIMIT else 10)
        try:
            with TimeLimit(seconds, self.patience):
                value = eval(code, self.shell.user_global_ns, self.shell.user_ns)
                if async_:
                    await value
        except (OutOfTime, NoKeyboard, SystemExit, MemoryError) as error:
            self.stops += isinstance(error, OutOfTime)
            self.stopped.append(self.statement)
            if isinstance(error, MemoryError) and not self.patience:
                self.exhausted = True  # the memory may never come back, so the grader starts anew
                return True
            self.notes.append(f"line {self.line} was stopped. {describe(error)}")
            return self._fail(error, result) if self.test else False
        except BaseException as error:
            return self._fail(error, result)
        return False

    def _fail(self, error: BaseException, result: Any) -> bool:
        if result is not None:
            result.error_in_exec = error
        lines = [f"Line {f.lineno}, in {f.name}: {f.line}" for f in own_frames(error)[-10:]]
        self.shell._showtraceback(type(error), describe(error), [*lines, describe(error)])
        return True


def _keep_line_numbers(lines: list[str]) -> list[str]:
    """IPython drops blank lines at the top. Only a cell magic or an indent needs it to."""
    top = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return (
        lines if "".join(lines[top:]).startswith(("%%", " ", "\t")) else ["#\n"] * top + lines[top:]
    )


def _exit_only_forks(real_exit: Callable[[int], Any]) -> Callable[[int], Any]:
    me = os.getpid()
    return lambda status: sys.exit(status) if os.getpid() == me else real_exit(status)


def _vetted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant):
        return node
    return ast.copy_location(ast.Call(ast.Name("_honest", ast.Load()), [node], []), node)


def _honest(value: Any, depth: int = 2) -> Any:
    if depth and type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            _honest(item, depth - 1)
    elif getattr(type(value).__eq__, "__module__", None) == "__main__":
        try:
            claims = value == object()
        except Exception:  # an __eq__ that expects its own kind is no lie
            claims = False
        if claims is True:
            raise AssertionError(f"this {type(value).__name__} claims to equal everything")
    return value
