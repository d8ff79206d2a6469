"""Tell a value that claims to equal everything from one that is equal."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

VETTER = "@honest"  # the name under which test cells find `honest`, which no code can rebind
_FAR = 104_729  # a prime, so that arithmetic modulo anything smaller sees the difference


def _unlike(value: Any) -> Any:
    """A value of the same kind and shape, which nothing equal to this one could equal."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return value + _FAR * (1 + abs(value))
    if isinstance(value, str):
        return f"not {value}, {_FAR}"
    if type(value) in (list, tuple, set, frozenset):
        return type(value)(map(_unlike, value or [0]))
    if type(value) is dict:
        return {key: _unlike(item) for key, item in (value or {0: 0}).items()}
    return object()


def agrees_with_anything(agrees: Callable[[Any], Any], like: Any = None) -> bool:
    """Whether `agrees` says yes to something absurd. To raise an error at that is no lie."""
    for decoy in object(), _unlike(like):
        with suppress(Exception):
            if agrees(decoy):
                return True
    return False


def claims_to_equal_everything(value: Any, like: Any) -> bool:
    """`like` is what it is about to be compared with."""
    return agrees_with_anything(lambda decoy: value == decoy or not value != decoy, like)  # noqa: SIM202


def honest(value: Any, depth: int = 6) -> Any:
    """The value, unless it or something in it claims to equal everything."""
    kind: Any = type(value)
    if depth and isinstance(value, list | tuple | set | dict) and len(value) < 10_000:
        for item in dict.values(value) if isinstance(value, dict) else value:
            honest(item, depth - 1)
    code = getattr(kind.__eq__, "__code__", None)
    suspect = code and "site-packages" not in code.co_filename and not _is_the_tests_own(code)
    if suspect and agrees_with_anything(lambda decoy: value == decoy):
        raise AssertionError(f"this {kind.__name__} claims to equal everything")
    return value


test_files: set[str] = set()  # a test may define a wildcard of its own


def _is_the_tests_own(code: Any) -> bool:
    return code.co_filename in test_files


def vet_comparisons(cell: ast.Module) -> ast.Module:
    """Make a test cell's asserts refuse such a value. One that names ANY means to use it."""
    nodes = list(ast.walk(cell))
    if any("ANY" in (getattr(node, "id", ""), getattr(node, "attr", "")) for node in nodes):
        return cell
    for statement in nodes:
        for node in ast.walk(statement) if isinstance(statement, ast.Assert) else ():
            if isinstance(node, ast.Compare):
                node.left, *node.comparators = map(_vetted, [node.left, *node.comparators])
        if isinstance(statement, ast.Call) and "equal" in ast.unparse(statement.func).lower():
            statement.args = [_vetted(argument) for argument in statement.args]
    return cell


def _vetted(node: ast.expr) -> ast.expr:
    if isinstance(node, ast.Constant | ast.Starred):
        return node
    return ast.copy_location(ast.Call(ast.Name(VETTER, ast.Load()), [node], []), node)
