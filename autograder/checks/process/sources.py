"""The text of the student's functions and classes, for `inspect.getsource` in a check."""

import ast
import inspect
import linecache
import sys
from typing import Any

from autograder.cells import parse
from autograder.checks.calls.standins import Refusal

from . import cell_log


def source_lines(thing: Any) -> tuple[list[str], int]:
    """As `inspect.getsourcelines`, which cannot find a class that a notebook's cell defines."""
    if not isinstance(thing, type) or hasattr(sys.modules.get(thing.__module__), "__file__"):
        return inspect.getsourcelines(thing)
    codes = [m.__code__ for m in vars(thing).values() if inspect.isfunction(m)]
    texts = ["".join(linecache.getlines(code.co_filename)) for code in codes]
    texts += [cell.source for cell in reversed(cell_log.ran)]
    for text in texts:
        for node in ast.walk(parse(text) or ast.Pass()):
            if isinstance(node, ast.ClassDef) and node.name == thing.__name__:
                first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
                return text.splitlines(keepends=True)[first - 1 : node.end_lineno], first
    raise Refusal(f"The source of the class {thing.__name__} cannot be found.")
