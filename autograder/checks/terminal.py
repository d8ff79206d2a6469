"""Run an assignment's public checks on a notebook or a `.py` file."""

import builtins
import sys
from collections.abc import Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from autograder.cells import Cell, read_notebook
from autograder.errors import KitError, Unreadable
from autograder.files import decode
from gamelib.guard import PATIENCE, Sink, no_keyboard

from .assignment import limits
from .assignment.outline import checked_in
from .assignment.programs import LABEL, cut_into_cells
from .assignment.settings import SETTINGS, Assignment, is_assignment
from .calls import chance
from .calls.protocol import Ending, RunCell
from .process.cell_runner import CellRunner
from .process.own_files import would_blank_a_file
from .report.cell_names import cell_name
from .report.symbols import readable
from .suites.checker import Checker
from .suites.suite import Suite, local_link
from .working_folder import working_folder

_ERRORS = (Ending.ERROR, Ending.IMPORT)


def check_file(path: Path, folder: Path | None = None, questions: Sequence[str] = ()) -> bool:
    """Print a report, and say whether every check passed."""
    beside = path.resolve().parent
    released = (place for place in (beside, Path()) if (place / SETTINGS).exists())
    unreleased = beside if is_assignment(beside) else Path()
    assignment = Assignment.load(folder or next(released, unreleased))
    cells = _cells(path)
    writes_files = any(cell.text.startswith(("%%writefile", "%%file")) for cell in cells)
    with TemporaryDirectory() as empty:
        # Work from another folder is checked in a copy, where no cell can write over their files.
        theirs = Path(empty) if writes_files and beside == assignment.folder else beside
        with working_folder(assignment.folder, theirs) as work:
            return _check(path, cells, replace(assignment, folder=work), questions)


def _check(path: Path, cells: list[Cell], assignment: Assignment, questions: Sequence[str]) -> bool:
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    suite = Suite(assignment)
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    waiting, reports, cells_passed = list(questions or assignment.questions), [], True
    seconds = limits.for_a_statement(assignment.seconds)
    sys.path.append(str(assignment.folder))

    def examine(question: str) -> None:
        waiting.remove(question)
        reports.append(checker.check(question))
        print(readable(reports[-1].bundle["text/plain"]), end="\n\n")

    with chdir(assignment.folder):
        cell_runner = CellRunner(shell, PATIENCE)
        chance.seed_everything()
        checker = Checker(suite, local_link(assignment, shell.user_ns))
        for cell in (cell for cell in cells if cell.is_code and not would_blank_a_file(cell)):
            question = cell.grade_id or checked_in(cell) or ""
            test = question in assignment.questions
            cell_runner.prepare(RunCell(cell.source, seconds, test, [], forgiving=True))
            problems = _run(shell, cell_runner)
            for problem in problems:
                where = f"In {cell_name(cell, cells)}" if len(cells) > 1 else path.name
                print(readable(f"{where}, {problem}"))
            if question in waiting:  # at the same point as in grading
                cells_passed = cells_passed and not problems
                examine(question)
        for question in waiting[:]:
            examine(question)
    if not questions:
        print(checker.summary().bundle["text/plain"].splitlines()[-1])
    if not cells_passed:
        print("But a test cell raised an error, so its question would be marked 0.")
    return cells_passed and all(report.complete for report in reports)


def _run(shell: Any, cell_runner: CellRunner) -> list[str]:
    """Run the prepared cell, and say what went wrong in it."""
    keyboard, builtins.input = builtins.input, no_keyboard
    with redirect_stdout(Sink()), redirect_stderr(Sink()):
        error = shell.run_cell(cell_runner.cell.source).error_before_exec
    builtins.input = keyboard
    if error:
        return [f"line {getattr(error, 'lineno', 1)} raised {type(error).__name__}: {error}"]
    return [
        f"line {m.line} {'raised' if m.ending in _ERRORS else 'was stopped.'} {m.message}"
        for m in cell_runner.mishaps
        if m.missing != "<module>"  # a blank answer
    ]


def _cells(path: Path) -> list[Cell]:
    """A `.py` file is one cell, unless it holds programs."""
    try:
        if path.suffix.lower() != ".ipynb":
            text = decode(path.read_bytes()).replace("\r\n", "\n")
            pieces = cut_into_cells(text) if LABEL.search(text) else [text]
            return [Cell("code", piece) for piece in pieces]
        return read_notebook(str(path), path.read_bytes()).cells
    except OSError as error:
        raise KitError(f"{path}: {error.strerror}. Check the file's name.") from None
    except Unreadable as error:
        raise KitError(f"{error}. Save it again.") from None
