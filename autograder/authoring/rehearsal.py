"""Unpack a release and run it as a student would: in a real kernel, with no kit installed."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from autograder.cells import Cell, Output, read_notebook, uncoloured
from autograder.checks.assignment import limits
from autograder.engine.scoring import score_of
from autograder.files import Files, write_files
from autograder.model import Master, Result
from autograder.runtime.folders import Folders
from autograder.runtime.kernel_session import KernelSession
from autograder.runtime.restarting import RestartingSession

from .release import opening_cell

_NO_KIT = """\
import os, sys
sys.path.insert(0, os.getcwd())
sys.modules.update(
    dict.fromkeys({"autograder", "gamelib"} - {name.split(".")[0] for name in os.listdir()})
)
"""
_VALIDATE = "os.environ['NBGRADER_VALIDATING'] = '1'"  # so a test cell fails unless its checks pass
_LACKS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "KitError")


def rehearse(
    master: Master, archive: bytes, who: str, notebooks: Files, right: bool
) -> Iterator[str]:
    """What goes wrong for a student with these notebooks. `right` ones must pass every test.

    With suites, the others are run beside the zip, with nothing unpacked.
    """
    seconds = limits.for_a_rehearsed_cell(master.settings.cell_seconds)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        (folders := Folders(Path(temporary), f"student/{master.name}")).create()
        if master.has_suites and not right:
            write_files(folders.work, {f"{master.name}.zip": archive})
        else:
            zipfile.ZipFile(io.BytesIO(archive)).extractall(folders.work.parent)
            for name in master.executable - master.withheld:
                (folders.work / name).chmod(0o755)
        write_files(folders.work, notebooks)
        for name, data in notebooks.items():
            notebook = read_notebook(name, data)
            start = partial(KernelSession, notebook.kernelspec, folders, None, None)
            with closing(RestartingSession(start, seconds, len(notebook.cells))) as session:
                if notebook.kernelspec.get("language", "python") == "python":
                    session.run_cell(_NO_KIT + _VALIDATE * master.has_suites, test=False)
                first = [opening_cell(master)] if master.has_suites else []
                for number, cell in enumerate([*first, *notebook.cells], start=1 - len(first)):
                    if cell.is_code and not cell.is_skipped:
                        outputs = session.run_cell(cell.source, cell.is_test).outputs
                        if problem := _problem(cell, outputs, right):
                            yield f"{who}, in cell {cell.grade_id or number} of {name}: {problem}"


def errors_in(result: Result, who: str) -> Iterator[str]:
    """What each cell raised when it was graded."""
    for name, graded in result.notebooks.items():
        cells = read_notebook(name, graded.notebook).cells if graded.notebook else []
        for number, cell in enumerate(cells, start=1):
            if words := _error(cell.outputs)[1]:
                yield f"{who}, in cell {cell.grade_id or number} of {name}.ipynb: {words}"


def _error(outputs: list[Output]) -> tuple[str | None, str | None]:
    """Its kind, and what to say of it."""
    error = next((output for output in outputs if output["output_type"] == "error"), {})
    kind, lines = error.get("ename"), uncoloured(error.get("evalue", "")).strip().splitlines()
    last = "".join(lines[-1:]).removeprefix(f"{kind}: ")  # which a whole traceback ends with
    return kind, kind and (kind if last in ("", kind) else f"{kind}: {last[:300]}")


def _problem(cell: Cell, outputs: list[Output], right: bool) -> str | None:
    outputs = [output for output in outputs if output.get("name") != "stderr"]
    kind, words = _error(outputs)
    if right and cell.is_test and (score := score_of(outputs, cell.points)[0]) < cell.points:
        return words or f"it earns {score:g} of {cell.points:g}"
    # A blank notebook lacks whatever the answers would have written.
    expected = not right and kind != "KitError" and (cell.is_test or kind == "FileNotFoundError")
    return words if kind in _LACKS and not expected else None
