"""What a failed `assert` compared, and which of its two values came from the student's code."""

import ast
import linecache
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from traceback import walk_tb
from types import FrameType
from typing import Any, NamedTuple

from autograder.checks.assignment.settings import HIDDEN
from autograder.checks.calls.origins import is_a_suite
from autograder.checks.calls.standins import is_stand_in
from autograder.checks.fixture.student import Student

_CAPTURING = {"capsys", "capfd"}
_EXPECTED = re.compile(r"(?i)expect|want|right|correct")


class Claim(NamedTuple):
    """The `assert` that raised an error."""

    test: ast.expr
    function: ast.AST  # in which it stands
    frame: FrameType

    @property
    def captures_output(self) -> bool:
        return not _CAPTURING.isdisjoint(self.frame.f_locals)

    def students_side(self, left: Any, right: Any, was_given: Callable[[Any], bool]) -> int | None:
        """0 for the left and 1 for the right, by the first sign that tells the two apart."""
        operands, theirs = self._operands(left, right), self._names_of_theirs()
        signs: list[Callable[[ast.expr, Any], object]] = [
            lambda node, value: not _is_written_out(node),
            lambda node, value: _names_in(node) & theirs,
            lambda node, value: was_given(value),
            lambda node, value: not any(map(_EXPECTED.search, _names_in(node))),
            # Both are theirs, and one was kept to compare with: `board.state() == before`.
            lambda node, value: _names_in(node) & theirs and not isinstance(node, ast.Name),
        ]
        for sign in signs:
            on_left, on_right = bool(sign(operands[0], left)), bool(sign(operands[1], right))
            if on_left != on_right:
                return int(on_right)
        return None

    def _operands(self, left: Any, right: Any) -> tuple[ast.expr, ast.expr]:
        """Of `5 < speed < 40`, the two that these values can have come from."""
        assert isinstance(self.test, ast.Compare)
        pairs = list(zip([self.test.left, *self.test.comparators], self.test.comparators))  # noqa: B905
        fitting = (pair for pair in pairs if all(map(self._could_be, pair, (left, right))))
        return next(fitting, pairs[0])

    def _could_be(self, node: ast.expr, value: Any) -> bool:
        if isinstance(node, ast.Name):
            return (self.frame.f_globals | dict(self.frame.f_locals)).get(node.id, value) is value
        if isinstance(node, ast.Constant):
            return type(node.value) is type(value) and node.value == value
        return True

    def worked_out_as(self, left: Any, right: Any, side: int) -> str:
        """That side's text, unless it is just a call of the student's code."""
        node = self._operands(left, right)[side]
        if isinstance(node, ast.Call):
            function = node.func.value if isinstance(node.func, ast.Attribute) else node.func
            value = self.frame.f_locals.get(getattr(function, "id", ""))
            if type(value) is Student or is_stand_in(value):
                return ""
        return ast.unparse(node).replace("student.", "")

    def _names_of_theirs(self) -> set[str]:
        """The variables that hold the student's objects, or were worked out from those."""
        values = self.frame.f_locals.items()
        theirs = {name for name, it in values if type(it) is Student or is_stand_in(it)}
        theirs |= _CAPTURING
        bindings, before = list(_bindings(self.function)), 0
        while len(theirs) > before:
            before = len(theirs)
            for target, value in bindings:
                if _names_in(value) & theirs:
                    theirs |= _names_in(target)
        return theirs


def claim_of(error: BaseException) -> Claim | None:
    for frame, line in list(walk_tb(error.__traceback__))[-1:]:
        for function, node in _asserts("".join(linecache.getlines(frame.f_code.co_filename))):
            if node.lineno <= line <= (node.end_lineno or 0):
                return Claim(node.test, function, frame)
    return None


def place_in_the_suite(error: BaseException) -> tuple[str, str]:
    """Such as ", at line 7 of test_words.py", and that line if the student has the file."""
    for frame, line in reversed(list(walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if is_a_suite(file.name):
            text = "" if file.parent.name == HIDDEN else linecache.getline(str(file), line)
            return f", at line {line} of {file.name}", text.strip()
    return "", ""


def _names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _is_written_out(node: ast.expr) -> bool:
    return not _names_in(node) - {"pytest", "approx"}


def _bindings(function: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target that is given a value, with that value."""
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(targets, values, strict=False)
            case ast.Assign(targets, value):
                yield from ((target, value) for target in targets)
            case ast.AugAssign(target, _, value) | ast.NamedExpr(target, value):
                yield target, value
            case ast.For(target, value) | ast.comprehension(target, value):
                yield target, value
            case ast.Call(ast.Attribute(target, "append" | "add" | "extend"), [value]):
                yield target, value


@lru_cache(maxsize=16)
def _asserts(source: str) -> list[tuple[ast.AST, ast.Assert]]:
    """Each with the outermost function that it is in."""
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return [(f, node) for f in functions for node in ast.walk(f) if isinstance(node, ast.Assert)]
