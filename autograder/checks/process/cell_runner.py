"""How every cell runs unattended, in whichever IPython shell: a kernel's, or a terminal's."""

import ast
import builtins
import dis
import linecache
import os
import sys
import traceback
from collections.abc import Callable
from itertools import takewhile
from types import CodeType
from typing import Any

from autograder.checks.calls.import_time import excuse_imports
from autograder.checks.calls.protocol import Ending, Mishap, Reached, RunCell
from gamelib.guard import NoKeyboard, OutOfTime, describe, is_own, own_frames

from . import false_equality
from .cell_log import CHECKED_ELSEWHERE, keep_log, stopped
from .failures import missing_name
from .fair_limit import FairLimit
from .magics import Unwrapper
from .programs import keep_programs


class CellRunner:
    """Puts a time limit on each top-level statement, and notes how any failed.

    A cell ends at its first failure, as in any kernel, unless it is run as `forgiving`.
    """

    def __init__(self, shell: Any, patience: float | None = None) -> None:
        self.shell, self.patience = shell, patience
        self.announce: Callable[[Reached], object] = lambda reached: None
        self.on_error: Callable[[BaseException], object] = lambda error: None
        self.prepare(RunCell("", 30, False, [], False))
        self._lost: set[str] = set()  # names that skipped statements would have defined
        self._running = False
        self._stderr_write, self._show = sys.stderr.write, shell._showtraceback
        shell.run_code, shell._showtraceback = self._run_code, self._show_error
        shell.ask_exit = sys.exit  # a kernel's own exit() would take the later cells with it
        unwrapper = Unwrapper(shell, lambda: self.cell.forgiving and not self.cell.test)
        shell.input_transformers_cleanup[:0] = [unwrapper.unwrap, _keep_line_numbers]
        builtins.__dict__[false_equality.VETTER] = false_equality.honest
        os._exit = _exit_only_forks(os._exit)  # type: ignore[assignment]
        os.environ[CHECKED_ELSEWHERE] = "1"
        sys.stderr.write = self._write_stderr  # type: ignore[method-assign]
        excuse_imports()
        keep_log(shell)
        keep_programs(shell)

    def prepare(self, cell: RunCell) -> None:
        self.cell, self.statement, self.exhausted = cell, 0, False
        self.mishaps: list[Mishap] = []
        others = [each for each in self.shell.ast_transformers if each is not self]
        self.shell.ast_transformers[:] = others + [self] * cell.test

    def visit(self, cell: ast.Module) -> ast.Module:
        return false_equality.vet_comparisons(cell)

    def _write_stderr(self, text: str) -> int:
        """To nbgrader, stderr fails a test. That is fair only if the test itself wrote it."""
        innocent = self.cell.test and not self.is_the_tests_doing()
        return sys.stdout.write(text) if innocent else self._stderr_write(text)

    def is_the_tests_doing(self) -> bool:
        """Whether a test is running now, and not the student's code, a warning or an import."""
        stack = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        frames = list(takewhile(lambda frame: frame.f_code.co_name != "run_ast_nodes", stack))
        modules = {frame.f_globals.get("__name__") for frame in frames}
        own = {f.f_code.co_filename for f in frames if is_own(f)}
        incidental = modules & {"warnings", "_py_warnings", "importlib._bootstrap"}
        return self.cell.test and bool(own) and not incidental and own <= false_equality.test_files

    async def _run_code(self, code: CodeType, result: Any = None, *, async_: bool = False) -> bool:
        """Run one statement, and say whether the cell must stop."""
        if self.cell.test:
            false_equality.test_files.add(code.co_filename)
        if self._running:  # a cell within a statement, as with %%capture or %run
            try:
                await self._evaluate(code, async_)
            except (Exception, SystemExit, NoKeyboard) as error:
                if self.cell.forgiving and self._is_forgivable(error):
                    return self._note(error, code, None)
                self._note(error, code, result)
                return True
            return False
        self.statement += 1
        if self.statement == self.cell.stop_at:
            return True
        if self.statement in self.cell.skip:
            self._lost |= _names_of(code)
            _log_as_stopped(code, "It ran out of time, or crashed.")
            return False
        self.announce(Reached(self.statement, _first_line(code)))
        try:
            self._running = True
            with FairLimit(self.cell.seconds, self.patience):
                await self._evaluate(code, async_)
        except BaseException as error:
            return self._note(error, code, result)
        finally:
            self._running = False
        return False

    async def _evaluate(self, code: CodeType, async_: bool) -> None:
        value = eval(code, self.shell.user_global_ns, self.shell.user_ns)
        if async_:
            await value

    def _is_forgivable(self, error: BaseException) -> bool:
        follows = isinstance(error, NameError) and bool({error.name, "*"} & self._lost)
        return not self.cell.test and (follows or _ending(error) is not Ending.ERROR)

    def _note(self, error: BaseException, code: CodeType, result: Any) -> bool:
        """Show an error, and say whether it ends the cell."""
        ending, message = _ending(error), _describe(error)
        self.exhausted = isinstance(error, MemoryError) and not self.patience
        forgiven = self.cell.forgiving and self._is_forgivable(error) and not self.exhausted
        names = _names_of(code) if forgiven else set()
        if ending is Ending.HALTED or (forgiven and ending is Ending.STOPPED):
            _log_as_stopped(code, message)
        if forgiven:
            self._lost |= names
        elif result is not None:
            result.error_in_exec = error
        line, missing = _first_line(code), missing_name(error)
        self.mishaps.append(Mishap(self.statement, line, ending, message, missing, sorted(names)))
        lines = [f"Line {f.lineno}, in {f.name}: {f.line}" for f in own_frames(error)[-10:]]
        _remember(error)
        self.on_error(error)
        self._show(type(error), message, [*lines, message])
        return not forgiven

    def _show_error(self, kind: type, error: Any, lines: list[str]) -> None:
        """For the errors that IPython and its magics catch and show themselves."""
        if isinstance(error, BaseException):
            self.on_error(error)
        self._show(kind, error, lines)


