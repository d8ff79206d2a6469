"""An object that stays with the student is seen by a check as a stand-in, which forwards to it.

Each stand-in's class is made to have the operators of the real one, and no others. One for a
subclass of `dict`, `list` or the like really is one, and holds a copy of the contents.
"""

import copy
import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from .arguments import refill
from .false_equality import agrees_with_anything
from .values import BASES, MUTABLE, base_of, contents

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//"}
_ARITHMETIC |= {"mod": "%", "pow": "**", "and": "&", "or": "|", "xor": "^"}
_ARITHMETIC |= {"lshift": "<<", "rshift": ">>"}
_ORDER = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS: list[Any] = [len, abs, round, str, format, int, float, complex, bytes, divmod, reversed]
_FUNCTIONS += [math.floor, math.ceil, math.trunc]
_FUNCTIONS += [operator.neg, operator.pos, operator.invert, operator.index]
_MUTATORS = """append appendleft extend extendleft insert remove pop popleft popitem clear sort
    reverse rotate update subtract setdefault move_to_end add discard difference_update
    intersection_update symmetric_difference_update __setitem__ __delitem__ __iadd__ __imul__
    __ior__ __iand__ __isub__ __ixor__"""
_READABLE = ("__name__", "__qualname__", "__doc__", "__dict__", "__bases__", "__annotations__")


class StandIn:
    _forwarder_: Any  # how it gets to its object: a Forwarder, of student.py

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in _READABLE:
            raise AttributeError(name)
        forwarder = self._forwarder_
        return Method(self, name) if name in forwarder.methods else forwarder.get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._forwarder_.apply(setattr, self, name, value, shown=f"{{0}}.{name} = {{2}}")

    def __delattr__(self, name: str) -> None:
        self._forwarder_.apply(delattr, self, name, shown=f"del {{0}}.{name}")

    def __repr__(self) -> str:
        plain = super().__repr__() if base_of(self) else f"<a {self._forwarder_.kind}>"
        return self._forwarder_.text() or plain

    def __copy__(self) -> Any:
        return self._forwarder_.apply(copy.copy, self)

    def __deepcopy__(self, memo: object) -> Any:
        return self._forwarder_.apply(copy.deepcopy, self)

    def __reduce_ex__(self, protocol: object) -> Any:
        """For a stored scene, which outlives the student's process."""
        if base := base_of(self):
            return dict if issubclass(base, dict) else base, (contents(self),)
        return str, (repr(self),)


class Method:
    """A method that is known to be there, so that calling it takes one trip and not two."""

    def __init__(self, owner: StandIn, name: str) -> None:
        self._owner, self._name = owner, name

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._owner._forwarder_.call(self._name, args, keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._owner._forwarder_.get(self._name), name)

    def __reduce__(self) -> Any:
        return getattr, (self._owner, self._name)


def is_opaque(value: Any) -> bool:
    """Whether this is a stand-in that holds no copy of any contents."""
    return isinstance(value, StandIn) and not base_of(value)


def key_of(value: Any) -> str | None:
    return value._forwarder_.key if isinstance(value, StandIn) else None


def new_stand_in(forwarder: Any, base_name: str | None, held: Any) -> StandIn:
    base = BASES[base_name] if base_name else None
    kind: Any = _class_for(forwarder.kind, base, forwarder.methods)
    if base is None or issubclass(base, MUTABLE):
        stand_in = (base or object).__new__(kind)
        if base:
            refill(stand_in, held)
    else:
        stand_in = base.__new__(kind, held)
    object.__setattr__(stand_in, "_forwarder_", forwarder)
    return stand_in  # type: ignore[no-any-return]


@lru_cache(maxsize=512)
def _class_for(name: str, base: Any, methods: frozenset[str]) -> type:
    names = {method.removesuffix("?") for method in methods}
    if base:
        names = {n for n in names if hasattr(base, n) or n in _OPERATORS}
        names |= {n for n in _MUTATORS.split() if hasattr(base, n)}
        if "__missing__" in methods or hasattr(base, "__missing__"):
            names.add("__getitem__")
    members: dict[str, object] = {n: _OPERATORS[n] for n in names & _OPERATORS.keys()}
    if base:
        members |= {n: _attribute(n) for n in names if not n.startswith("_")}
    if names & {"__eq__", "__ne__"}:
        members |= {"__eq__": _equality(operator.eq), "__ne__": _equality(operator.ne)}
    if "__hash__?" in methods:
        members["__hash__"] = None
    elif base and base.__hash__:  # it is compared by its contents, so it hashes by them too
        members["__hash__"] = base.__hash__
    return type(name, (StandIn, base) if base else (StandIn,), members)


