"""All that some values hold or can reach, in a form that compares with an earlier copy.

It knows plain data, Python's functions and classes, and built-ins that only compute. Anything
else, such as a clock, a file or an iterator, may change unseen, and is refused.
"""

import builtins
import dis
import gc
import io
import sys
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from functools import partial
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodType,
    ModuleType,
    NoneType,
    NotImplementedType,
)
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # a check may patch the real ones meanwhile

_ATOMS = (NoneType, NotImplementedType, bool, int, str, bytes, range)
_HOLDERS = (object, list, tuple, set, frozenset, deque, dict, defaultdict, int, str)
_WRAPPERS = (MethodType, property, staticmethod, classmethod)
_FIELDS = ("member_descriptor", "_tuplegetter")
_PURE_MODULES = {"math", "cmath", "collections", "enum", "copy", "dataclasses", "typing", "abc"}
_PURE_MODULES |= {"_heapq", "_bisect", "_operator", "fractions"}
_PURE_MODULES |= {"gamelib.browser_timer"}  # its sleep
_PURE_NAMES = """abs all any bin callable chr divmod format hash hex isinstance issubclass iter len
    max min next oct ord pow repr round sorted sum"""
_PURE = [time.sleep, *(vars(builtins)[name] for name in _PURE_NAMES.split())]
_WRITTEN_IN_C = 1 << 8  # the flag of a class that cannot be changed
PRINT = print


class Opaque(Exception):
    """There is state that cannot be seen, or too much of it."""


class Snapshot:
    def __init__(self, values: Iterable[Any], attributes: Iterable[str], most: float) -> None:
        """`attributes` are those that may be asked of a class or a module."""
        self.tokens: list[Any] = []
        self.reached: dict[int, tuple[int, Any]] = {}  # by id: its place in the tokens, and itself
        self.names_in_code: set[str] = set()  # all that the reached functions mention
        self._scopes: list[dict[str, Any]] = []  # the members that nothing has mentioned yet
        mentioned = {*attributes, "write", "flush", "keys"}  # built-ins look for these three
        waiting = list(values)
        while waiting:
            waiting += self._visit(waiting.pop())
            if len(self.tokens) + len(waiting) > most:
                raise Opaque
            if not waiting:
                mentioned |= self.names_in_code
                waiting = [s.pop(name) for s in self._scopes for name in mentioned & s.keys()]
        if "pop" in mentioned and any(type(it) is set for _, it in self.reached.values()):
            raise Opaque  # a set remembers where it was last popped

    def _visit(self, value: Any) -> list[Any]:
        """Note one value, and give those that it holds."""
        kind = type(value)
        if kind in _ATOMS or kind in (float, complex):
            self.tokens.append((kind, value if kind in _ATOMS else repr(value)))
            return []
        if id(value) in self.reached:
            self.tokens.append(self.reached[id(value)][0])
            return []
        self.reached[id(value)] = len(self.tokens), value
        token, parts = self._open(value, kind)
        self.tokens.append((id(kind), token, len(parts)))
        return parts

    def _open(self, value: Any, kind: type) -> tuple[Any, list[Any]]:
        if kind is FunctionType:
            return id(value.__code__), self._of_function(value)
        if kind is BuiltinFunctionType:
            return value.__qualname__, _of_built_in(value)
        if issubclass(kind, type):
            return id(value), self._of_class(value)
        if kind is ModuleType:
            self._scopes.append(dict(vars(value)))
            return id(value), []
        if kind in _WRAPPERS:
            return None, gc.get_referents(value)
        if kind is partial:
            return None, [value.func, value.args, value.keywords, vars(value)]
        if kind.__name__ in _FIELDS:
            return id(value), []
        if kind.__module__ == "numpy" and kind.__flags__ & _WRITTEN_IN_C:
            return _of_array(value), []
        base: Any = next(each for each in kind.__mro__ if each.__flags__ & _WRITTEN_IN_C)
        if base not in _HOLDERS:
            raise Opaque
        own = [object.__getattribute__(value, "__dict__")] if kind.__dictoffset__ else []
        keys = list(dict.keys(value)) if issubclass(base, dict) else []
        text = base.__repr__(value) if base in (int, str) else None
        return text, own + keys + gc.get_referents(value)

    def _of_function(self, function: FunctionType) -> list[Any]:
        if function.__globals__.get("__name__") in _PURE_MODULES and not function.__closure__:
            return []
        names = _names_in(function.__code__)
        self.names_in_code.update(names, function.__code__.co_freevars)
        scopes = function.__globals__, vars(builtins)
        found = [scope[name] for name in names for scope in scopes if name in scope]
        cells = gc.get_referents(*function.__closure__ or ())
        return [*found, *cells, function.__defaults__, function.__kwdefaults__, vars(function)]

    def _of_class(self, kind: type) -> list[Any]:
        operators = []
        for each in kind.__mro__:
            if each.__flags__ & _WRITTEN_IN_C:
                if each.__module__ not in ("builtins", "collections"):
                    raise Opaque
            elif each.__module__ not in _PURE_MODULES:
                members = dict(vars(each))
                self._scopes.append(members)
                names = (n for n in members if n.startswith("__") and "annotate" not in n)
                special = map(members.get, names)
                operators += [it for it in special if callable(it) and not _only_shows(it)]
        return [*operators, type(kind)]


def _only_shows(method: Any) -> bool:
    """The `__repr__` of a dataclass, which keeps a record of threads."""
    return type(method) is FunctionType and method.__globals__.get("__name__") in (
        "dataclasses",
        "reprlib",
    )


def _of_built_in(function: Any) -> list[Any]:
    owner = function.__self__
    if function is PRINT and isinstance(sys.stdout, io.IOBase):
        return []
    if function in _PURE or function.__module__ in _PURE_MODULES:
        return []
    if owner is None or type(owner) is ModuleType:
        raise Opaque
    return [owner]


def _of_array(array: Any) -> Any:
    plain = hasattr(array, "tobytes") and array.base is None and not array.dtype.hasobject
    if not plain or array.nbytes > 100_000:
        raise Opaque
    return array.dtype.str, array.shape, array.tobytes()


def _names_in(code: CodeType) -> list[str]:
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        raise Opaque
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]
