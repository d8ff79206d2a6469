"""Read the blocks of an otter master notebook, which raw cells open and close."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import yaml  # type: ignore[import-untyped]

from autograder.cells import Cell
from autograder.errors import KitError
from autograder.files import Json

_BOUNDARY = re.compile(r"(?i)\s*#\s+(begin|end)\s+(question|prompt|solution|tests)")
_CONFIG = re.compile(r"(?i)\s*#\s+assignment\s+config")
_IGNORED = re.compile(r"(?i)##\s*ignore\s*##|#\s*ignore")
_FENCED = re.compile(r"(?ms)^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$")
_OLD_QUESTION = re.compile(r"(?m)^```\s*BEGIN QUESTION\s*$")


class Placed(NamedTuple):
    cell: Cell
    number: int  # in the master notebook
    block: str = ""  # the innermost that it is in


@dataclass
class QuestionBlock:
    name: str
    settings: Json
    cells: list[Placed] = field(default_factory=list)
    tests: list[Placed] = field(default_factory=list)


def is_otters(cells: list[Cell]) -> bool:
    return any(
        _boundary(cell) == ("begin", "question") or _is_config(cell) or _is_old(cell)
        for cell, _, _ in _unfenced(cells)
    )


def read_blocks(cells: list[Cell], notes: list[str]) -> tuple[Json, list[Placed | QuestionBlock]]:
    """The assignment's settings, and its questions among the cells that are in none."""
    settings: Json = {}
    parts: list[Placed | QuestionBlock] = []
    opened: list[str] = []
    for cell, number, _ in _unfenced(cells):
        verb, block = _boundary(cell)
        question = parts[-1] if opened else None
        if _is_old(cell):
            raise KitError(f"Cell {number} is in the format of otter 3, which has no raw cells.")
        if _IGNORED.match(cell.source):
            notes.append(f"Cell {number} is left out, since otter ignores it.")
        elif _is_config(cell):
            settings |= read_settings(cell.source, f"Cell {number}")
        elif verb == "end" and opened[-1:] == [block]:
            opened.pop()
        elif verb == "begin" and opened == ([] if block == "question" else ["question"]):
            opened.append(block)
            if block == "question":
                parts.append(_question(cell, number, parts, notes))
        elif verb:
            where = f"inside a {opened[-1]} block" if opened else "outside any question"
            raise KitError(f"Cell {number} has # {verb.upper()} {block.upper()} {where}.")
        elif not isinstance(question, QuestionBlock):
            parts.append(Placed(cell, number))
        elif opened[-1] == "tests":
            question.tests.append(Placed(cell, number))
        else:
            question.cells.append(Placed(cell, number, opened[-1]))
    if opened:
        raise KitError(f"The last # BEGIN {opened[-1].upper()} has no # END.")
    return settings, parts


def read_settings(text: str, place: str) -> Json:
    try:
        settings = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        raise KitError(f"{place} is not YAML: {error}") from None
    if not isinstance(settings, dict):
        raise KitError(f"{place} must hold settings, such as: points: 2")
    return {str(key): value for key, value in settings.items()}


def _question(
    cell: Cell, number: int, earlier: list[Placed | QuestionBlock], notes: list[str]
) -> QuestionBlock:
    settings = read_settings(cell.source, f"Cell {number}")
    if settings.get("name") in (None, ""):
        raise KitError(f"Cell {number} begins a question, and gives it no name.")
    written = str(settings.pop("name"))
    name = re.sub(r"[^A-Za-z0-9_-]", "_", written)
    if any(isinstance(part, QuestionBlock) and part.name == name for part in earlier):
        raise KitError(f"Cell {number} begins a second question called {name}.")
    if name != written:
        notes.append(f"{written} is now called {name}.")
    if unknown := settings.keys() - {"points", "manual", "all_or_nothing"}:
        notes.append(f"These settings of {name} are left out: {', '.join(sorted(unknown))}.")
    return QuestionBlock(name, settings)


def _unfenced(cells: list[Cell]) -> Iterator[Placed]:
    """Where there are no raw cells, as in Colab, a fenced block of Markdown stands for one."""
    for number, cell in enumerate(cells, start=1):
        pieces = _FENCED.split(cell.source) if cell.kind == "markdown" else [cell.source]
        for place, text in enumerate(pieces):
            if text.strip() or cell.is_code:
                kind = "raw" if place % 2 else cell.kind
                yield Placed(replace(cell, kind=kind, source=text), number)


def _boundary(cell: Cell) -> tuple[str, str]:
    found = cell.kind == "raw" and _BOUNDARY.match(cell.source)
    return (found[1].lower(), found[2].lower()) if found else ("", "")


def _is_config(cell: Cell) -> bool:
    return cell.kind == "raw" and bool(_CONFIG.match(cell.source))


def _is_old(cell: Cell) -> bool:
    return cell.kind == "markdown" and bool(_OLD_QUESTION.search(cell.source))
