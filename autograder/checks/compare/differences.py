"""How a value differs from the right one, by structure and in words."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from .showing import brief

MOST_SENTENCES, MOST_ITEMS = 3, 4
_SCALARS = (str, int, float, bool, type(None))
_KINDS = {str: "a string", int: "a number", float: "a number", bool: "True or False"}
_KINDS |= {list: "a list", tuple: "a tuple", dict: "a dict", set: "a set"}


def in_words(actual: Any, expected: Any, subject: str = "The result") -> str:
    return " ".join(islice(_differences(actual, expected, subject), MOST_SENTENCES))


def _shown(value: Any) -> str:
    return brief(value, 120, by_name=False)


def kind_of(value: Any) -> str:
    return _KINDS.get(type(value)) or _shown(value)


def listed(items: Sequence[Any]) -> str:
    more = f" and {len(items) - MOST_ITEMS} more" * (len(items) > MOST_ITEMS)
    return ", ".join(map(_shown, items[:MOST_ITEMS])) + more


def differ(first: Any, second: Any) -> bool:
    try:
        return not first == second  # noqa: SIM201
    except (ValueError, TypeError, AssertionError):  # an array, NA, or it equals everything
        return True


def _differences(actual: Any, expected: Any, subject: str) -> Iterator[str]:
    kind = next((k for k in (dict, list, tuple, set) if isinstance(expected, k)), None)
    same_kind = kind and isinstance(actual, kind)
    if same_kind and kind is dict:
        yield from _of_dicts(actual, expected, subject)
    elif same_kind and hasattr(expected, "_fields") and type(actual) is type(expected):
        yield from _of_dicts(actual._asdict(), expected._asdict(), subject, "Its")
    elif same_kind and (kind is set or not _is_one_thing(actual, expected)):
        yield from _of_collections(actual, expected, subject)
    else:
        # A key that ends in "at" reads "Your player is at (2, 0). It should be at (1, 0)."
        name, at = subject.removesuffix(" at"), " at" * subject.endswith(" at")
        ours, theirs = _KINDS.get(type(expected)), _KINDS.get(type(actual))
        theirs, ours = (
            (f", {theirs}", f", {ours}") if ours and theirs and ours != theirs else ("", "")
        )
        verb, it = ("are", "They") if re.fullmatch(r"\w+ \w+[a-rt-z]s", name) else ("is", "It")
        yield (
            f"{name} {verb}{at} {_shown(actual)}{theirs}. "
            f"{it} should be{at} {_shown(expected)}{ours}."
        )


def _is_one_thing(actual: Any, expected: Any) -> bool:
    """Such as a position, which reads best whole."""
    flat = all(type(item) in _SCALARS for item in [*actual, *expected])
    return flat and max(len(actual), len(expected)) <= 5


def _of_dicts(actual: Any, expected: Any, subject: str, whose: str = "Your") -> Iterator[str]:
    if actual.keys() != expected.keys():
        yield from _of_collections(set(actual), set(expected), f"{subject} has other keys, and")
    for key in (key for key in expected if key in actual and differ(actual[key], expected[key])):
        name = f"{whose} {key}" if isinstance(key, str) else f"{subject}[{_shown(key)}]"
        yield from _differences(actual[key], expected[key], name)


def _of_collections(actual: Any, expected: Any, subject: str) -> Iterator[str]:
    lacking = (
        [item for item in expected if all(differ(item, other) for other in actual)]
        if len(expected) < 300
        else []
    )
    extra = (
        [item for item in actual if all(differ(item, other) for other in expected)]
        if len(actual) < 300
        else []
    )
    ordered = not isinstance(expected, set) and len(actual) == len(expected)
    places = [n for n in range(len(actual)) if differ(actual[n], expected[n])] if ordered else []
    nested = places and isinstance(expected[places[0]], list) and len(expected[places[0]]) > 5
    record = len(set(map(type, expected))) > 1 and len(expected) <= 5
    if places and sorted(map(repr, actual)) == sorted(map(repr, expected)):
        yield f"{subject} should be in this order: {_shown(expected)}. Yours is {_shown(actual)}."
    elif nested or (places and (record or all(type(item) in _SCALARS for item in expected))):
        for n in places:
            yield from _differences(actual[n], expected[n], f"{subject}[{n}]")
    elif lacking or extra:
        parts = [f"should also have {listed(lacking)}"] * bool(lacking)
        parts += [f"should not have {listed(extra)}"] * bool(extra)
        yield f"{subject} {', and '.join(parts)}."
    elif len(actual) != len(expected):
        yield f"{subject} should have {len(expected)} items, not {len(actual)}."
    else:
        yield f"{subject} should be {_shown(expected)}, not {_shown(actual)}."
