"""A student's values as JSON, and back. Nothing is built but the kinds that are listed here.

None, booleans, numbers, strings and lists are themselves. Anything else is `{tag: parts}`.
"""

import datetime as time
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from . import numpy_pandas

MOST_VALUES, MOST_DEPTH = 2_000_000, 200
CHARACTERS_A_VALUE = 8

# An instance of a subclass of one of these comes back as a copy that keeps its methods.
_BASES: set[type] = {Counter, OrderedDict, defaultdict, dict, list, deque, set, frozenset, tuple}
_BASES |= {str, int, float}
BASES: Mapping[str, Any] = {kind.__name__: kind for kind in _BASES}
MUTABLE = (list, deque, set, Mapping)
_PLAIN = frozenset({bool, type(None), float})
_NESTING = frozenset({list, dict})  # in JSON
_HUGE = 2**3999
_CLOCK = ("hour", "minute", "second", "microsecond")


class Kind(NamedTuple):
    """How a value is taken apart into simpler ones, and put together again."""

    parts: Callable[[Any], Any]
    build: Callable[..., Any]


def _by_fields(kind: type, *names: str) -> Kind:
    return Kind(lambda value: [getattr(value, name) for name in names], kind)


def _with_zone(kind: type, *names: str) -> Kind:
    return Kind(
        lambda value: [*(getattr(value, n) for n in names), numpy_pandas.zone_of(value)], kind
    )


def _by_text(kind: type) -> Kind:
    return Kind(lambda value: [str(value)], kind)


def _by_items(kind: type) -> Kind:
    return Kind(list, lambda *items: kind(items))


def _by_pairs(kind: type) -> Kind:
    return Kind(lambda value: map(list, value.items()), lambda *pairs: kind(dict(pairs)))


def _by_bytes(kind: type) -> Kind:
    return Kind(lambda value: [b64encode(value).decode()], lambda text: kind(b64decode(text)))


_KINDS: dict[type, Kind] = {
    **{kind: _by_items(kind) for kind in (tuple, set, frozenset)},
    **{kind: _by_pairs(kind) for kind in (dict, Counter, OrderedDict)},
    **{kind: _by_bytes(kind) for kind in (bytes, bytearray)},
    **{kind: _by_text(kind) for kind in (Decimal, ZoneInfo)},
    int: Kind(lambda value: [hex(value)], lambda text: int(text, 16)),  # too long for JSON
    deque: Kind(lambda value: [list(value), value.maxlen], deque),
    type(Path()): Kind(lambda value: [str(value)], Path),
    complex: _by_fields(complex, "real", "imag"),
    Fraction: _by_fields(Fraction, "numerator", "denominator"),
    range: _by_fields(range, "start", "stop", "step"),
    time.date: _by_fields(time.date, "year", "month", "day"),
    time.time: _with_zone(time.time, *_CLOCK),
    time.datetime: _with_zone(time.datetime, "year", "month", "day", *_CLOCK),
    type({}.keys()): Kind(list, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.values()): Kind(list, lambda *values: dict(enumerate(values)).values()),
    type({}.items()): Kind(list, lambda *pairs: dict(pairs).items()),
    time.timedelta: _by_fields(time.timedelta, "days", "seconds", "microseconds"),
    time.timezone: Kind(lambda zone: [zone.utcoffset(None)], time.timezone),
}
_BUILDERS = {kind.__name__: way.build for kind, way in _KINDS.items()} | numpy_pandas.BUILDERS


def base_of(value: object) -> type | None:
    found = next((kind for kind in type(value).__mro__ if kind in _BASES), None)
    return found or (dict if isinstance(value, Mapping) else None)


def contents(value: Any) -> Any:
    """What an instance of a subclass holds, read without the methods that the subclass adds."""
    base: Any = base_of(value)
    if base in (str, int, float):
        return base.__getnewargs__(value)[0]
    if issubclass(base, dict):
        return dict(base.items(value) if isinstance(value, dict) else value.items())
    return list(base.__iter__(value))


class Encoder:
    """`known` gives the key of a value that the checks lent, and `keep` describes what stays."""

    def __init__(self, known: dict[int, str], keep: Callable[[Any], Any], arrays: bool) -> None:
        self._known, self._keep, self._arrays = known, keep, arrays
        self._budget = MOST_VALUES
        self._copies: dict[int, tuple[Any, Any]] = {}  # each collection met, and its copy
        self._shared: set[int] = set()  # the copies of those met twice

    def whole(self, value: Any) -> Any:
        """A list that is in a result twice, as in `[row] * 3`, is one list over there too."""
        encoded = self.encode(value)
        return self._marked(encoded) if self._shared else encoded

    def _marked(self, part: Any) -> Any:
        if type(part) not in (list, dict):
            return part
        self._spend(1, 0)
        if type(part) is list:
            marked: Any = [self._marked(item) for item in part]
        else:
            marked = {tag: self._marked(parts) for tag, parts in part.items()}
        return {"shared": [id(part), marked]} if id(part) in self._shared else marked

    def _spend(self, values: int, depth: int) -> None:
        self._budget -= values
        if self._budget < 0 or depth > MOST_DEPTH:
            raise ValueError(
                f"its result is past the limit of {MOST_VALUES:,} values, {MOST_DEPTH} deep"
            )

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is int and abs(value) < _HUGE):
            return value
        if kind is str:
            self._spend(len(value) // CHARACTERS_A_VALUE, depth)
            return value
        if self._known and id(value) in self._known:
            return {"lent": self._known[id(value)]}
        if kind not in (list, dict, set):
            return self.copy(value, depth)
        if (key := id(value)) in self._copies:
            self._shared.add(id(self._copies[key][1]))
        else:
            self._copies[key] = value, self.copy(value, depth)
        return self._copies[key][1]

    def copy(self, value: Any, depth: int = 0) -> Any:
        kind, depth = type(value), depth + 1
        if kind is list:
            self._spend(len(value), depth)
            kinds = set(map(type, value))
            if kinds <= _PLAIN or (kinds == {int} and max(map(abs, value)) < _HUGE):  # a grid's row
                return value[:]
            return [item if item is None else self.encode(item, depth) for item in value]
        if kind in _KINDS and (kind is not range or not value[MOST_VALUES:]):
            return {kind.__name__: self.copy(list(_KINDS[kind].parts(value)), depth - 1)}
        if not self._arrays and numpy_pandas.is_numpy(value):
            return self.encode(value.tolist(), depth)
        if table := numpy_pandas.take_apart(value):
            return {table[0]: self.copy(list(table[1:]), depth - 1)}
        if base := base_of(value):
            return {
                "object": [*self._keep(value), base.__name__, self.encode(contents(value), depth)]
            }
        return {"object": self._keep(value)}


def decode_value(
    value: Any, lent: Mapping[str, Any], stand_in: Callable[..., Any], shared: dict[int, Any]
) -> Any:
    """`shared` starts empty."""
    if type(value) is list:
        if _NESTING.isdisjoint(map(type, value)):
            return value
        return [
            decode_value(it, lent, stand_in, shared) if type(it) in _NESTING else it for it in value
        ]
    if type(value) is not dict:
        return value
    ((tag, parts),) = value.items()
    if tag == "lent":
        return lent[parts]
    if tag == "shared":
        return shared.setdefault(parts[0], decode_value(parts[1], lent, stand_in, shared))
    built = (stand_in if tag == "object" else _BUILDERS[tag])(
        *decode_value(parts, lent, stand_in, shared)
    )
    if type(built) is range and built[MOST_VALUES:]:
        raise ValueError("the range is too long")
    return built
