"""An error was raised in a check's own code. Could what the student gave have caused it?"""

import ast
import errno
import inspect
import linecache
import re
import traceback
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType

import pytest

from autograder.errors import KitError

_DATA = (str, int, float, list, tuple, dict, set)
_WRONG_CALL = re.compile(r"([\w.<>]+)\(\) (missing \d|takes |got an unexpected|got multiple)")


def is_the_suites_fault(error: BaseException, folder: Path, parameters: Collection[str]) -> bool:
    """`parameters` are the arguments of the check that owe nothing to the student."""
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return False
    ours = isinstance(error, KitError | ImportError | pytest.skip.Exception)
    if ours or type(error) is NameError:
        return True
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    if isinstance(error, AttributeError) and _is_misspelt(error.name or "", error.obj):
        return True
    steps, last = [], error.__traceback__
    while last:
        if Path(last.tb_frame.f_code.co_filename).is_relative_to(folder):
            steps.append(last)
        last = last.tb_next
    if not steps:
        return True
    where = inspect.getframeinfo(steps[-1], context=0)
    tree = ast.parse("".join(linecache.getlines(where.filename)))
    failing = [node for node in ast.walk(tree) if _lies_within(node, where)]
    call = _WRONG_CALL.match(str(error))
    helper = call and (call[1] in steps[-1].tb_frame.f_globals or call[1].startswith("Student."))
    if helper and not any(isinstance(node, ast.Starred) for node in failing):
        return True
    used = _names(node for node in failing if isinstance(getattr(node, "ctx", None), ast.Load))
    unpacking = any(isinstance(getattr(node, "ctx", None), ast.Store) for node in failing)
    touched = _touched(tree, where.lineno, parameters)
    return bool(failing) and not unpacking and not used & touched


def _is_misspelt(name: str, owner: object) -> bool:
    """As `cuont` is on a tuple. `lower` is not: the student may owe us a string."""
    if type(owner) not in _DATA or any(hasattr(kind, name) for kind in _DATA):
        return isinstance(owner, ModuleType)
    return bool(get_close_matches(name, dir(owner), 1, 0.8))


def _lies_within(node: ast.AST, where: inspect.Traceback) -> bool:
    span = where.positions
    if not (span and span.col_offset is not None and isinstance(node, ast.expr)):
        return False
    return (span.lineno, span.col_offset) <= (node.lineno, node.col_offset) and (
        node.end_lineno, node.end_col_offset
    ) <= (span.end_lineno, span.end_col_offset)  # fmt: skip


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _touched(tree: ast.Module, line: int, parameters: Collection[str]) -> set[str]:
    """The local names around this line that may hold something of the student's."""
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.Lambda))
    function = next((f for f in functions if f.lineno <= line <= (f.end_lineno or 0)), tree)
    nodes = list(ast.walk(function))
    arguments = {node.arg for node in nodes if isinstance(node, ast.arg)}
    stored = _names(n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store))
    matched = {n.name for n in nodes if isinstance(n, ast.MatchAs | ast.MatchStar) and n.name}
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    passed = _names(argument for call in calls for argument in call.args)  # so it may be changed
    is_check = getattr(function, "name", "").startswith("test")
    touched = matched | (arguments - set(parameters) if is_check else arguments)
    statements = [
        _names(ast.walk(node)) & (arguments | stored | matched | passed)
        for node in nodes
        if isinstance(node, ast.stmt) and node is not function and node.lineno <= line
        if not isinstance(node, ast.Assert) or any(type(n) is ast.Call for n in ast.walk(node))
    ]
    for _ in statements:  # whatever shares a statement with such a name may be affected by it
        touched = touched.union(*(names for names in statements if names & touched))
    return touched


def account_of(error: BaseException, folder: Path) -> str:
    """The traceback, from where it enters the suite."""
    frames = traceback.extract_tb(error.__traceback__)
    inside = traceback.format_list([f for f in frames if Path(f.filename).is_relative_to(folder)])
    lines = ["Traceback:\n", *inside, *traceback.format_exception_only(error)]
    return "".join(lines).replace(f"{folder}/", "").rstrip()