def _log_as_stopped(code: CodeType, why: str) -> None:
    line = _first_line(code)
    text = linecache.getline(code.co_filename, line).strip()
    stopped.update(dict.fromkeys(_names_of(code), ([f"line {line}: {text}"], why)))


def _remember(error: BaseException) -> None:
    """As a kernel does, for `%tb`, `%debug` and any test that asks what was last raised."""
    sys.last_type, sys.last_value, sys.last_traceback = type(error), error, error.__traceback__
    if sys.version_info >= (3, 12):
        sys.last_exc = error


def _asked_for_input(error: BaseException) -> bool:
    return isinstance(error, NoKeyboard) or type(error).__name__ == "StdinNotImplementedError"


def _ending(error: BaseException) -> Ending:
    if isinstance(error, OutOfTime | MemoryError):
        return Ending.HALTED
    if isinstance(error, SystemExit) or _asked_for_input(error):
        return Ending.STOPPED
    return Ending.IMPORT if isinstance(error, ImportError) else Ending.ERROR


def _describe(error: BaseException) -> str:
    return describe(NoKeyboard() if _asked_for_input(error) else error)


def _first_line(code: CodeType) -> int:
    return min([line for *_, line in code.co_lines() if line] or [1])


def _names_of(code: CodeType) -> set[str]:
    """What a statement defines, with * for an import of everything."""
    steps = list(dis.get_instructions(code))
    everything = {"*"} if any(step.argval == ("*",) for step in steps) else set()
    return everything | {s.argval for s in steps if s.opname in ("STORE_NAME", "STORE_GLOBAL")}


def _keep_line_numbers(lines: list[str]) -> list[str]:
    """IPython drops blank lines at the top. Only a cell magic, prompt or indent needs it to."""
    top = next((number for number, line in enumerate(lines) if line.strip()), 0)
    special = "".join(lines[top:]).startswith(("%%", " ", "\t", ">>>", "In ["))
    return lines if special else ["#\n"] * top + lines[top:]


def _exit_only_forks(real_exit: Callable[[int], Any]) -> Callable[[int], Any]:
    me = os.getpid()
    return lambda status: sys.exit(status) if os.getpid() == me else real_exit(status)
