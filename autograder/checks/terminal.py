"""Run an assignment's public checks on a notebook or a `.py` file."""

import builtins
import json
import os
import sys
import tokenize
from collections.abc import Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from gamelib.guard import PATIENCE, Sink, no_keyboard

from .assignment import SETTINGS, Assignment, KitError
from .examiner import Examiner
from .protocol import Ending, RunCell
from .suite import Suite, local_link
from .supervisor import Supervisor

_ERRORS = (Ending.ERROR, Ending.IMPORT)


def check_file(path: Path, folder: Path | None = None, questions: Sequence[str] = ()) -> bool:
    """Print a report, and say whether every check passed."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    beside = path.resolve().parent
    assignment = Assignment.load(folder or (beside if (beside / SETTINGS).exists() else Path()))
    cells, suite = _cells(path), Suite(assignment)
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.user_ns.update(exit=sys.exit, quit=sys.exit)
    waiting, verdicts, cells_passed = list(questions or assignment.questions), [], True
    sys.path.append(str(assignment.folder))

    def examine(question: str) -> None:
        waiting.remove(question)
        verdicts.append(examiner.check(question))
        print(verdicts[-1].bundle["text/plain"], end="\n\n")

    with chdir(beside):
        supervisor = Supervisor(shell, PATIENCE)
        examiner = Examiner(suite, local_link(assignment, shell.user_ns))
        for number, (grade_id, source) in enumerate(cells, start=1):
            test = grade_id in assignment.questions
            supervisor.prepare(RunCell(source, 10 * assignment.seconds, test, [], forgiving=True))
            problems = _run(shell, supervisor)
            for problem in problems:
                print(f"Cell {number}, {problem}" if len(cells) > 1 else f"{path.name}, {problem}")
            if grade_id in waiting:  # at the same point as in grading
                cells_passed = cells_passed and not problems
                examine(grade_id)
        for question in waiting[:]:
            examine(question)
    if not questions:
        print(examiner.summary().bundle["text/plain"].splitlines()[-1])
    if not cells_passed:
        print("But a test cell raised an error, so its question would be marked 0.")
    return cells_passed and all(verdict.complete for verdict in verdicts)


def _run(shell: Any, supervisor: Supervisor) -> list[str]:
    """Run the prepared cell, and say what went wrong in it."""
    keyboard, builtins.input = builtins.input, no_keyboard
    with redirect_stdout(Sink()), redirect_stderr(Sink()):
        error = shell.run_cell(supervisor.cell.source).error_before_exec
    builtins.input = keyboard
    if error:
        return [f"line {getattr(error, 'lineno', 1)} raised {type(error).__name__}: {error}"]
    return [
        f"line {m.line} {'raised' if m.ending in _ERRORS else 'was stopped.'} {m.message}"
        for m in supervisor.mishaps
        if m.missing != "<module>"  # a blank answer
    ]


def _cells(path: Path) -> list[tuple[Any, str]]:
    """The grade id and source of each code cell. A `.py` file is one cell."""
    try:
        if path.suffix.lower() != ".ipynb":
            with tokenize.open(path) as file:
                return [(None, file.read())]
        return [
            (cell.get("metadata", {}).get("nbgrader", {}).get("grade_id"), "".join(cell["source"]))
            for cell in json.loads(path.read_bytes())["cells"]
            if cell["cell_type"] == "code"
        ]
    except OSError as error:
        raise KitError(f"{path}: {os.strerror(error.errno or 0)}. Check the file's name.") from None
    except (ValueError, SyntaxError, LookupError, TypeError, AttributeError) as error:
        raise KitError(f"{path} cannot be read ({error}). Save it again, as UTF-8.") from None