def _attribute(name: str) -> property:
    return property(lambda self: StandIn.__getattr__(self, name))


def _operator(function: Any, shown: str = "", reflected: bool = False) -> Callable[..., Any]:
    def forward(self: StandIn, /, *others: Any) -> Any:
        operands = (*others, self) if reflected else (self, *others)
        return self._forwarder_.apply(function, *operands, shown=shown)

    return forward


def _binary(function: Any, symbol: str, reflected: bool = False) -> Callable[..., Any]:
    forward = _operator(function, f"{{0}} {symbol} {{1}}", reflected)

    def with_operand(self: StandIn, other: Any) -> Any:
        if not isinstance(other, StandIn):
            self._forwarder_.takes_its_word()
        return forward(self, other)

    return with_operand


def _equality(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def forward(self: StandIn, other: Any) -> Any:
        theirs = isinstance(other, StandIn)
        if (base := base_of(self)) and not theirs:
            return getattr(base, f"__{compare.__name__}__")(self, other)
        if type(other).__module__.startswith("_pytest."):  # approx does its own comparing
            return NotImplemented
        if not theirs:
            self._forwarder_.takes_its_word()
        return _unless_lying(self, self._forwarder_.apply(_compare, compare, self, other, theirs))

    return forward


def _contains(self: StandIn, item: Any) -> Any:
    self._forwarder_.takes_its_word()
    return _unless_lying(self, self._forwarder_.apply(_look_for, self, item))


def _unless_lying(self: StandIn, answer: tuple[bool, Any]) -> Any:
    if answer[0]:
        raise AssertionError(f"This {self._forwarder_.kind} claims to match everything.")
    return answer[1]


# The next two run beside the student's code. Each gives whether it lies, and what it says.


def _compare(compare: Any, value: Any, other: Any, theirs: bool) -> tuple[bool, Any]:
    if theirs:
        lying = any(agrees_with_anything(lambda decoy, it=it: it == decoy) for it in (value, other))  # type: ignore[misc]
    else:
        lying = agrees_with_anything(lambda decoy: value == decoy or not value != decoy, other)  # noqa: SIM202
    return lying, compare(value, other)


def _look_for(container: Any, item: Any) -> tuple[bool, bool]:
    return agrees_with_anything(lambda decoy: decoy in container), item in container


def _leave(self: StandIn, kind: Any, error: Any, traceback: Any) -> Any:
    error = error and Exception(str(error))
    return self._forwarder_.call("__exit__", (error and Exception, error, None), {})


_OPERATORS: dict[str, object] = {
    **{f"__{f.__name__}__": _operator(f, f"{f.__name__}({{all}})") for f in _FUNCTIONS},
    **{f"__{f.__name__}__": _operator(f) for f in (iter, next, hash, bool)},
    **{
        f"__{way}{name}__": _binary(
            getattr(operator, f"__{'i' * (way == 'i')}{name}__"),
            symbol + "=" * (way == "i"),
            reflected=way == "r",
        )
        for name, symbol in _ARITHMETIC.items()
        for way in ("", "r", "i")
    },
    **{f"__{name}__": _binary(getattr(operator, name), symbol) for name, symbol in _ORDER.items()},
    "__getitem__": _operator(operator.getitem, "{0}[{1}]"),
    "__setitem__": _operator(operator.setitem, "{0}[{1}] = {2}"),
    "__delitem__": _operator(operator.delitem, "del {0}[{1}]"),
    "__instancecheck__": _operator(isinstance, reflected=True),
    "__subclasscheck__": _operator(issubclass, reflected=True),
    "__contains__": _contains,
    "__call__": lambda self, /, *args, **keywords: self._forwarder_.call(None, args, keywords),
    "__enter__": lambda self: self._forwarder_.call("__enter__", (), {}),
    "__exit__": _leave,
}
