"""The student's functions, as syntax trees. This runs in the student's process."""

import ast
import linecache
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, TypeVar

from autograder.cells import parse
from autograder.checks.calls.protocol import Namespace

N = TypeVar("N", bound=ast.AST)


@lru_cache(maxsize=4096)
def _by_kind(tree: ast.AST) -> dict[type, list[Any]]:
    """A tree is asked for its nodes dozens of times, so it is walked only once."""
    found = defaultdict(list)
    for node in ast.walk(tree):
        found[type(node)].append(node)
        found[ast.AST].append(node)
    return found


def nodes(tree: ast.AST, kind: type[N]) -> list[N]:
    """Those of just this class, or for ast.AST, all."""
    return _by_kind(tree)[kind][:]


def own_nodes(function: ast.AST, kind: type[N]) -> Iterator[N]:
    """Not those of a function inside it."""
    return (node for node in _own(function) if isinstance(node, kind))


@lru_cache(maxsize=4096)
def _own(function: ast.AST) -> list[ast.AST]:
    found: list[ast.AST] = []
    for child in ast.iter_child_nodes(function):
        found += (
            [child] if isinstance(child, ast.FunctionDef | ast.Lambda) else [child, *_own(child)]
        )
    return found


def tree_of(code: CodeType) -> ast.FunctionDef | None:
    cell = parse("".join(linecache.getlines(code.co_filename))) or ast.Pass()
    named = (node for node in nodes(cell, ast.FunctionDef) if node.name == code.co_name)
    return min(named, key=lambda node: abs(node.lineno - code.co_firstlineno), default=None)


def own_classes(namespace: Namespace) -> list[type]:
    home = namespace.get("__name__", "builtins")
    classes = (it for it in namespace.values() if type(it) is type)
    return [kind for kind in dict.fromkeys(classes) if kind.__module__ == home]


def own_functions(namespace: Namespace) -> list[ast.FunctionDef]:
    members = [member for kind in own_classes(namespace) for member in vars(kind).values()]
    things: list[Any] = [*namespace.values(), *members]
    functions = dict.fromkeys(
        it.__func__ if type(it) in (staticmethod, classmethod) else it
        for it in things
        if type(it) in (FunctionType, staticmethod, classmethod)
    )
    own = (it for it in functions if getattr(it, "__globals__", None) is namespace)
    return list(filter(None, (tree_of(function.__code__) for function in own)))


def statements(function: ast.FunctionDef) -> list[ast.stmt]:
    return function.body[ast.get_docstring(function) is not None :]


def leftover_raise(function: ast.FunctionDef) -> ast.Raise | None:
    """The stub's raise, in a function that has other code too."""
    raises = (r for r in nodes(function, ast.Raise) if "NotImplementedError" in ast.unparse(r))
    return next(raises, None) if statements(function)[1:] else None


def may_reach_its_end(body: list[ast.stmt]) -> bool:
    match body[-1:]:
        case [ast.Return() | ast.Raise()]:
            return False
        case [ast.If(body=first, orelse=second)]:
            return may_reach_its_end(first) or may_reach_its_end(second)
        case [ast.Try(body=first, orelse=rest, handlers=handlers)]:
            return any(map(may_reach_its_end, [first + rest, *(h.body for h in handlers)]))
        case [ast.With(body=inside)]:
            return may_reach_its_end(inside)
        case [ast.While(test=ast.Constant(value=True)) as loop]:
            return bool(nodes(loop, ast.Break))
    return True


def gives_a_value(function: ast.FunctionDef) -> bool:
    returns = any(node.value for node in own_nodes(function, ast.Return))
    return returns or bool(nodes(function, ast.Yield) or nodes(function, ast.YieldFrom))


def catch_alls(function: ast.AST) -> list[ast.Try | ast.With]:
    """Each `try` or `suppress` that catches any error at all."""
    found: list[ast.Try | ast.With] = []
    for attempt in nodes(function, ast.Try):
        caught = [ast.unparse(it.type) if it.type else "Exception" for it in attempt.handlers]
        if {"Exception", "BaseException"} & set(caught):
            found.append(attempt)
    for block in nodes(function, ast.With):
        if re.search(r"suppress\((Base)?Exception\)", ast.unparse(block.items[0])):
            found.append(block)
    return found


def loops(function: ast.FunctionDef) -> list[ast.For | ast.While]:
    return [node for node in nodes(function, ast.AST) if isinstance(node, ast.For | ast.While)]


def prints(function: ast.FunctionDef) -> bool:
    return any(node.id == "print" for node in nodes(function, ast.Name))


def near(name: str, names: Iterable[str], likeness: float = 0.72) -> str | None:
    """A name of which this may be a misspelling. `save_y` is none of `save_x`."""

    def plain(text: str) -> str:
        return text.lower().replace("_", "")

    def stem(text: str) -> str:
        return re.sub(r"(?<=_)[a-z]$|\d+$", "", text)

    alike = (n for n in names if n.startswith("_") == name.startswith("_"))
    others = {plain(n): n for n in alike if stem(n) != stem(name)}
    found = get_close_matches(plain(name), others, 1, likeness) if len(name) > 2 else []
    return others[found[0]] if found else None
