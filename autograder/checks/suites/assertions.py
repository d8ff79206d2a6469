"""What a failed `assert` says in the suite's own source."""

import ast
import linecache
from contextlib import suppress
from functools import cache
from pathlib import Path
from traceback import walk_tb
from typing import Any

from autograder.checks.calls.origins import is_a_suite

_MIRRORED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def claim_of(error: BaseException) -> ast.expr | None:
    for frame, line in list(walk_tb(error.__traceback__))[-1:]:
        for node in _asserts("".join(linecache.getlines(frame.f_code.co_filename))):
            if node.lineno <= line <= (node.end_lineno or 0):
                return node.test
    return None


def place_in_the_suite(error: BaseException) -> str:
    """Such as ", at line 7 of test_words.py"."""
    steps = [(Path(f.f_code.co_filename).name, line) for f, line in walk_tb(error.__traceback__)]
    own = [step for step in steps if is_a_suite(step[0])]
    return "".join(f", at line {line} of {file}" for file, line in own[-1:])


def result_first(
    claim: ast.expr | None, operator: str, left: Any, right: Any
) -> tuple[str, Any, Any]:
    """In `5 < speed < 40`, the 5 is no result of the student's."""
    if isinstance(claim, ast.Compare) and operator in _MIRRORED:
        with suppress(ValueError, TypeError):
            if type(written := ast.literal_eval(claim.left)) is type(left) and written == left:
                return _MIRRORED[operator], right, left
    return operator, left, right


@cache
def _asserts(source: str) -> list[ast.Assert]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Assert)]
