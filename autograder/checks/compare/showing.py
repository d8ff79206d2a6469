"""A value as a report shows it."""

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

from autograder.checks.calls import numpy_pandas
from autograder.checks.calls.origins import module_of
from autograder.checks.calls.standins import Over, facts_of, is_stand_in
from autograder.checks.calls.values import base_of, contents

MOST_KEPT, MOST_DEPTH, MOST_LISTED = 2_000, 8, 4
_ADDRESS = re.compile(r"<(?:[\w<>]+\.)*(\w+)(?: [\w.<> ]+?)? at 0x[0-9a-fA-F]+>")


def brief(value: Any, limit: int = 600) -> str:
    if type(value) is int and value.bit_length() > 3000:  # too long for repr
        digits, last = int(math.log10(abs(value))) + 1, abs(value) % 10**6
        return f"a number of {digits:,} digits that ends in {last:06}"
    try:
        text = _ADDRESS.sub(r"<a \1>", repr(value)[: 10 * limit])
    except (Exception, Over):  # a broken repr must cost nothing
        text = f"<a {type(value).__name__}>"
    if "\n" in text:  # a whole board or table, which a picture or the check's own words show better
        return type(value).__name__.lower().replace("ndarray", "array")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def short(value: Any) -> str:
    return brief(value, 120)


def listed(items: Sequence[Any]) -> str:
    first = ", ".join(map(short, items[:MOST_LISTED]))
    return f"{first} and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else first


def as_it_is(value: Any, opaque: Callable[[Any], Any] = lambda it: it, depth: int = 0) -> Any:
    """A copy to show later, when the value may have changed. `opaque` gives one of a stand-in."""
    kind = type(value)
    if kind in (int, str, bool, float) or value is None or depth > MOST_DEPTH:
        return value
    if kind is list or kind is tuple:
        return kind([as_it_is(item, opaque, depth + 1) for item in value[:MOST_KEPT]])
    if kind is dict:
        pairs = list(value.items())[:MOST_KEPT]
        return {key: as_it_is(item, opaque, depth + 1) for key, item in pairs}
    if is_stand_in(value):
        base = base_of(kind)
        if base is None:
            return opaque(value)
        inside = contents(value)
        copy = as_it_is(tuple(inside) if base is tuple else inside, opaque, depth)
        real = facts_of(kind).real
        return (
            tuple.__new__(real, copy)
            if real and hasattr(real, "_fields") and base is tuple
            else copy
        )
    copied = (
        base_of(kind) and hasattr(kind, "copy") and module_of(kind) in ("builtins", "collections")
    )
    return value.copy() if copied or numpy_pandas.is_table(kind) else value
