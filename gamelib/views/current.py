"""Running a cell again makes a new class or function. A board must follow it."""

import sys
from types import MethodType
from typing import Any


def current(code: Any) -> Any:
    """The latest definition of a class, function or method. What has no name is left as it is."""
    if isinstance(code, MethodType):
        return getattr(current(code.__self__), code.__name__, code)
    module, name = _address(code)
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found if name and _address(found) == (module, name) else code


def _address(code: object) -> tuple[str, str]:
    return getattr(code, "__module__", ""), getattr(code, "__qualname__", "")
