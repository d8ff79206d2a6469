"""How a wrong value differs from the right one, in words. Nothing here can move a mark."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from numbers import Complex
from typing import Any, NamedTuple

from autograder.checks.results import Exhibit

from .sameness import Comparer, are_both, first_unmatched
from .showing import listed, short
from .table_differences import TableDifference
from .tables import as_table, exhibit, plain
from .text_differences import first_difference, needs_pointing_out

MOST_SENTENCES = 3
MOST_SEARCHED = 300  # items, for those that one collection has and the other lacks
_SCALARS = (str, int, float, bool, type(None))
_KINDS = {str: "a string", int: "a number", float: "a number", bool: "True or False"}
_KINDS |= {list: "a list", tuple: "a tuple", dict: "a dict", set: "a set"}


class Difference(NamedTuple):
    words: str
    exhibits: Sequence[Exhibit] = ()
    of_form: bool = False  # its type or shape is wrong, so a hint on its values would not fit


class Explainer:
    """With `keys_are_names`, {"score": 1} reads as "Your score is 1"."""

    def __init__(self, comparer: Comparer, keys_are_names: bool = False) -> None:
        self._comparer, self._same, self._keys_are_names = comparer, comparer.same, keys_are_names

    def explain(self, actual: Any, expected: Any, name: str, any_order: bool = False) -> Difference:
        wrong_size = self._of_sizes(actual, expected, name)
        if wrong_size:
            return wrong_size._replace(of_form=True)
        found = list(islice(self._of(actual, expected, name, any_order), MOST_SENTENCES))
        if not found:  # as for two dicts that differ only in their order
            return self._of_wholes(actual, expected, name)
        if found[0].exhibits:
            return found[0]
        return found[0]._replace(words=" ".join(each.words for each in found))

    def _of_sizes(self, actual: Any, expected: Any, name: str) -> Difference | None:
        """A grid's size is told before anything that is in it."""
        if not (are_both(list, actual, expected) and _is_a_grid(expected)):
            return None
        if len(actual) != len(expected):
            return Difference(f"{name} should have {_items(len(expected))}, not {len(actual)}.")
        for place, (theirs, ours) in enumerate(zip(actual, expected, strict=True)):
            if isinstance(theirs, list) and len(theirs) != len(ours):
                words = f"{name}[{place}] should have {_items(len(ours))}, not {len(theirs)}."
                return Difference(words)
        return None

    def _of(
        self, actual: Any, expected: Any, name: str, any_order: bool = False
    ) -> Iterator[Difference]:
        actual, expected = plain(actual), plain(expected)
        if as_table(actual) or as_table(expected):
            yield self._of_tables(actual, expected, name, any_order)
        elif are_both(dict, actual, expected):
            yield from self._of_dicts(actual, expected, name)
        elif hasattr(expected, "_fields") and type(actual) is type(expected):
            for field, theirs, ours in zip(expected._fields, actual, expected, strict=True):
                yield from self._of_part(theirs, ours, f"Its {field}")
        elif are_both(set, actual, expected):
            yield from self._of_members(actual, expected, name)
        elif are_both(list, actual, expected) or are_both(tuple, actual, expected):
            yield from self._of_sequences(actual, expected, name, any_order)
        elif are_both(str, actual, expected) and needs_pointing_out(actual, expected):
            yield Difference(first_difference(actual, expected, name))
        else:
            yield self._of_wholes(actual, expected, name)

    def _of_part(self, actual: Any, expected: Any, name: str) -> Iterator[Difference]:
        if not self._same(actual, expected):
            yield from self._of(actual, expected, name)

    def _of_wholes(self, actual: Any, expected: Any, name: str) -> Difference:
        theirs, ours = short(_tidy(actual, expected)), short(_tidy(expected, actual))
        kinds = _KINDS.get(type(actual)), _KINDS.get(type(expected))
        if all(kinds) and kinds[0] != kinds[1]:
            theirs = theirs if type(actual) is bool else f"{theirs}, {kinds[0]}"
            ours = ours if type(expected) is bool else f"{ours}, {kinds[1]}"
        if name.endswith(" at"):  # "Your player is at (2, 0). It should be at (1, 0)."
            name, theirs, ours = name.removesuffix(" at"), f"at {theirs}", f"at {ours}"
        is_plural = re.fullmatch(r"\w+ \w+[a-rt-z]s", name)
        verb, it = ("are", "They") if is_plural else ("is", "It")
        words = f"{name} {verb} {theirs}. {it} should be {ours}."
        if self._comparer.tolerance and isinstance(actual, Complex):
            words += f" It may be out by {self._comparer.tolerance:g}."
        return Difference(words)

    def _of_dicts(self, actual: Any, expected: Any, name: str) -> Iterator[Difference]:
        if set(actual) != set(expected):
            yield from self._of_members(list(actual), list(expected), f"{name} has other keys, and")
        for key in expected:
            if key in actual:
                is_a_name = self._keys_are_names and isinstance(key, str)
                part = f"Your {key}" if is_a_name else f"{name}[{short(key)}]"
                yield from self._of_part(actual[key], expected[key], part)

    def _of_sequences(
        self, actual: Any, expected: Any, name: str, any_order: bool
    ) -> Iterator[Difference]:
        if len(actual) != len(expected):
            count = f"{name} should have {_items(len(expected))}, not {len(actual)}."
            yield Difference(count)
            if _is_one_thing(actual, expected):
                yield Difference(f"Yours is {short(actual)}. It should be {short(expected)}.")
            else:
                yield from self._of_members(actual, expected, "It")
        elif any_order:
            place = first_unmatched(actual, expected, self._same) or 0
            yield Difference(f"{name} should also have {short(expected[place])}.")
        elif _is_one_thing(actual, expected):
            yield self._of_wholes(actual, expected, name)
        elif self._has_pairs_reversed(actual, expected):
            first = next(n for n, item in enumerate(expected) if short(item) != short(item[::-1]))
            words = f"{name} has the right pairs, but each is the wrong way round."
            yield Difference(f"{words} One should be {short(expected[first])}.")
        elif sorted(map(repr, actual)) == sorted(map(repr, expected)):
            order = f"{name} should be in this order: {short(expected)}."
            yield Difference(f"{order} Yours is {short(actual)}.")
        else:
            by_members = list(self._of_members(actual, expected, name))
            if by_members and _is_a_bag(expected):
                yield from by_members
            else:
                for place in range(len(expected)):
                    yield from self._of_part(actual[place], expected[place], f"{name}[{place}]")

    def _has_pairs_reversed(self, actual: Any, expected: Any) -> bool:
        items = [*actual, *expected]
        if not all(isinstance(item, list | tuple) and len(item) == 2 for item in items):
            return False
        reversed_pairs = [list(pair)[::-1] for pair in actual]
        wanted = [list(pair) for pair in expected]
        differs = first_unmatched(list(map(list, actual)), wanted, self._same) is not None
        return differs and first_unmatched(reversed_pairs, wanted, self._same) is None

    def _of_members(self, actual: Any, expected: Any, name: str) -> Iterator[Difference]:
        if max(len(actual), len(expected)) > MOST_SEARCHED:
            return
        lacking = [it for it in expected if not any(self._same(other, it) for other in actual)]
        extra = [it for it in actual if not any(self._same(it, other) for other in expected)]
        parts = []
        if lacking:
            parts.append(f"should also have {listed(lacking)}")
        if extra:
            parts.append(f"should not have {listed(extra)}")
        if parts:
            yield Difference(f"{name} {', and '.join(parts)}.")

    def _of_tables(self, actual: Any, expected: Any, name: str, any_order: bool) -> Difference:
        theirs, ours = as_table(actual), as_table(expected)
        if theirs and ours and theirs.kind == ours.kind:
            found = TableDifference(self._comparer, theirs, ours, any_order)
            words = f"{name} {found.words}"
            if found.first_cell:
                words += f" {self.explain(*found.first_cell).words}"
            return Difference(words, found.exhibits(), ours.is_array and theirs.shape != ours.shape)
        tables = {"Expected": ours, "Yours": theirs}
        shown = [exhibit(caption, table) for caption, table in tables.items() if table]
        words = f"{name} is {_kind_of(actual)}. It should be {_kind_of(expected)}."
        return Difference(words, shown, of_form=True)


