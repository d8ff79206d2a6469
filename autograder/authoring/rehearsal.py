"""Unpack a release and run it as a student would: in a real kernel, with no kit installed."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from autograder.cells import Cell, read_notebook, uncoloured
from autograder.checks.assignment import limits
from autograder.checks.report.cell_names import cell_name
from autograder.course.own_submissions import submission
from autograder.engine.scoring import score_of
from autograder.files import Files, write_files
from autograder.model import Master, Result
from autograder.runtime.folders import Folders
from autograder.runtime.kernel_session import KernelSession
from autograder.runtime.restarting import RestartingSession

from .release import opening_cell, release_zip

_NO_KIT = """\
import os, sys
sys.path.insert(0, os.getcwd())
sys.modules.update(
    dict.fromkeys({"autograder", "gamelib"} - {name.split(".")[0] for name in os.listdir()})
)
"""
_VALIDATE = "os.environ['NBGRADER_VALIDATING'] = '1'"  # so a test cell fails unless its checks pass
_NO_MODULE = ("ModuleNotFoundError", "ImportError")
_CHECK_LACKS = re.compile(r".*could not go on.*(ModuleNotFound|Import|FileNotFound)Error.*")


def checks_that_cannot_run(master: Master) -> Iterator[str]:
    """Those that lack a module or a file. One that merely fails is for the other proofs."""
    for place, cell in _rehearse(master, _model_answer(master), unpack=True):
        kind, text = _error_of(cell)
        if cell.is_test and kind in (*_NO_MODULE, "KitError"):
            yield f"In {place}: {_in_one_line(kind, text)}"
        elif cell.is_test and (lack := _CHECK_LACKS.search(text)):
            yield f"In {place}: {lack[0].strip()}"


def troubles_of_the_model(master: Master) -> Iterator[str]:
    """It must pass every test, and lack nothing."""
    for place, cell in _rehearse(master, _model_answer(master), unpack=True):
        kind, text = _error_of(cell)
        falls_short = cell.is_test and score_of(cell.outputs, cell.points)[0] < cell.points
        if falls_short or kind in (*_NO_MODULE, "FileNotFoundError", "KitError"):
            words = _in_one_line(kind, text) or f"it earns less than its {cell.points:g} points"
            yield f"The model answer, in {place}: {words}"


def troubles_of_the_blank(master: Master) -> Iterator[str]:
    """It may lack whatever the answers would have written. It finds our zip by its first cell."""
    for place, cell in _rehearse(master, submission(master, {}), unpack=not master.has_suites):
        kind, text = _error_of(cell)
        if kind == "KitError" or (kind in _NO_MODULE and not cell.is_test):
            yield f"The blank, in {place}: {_in_one_line(kind, text)}"


def errors_in(result: Result, who: str) -> Iterator[str]:
    """What each cell raised when it was graded."""
    for name, graded in result.notebooks.items():
        cells = read_notebook(name, graded.notebook).cells if graded.notebook else []
        for cell in cells:
            if words := _in_one_line(*_error_of(cell)):
                yield f"{who}, in {cell_name(cell, cells)} of {name}.ipynb: {words}"


def _model_answer(master: Master) -> Files:
    return submission(master, lambda model, blank: model.source)


def _rehearse(master: Master, notebooks: Files, unpack: bool) -> Iterator[tuple[str, Cell]]:
    """Where each code cell is, and the cell with what it showed, apart from stderr."""
    seconds = limits.for_a_rehearsed_cell(master.settings.cell_seconds)
    first = [opening_cell(master)] if master.has_suites else []
    setup = _NO_KIT + _VALIDATE if master.has_suites else _NO_KIT
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folders = Folders(Path(temporary), f"student/{master.name}")
        folders.create()
        _hand_out(master, folders.work, unpack)
        write_files(folders.work, notebooks)
        for name, data in notebooks.items():
            notebook = read_notebook(name, data)
            start = partial(KernelSession, notebook.kernelspec, folders, None, None)
            with closing(RestartingSession(start, seconds, len(notebook.cells))) as session:
                if notebook.kernelspec.get("language", "python") == "python":
                    session.run_cell(setup, test=False)
                cells = [*first, *notebook.cells]
                for cell in cells:
                    if not cell.is_code or cell.is_skipped:
                        continue
                    outputs = session.run_cell(cell.source, cell.is_test).outputs
                    shown = [output for output in outputs if output.get("name") != "stderr"]
                    yield f"{cell_name(cell, cells)} of {name}", replace(cell, outputs=shown)


def _hand_out(master: Master, folder: Path, unpack: bool) -> None:
    if not unpack:
        write_files(folder, {f"{master.name}.zip": release_zip(master)})
        return
    zipfile.ZipFile(io.BytesIO(release_zip(master))).extractall(folder.parent)
    for name in master.executable - master.withheld:
        (folder / name).chmod(0o755)


def _error_of(cell: Cell) -> tuple[str, str]:
    """Its kind and its text. Both are empty if the cell raised nothing."""
    error = next((output for output in cell.outputs if output["output_type"] == "error"), {})
    return error.get("ename", ""), uncoloured(error.get("evalue", "")).strip()


def _in_one_line(kind: str, text: str) -> str:
    last = text.rpartition("\n")[2].removeprefix(f"{kind}: ")  # which a whole traceback ends with
    return kind if last in ("", kind) else f"{kind}: {last[:300]}"
