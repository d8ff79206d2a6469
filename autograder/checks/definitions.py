"""What a cell's top level defines, statement by statement, and what each of those uses."""

import ast
import re
import traceback
from collections.abc import Iterator
from functools import lru_cache
from symtable import SymbolTable, symtable
from typing import NamedTuple

from autograder.cells import parse
from gamelib.guard import is_own

from .process.cell_log import RanCell

_IS_NOT_RUN = re.compile(r"\s*%%(?!time\b|capture\b|prun\b)")  # as under %%writefile


class Definition(NamedTuple):
    name: str  # such as `size`, or `Game.left` for what is added to a class
    code: str  # without its comments or layout
    last_line: int
    reads: frozenset[str] = frozenset()  # as the statement runs
    uses: frozenset[str] = frozenset()  # then or later. An attribute is written `.left`


@lru_cache(maxsize=512)
def definitions(source: str) -> list[Definition]:
    tree = None if _IS_NOT_RUN.match(source) else parse(re.sub(r"\A\s*\n", "", source))
    return [each for statement in (tree.body if tree else []) for each in _made_by(statement)]


def carried_out(cell: RanCell) -> list[Definition]:
    """Those that stand above the line at which the cell stopped, if it did."""
    if not cell.error:
        return definitions(cell.source)
    steps = traceback.walk_tb(cell.error.__traceback__)
    stopped_at = next((line for frame, line in steps if is_own(frame)), 0)
    return [each for each in definitions(cell.source) if each.last_line < stopped_at]


def _made_by(statement: ast.stmt) -> Iterator[Definition]:
    code, last_line = ast.unparse(statement), statement.end_lineno or 0
    if isinstance(statement, ast.Import | ast.ImportFrom):  # each name is apart from the others
        for alias in statement.names:
            name = (alias.asname or alias.name).partition(".")[0]
            yield Definition(name, f"{getattr(statement, 'module', '')} {alias.name}", last_line)
        return
    try:
        table = symtable(code, "cell", "exec")
    except SyntaxError:
        return
    symbols = table.get_symbols()
    names = [it.get_name() for it in symbols if it.is_assigned() or it.is_imported()]
    reads = frozenset(it.get_name() for it in symbols if it.is_referenced()).difference(names)
    attributes = {f".{it.attr}" for it in ast.walk(statement) if isinstance(it, ast.Attribute)}
    uses = reads.union(_globals_in(table), attributes)
    for name in [*names, *_methods_added_by(statement)]:
        yield Definition(name, code, last_line, reads, uses)


def _globals_in(table: SymbolTable) -> Iterator[str]:
    for inner in table.get_children():
        yield from (it.get_name() for it in inner.get_symbols() if it.is_global())
        yield from _globals_in(inner)


def _methods_added_by(statement: ast.stmt) -> Iterator[str]:
    match statement:
        case ast.FunctionDef(name=name, decorator_list=decorators, body=body):
            is_blank = all(map(_does_nothing, body))  # which replaces nothing
            owners = re.findall(r"method_of\((\w+)\)", " ".join(map(ast.unparse, decorators)))
            yield from (f"{owner}.{name}" for owner in owners if not is_blank)
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=owner), attr=name)]):
            yield f"{owner}.{name}"


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant(None)):
            return True
    return ast.unparse(statement) in ("raise NotImplementedError", "raise NotImplementedError()")
