"""The state that decides how a `while` loop goes on. If it comes round again, the loop is endless.

A variable is left out of it while it is *idle*: only added to, printed, or compared with a bound
that it has passed and is moving away from.
"""

import ast
import builtins
from collections.abc import Iterator
from types import FrameType
from typing import Any, NamedTuple

from .snapshot import PRINT, Opaque, Snapshot

globals()["__builtins__"] = dict(vars(builtins))  # a check may patch the real ones meanwhile

_SAFE_OPERATORS = (ast.Add, ast.Sub, ast.Mult)  # with these, no later value raises an error
_SAFE_HOLDERS = (ast.JoinedStr, ast.FormattedValue, ast.Tuple, ast.List)
_NOT_FOLLOWED = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Match)


class Place(NamedTuple):
    """A variable, or a plain field of an object."""

    owner: int  # the object's id, or 0
    name: str


def steps_of(loop: ast.While, lines: set[int]) -> list[ast.AST]:
    """The simple statements, and the heads of the others, that lie on these lines."""
    steps: list[ast.AST] = []
    for node in ast.walk(loop):
        if not isinstance(node, ast.stmt | ast.ExceptHandler):
            continue
        parts: list[Any] = [node]
        if hasattr(node, "body"):
            children = ast.iter_child_nodes(node)
            parts = [it for it in children if not isinstance(it, ast.stmt | ast.ExceptHandler)]
        ends = (getattr(it, "end_lineno", 0) for part in parts for it in ast.walk(part))
        if lines.intersection(range(node.lineno, max([node.lineno, *ends]) + 1)):
            if isinstance(node, _NOT_FOLLOWED):
                raise Opaque
            steps += parts
    return steps


def look_up(name: str, frame: FrameType) -> Any:
    scopes = frame.f_locals, frame.f_globals, frame.f_builtins
    return next((scope[name] for scope in scopes if name in scope), None)


def is_private(name: str, frame: FrameType) -> bool:
    """Whether only this call can change the variable."""
    return name in frame.f_code.co_varnames and name not in frame.f_code.co_cellvars


