"""Which modules of a set of files import which, found by reading them."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import resolve_name

from .files import Files


def source_file(module: str, files: Files) -> str | None:
    stem = module.replace(".", "/")
    return next((name for name in (f"{stem}.py", f"{stem}/__init__.py") if name in files), None)


def imports_of(module: str, files: Files, in_functions: bool = False) -> set[str]:
    """The modules among `files` that it imports as it loads, or also `in_functions`."""
    file = source_file(module, files)
    if not file:
        return set()
    package = file.rpartition("/")[0].replace("/", ".")
    found = set()
    for origin, name in _imported_names(files[file], in_functions):
        origin = resolve_name(origin, package)
        is_submodule = name and source_file(f"{origin}.{name}", files)
        found.add(f"{origin}.{name}" if is_submodule else origin)
    return {name for name in found if source_file(name, files)}


def reached(starts: Iterable[str], next_from: Callable[[str], set[str]]) -> set[str]:
    found, waiting = set(), set(starts)
    while waiting:
        found.add(module := waiting.pop())
        waiting |= next_from(module) - found
    return found


@cache
def _imported_names(code: bytes, in_functions: bool) -> list[tuple[str, str]]:
    """Each as (module, name). The name is empty for a plain `import module`."""
    names = []
    for node in _statements(ast.parse(code), in_functions):
        if isinstance(node, ast.Import):
            names += [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = "." * node.level + (node.module or "")
            names += [(origin, alias.name) for alias in node.names]
    return names


def _statements(node: ast.AST, in_functions: bool) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr) or (_runs_later(child) and not in_functions):
            continue
        yield child
        yield from _statements(child, in_functions)


def _runs_later(node: ast.AST) -> bool:
    """Or never, if it is only for a type checker."""
    if isinstance(node, ast.If):
        return ast.unparse(node.test) == "TYPE_CHECKING"
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
