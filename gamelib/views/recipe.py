"""An object does not know what it was made from, but the cell that made it does."""

import ast
import inspect
import linecache
from collections.abc import Callable
from copy import deepcopy
from types import FrameType
from typing import Any

from .current import Making, current, follow, last_making


def recipe_for_argument(caller: FrameType, keyword: str) -> Callable[[], Any] | None:
    """How to make again the first argument of the call that `caller` is in, with today's code.

    Variables keep the values that they have now. The result may still differ, as a random one
    would, so try a recipe before relying on it. A variable that cannot be copied raises an error.
    """
    argument = _first_argument(caller, keyword)
    if argument is None:
        return None
    making = last_making(argument.id) if isinstance(argument, ast.Name) else None
    cell, steps = making or Making("", [])
    origin = getattr(steps[0], "value", None) if steps else argument
    if not isinstance(origin, ast.Call):
        return None  # it was only fetched from somewhere
    nodes = (node for part in [*steps, argument] for node in ast.walk(part))
    notebook = caller.f_globals
    scope = notebook | dict(caller.f_locals)
    used = {n.id: scope[n.id] for n in nodes if isinstance(n, ast.Name) and n.id in scope}
    ingredients = {name: _kept(value) for name, value in used.items()}
    prepare = compile(ast.Module(steps, []), _file_for(cell), "exec")
    result = compile(ast.Expression(argument), caller.f_code.co_filename, "eval")

    def make() -> Any:
        names = notebook | {name: latest() for name, latest in ingredients.items()}
        exec(prepare, names)
        return eval(result, names)

    return make


def _kept(value: Any) -> Callable[[], Any]:
    """Code is followed. Data is copied, so that a recipe can change nothing of the notebook's."""
    if callable(value) or inspect.ismodule(value):
        return follow(value)
    data = deepcopy(value)
    return lambda: current(deepcopy(data))


def _file_for(cell: str) -> str:
    """A name under which a traceback finds the cell's lines."""
    name = f"<cell {hash(cell)}>"
    linecache.cache[name] = len(cell), None, cell.splitlines(keepends=True), name
    return name


def _first_argument(caller: FrameType, keyword: str) -> ast.expr | None:
    place = inspect.getframeinfo(caller, context=0).positions
    cell = ast.parse("".join(linecache.getlines(caller.f_code.co_filename)))
    for call in ast.walk(cell):
        if not (place and isinstance(call, ast.Call)):
            continue
        if (call.end_lineno, call.end_col_offset) == (place.end_lineno, place.end_col_offset):
            named = [each.value for each in call.keywords if each.arg == keyword]
            return next(iter([*call.args, *named]), None)
    return None