class Lap:
    def __init__(self, steps: list[ast.AST], frame: FrameType, trusted: tuple[str, ...]) -> None:
        """The `trusted` names, such as `input`, are taken to go on as they have so far."""
        self._steps, self._frame, self._trusted = steps, frame, trusted
        self._values: dict[Place, Any] = {}
        self._bounds: set[Place] = set()  # that were taken to be fixed
        self._nodes = [node for step in steps for node in ast.walk(step)]
        stored = (n for n in self._nodes if isinstance(getattr(n, "ctx", 0), ast.Store | ast.Del))
        self._writes = [self._place(node) for node in stored]
        changed = [self._place(update[0]) for update in map(_update, steps) if update]
        self._changed = changed + self._writes
        self._idle = {p for p in changed if p and type(self._values[p]) in (int, float, str, list)}

    def state(self, most: float) -> tuple[Any, ...]:
        while (deciding := set(self._deciding())) & self._idle:
            self._idle -= deciding
        places = sorted(deciding)
        attributes = (node.attr for node in self._nodes if isinstance(node, ast.Attribute))
        seen = Snapshot((self._values[place] for place in places), attributes, most)
        for place in self._idle | self._bounds:
            shared = place.owner or not is_private(place.name, self._frame)
            if shared and place.name in seen.names_in_code:
                raise Opaque  # a function that the loop calls may use it
        if any(id(self._values[place]) in seen.reached for place in self._idle):
            raise Opaque
        return *places, *seen.tokens

    def _place(self, node: ast.AST) -> Place | None:
        match node:
            case ast.Name(name):
                place, value = Place(0, name), look_up(name, self._frame)
            case ast.Attribute(ast.Name(root), name):
                owner = look_up(root, self._frame)
                if not _has_plain_field(owner, name):
                    return None
                place, value = Place(id(owner), name), vars(owner)[name]
            case _:
                return None
        self._values[place] = value
        return place

    def _deciding(self) -> Iterator[Place]:
        for step in self._steps:
            update = _update(step)
            if update and self._place(update[0]) in self._idle:
                yield from self._read_by(update[1], harmless=True)
            else:
                yield from self._read_by(step)

    def _read_by(self, node: ast.AST, harmless: bool = False) -> Iterator[Place]:
        """Where the value is `harmless`, since it is only stored or shown, idle places stay so."""
        if place := self._place(node):
            trusted = place.name in self._trusted and not place.owner
            if not (trusted or (harmless and place in self._idle)):
                yield place
            return
        parts = list(ast.iter_child_nodes(node))
        match node:
            case ast.Call(ast.Name(name)):
                function = look_up(name, self._frame)
                shows = function is PRINT or name in self._trusted
                harmless = shows or (harmless and (function is str or function is len))
            case ast.Compare(left, [_], [right]):
                harmless = self._has_passed(left, right) or self._has_passed(right, left)
            case ast.BinOp(op=operator):
                harmless = harmless and isinstance(operator, _SAFE_OPERATORS)
            case _:
                harmless = harmless and isinstance(node, _SAFE_HOLDERS)
        for part in parts:
            yield from self._read_by(part, harmless)

    def _has_passed(self, moving: ast.AST, bound: ast.AST) -> bool:
        if (place := self._measured(moving)) and place in self._idle:  # it is only appended to
            least = self._fixed(bound)
            return (
                place not in self._writes and least is not None and len(self._values[place]) > least
            )
        place = self._place(moving)
        if not place or place not in self._idle or self._writes.count(place) != 1:
            return False
        value, limit = self._values[place], self._fixed(bound)
        if type(value) not in (int, float) or limit is None:
            return False
        direction = self._direction(place)
        return bool(value > limit if direction > 0 else direction < 0 and value < limit)

    def _measured(self, node: ast.AST) -> Place | None:
        """The list or text whose `len` this is."""
        match node:
            case ast.Call(ast.Name(name), [argument]) if look_up(name, self._frame) is len:
                place = self._place(argument)
                return place if place and type(self._values[place]) in (list, tuple, str) else None
        return None

    def _direction(self, place: Place) -> float:
        """Above 0 if the one statement that changes it can only raise it, and below if lower."""
        for step in self._steps:
            match _update(step):
                case target, ast.BinOp(left, operator, right):
                    if not self._place(target) == self._place(left) == place:
                        continue
                    amount = self._fixed(right) or 0
                    if isinstance(operator, ast.Mult):
                        return self._values[place] if amount > 1 else 0
                    return {ast.Add: amount, ast.Sub: -amount}.get(type(operator), 0)
        return 0

    def _fixed(self, node: ast.AST) -> float | None:
        """The number that this stands for, if the loop does not change it."""
        value: Any = None
        match node:
            case ast.Constant(constant):
                value = constant
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                value = -number
            case ast.Call() if (place := self._measured(node)) and place not in self._changed:
                self._bounds.add(place)
                value = len(self._values[place])
            case _ if (place := self._place(node)) and place not in self._writes:
                self._bounds.add(place)
                value = self._values[place]
        return value if type(value) in (int, float) else None


def _update(step: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """What a statement changes, and what goes into it."""
    match step:
        case ast.Assign([target], value):
            return target, value
        case ast.AugAssign(target, operator, value):
            return target, ast.BinOp(target, operator, value)
        case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value], [])):
            return target, value
        case ast.Expr(ast.Call(ast.Attribute(target, "insert"), [ast.Constant(), value], [])):
            return target, value
    return None


def _has_plain_field(owner: Any, name: str) -> bool:
    kind: Any = type(owner)
    for members in map(vars, kind.__mro__[:-1]):
        is_property = hasattr(type(members.get(name)), "__set__")
        if is_property or "__getattribute__" in members or "__setattr__" in members:
            return False
    return bool(kind.__dictoffset__) and name in vars(owner)
