"""Remember how things stand, and put them back, so that no check can affect another."""

import ast
import copy
import dis
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from io import IOBase
from itertools import count
from random import Random
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from .holders import ATTRIBUTES, MEMBERS, TABLE, Held, Holder, holder_for
from .origins import is_library, module_of
from .protocol import Namespace

MOST_WATCHED = 100_000  # objects
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_CACHED = type(lru_cache(print))
_COPIED_WHOLE: tuple[type, ...] = (count, type(iter([])), type(iter(())), type(iter(range(0))))
# An object of these is no more than its attributes.
_PLAIN_LIBRARIES = ("types", "queue", "collections", "sklearn", "gamelib.bounty", "gamelib.tsuro")
_WRAPPED = {
    MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    partial: ("func", "args", "keywords"),
    _CACHED: ("__wrapped__",),
}
_RANDOM = Holder(
    lambda chance: [chance.getstate()],
    lambda chance, held: chance.setstate(held[0]),
    lambda chance, held: bool(chance.getstate() == held[0]),
)
_NUMPY_RANDOM = Holder(
    lambda chance: [chance.bit_generator.state],
    lambda chance, held: setattr(chance.bit_generator, "state", held[0]),
    lambda chance, held: False,
)
_EMPTY_CACHE = Holder(
    lambda function: function.cache_clear() or [],
    lambda function, held: function.cache_clear(),
    lambda function, held: False,
)


