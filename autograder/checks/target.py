"""The student's side of a handle: do what is asked, and answer in plain data.

Requests are pickled, because they come from the checks. Answers never are.
"""

import io
import numbers
import pickle
import random
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from gamelib.guard import OutOfTime, attempt, describe, own_frames, own_lines

from .methods import is_unwritten

MOST_VALUES, MOST_DEPTH, MOST_CHARACTERS = 50_000, 30, 100_000
_FLAGS = frozenset({bool, type(None)})


class Unwritten(NotImplementedError):
    def __init__(self, name: str) -> None:
        self.name = name


class Target:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self._objects: list[Any] = []
        self._budget = 0

    def serve(self, request: bytes) -> dict[str, Any]:
        fresh, seconds, patience, operation, arguments = pickle.loads(request)
        if fresh:  # each check starts alike, so a mark does not depend on luck
            self._objects.clear()
            random.seed(0)
        self._budget = MOST_VALUES

        def perform() -> Any:
            reader = _Reader(io.BytesIO(arguments))
            reader.target = self
            inputs = reader.load()
            result = getattr(self, f"_{operation}")(*inputs)
            value = self._encode(result, 0)
            kept = enumerate(self._objects)
            return value, [
                (n, _simple_fields(it)) for n, it in kept if it is result or it is inputs[0]
            ]

        done, error, printed = attempt(perform, seconds, patience)
        value, fields = done or (None, [])
        return {
            "value": value,
            "fields": fields,
            "error": error and _explain(error),
            "printed": printed,
        }

    def _find(self, name: str) -> Any:
        if name not in self.namespace:
            raise Unwritten(name)
        return self.namespace[name]

    _get, _set = staticmethod(getattr), staticmethod(setattr)

    def _call(self, subject: Any, method: str | None, args: Any, keywords: Any) -> Any:
        function = getattr(subject, method) if method else subject
        if is_unwritten(function):
            raise Unwritten(method or function.__name__)
        return function(*args, **keywords)

    def _run(self, source: str, args: Any) -> Any:
        return eval(compile(source, "<frozen check>", "eval"), {})(*args)

    def _encode(self, value: Any, depth: int) -> Any:
        """Plain data is copied, without any methods of its own. The rest stays here."""
        self._budget -= 1
        if self._budget < 0 or depth > MOST_DEPTH:
            raise ValueError("the result is too large, or contains itself")
        if value is None or type(value) is bool:
            return value
        if isinstance(value, str):
            self._budget -= len(value) // 100
            return str.__getitem__(value, slice(MOST_CHARACTERS))
        if isinstance(value, int) and int.bit_length(value) < 4000:
            return int.__index__(value)
        if isinstance(value, list):
            if type(value) is list and _FLAGS.issuperset(map(type, value)):  # a row of a grid
                self._budget -= len(value)
                return value[:MOST_VALUES] if self._budget >= 0 else self._encode(None, depth)
            return [self._encode(item, depth + 1) for item in value]
        if isinstance(value, tuple | set | frozenset):
            items = [self._encode(item, depth + 1) for item in value]
            if not isinstance(value, tuple):
                return {"set": items}
            return {"tuple": items} | ({} if type(value) is tuple else self._keep(value))
        if isinstance(value, Mapping):
            return {"dict": [self._encode(list(pair), depth + 1) for pair in value.items()]}
        if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
            return self._encode(value.tolist(), depth + 1)
        if isinstance(value, numbers.Real):
            return float(value)
        return self._keep(value)

    def _keep(self, value: Any) -> dict[str, Any]:
        self._objects.append(value)
        kind = type(value)
        methods = [name for name, member in vars(kind).items() if type(member) is FunctionType]
        given = kind.__module__.startswith("gamelib.")  # a student's own repr may be broken
        text = repr(value)[:200] if given else f"<a {kind.__name__}>"
        return {"id": len(self._objects) - 1, "kind": kind.__name__, "text": text, "has": methods}


def _simple_fields(value: Any) -> dict[str, int]:
    """An object's whole-number attributes. Sent with each answer, they save most of the trips."""
    kind: Any = type(value)
    if kind.__getattribute__ is not object.__getattribute__:
        return {}
    return {
        name: field
        for name, field in list(getattr(value, "__dict__", {}).items())[:20]
        if type(field) is int
        and abs(field) < 2**63
        and type(name) is str
        and not hasattr(kind, name)
    }


class _Reader(pickle.Unpickler):
    target: Target

    def persistent_load(self, key: int | str) -> Any:
        return self.target._find(key) if isinstance(key, str) else self.target._objects[key]


def _explain(error: BaseException) -> dict[str, Any]:
    inside = [frame.name for frame in own_frames(error)]
    missing = None
    if isinstance(error, Unwritten | AttributeError | NameError):
        missing = error.name
    elif isinstance(error, NotImplementedError):
        missing = inside[-1] if inside else ""
    return {
        "kinds": [kind.__name__ for kind in type(error).__mro__],
        "message": describe(error),
        "lines": own_lines(error),
        "inside": inside[-20:],
        "missing": missing,
        "hung": isinstance(error, OutOfTime),
    }
