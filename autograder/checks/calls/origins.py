"""Where a class, function or module comes from, and so whether the other process has it too."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from types import FunctionType, MethodDescriptorType, ModuleType, WrapperDescriptorType
from typing import Any

from autograder.checks.assignment.settings import HIDDEN

_STANDARD = os.path.dirname(os.__file__)
_KIT = ("gamelib", "autograder")


def module_of(thing: Any) -> str:
    return str(getattr(thing, "__module__", ""))


def loaded(module: str, name: str) -> Any:
    """What this process knows by that name, if anything. Nothing is imported for it."""
    found: Any = sys.modules.get(module)
    for part in filter(None, name.split(".")):
        found = _names_in(found).get(part)
    return found


def _names_in(owner: Any) -> Mapping[str, Any]:
    """Read without running any code, such as the `student` fixture's."""
    if type(owner) is ModuleType:
        return owner.__dict__
    for kind in (ModuleType, type):
        if issubclass(type(owner), kind):
            return kind.__getattribute__(owner, "__dict__")  # type: ignore[no-any-return]
    return {}


def is_library(name: object) -> bool:
    """Whether a module is Python's, an installed package's, or the kit's."""
    module = sys.modules.get(name) if type(name) is str and name != "__main__" else None
    return module is not None and _is_library(name, _names_in(module).get("__file__"))


@lru_cache(maxsize=1024)
def _is_library(name: str, file: str | None) -> bool:
    package = name.partition(".")[0]
    if file is None:
        return package in sys.stdlib_module_names
    installed = "site-packages" in file or "dist-packages" in file
    return installed or package in _KIT or file.startswith(_STANDARD)


def is_a_suite(name: str) -> bool:
    """By the name of a module, or of its file."""
    return name.startswith(("test_", "conftest"))


def is_given(name: object) -> bool:
    """Whether a module is one of the assignment's own, of which students have a copy."""
    module = sys.modules.get(name) if type(name) is str and name != "__main__" else None
    if type(module) is not ModuleType or is_library(name):
        return False
    folder, file = os.path.split(vars(module).get("__file__") or "test_")
    return not (is_a_suite(file) or os.path.basename(folder) == HIDDEN)


def address_of(thing: Any) -> list[str] | None:
    """The module and the name under which the other process finds its own copy of this."""
    if type(thing) is ModuleType:
        module, name = thing.__name__, ""
    else:
        module, name = getattr(thing, "__module__", ""), getattr(thing, "__qualname__", "")
    shared = type(name) is str and (is_library(module) or is_given(module))
    return [module, name] if shared and loaded(module, name) is thing else None


def marker_address(value: Any) -> list[str] | None:
    """For a value that a check may well compare with `is`, and that can do no harm.

    That is a member of an enum, a marker such as `dataclasses.MISSING`, or an inherited method.
    """
    kind = type(value)
    if issubclass(kind, Enum) and (address := address_of(kind)):
        return [address[0], f"{address[1]}.{value._name_}"]
    if kind in (WrapperDescriptorType, MethodDescriptorType):
        reaches_far = value.__name__.startswith(("__getattr", "__reduce", "format"))
        is_plain = value.__objclass__ in (object, list, dict, tuple, str, BaseException, Exception)
        return ["builtins", value.__qualname__] if is_plain and not reaches_far else None
    if kind is FunctionType and "." in value.__qualname__ and is_given(value.__module__):
        return address_of(value)
    names = vars(dataclasses).items() if module_of(kind) == "dataclasses" else ()
    return next((["dataclasses", name] for name, each in names if each is value), None)