@lru_cache(maxsize=1024)
def globals_of(code: CodeType) -> list[str]:
    """The names that this code, and the functions inside it, look up or import."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME", "IMPORT_NAME")
    names = [step.argval for step in dis.get_instructions(code) if step.opname in loads]
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return list(dict.fromkeys(names + [name for each in inner for name in globals_of(each)]))


class Checkpoint:
    """With `clears_caches`, a function's cache counts as something that can be changed."""

    def __init__(self, clears_caches: bool = False) -> None:
        self._clears_caches = clears_caches
        self._saved: dict[tuple[int, Holder], tuple[Any, Held]] = {}
        self._followed: dict[int, Any] = {}
        self._namespaces: dict[int, Namespace] = {}  # as each was when first seen
        self._iterators: dict[int, Any] = {}  # a copy of each, as it was
        self.is_partial = False  # something was met that cannot be put back
        self.modules: list[ModuleType] = []  # those that the followed code names

    def save(self, value: Any, holder: Holder) -> Held:
        """What this one value holds now, unless it has been saved already."""
        if (id(value), holder) not in self._saved:
            self._saved[id(value), holder] = value, holder.read(value)
        return self._saved[id(value), holder][1]

    def save_attributes(self, owner: Any) -> None:
        if isinstance(owner, type):
            self.save(owner, MEMBERS)
        elif isinstance(owner, ModuleType):
            self.save_names(vars(owner))
        else:
            self.save(owner, ATTRIBUTES)

    def save_names(self, namespace: Namespace) -> Namespace:
        if id(namespace) not in self._namespaces:
            self._namespaces[id(namespace)] = dict(namespace)
            self.save(namespace, holder_for(dict) or ATTRIBUTES)
        return self._namespaces[id(namespace)]

    def follow(self, *roots: Any) -> None:
        """Save all that running these, or changing them, could change. Libraries are left out."""
        waiting = list(roots)
        while waiting and len(self._followed) < MOST_WATCHED:
            value = waiting.pop()
            if type(value) not in _SCALARS and (key := id(value)) not in self._followed:
                self._followed[key] = value
                waiting += self._save_and_open(value)

    def restore(self) -> None:
        for (_, holder), (value, held) in self._saved.items():
            if not holder.holds(value, held):
                holder.fill(value, held)
        if self._iterators:
            self._renew_iterators()

    def _renew_iterators(self) -> None:
        """One cannot be wound back, so a copy takes its place wherever it was."""
        renewed = {key: _copy_of(iterator) for key, iterator in self._iterators.items()}
        for (_, holder), (value, held) in self._saved.items():
            if not renewed.keys().isdisjoint(map(id, held)):
                holder.fill(value, [renewed.get(id(item), item) for item in held])

    def _save_iterator(self, iterator: Any) -> None:
        try:
            if type(iterator) not in _COPIED_WHOLE:
                raise TypeError("a copy would share its source")
            self._iterators[id(iterator)] = _copy_of(iterator)
        except (TypeError, ValueError):
            self.is_partial = True

    def _save_and_open(self, value: Any) -> Iterator[Any]:
        kind = type(value)
        if kind is FunctionType:
            yield from self._inside_function(value)
        elif kind is ModuleType:
            self.modules.append(value)
            if not is_library(value.__name__):
                yield from _public(self.save_names(vars(value)))
        elif kind in _WRAPPED:
            if kind is _CACHED and self._clears_caches and not is_library(module_of(value)):
                self.save(value, _EMPTY_CACHE)
            yield from (getattr(value, name, None) for name in _WRAPPED[kind])
        elif is_library(module_of(kind)) and hasattr(kind, "__next__"):
            if not issubclass(kind, IOBase):
                self._save_iterator(value)
        elif kind is Random:
            self.save(value, _RANDOM)
        elif issubclass(kind, type):
            if not is_library(module_of(value)):
                yield from self.save(value, MEMBERS)
                yield from value.__bases__
        elif kind.__name__ == "Generator" and module_of(kind).startswith("numpy."):
            self.save(value, _NUMPY_RANDOM)
        else:
            yield from self._inside_object(value)

    def _inside_object(self, value: Any) -> Iterable[Any]:
        kind, inside = type(value), []
        if holder := holder_for(kind):
            held = self.save(value, holder)
            inside += [] if holder is TABLE or _SCALARS.issuperset(map(type, held)) else held
        elif issubclass(kind, tuple):
            inside += tuple.__iter__(value)
        if module_of(kind).startswith(_PLAIN_LIBRARIES) or not is_library(module_of(kind)):
            is_fixed = issubclass(kind, tuple) and not kind.__dictoffset__  # as a named tuple is
            inside += [kind] if is_fixed else [kind, *self.save(value, ATTRIBUTES)]
        return inside

    def _inside_function(self, function: FunctionType) -> Iterator[Any]:
        yield from (vars(function).get("__wrapped__"), *(function.__closure__ or ()))
        if not is_library(function.__globals__.get("__name__")):
            names = self.save_names(function.__globals__)
            yield from (function.__defaults__, function.__kwdefaults__, vars(function))
            for name in globals_of(function.__code__):
                yield names.get(name, sys.modules.get(name))


Readings = dict[int, tuple[Any, Checkpoint, list[Any]]]  # a value, its own state, what it leads to


class SharingCheckpoint(Checkpoint):
    """One of many that lead to much the same objects. Between them, they read each only once."""

    def __init__(self, readings: Readings) -> None:
        super().__init__()
        self._readings = readings

    def _save_and_open(self, value: Any) -> Iterator[Any]:
        if (key := id(value)) not in self._readings:
            own = Checkpoint()
            inside = list(own._save_and_open(value))
            # Even an iterator that this code never names is put back, and may be spent by then.
            for names in own._namespaces.values():
                inside += [each for each in names.values() if type(each) in _COPIED_WHOLE]
            self._readings[key] = value, own, inside
        _, own, inside = self._readings[key]
        self._saved |= own._saved
        self._iterators |= own._iterators
        self.is_partial |= own.is_partial
        self.modules += own.modules
        return iter(inside)


def _copy_of(iterator: Any) -> Any:
    if type(iterator) is count:  # which Python 3.14 no longer copies
        return count(*map(ast.literal_eval, repr(iterator)[len("count(") : -1].split(", ")))
    return copy.copy(iterator)


def _public(namespace: Namespace) -> Iterator[Any]:
    return (value for name, value in namespace.items() if not name.startswith("__"))
