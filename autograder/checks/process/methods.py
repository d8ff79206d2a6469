"""Build a class one method a cell."""

import dis
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import CodeType
from typing import Any, TypeVar

from . import cell_log

T = TypeVar("T")

_added: dict[str, dict[str, object]] = {}  # by the name of the class
_covered: dict[tuple[str, str], tuple[type, object]] = {}  # a class, and what it had before
_added_in: dict[tuple[str, str], tuple[str, object]] = {}  # a cell's id, and the run before it

_BOOKKEEPING = {"RESUME", "NOP", "PRECALL", "CALL", "PUSH_NULL", "RETURN_VALUE", "RAISE_VARARGS"}


def is_unwritten(function: object) -> bool:
    """Whether a function is empty, or only raises NotImplementedError."""
    code = getattr(getattr(function, "__func__", function), "__code__", None)
    return isinstance(code, CodeType) and len(code.co_code) <= 48 and _does_nothing(code)


@lru_cache(maxsize=256)
def _does_nothing(code: CodeType) -> bool:
    return all(
        step.opname in _BOOKKEEPING
        or ("CONST" in step.opname and step.argval is None)
        or step.argval == "NotImplementedError"
        for step in dis.get_instructions(code)
    )


def method_of(cls: type) -> Callable[[T], T]:
    """Make the function below a method of `cls`.

    An unwritten one replaces only what an earlier run of its own cell added.
    """

    def add(function: Any) -> Any:
        name = function.__name__
        cell, before = cell_log.running_id(), cell_log.ran[-1] if cell_log.ran else None
        if not is_unwritten(function):
            _cover(cls, name, function)
            _added.setdefault(cls.__name__, {})[name] = function
            _added_in[cls.__name__, name] = cell, before
            return function
        added_by, added_after = _added_in.get((cls.__name__, name), ("", None))
        if cell and cell == added_by and before is not added_after:
            if is_added(cls, name):
                _uncover(cls, name)
            _added.get(cls.__name__, {}).pop(name, None)
        if not hasattr(cls, name):
            setattr(cls, name, function)
        return function

    return add


def keeps_methods(cls: type[T]) -> type[T]:
    """When the class's cell is run again, put back the methods that other cells added."""
    for name, function in _added.get(cls.__name__, {}).items():
        if name not in vars(cls) or is_unwritten(vars(cls)[name]):
            _cover(cls, name, function)
    return cls


def is_added(cls: type, name: str) -> bool:
    return name in vars(cls) and vars(cls)[name] is _added.get(cls.__name__, {}).get(name)


@contextmanager
def without(cls: type, name: str) -> Iterator[None]:
    """The class as it would be, had this method never been added."""
    method = vars(cls)[name]
    _uncover(cls, name)
    try:
        yield
    finally:
        setattr(cls, name, method)


def _cover(cls: type, name: str, function: object) -> None:
    if name in vars(cls) and not is_added(cls, name):
        _covered[cls.__name__, name] = cls, vars(cls)[name]
    setattr(cls, name, function)


def _uncover(cls: type, name: str) -> None:
    owner, earlier = _covered.get((cls.__name__, name), (None, None))
    if owner is cls:
        setattr(cls, name, earlier)
    else:
        delattr(cls, name)
