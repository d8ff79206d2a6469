"""The cell that a release adds to each notebook, so that it works away from its folder.

It is in no source and no master. Its code does only what must be done with no file of ours at
hand, and leaves the rest to `checks/opening.py`.
"""

import json
import re
from dataclasses import replace
from pathlib import Path

from autograder.cells import Cell, Notebook

_ID = "find-the-checks"
_CODE = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8") + "\n\n_find_checks"
_ARGUMENTS = re.compile(r'\("[^"\n]*", \{[\w", :.-]*\}\)')
_FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}  # in JupyterLab; in Colab


def first_cell(name: str, needs: dict[str, str]) -> Cell:
    """`needs` has the package to install for each module."""
    return Cell("code", f"{_CODE}({json.dumps(name)}, {json.dumps(needs)})", _FOLDED)


def with_first_cell(notebook: Notebook, cell: Cell) -> Notebook:
    cells = notebook.cells
    place = next((n for n, other in enumerate(cells) if other.is_code), len(cells))
    cell = replace(cell, id=_ID if notebook.minor >= 5 else "")
    return notebook._replace(cells=[*cells[:place], cell, *cells[place:]])


def is_first_cell(cell: Cell) -> bool:
    """Only as we wrote it. If a student has typed in it, it is theirs, and is run."""
    text = cell.text
    return text.startswith(_CODE) and bool(_ARGUMENTS.fullmatch(text, len(_CODE)))


def without_first_cell(script: str) -> str:
    """For a notebook that was exported. The comment that the cell begins with may stay."""
    return re.sub(re.escape(_CODE.partition("\n")[2]) + _ARGUMENTS.pattern, "", script)
