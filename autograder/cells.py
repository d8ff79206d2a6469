"""Notebooks and their cells, in nbgrader's terms, and the one way to read them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import md5
from importlib import import_module
from typing import Any, NamedTuple

from .errors import Unreadable
from .files import Json, decode

MOST_CELLS = 2_000
ORIGIN = "master_cell"
_OURS = {"origin": ORIGIN, "copy_of": "copy_of", "is_report": "report", "failed_at": "failed_at"}
_NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError)
_TIMER = re.compile(r"%time +(?=[^-\s])")

Output = Json  # in the notebook format


@dataclass(frozen=True)
class Cell:
    kind: str  # code, markdown or raw
    source: str
    metadata: Json = field(default_factory=dict)
    attachments: Json = field(default_factory=dict)
    id: str = ""
    outputs: list[Output] = field(default_factory=list)
    execution_count: int | None = None
    # Grading adds these four.
    origin: int | None = None  # its place in the master
    copy_of: int | None = None  # the place of the cell that it copies
    is_report: bool | None = None  # its output is our checks' own
    failed_at: int | None = None  # the line at which a test stopped

    @property
    def marking(self) -> Json:
        return _table(self.metadata.get("nbgrader"))

    @property
    def grade_id(self) -> str:
        return name if isinstance(name := self.marking.get("grade_id"), str) else ""

    @property
    def points(self) -> float:
        return float(self.marking.get("points", 0))

    @property
    def text(self) -> str:
        return self.source.strip()

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @property
    def is_answer(self) -> bool:
        return bool(self.marking.get("solution"))

    @property
    def is_task(self) -> bool:
        return bool(self.marking.get("task"))

    @property
    def has_points(self) -> bool:
        return bool(self.marking.get("grade")) or self.is_task

    @property
    def is_test(self) -> bool:
        return bool(self.marking.get("grade")) and not self.is_answer and self.is_code

    @property
    def is_locked(self) -> bool:
        return not self.is_answer and (self.has_points or bool(self.marking.get("locked")))

    @property
    def is_skipped(self) -> bool:
        return "skip-execution" in str(self.metadata.get("tags"))

    @staticmethod
    def from_json(raw: Json) -> "Cell":
        source = "".join(raw.get("source") or "").replace("\r\n", "\n")
        metadata = _table(raw.get("metadata"))
        ours, outputs = _table(metadata.get("autograder")), raw.get("outputs")
        return Cell(
            str(raw["cell_type"]),
            source.encode(errors="replace").decode(),  # half an emoji cannot be saved
            metadata,
            _table(raw.get("attachments")),
            str(raw.get("id") or ""),
            list(map(_table, outputs)) if isinstance(outputs, list) else [],
            raw.get("execution_count"),
            **{name: ours[key] for name, key in _OURS.items() if key in ours},
        )

    def to_json(self) -> Json:
        ours = {key: it for name, key in _OURS.items() if (it := getattr(self, name)) is not None}
        metadata = self.metadata | {"autograder": ours} if ours else self.metadata
        raw: Json = {"cell_type": self.kind, "source": self.source, "metadata": metadata}
        if self.is_code:
            raw |= {"execution_count": self.execution_count, "outputs": self.outputs}
        return raw | {key: it for key in ("id", "attachments") if (it := getattr(self, key))}


class Notebook(NamedTuple):
    cells: list[Cell]
    metadata: Json
    minor: int = 5  # of format 4

    @property
    def tests(self) -> list[Cell]:
        return [cell for cell in self.cells if cell.is_test]

    @property
    def kernelspec(self) -> Json:
        return _table(self.metadata.get("kernelspec"))

    @staticmethod
    def from_json(raw: Json) -> "Notebook":
        cells = list(map(Cell.from_json, raw["cells"]))
        return Notebook(cells, _table(raw.get("metadata")), raw.get("nbformat_minor", 0))

    def to_json(self) -> Json:
        version = {"nbformat": 4, "nbformat_minor": self.minor}
        return {"cells": list(map(Cell.to_json, self.cells)), "metadata": self.metadata, **version}

    def to_bytes(self) -> bytes:
        return json.dumps(self.to_json()).encode()


def read_notebook(name: str, data: bytes) -> Notebook:
    try:
        notebook = Notebook.from_json(json.loads(decode(data), strict=False))
    except json.JSONDecodeError as error:
        raise Unreadable(f"{name} is not whole JSON: {error}") from None
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise Unreadable(f"{name} is not a notebook in format 4") from None
    if len(notebook.cells) > MOST_CELLS:
        raise Unreadable(f"{name} has more than the limit of {MOST_CELLS:,} cells")
    return notebook


def _table(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def checksum(cell: Cell) -> str:
    """As nbgrader works it out, for a cell that it releases."""
    graded, points = bool(cell.marking.get("grade")), cell.marking.get("points")
    flags = [graded, cell.is_answer, graded or bool(cell.marking.get("locked"))]
    worth = [float(points)] if graded and isinstance(points, int | float) else []
    text = "".join(map(str, [cell.source, cell.kind, *flags, cell.grade_id, *worth]))
    return md5(text.encode(), usedforsecurity=False).hexdigest()


def is_notebook(path: str) -> bool:
    return bool(re.search(r"\.ipynb(\.json|\.txt)?$", path, re.IGNORECASE))


def is_failure(output: Output) -> bool:
    return output["output_type"] == "error" or output.get("name") == "stderr"


def uncoloured(output: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", output)


@lru_cache(maxsize=512)
def parse(source: str) -> ast.Module | None:
    """The cell's syntax tree with IPython's magics left out, or None if it has none."""
    with suppress(*_NOT_PYTHON):
        return ast.parse(source)
    if any(sign in source for sign in "%!?"):  # IPython is slow to import
        with suppress(*_NOT_PYTHON):
            return ast.parse(_without_magics(source))
    return None


def _without_magics(source: str) -> str:
    """Each becomes `pass`, but what `%time` times is kept. No line changes its number."""
    ipython: Any = import_module("IPython.core.inputtransformer2")
    kinds = ipython.TransformerManager().token_transformers
    lines = [f"{line}\n" for line in source.split("\n")]
    for _ in range(ipython.TRANSFORM_LOOP_LIMIT):
        # One at a time, since a quote or a bracket in a magic confuses all that follows it.
        statements = ipython.make_tokens_by_line(lines)
        magics = [magic for kind in kinds if (magic := kind.find(statements))]
        if not magics:
            break
        magic = min(magics, key=lambda magic: magic.sortby())
        first, column = magic.start_line, magic.start_col
        line = lines[first]
        if timer := _TIMER.match(line, column):
            lines[first] = line[:column] + line[timer.end() :]
            continue
        last = min(ipython.find_end_of_continued_line(lines, first), len(lines) - 1)
        indent = line.removesuffix(line.lstrip())
        lines[first : last + 1] = [f"{indent}pass\n"] + ["\n"] * (last - first)
    return "".join(lines)


def stated_rules(cells: list[Cell]) -> str | None:
    """The arguments of a notebook's `require_rules(...)` line, which say what it is written for."""
    code = "\n".join(cell.source for cell in cells if cell.is_code)
    return line[1] if (line := re.search(r"(?ms)^require_rules\((.*?)\)", code)) else None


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
