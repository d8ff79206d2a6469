"""Read a question's test cells, and share its points among them, as otter does."""

import ast
import math
import re
from dataclasses import dataclass, field
from typing import Any

from autograder.cells import Cell
from autograder.errors import KitError

from .reading import QuestionBlock, read_settings

_CONFIG = re.compile(
    r"(?ims)^[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*"
)


@dataclass
class Case:
    body: list[ast.stmt]
    hidden: bool
    hint: str
    points: float | None
    parameters: list[str] = field(default_factory=list)  # of a test that is a function
    printed: str = ""
    shown: str | None = None  # as the last statement's value, or None if that is not tested


def cases_of(question: QuestionBlock, are_functions: bool, notes: list[str]) -> list[Case]:
    cases, functions = [], set()
    for cell, number, _ in question.tests:
        case = _case(cell, number, notes)
        if not case.body:
            notes.append(f"Cell {number} is left out, since it tests nothing.")
            continue
        first = case.body[0]
        if not are_functions:
            _expect_saved_output(case, cell, number, notes)
        elif isinstance(first, ast.FunctionDef) and len(case.body) <= 2:
            case.body = first.body
            case.parameters = [it.arg for it in ast.walk(first.args) if isinstance(it, ast.arg)]
            if first.name in functions:
                notes.append(
                    f"{question.name} has two tests called {first.name}. Both now count, "
                    "where otter ran only the last."
                )
            functions.add(first.name)
        else:
            raise KitError(f"Cell {number} must be one function, since ok_format is false.")
        cases.append(case)
    return cases


def _case(cell: Cell, number: int, notes: list[str]) -> Case:
    config = _CONFIG.search(cell.source)
    settings = read_settings(config[1], f"The test's config in cell {number}") if config else {}
    code = _CONFIG.sub("", cell.source).strip()
    try:
        body = ast.parse(code).body if cell.is_code else []
    except (SyntaxError, ValueError) as error:
        raise KitError(f"Cell {number} is a test, and is not Python: {error}.") from None
    hidden = bool(settings.pop("hidden", re.match(r"(?i)#.*\bhidden\b", code)))
    hint = "" if hidden else str(settings.pop("failure_message", None) or "")
    points = as_points(settings.pop("points", None), f"cell {number}")
    if settings:
        notes.append(f"These settings of cell {number} are left out: {', '.join(settings)}.")
    return Case(body, hidden, hint, points)


def _expect_saved_output(case: Case, cell: Cell, number: int, notes: list[str]) -> None:
    *before, last = case.body
    case.body = [*map(_asserted, before), last]
    case.shown = "None" if isinstance(last, ast.Expr) else None
    for output in cell.outputs:
        if output.get("name") == "stdout":
            case.printed += "".join(output.get("text", ""))
        elif output.get("output_type") == "execute_result" and case.shown:
            case.shown = "".join(output.get("data", {}).get("text/plain", ""))
    has_failed = any(output.get("output_type") == "error" for output in cell.outputs)
    never_ran = cell.execution_count is None and not cell.outputs
    if case.shown == "None" and (has_failed or never_ran):
        if isinstance(last, ast.Expr) and isinstance(last.value, ast.Compare):
            case.shown = "True"
        notes.append(f"Cell {number} has no saved result, so its check expects {case.shown}.")


def _asserted(statement: ast.stmt) -> ast.stmt:
    """Jupyter saves only a cell's last value, but a comparison above it is meant to hold too."""
    match statement:
        case ast.Expr(ast.Compare() as comparison):
            return ast.Assert(comparison)
    return statement


def as_points(value: Any, place: str) -> float | None:
    if value is not None and not (type(value) in (int, float) and 0 <= value < math.inf):
        raise KitError(f"The points of {place} are {value!r}, and must be a number, 0 or more.")
    return value if value is None else float(value)


def shares_of(question: QuestionBlock, cases: list[Case], notes: list[str]) -> list[float]:
    """Each case's points. Those that state none share what is left of the question's."""
    name, total = question.name, question.settings.get("points")
    stated = [case.points for case in cases]
    if isinstance(total, list):
        if len(total) != len(cases):
            raise KitError(f"{name} lists {len(total)} points for {len(cases)} tests.")
        stated, total = [as_points(points, name) for points in total], None
    if isinstance(total, dict):
        total = (as_points(total.get("each", 1), name) or 0) * len(cases)
    taken, total = sum(filter(None, stated)), as_points(total, name)
    left = (0 if taken else 1) if total is None else round(total - taken, 9)
    if left < 0:
        raise KitError(f"The tests of {name} have {taken:g} points, and it has only {total:g}.")
    if total and left and None not in stated:
        notes.append(f"{name} has {taken:g} points, not {total:g}, as that is all its tests pay.")
    return [left / stated.count(None) if points is None else points for points in stated]
