"""An untouched `%%writefile` answer must not write its blank over a file that a student wrote."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.cells import Cell, checksum, read_notebook
from autograder.checks.assignment.programs import file_written_by
from autograder.errors import Unreadable


def would_blank_a_file(cell: Cell) -> bool:
    file = cell.is_answer and file_written_by(cell.source)
    if not file or checksum(cell) != cell.marking.get("checksum") or not Path(file).is_file():
        return False
    return Path(file).read_bytes().split() != cell.source.encode().split()[2:]


def spare_own_file(lines: list[str]) -> list[str]:
    """A kernel is given only a cell's text. The saved notebook tells whether that is untouched."""
    source = "".join(lines)
    file = file_written_by(source)
    saved = (cell for cell in _saved_cells() if cell.source.split() == source.split())
    if not (file and any(map(would_blank_a_file, saved))):
        return lines
    message = f"This cell is blank, so your own {file} was kept. Hand it in with the notebook."
    return [f"print({message!r})\n"]


def _saved_cells() -> Iterator[Cell]:
    for path in Path().glob("*.ipynb"):
        with suppress(OSError, Unreadable):
            yield from read_notebook(path.name, path.read_bytes()).cells
