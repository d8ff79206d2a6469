"""Run an assignment's public checks on a notebook or a `.py` file."""

import json
import os
import sys
import tokenize
from collections.abc import Sequence
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from gamelib.guard import PATIENCE, Sink

from .assignment import SETTINGS, Assignment, KitError
from .examiner import Examiner
from .suite import Suite, local_link
from .supervisor import Supervisor


def check_file(path: Path, folder: Path | None = None, questions: Sequence[str] = ()) -> bool:
    """Print a report, and say whether every check passed."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    beside = path.resolve().parent
    assignment = Assignment.load(folder or (beside if (beside / SETTINGS).exists() else Path()))
    cells, suite = _cells(path), Suite(assignment)
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    supervisor = Supervisor(shell, PATIENCE)
    examiner = Examiner(suite, local_link(assignment, shell.user_ns))
    waiting, verdicts = list(questions or assignment.questions), []
    sys.path.append(str(assignment.folder))

    def examine(question: str) -> None:
        waiting.remove(question)
        verdicts.append(examiner.check(question))
        print(verdicts[-1].bundle["text/plain"], end="\n\n")

    with chdir(beside):
        for number, (grade_id, source) in enumerate(cells, start=1):
            if grade_id in waiting:  # at the same point as in grading
                examine(grade_id)
                continue
            supervisor.prepare(seconds=10 * assignment.seconds)
            with redirect_stdout(Sink()), redirect_stderr(Sink()):
                outcome = shell.run_cell(source)
            error = outcome.error_before_exec or outcome.error_in_exec
            if error and not isinstance(error, NotImplementedError):
                line = getattr(error, "lineno", supervisor.line)
                supervisor.notes.append(f"line {line} raised {type(error).__name__}: {error}")
            for note in supervisor.notes:
                print(f"Cell {number}, {note}" if len(cells) > 1 else f"{path.name}, {note}")
        for question in waiting[:]:
            examine(question)
    if not questions:
        print(examiner.summary().bundle["text/plain"].splitlines()[-1])
    return all(verdict.complete for verdict in verdicts)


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
