"""Unpack a release and run it as a student would: in a real kernel, with no kit installed."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from autograder.engine.job import Files, Master, write_files
from autograder.engine.kernels import kernel_name
from autograder.engine.scoring import score_of
from autograder.submissions.cells import grade_id, is_test, marking, uncoloured

_NO_KIT = """\
import os, sys
sys.path.insert(0, os.getcwd())
sys.modules.update(
    dict.fromkeys({"autograder", "gamelib"} - {name.split(".")[0] for name in os.listdir()})
)
"""
_LACKS = ("ModuleNotFoundError", "ImportError", "FileNotFoundError", "KitError")


def rehearse(
    master: Master, archive: bytes, who: str, notebooks: Files, right: bool
) -> Iterator[str]:
    """What goes wrong for a student with these notebooks. `right` ones must pass every test."""
    with tempfile.TemporaryDirectory() as temporary:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(temporary)
        folder = Path(temporary, master.name)
        for name in master.executable - master.withheld:
            (folder / name).chmod(0o755)
        write_files(folder, notebooks)
        for name in notebooks:
            for number, cell in enumerate(
                _run(folder / name, master.settings.cell_seconds), start=1
            ):
                if problem := _problem(cell, right):
                    yield f"{who}, in cell {grade_id(cell) or number} of {name}: {problem}"


def _run(path: Path, seconds: float) -> list[Any]:
    notebook = nbformat.read(path, 4)
    kernelspec = notebook.metadata.get("kernelspec", {})
    python = kernelspec.get("language", "python") == "python"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(_NO_KIT if python else ""))
    late = {"ename": "TimeoutError", "evalue": "it ran out of time", "traceback": []}
    NotebookClient(
        notebook,
        kernel_name=kernel_name(kernelspec),
        allow_errors=True,
        timeout=max(120, int(seconds)),
        interrupt_on_timeout=True,
        error_on_timeout=late,
        extra_arguments=["--log-level=ERROR", "--HistoryManager.hist_file=:memory:"] * python,
        resources={"metadata": {"path": str(path.parent)}},
    ).execute()
    return list(notebook.cells[1:])


def _problem(cell: Any, right: bool) -> str | None:
    outputs = [o for o in cell.get("outputs", ()) if o.get("name") != "stderr"]
    error = next((o for o in outputs if o["output_type"] == "error"), None)
    words = error and f"{error['ename']}: {_last_of(error['evalue'])}"
    points = marking(cell).get("points", 0)
    if right and is_test(cell) and (score := score_of(outputs, points)[0]) < points:
        return words or f"it earns {score:g} of {points:g}"
    # A blank notebook lacks whatever the answers would have written.
    expected = (
        not right
        and (is_test(cell) or "FileNotFound" in str(words))
        and "KitError" not in str(words)
    )
    return words if error and error["ename"] in _LACKS and not expected else None


def _last_of(text: str) -> str:
    return (uncoloured(text).strip().splitlines() or [""])[-1][:300]
