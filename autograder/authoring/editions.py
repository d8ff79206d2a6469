"""Know our own files in a course, whichever kit put them there."""

import codecs
import json
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.settings import HIDDEN, SETTINGS
from autograder.errors import Unreadable
from autograder.files import Files, Json, decode, digest
from autograder.stored import store, stored

FORMAT = 1
RECORD = f"{HIDDEN}/as-shipped.json"  # in each copy of one of our assignments
_UNRECORDED = Path(__file__).with_name("versions.json")  # from the two releases that kept no record

# What Jupyter and its like write in a cell's metadata when nobody has changed the cell.
_TRACES = {"collapsed", "scrolled", "jupyter", "trusted", "execution", "ExecuteTime", "vscode"}
_DEFAULTS = {"editable": True, "deletable": True, "tags": [], "slideshow": {"slide_type": ""}}
_NBGRADERS_OWN = {"schema_version", "checksum", "cell_type"}


class Edition(NamedTuple):
    """An assignment, as some kit shipped it."""

    fingerprints: dict[str, str]  # by file, apart from the settings
    settings: str  # in full, to tell an instructor's changes from ours

    @staticmethod
    def of(files: Files) -> "Edition":
        return Edition(
            {name: fingerprint(name, files[name]) for name in sorted(files) if name != SETTINGS},
            decode(essence(SETTINGS, files.get(SETTINGS, b""))),
        )


def record_version(folder: Path, shipped: Files) -> None:
    """So that a later kit can tell our files in this folder from the instructor's edits."""
    store(folder / RECORD, FORMAT, {"versions": [Edition.of(shipped)._asdict()]})


def earlier_versions(folder: Path, name: str) -> list[Edition]:
    """Those that this folder may be a copy of, oldest first."""
    with stored(_UNRECORDED, FORMAT, "Reinstall the kit.") as file:
        versions = [Edition(**version) for version in file["assignments"].get(name, [])]
    with stored(folder / RECORD, FORMAT, "Restore it, or delete it.") as file:
        return versions + [Edition(**version) for version in file.get("versions", [])]


def fingerprint(name: str, data: bytes) -> str:
    return digest({"": essence(name, data)})[:16]


def essence(name: str, data: bytes) -> bytes:
    """What a person wrote in a file: not its line endings, nor what running a notebook leaves."""
    if not name.endswith(".ipynb"):
        return data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    try:
        cells = read_notebook(name, data).cells
    except Unreadable:
        return data
    return "".join(
        f"--- {cell.kind} cell {json.dumps(_chosen(cell), sort_keys=True)}\n{cell.source}\n"
        for cell in cells
        if cell.text or cell.grade_id  # running the last cell adds an empty one
    ).encode()


def _chosen(cell: Cell) -> Json:
    marking = {key: it for key, it in cell.marking.items() if it and key not in _NBGRADERS_OWN}
    metadata = cell.metadata | {"nbgrader": marking, "attachments": cell.attachments}
    return {
        key: it
        for key, it in metadata.items()
        if key not in _TRACES and it != _DEFAULTS.get(key, {})
    }
