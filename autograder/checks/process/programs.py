"""Keep each program's cell, to be run afresh for a check. This runs in the student's process.

A program leaves the notebook as it found it, apart from its functions, classes and imports. So no
mark depends on what a student typed into it, or on whether anyone was there to type.
"""

import ast
import linecache
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from autograder.cells import defined_names, parse
from autograder.checks.assignment.programs import label, names_shared, only_definitions, program_in
from autograder.checks.calls.checkpoint import Checkpoint
from autograder.checks.calls.protocol import Namespace

from .cell_log import CHECKED_ELSEWHERE, running_id
from .own_files import spare_own_file
from .typing_in import run_script

_UNATTENDED = (CHECKED_ELSEWHERE, "NBGRADER_EXECUTION")
_HISTORY = re.compile(r"_+|_i+|_i?\d+")  # IPython's own names


def key_of(name: str) -> str:
    """Its name in the notebook. No variable can hide it, and a student reads it if it is absent."""
    return f"The cell with the line {label(name)}"


class Program:
    def __init__(self, name: str, source: str, namespace: Namespace) -> None:
        self._name, self._source, self._namespace = name, source, namespace

    def __call__(self) -> None:
        source, file = self._source, f"<program {self._name}>"
        linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
        with _undone(source, self._namespace, keeping=set()):
            for name in defined_names(source):  # from when the cell itself ran
                self._namespace.pop(name, None)
            self._namespace["__name__"] = "__main__"
            run_script(f"The program {self._name}", source, file, self._namespace)


def keep(name: str, source: str, namespace: Namespace) -> None:
    namespace[key_of(name)] = Program(name, source, namespace)


@contextmanager
def _undone(source: str, namespace: Namespace, keeping: set[str]) -> Iterator[None]:
    used = (node.id for node in ast.walk(parse(source) or ast.Pass()) if isinstance(node, ast.Name))
    checkpoint = Checkpoint()
    checkpoint.save_names(namespace)
    checkpoint.follow(*map(namespace.get, used))
    try:
        yield
    finally:
        kept = {n: it for n, it in namespace.items() if n in keeping or _HISTORY.fullmatch(n)}
        checkpoint.restore()
        namespace.update(kept)


class _Keeper:
    """Of the programs that run in one IPython shell."""

    def __init__(self, shell: Any) -> None:
        self._shell, self._namespace, self._undo = shell, shell.user_ns, ExitStack()
        self._running: object = None
        self._cell_of: dict[str, str] = {}  # so a cell that loses its line is still the program

    def before(self, info: Any) -> None:
        source, cell = info.raw_cell, running_id()
        was = (name for name, its_cell in self._cell_of.items() if cell and its_cell == cell)
        name = program_in(source) or next(was, None)
        if name and not self._running:
            self._cell_of[name] = cell
            keep(name, source, self._namespace)
            self._undo.enter_context(_undone(source, self._namespace, names_shared(source)))
            self._running = info
            if any(map(os.environ.get, _UNATTENDED)):  # only now, as it slows a cell to have one
                self._shell.ast_transformers.insert(0, self)
                self._undo.callback(self._shell.ast_transformers.remove, self)

    def visit(self, tree: ast.Module) -> ast.Module:
        return only_definitions(tree)

    def after(self, result: Any) -> None:
        if result is None or result.info is self._running:  # and not a cell within it
            self._running = None
            self._undo.close()


def keep_programs(shell: Any = None) -> None:
    shell = shell or ("IPython" in sys.modules and sys.modules["IPython"].get_ipython())
    if not shell or spare_own_file in shell.input_transformers_cleanup:
        return
    keeper = _Keeper(shell)
    shell.input_transformers_cleanup.append(spare_own_file)
    shell.events.register("pre_run_cell", keeper.before)
    shell.events.register("post_run_cell", keeper.after)
    for source in shell.history_manager.input_hist_raw:  # these ran before the checks were imported
        if name := program_in(source):
            keep(name, source, shell.user_ns)
