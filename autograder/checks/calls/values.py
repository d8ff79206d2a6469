"""A copy of a value as JSON, and back. Nothing is built but the kinds that are listed here.

None, booleans, numbers, strings and lists are themselves. Anything else is `{tag: parts}`.
"""

import datetime as time
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from . import numpy_pandas

MOST_VALUES, MOST_DEPTH = 2_000_000, 200
CHARACTERS_A_VALUE = 8

# An instance of a subclass of one of these has contents, apart from whatever the subclass adds.
_BASES = (Counter, OrderedDict, defaultdict, dict, list, deque, set, frozenset, tuple)
BASES: Mapping[str, Any] = {kind.__name__: kind for kind in (*_BASES, str, int, float)}
_PLAIN = frozenset({bool, type(None), float})
_NESTING = frozenset({list, dict})  # in JSON
HUGE = 2**3999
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


KINDS: dict[type, Kind] = {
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
    slice: _by_fields(slice, "start", "stop", "step"),
    Parameter: Kind(
        lambda it: [it.name, int(it.kind), it.default, it.annotation],
        lambda name, kind, default, note: Parameter(name, kind, default=default, annotation=note),
    ),
    Signature: Kind(
        lambda it: [it.return_annotation, *it.parameters.values()],
        lambda returns, *parameters: Signature(parameters, return_annotation=returns),
    ),
    time.timezone: Kind(lambda zone: [zone.utcoffset(None)], time.timezone),
}
BUILDERS = {kind.__name__: way.build for kind, way in KINDS.items()} | numpy_pandas.BUILDERS


def base_of(kind: type) -> Any:
    return next((base for base in BASES.values() if issubclass(kind, base)), None)


def contents(value: Any) -> Any:
    """What an instance of a subclass holds, read without the methods that the subclass adds."""
    base = base_of(type(value))
    if base in (str, int, float):
        return base.__getnewargs__(value)[0]
    if issubclass(base, dict):
        return dict(base.items(value))
    return list(base.__iter__(value))


def is_copied(value: Any) -> bool:
    """Whether this is of a listed kind. A range may be too long for the other side to look at."""
    return type(value) in KINDS and not (type(value) is range and value[MOST_VALUES:])


def build(tag: str, parts: list[Any]) -> Any:
    built = BUILDERS[tag](*parts)
    if type(built) is range and not is_copied(built):
        raise ValueError("the range is too long")
    return built


class TooLarge(BaseException):
    def __str__(self) -> str:
        return f"A value is past the limit of {MOST_VALUES:,} items, or tuples {MOST_DEPTH} deep."


class Encoder:
    """`other` gives the JSON for a value of a kind that is not listed."""

    def __init__(self, other: Callable[[Any], Any]) -> None:
        self._other, self._budget = other, MOST_VALUES

    def spend(self, values: int, depth: int) -> None:
        self._budget -= values
        if self._budget < 0 or depth > MOST_DEPTH:
            raise TooLarge

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is int and abs(value) < HUGE):
            return value
        if kind is str:
            self.spend(len(value) // CHARACTERS_A_VALUE, depth)
            return value
        if kind is list:
            self.spend(len(value), depth)
            return [self.encode(item, depth + 1) for item in value]
        if is_copied(value):
            return {kind.__name__: self.encode(list(KINDS[kind].parts(value)), depth)}
        if table := numpy_pandas.take_apart(value):
            return {table[0]: self.encode(list(table[1:]), depth)}
        return {"object": self._other(value)}


def decode_value(value: Any, other: Callable[[Any], Any]) -> Any:
    """`other` undoes what the encoder's did."""
    if type(value) is list:
        if _NESTING.isdisjoint(map(type, value)):
            return value
        return [decode_value(item, other) for item in value]
    if type(value) is not dict:
        return value
    ((tag, parts),) = value.items()
    return other(parts) if tag == "object" else build(tag, decode_value(parts, other))
