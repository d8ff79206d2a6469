"""Build a class one method a cell."""

import dis
from collections.abc import Callable
from functools import lru_cache
from types import CodeType
from typing import Any, TypeVar

T = TypeVar("T")

_added: dict[str, dict[str, object]] = {}  # by the name of the class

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
    """Make the function below a method of `cls`. An unwritten one replaces nothing."""

    def add(function: Any) -> Any:
        if not is_unwritten(function):
            _added.setdefault(cls.__name__, {})[function.__name__] = function
        if not (is_unwritten(function) and hasattr(cls, function.__name__)):
            setattr(cls, function.__name__, function)
        return function

    return add


def keeps_methods(cls: type[T]) -> type[T]:
    """When the class's cell is run again, put back the methods that other cells added."""
    for name, function in _added.get(cls.__name__, {}).items():
        if name not in vars(cls) or is_unwritten(vars(cls)[name]):
            setattr(cls, name, function)
    return cls
