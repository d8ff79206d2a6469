"""Questions about a notebook cell, in nbgrader's terms."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

Cell = dict[str, Any]

# In our own metadata of a rebuilt cell: its place in the master, or that of the cell it copies.
FROM_MASTER, COPY_OF = "master_cell", "copy_of"


def ours(cell: Cell) -> dict[str, Any]:
    found: dict[str, Any] = cell["metadata"].get("autograder", {})
    return found


def origin(cell: Cell) -> int | None:
    return ours(cell).get(FROM_MASTER)


def marking(cell: Cell) -> dict[str, Any]:
    found = cell["metadata"].get("nbgrader")
    return found if isinstance(found, dict) else {}


def grade_id(cell: Cell) -> str | None:
    name = marking(cell).get("grade_id")
    return name if isinstance(name, str) else None


def is_answer(cell: Cell) -> bool:
    return bool(marking(cell).get("solution"))


def has_points(cell: Cell) -> bool:
    return bool(marking(cell).get("grade") or marking(cell).get("task"))


def is_test(cell: Cell) -> bool:
    return bool(marking(cell).get("grade")) and not is_answer(cell) and cell["cell_type"] == "code"


def is_locked(cell: Cell) -> bool:
    return not is_answer(cell) and (has_points(cell) or bool(marking(cell).get("locked")))


def new_cell(kind: str, source: str, **fields: Any) -> Cell:
    ran: Cell = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **ran, **fields}


@lru_cache(maxsize=512)
def parse(source: str) -> ast.Module | None:
    """The cell's syntax tree with IPython's magics left out, or None if it has none."""
    try:
        return ast.parse(re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def defined_names(source: str) -> set[str]:
    """The functions and classes that a cell defines, even if it has a syntax error."""
    return set(re.findall(r"(?m)^(?:def|class)\s+(\w+)", source))


def imported_by(source: str) -> Iterator[str]:
    """The modules that some code imports by their full names."""
    for node in ast.walk(parse(source) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def uncoloured(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", output)


def attachments(cell: Cell) -> dict[str, object]:
    """A text cell's pasted pictures, where they are well formed."""
    pictures = {
        name: {kind: data for kind, data in bundle.items() if isinstance(data, str)}
        for name, bundle in cell.get("attachments", {}).items()
        if isinstance(bundle, dict)
    }
    return {"attachments": pictures} if pictures and cell["cell_type"] == "markdown" else {}
