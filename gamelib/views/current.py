"""Running a cell again makes a new class or function. A board must follow it."""

import ast
import sys
from collections.abc import Callable
from copy import copy
from functools import partial
from types import FunctionType, MethodType
from typing import Any, NamedTuple


def current(thing: Any) -> Any:
    """This, with the latest definition of each class and function in it. Collections are copied."""
    kind = type(thing)
    if isinstance(thing, type | FunctionType):
        return _latest(thing)
    if kind is MethodType:
        return getattr(current(thing.__self__), thing.__name__, thing)
    if kind is partial:
        return partial(current(thing.func), *current(thing.args), **current(thing.keywords))
    if kind in (list, tuple, set):
        return kind(map(current, thing))
    if kind is dict:
        return {key: current(value) for key, value in thing.items()}
    if isinstance(thing, tuple) and hasattr(kind, "_make"):
        return _latest(kind)._make(map(current, thing))
    if _latest(kind) is not kind:
        thing = copy(thing)
        object.__setattr__(thing, "__class__", _latest(kind))  # even if it is frozen
    return thing


def follow(code: Any) -> Callable[[], Any]:
    """How to get today's version of this. After `mine = ...`, that is whatever `mine` then is."""
    notebook = notebook_names()
    holders = (name for name, value in list(notebook.items()) if value is code and name[0] != "_")
    name = next(holders, "")  # any later one is only another name for it
    if name and last_making(name):
        return lambda: current(notebook.get(name, code))
    return partial(current, code)


def notebook_names() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


class Making(NamedTuple):
    cell: str
    statements: list[ast.stmt]  # `name = ...`, and the cell's later `name.something` lines


def last_making(name: str) -> Making | None:
    """How a variable got its value, from IPython's history. A loop's variable has no making."""
    for cell in reversed(notebook_names().get("_ih", [])):
        found: list[ast.stmt] = []
        for statement in _statements(cell) if name in cell else ():
            if _assigns(statement, name):
                found = [statement]
            elif found and ast.unparse(statement).startswith(f"{name}."):
                found.append(statement)
        if found:
            return Making(cell, found)
    return None


def _statements(cell: str) -> list[ast.stmt]:
    try:
        return ast.parse(cell).body
    except SyntaxError:
        return []


def _assigns(statement: ast.stmt, name: str) -> bool:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
    return is_assignment and any(n.id == name and isinstance(n.ctx, ast.Store) for n in names)


def _latest(code: Any) -> Any:
    module, name = _address(code)
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found if _address(found) == (module, name) else code


def _address(code: object) -> tuple[str, str]:
    return getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
