"""Jupyter's copies of a notebook. Most are only older, but one may be all that holds an answer."""

from collections.abc import Iterable
from fnmatch import fnmatch

from autograder.cells import Cell, is_notebook, read_notebook
from autograder.errors import Unreadable
from autograder.files import JUNK

from .matching import match
from .rebuilding import is_as_released
from .statements import is_hollow

FOLDER = ".ipynb_checkpoints"


def is_checkpoint(path: str) -> bool:
    parts = path.split("/")
    junk = [part for part in parts if any(fnmatch(part, pattern) for pattern in JUNK)]
    return is_notebook(path) and junk == parts[-2:-1] == [FOLDER]


def answers_more(checkpoint: bytes, notebooks: Iterable[bytes]) -> bool:
    """Whether it has an answer that is blank or missing in all of these."""
    saved = _cells(checkpoint)
    only_here = {n for n, cell in enumerate(saved) if cell.is_answer and _is_filled(cell)}
    for cells in map(_cells, notebooks):
        only_here -= {n for i, n in match(cells, saved)[0].items() if _is_filled(cells[i])}
    return bool(only_here)


def _cells(data: bytes) -> list[Cell]:
    try:
        return read_notebook("", data).cells
    except Unreadable:
        return []


def _is_filled(cell: Cell) -> bool:
    is_empty = is_hollow(cell.source) if cell.is_code else not cell.text
    return not (is_empty or is_as_released(cell))
