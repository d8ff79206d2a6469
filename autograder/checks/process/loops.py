"""The loops that a running call is in, and those whose text shows no way out."""

import ast
import builtins
import linecache
from functools import lru_cache
from types import FrameType, FunctionType
from typing import TypeVar

from .laps import is_private, look_up

globals()["__builtins__"] = dict(vars(builtins))  # a check may patch the real ones meanwhile

N = TypeVar("N", bound=ast.stmt)

_EXITS = (ast.Break, ast.Return, ast.Raise, ast.Assert, ast.Yield, ast.YieldFrom, ast.Await)
_UNCHANGING = (int, float, str, bool, tuple, type(None))


@lru_cache(maxsize=256)
def _blocks(source: str) -> list[ast.stmt]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return []
    return [node for node in nodes if isinstance(node, ast.While | ast.For | ast.Try | ast.With)]


def is_inside(block: ast.stmt, line: int) -> bool:
    """Its `else` and `except` parts are outside."""
    return bool(block.lineno <= line <= vars(block)["body"][-1].end_lineno)


def around(frame: FrameType, kind: type[N]) -> list[N]:
    """The blocks of one kind that this call is now in."""
    code = frame.f_code
    if code.co_name.startswith("<") and code.co_name != "<module>":  # a lambda or comprehension
        return []
    blocks = _blocks("".join(linecache.getlines(code.co_filename)))
    own = (it for it in blocks if isinstance(it, kind) and it.lineno >= code.co_firstlineno)
    return [block for block in own if is_inside(block, frame.f_lineno or 0)]


def is_empty(loop: ast.While) -> bool:
    """As `while True: pass` is. Python reports no laps of such a loop."""
    idle = (ast.While, ast.Constant, ast.Pass, ast.Continue, ast.Expr)
    endless = isinstance(loop.test, ast.Constant) and bool(loop.test.value)
    return endless and all(isinstance(node, idle) for node in ast.walk(loop))


def has_no_way_out(frames: list[FrameType]) -> bool:
    """Whether one of these calls, outermost first, is in a loop that only an error could end."""
    for frame in frames:
        catchers: list[ast.stmt] = [
            *around(frame, ast.Try),
            *filter(_may_catch, around(frame, ast.With)),
        ]
        stuck: list[ast.stmt] = [it for it in around(frame, ast.While) if _stays_true(it, frame)]
        stuck += [it for it in around(frame, ast.For) if _feeds_itself(it)]
        for loop in stuck:
            expects_an_error = any(catcher.lineno < loop.lineno for catcher in catchers)
            if not expects_an_error and not any(map(_leaves, ast.walk(loop))):
                return True
        if catchers:
            break
    return False


def _may_catch(block: ast.With) -> bool:
    return not all(ast.unparse(item).startswith("open(") for item in block.items)


def _leaves(node: ast.AST) -> bool:
    return isinstance(node, _EXITS) or _called(node).endswith(("exit", "quit"))


def _called(node: ast.AST) -> str:
    return ast.unparse(node.func) if isinstance(node, ast.Call) else ""


def _feeds_itself(loop: ast.For) -> bool:
    append = f"{ast.unparse(loop.iter)}.append"
    calls = (_called(step.value) for step in loop.body if isinstance(step, ast.Expr))
    skips = any(isinstance(node, ast.Continue | ast.Delete) for node in ast.walk(loop))
    others = [n for n in ast.walk(loop) if _called(n).startswith(append.removesuffix("append"))]
    return append in calls and not skips and all(_called(node) == append for node in others)


def _stays_true(loop: ast.While, frame: FrameType) -> bool:
    """Whether its condition is made of variables that nothing in it changes."""
    test, nodes = list(ast.walk(loop.test)), list(ast.walk(loop))
    if any(
        isinstance(n, ast.Attribute | ast.Subscript) or _called(n) not in ("", "len") for n in test
    ):
        return False
    names = {node.id for node in test if isinstance(node, ast.Name)} - {"len"}
    uses = [node for node in nodes if isinstance(node, ast.Name) and node.id in names]
    if not all(isinstance(use.ctx, ast.Load) for use in uses):
        return False
    if any(type(look_up(name, frame)) not in _UNCHANGING for name in names):
        return False  # it may be changed under another name
    if all(is_private(name, frame) for name in names):
        return True
    # Others can reach them, so the loop must call nothing that could: no code of the student's.
    return all(_cannot_reach(node, frame) for node in nodes if _called(node))


def _cannot_reach(call: ast.AST, frame: FrameType) -> bool:
    """Whether this calls a built-in, or something of a library's."""
    root = _called(call).partition(".")[0]
    subject = look_up(root, frame)
    if subject is None:
        return False
    maker = subject if isinstance(subject, FunctionType | type) else type(subject)
    return maker.__module__ != frame.f_globals.get("__name__") and root not in ("next", "exec")
