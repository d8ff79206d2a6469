"""Values that can change: how to read what one holds, and how to make it hold something else.

This is always one level deep, and calls no method that a subclass adds.
"""

import operator
from collections import OrderedDict, deque
from collections.abc import Callable
from contextlib import suppress
from types import CellType, MemberDescriptorType
from typing import Any, NamedTuple

from . import numpy_pandas

Held = list[Any]


def identical(old: Held, new: Held) -> bool:
    return len(old) == len(new) and all(map(operator.is_, old, new))


class Holder(NamedTuple):
    read: Callable[[Any], Held]
    fill: Callable[[Any, Held], object]
    holds: Callable[[Any, Held], bool]  # whether the value is still as it was read


def _holder(read: Callable[[Any], Held], fill: Callable[[Any, Held], object]) -> Holder:
    return Holder(read, fill, lambda value, held: identical(held, read(value)))


def _of_items(base: Any, add: Callable[[Any, Held], None]) -> Holder:
    def fill(value: Any, held: Held) -> None:
        base.clear(value)
        add(value, held)

    return _holder(lambda value: [*base.__iter__(value)], fill)


def _flat(pairs: Any) -> Held:
    return [*pairs.keys(), *pairs.values()]


def pairs_in(held: Held) -> list[tuple[Any, Any]]:
    half = len(held) // 2
    return list(zip(held[:half], held[half:], strict=True))


def _of_pairs(base: Any) -> Holder:
    def fill(value: Any, held: Held) -> None:
        pairs = pairs_in(held)  # first, since this dict may be the one that holds the builtins
        base.clear(value)
        for key, item in pairs:
            base.__setitem__(value, key, item)

    def read(value: Any) -> Held:
        return [*base.keys(value), *base.values(value)]

    def holds(value: Any, held: Held) -> bool:
        return identical(held, read(value)) if held else not base.__len__(value)  # most are empty

    return Holder(read, fill, holds)


def _read_cell(cell: CellType) -> Held:
    try:
        return [cell.cell_contents]
    except ValueError:  # the variable has no value yet
        return []


def _fill_cell(cell: CellType, held: Held) -> None:
    if held:
        cell.cell_contents = held[0]
    else:
        del cell.cell_contents


def slots_of(kind: type) -> dict[str, Any]:
    return {
        name: slot
        for names in map(vars, kind.__mro__)
        if "__slots__" in names
        for name, slot in names.items()
        if type(slot) is MemberDescriptorType
    }


def _dict_of(value: Any) -> dict[str, Any]:
    try:
        found: dict[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return found


def _read_attributes(value: Any) -> Held:
    attributes = dict(_dict_of(value))
    for name, slot in slots_of(type(value)).items():
        with suppress(AttributeError):
            attributes[name] = slot.__get__(value)
    return _flat(attributes)


def _fill_attributes(value: Any, held: Held) -> None:
    attributes = dict(pairs_in(held))
    for name, slot in slots_of(type(value)).items():
        if name in attributes:
            slot.__set__(value, attributes.pop(name))
        else:
            with suppress(AttributeError):
                slot.__delete__(value)
    _dict_of(value).clear()
    _dict_of(value).update(attributes)


def _fill_members(owner: Any, held: Held) -> None:
    members = dict(pairs_in(held))
    for name in vars(owner).keys() - members.keys():
        type.__delattr__(owner, name)
    for name, member in members.items():
        if name not in vars(owner) or vars(owner)[name] is not member:
            type.__setattr__(owner, name, member)


ATTRIBUTES = _holder(_read_attributes, _fill_attributes)  # of an instance
MEMBERS = _holder(lambda kind: _flat(vars(kind)), _fill_members)  # of a class
TABLE = Holder(
    lambda table: [numpy_pandas.copy_of(table)],
    lambda table, held: numpy_pandas.refill(table, held[0]),
    lambda table, held: numpy_pandas.is_unchanged(table, held[0]),
)
_HOLDERS: dict[type, Holder] = {
    list: _of_items(list, list.extend),
    OrderedDict: _of_pairs(OrderedDict),
    dict: _of_pairs(dict),
    set: _of_items(set, set.update),
    deque: _of_items(deque, deque.extend),
    bytearray: _of_items(bytearray, bytearray.extend),
    CellType: _holder(_read_cell, _fill_cell),
}


def holder_for(kind: type) -> Holder | None:
    """For a collection or a table, or a subclass of one."""
    for base, holder in _HOLDERS.items():
        if issubclass(kind, base):
            return holder
    return TABLE if numpy_pandas.is_table(kind) else None