def _kind_of(value: Any) -> str:
    table = as_table(value)
    return table.kind if table else _KINDS.get(type(value)) or short(value)


def _items(count: int) -> str:
    return "1 item" if count == 1 else f"{count} items"


def _tidy(value: Any, other: Any) -> Any:
    """2.8, and not 2.8000000000000003, unless those digits are the difference."""
    if type(value) is not float:
        return value
    digits = f"{value:.13g}"
    return value if type(other) in (int, float) and digits == f"{other:.13g}" else float(digits)


def _is_one_thing(actual: Any, expected: Any) -> bool:
    """Such as a position, which reads best whole."""
    is_short = max(len(actual), len(expected)) <= 5
    return is_short and all(type(item) in _SCALARS for item in [*actual, *expected])


def _is_a_grid(items: Any) -> bool:
    lengths = {len(item) if isinstance(item, list) else 0 for item in items}
    return len(lengths) == 1 and lengths.pop() > 5


def _is_a_bag(items: Any) -> bool:
    """Such as a list of positions, where which ones are there says more than where they stand."""
    is_a_record = len(set(map(type, items))) > 1 and len(items) <= 5
    is_flat = all(type(item) in _SCALARS for item in items)
    has_parts = any(isinstance(item, dict) or as_table(item) for item in items)
    return not (is_a_record or _is_a_grid(items) or is_flat or has_parts)
