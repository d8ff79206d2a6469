"""One end of the boundary between a check and the student's code. Both ends work alike.

Whatever crosses gets a key, by which it is the same object each time it crosses again, either way.

- Data is copied. If it can change, the two copies are kept in step: each crossing carries what
  has changed since the last, and only one side runs at a time.
- Anything else stays where it is, and the other side gets a stand-in.
"""

import builtins
import gc
import math
import sys
import types
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable
from inspect import Parameter
from types import CellType, TracebackType
from typing import Any

from . import numpy_pandas
from .holders import TABLE, Held, Holder, holder_for
from .origins import address_of, is_library, loaded, module_of
from .protocol import Parcel
from .standins import (
    OPERATORS,
    Facts,
    Method,
    Peer,
    Refusal,
    facts_of,
    is_stand_in,
    is_twin,
    members_of,
    new_stand_in,
    new_twin,
    real_method,
)
from .values import BASES, KINDS, Encoder, base_of, build, contents, decode_value, is_copied

MOST_TRACKED = 1_000  # in a longer collection, numbers and strings keep no identity
MOST_VIEWED = 1_000_000  # bytes of an array that cross only because a view of it does

_SINGLE = frozenset({type(None), bool})
_NESTING = frozenset({list, dict})  # in JSON
_CONSTANTS = [NotImplemented, Ellipsis, math.nan, Parameter.empty]
_COLLECTIONS = (list, dict, set, Counter, OrderedDict, bytearray, CellType, deque, defaultdict)
_EMPTY: dict[str, Any] = {kind.__name__: kind for kind in _COLLECTIONS}
_DATA = frozenset({*KINDS, *BASES.values(), *_SINGLE, object})
_VIEWS = {
    type(getattr(pairs, name)()): name
    for pairs in (dict[Any, Any](), OrderedDict[Any, Any]())
    for name in ("keys", "values", "items")
}
_LINKS = ("__cause__", "__context__", "__suppress_context__")
_ALONE = {0: object()}  # a value that only a dict holds

Tree = Any  # a value as JSON: itself, or {tag: parts}


class End:
    """`first_key` is 0 at one end and 1 at the other, so that they never make the same key."""

    def __init__(self, peer: Peer, first_key: int) -> None:
        self._peer, self._next_key = peer, first_key
        self._keys: dict[int, int] = {}  # by id
        self._staying: dict[int, Any] = {}  # objects of ours, and stand-ins for theirs
        self._fixed: dict[int, Any] = {}  # copies that cannot change
        self._shared: dict[int, Any] = {}  # copies that can
        self._last_held: dict[int, tuple[Holder, Held]] = {}  # by those, at the last crossing
        self._sweep_at = 64
        self._unsent: list[tuple[int, Holder | None, Held]] = []
        self._opening = 0  # parcels
        self._newest: set[int] = set()  # the keys that came in the last of those
        self._answering_aside = False
        self._copier = Encoder(self.encode)
        self.members: dict[int, dict[str, Any]] = {}  # of each class of ours that has a twin
        self.on_change: Callable[[Any, Holder], object] = lambda value, holder: None

    def key_of(self, value: Any) -> int | None:
        return self._keys.get(id(value))

    def has_lent(self, value: Any) -> bool:
        return self.key_of(value) in self._staying and not is_stand_in(value)

    def forget_copies(self) -> None:
        """At the end of a check. Stand-ins last until the end of the question."""
        for key in [*self._shared, *self._fixed]:
            self._forget(key)

    # Sending

    def pack(self, values: Iterable[Any]) -> Parcel:
        self._copier, self._unsent = Encoder(self.encode), []
        aside, self._answering_aside = bool(self._opening) or self._answering_aside, False
        if not aside:
            self._find_changes()
        trees, changed = list(map(self.encode, values)), []
        for key, holder, held in self._unsent:  # which grows as we go
            items = [self._copier.encode(held[0])] if holder is TABLE else self._encode_all(held)
            changed.append([key, items])
        self._unsent, held = [], []
        return Parcel(trees, changed, [] if aside else self._sweep(), bool(self._opening))

    def _find_changes(self) -> None:
        for key, (holder, held) in self._last_held.items():
            if not holder.holds(self._shared[key], held):
                self._last_held[key] = holder, holder.read(self._shared[key])
                self._unsent.append((key, *self._last_held[key]))

    def _sweep(self) -> list[int]:
        """Let go of what only we hold, so that a long check stays quick."""
        tables = [self._shared]
        if len(self._fixed) > self._sweep_at:
            tables, self._sweep_at = [self._fixed, self._shared], 2 * len(self._fixed)
        dropped, alone = [], sys.getrefcount(_ALONE[0])
        for table in tables:
            for key in list(table):  # a collection comes before what is in it
                if sys.getrefcount(table[key]) <= alone:
                    dropped.append(key)
                    self._forget(key)
        return dropped

    def _forget(self, key: int) -> None:
        self._last_held.pop(key, None)
        for table in self._shared, self._fixed:
            if key in table:
                self._keys.pop(id(table.pop(key)), None)
                self._staying.pop(key, None)

    def _note(self, value: Any, table: dict[int, Any], key: int | None = None) -> int:
        if key is None:
            key = self._next_key = self._next_key + 2
        self._keys[id(value)], table[key] = key, value
        return key

    def share(self, value: Any, holder: Holder) -> int:
        """Keep a value in step from now on. What it holds goes with this parcel."""
        key = self._note(value, self._shared)
        self._last_held[key] = holder, holder.read(value)
        self._unsent.append((key, *self._last_held[key]))
        return key

    def fix(self, value: Any, held: Held | None = None) -> int:
        """A key for a value that is sent once. What it has `held` may lead back to it."""
        key = self._note(value, self._fixed)
        if held is not None:
            self._unsent.append((key, None, held))
        return key

    def _encode_all(self, items: Held, depth: int = 0) -> list[Tree]:
        self._copier.spend(len(items), depth)
        kinds = set(map(type, items))
        if kinds <= _SINGLE:
            return items[:]
        if len(items) > MOST_TRACKED:
            return [
                self._copier.encode(item) if _is_flat(item) else self.encode(item, depth + 1)
                for item in items
            ]
        return [self.encode(item, depth + 1) for item in items]

    def encode(self, value: Any, depth: int = 0) -> Tree:
        kind = type(value)
        if kind in _SINGLE or (kind is int and -5 <= value <= 256):  # Python has one of each
            return value
        if kind is str and len(value) < 2:
            return value
        key = self._keys.get(id(value))
        if key is not None and (not issubclass(kind, type) or is_twin(value)):
            return {"same": key}
        if kind is Method:
            return self.encode(real_method(value))
        if kind is str:
            return {"text": [self.fix(value), self._copier.encode(value), _is_interned(value)]}
        if kind in _COLLECTIONS:
            return self._encode_collection(value)
        if kind is tuple or kind is frozenset:
            items = self._encode_all(list(value), depth)
            return {"built": [self.fix(value), kind.__name__, items]}
        if kind is types.FunctionType:
            return self.encode_object(value)
        return self._encode_rarer(value, depth)

    def _encode_collection(self, value: Any) -> Tree:
        kind, holder = type(value), holder_for(type(value))
        assert holder
        made_with = [self.encode(value.default_factory)] if kind is defaultdict else []
        made_with += [self.encode(()), self.encode(value.maxlen)] if kind is deque else []
        return {"empty": [self.share(value, holder), kind.__name__, made_with]}

    def _encode_rarer(self, value: Any, depth: int) -> Tree:
        kind = type(value)
        for number, constant in enumerate([*_CONSTANTS, loaded("numpy", "nan")]):
            if value is constant:
                return {"constant": number}
        if kind is TracebackType:
            return None
        if is_stand_in(value):
            if base_of(kind):  # from an earlier check
                return self.encode(base_of(kind)(contents(value)), depth)
            raise Refusal("An object is used after its question, or its process, has ended.")
        if issubclass(kind, type):
            return self.encode_class(value)
        if kind in (int, float):
            return {"copy": [self._copier.encode(value), self.fix(value)]}
        if kind in _VIEWS:
            return {"dict_view": [self.encode(gc.get_referents(value)[0]), _VIEWS[kind]]}
        if is_copied(value):
            parts = self._encode_all(list(KINDS[kind].parts(value)), depth)
            return {"built": [self.fix(value), kind.__name__, parts]}
        if numpy_pandas.is_table(kind):
            return self._encode_table(value)
        if numpy_pandas.take_apart(value):
            return {"copy": [self._copier.encode(value), self.fix(value)]}
        if issubclass(kind, BaseException) and vars(builtins).get(kind.__name__) is kind:
            return self._encode_error(value, depth)
        return self.encode_object(value)

    def _encode_table(self, table: Any) -> Tree:
        is_array = numpy_pandas.is_numpy(table)
        writeable = not is_array or table.flags.writeable
        base = numpy_pandas.base_of_view(table) if is_array else None
        if base is not None and (id(base) in self._keys or base.nbytes <= MOST_VIEWED):
            place = numpy_pandas.place_of_view(table, base)
            return {"view": [self.encode(base), place, writeable, self.fix(table)]}
        tree, key = self._copier.encode(table), self._note(table, self._shared)
        self._last_held[key] = TABLE, TABLE.read(table)
        return {"table": [tree, writeable, is_array and table.flags.fnc, key]}

    def _encode_error(self, error: Any, depth: int) -> Tree:
        """One of Python's own. Any other stays, as objects do."""
        is_group = isinstance(error, BaseExceptionGroup)  # which must be made whole
        parts = (error.message, error.exceptions) if is_group else error.__reduce__()[1]
        made_with = self._encode_all(list(parts), depth)
        named = {"name": error.name} if isinstance(error, AttributeError | NameError) else {}
        key = self.fix(error, [error.args, vars(error) | named, *self._links_of(error)])
        return {"error": [type(error).__name__, made_with, key]}

    def _links_of(self, error: BaseException) -> Held:
        """In one process, its context may be an error that the other side is handling."""
        links = (getattr(error, name) for name in _LINKS)
        return [None if is_stand_in(it) and id(it) not in self._keys else it for it in links]

    def encode_class(self, kind: type) -> Tree:
        return {"class": self.describe(kind)}

    def encode_object(self, value: Any) -> Tree:
        """It stays here. An instance of a subclass of data sends its contents as well."""
        kind, held = type(value), None
        twin, holder = self.describe(kind), holder_for(kind)
        if holder and base_of(kind):
            key = self._note(value, self._staying, self.share(value, holder))
            return {"object": [twin, None, key, True]}
        if base_of(kind):
            inside = contents(value)
            held = self._encode_all(inside) if type(inside) is list else self.encode(inside)
        key = self._note(value, self._staying)
        if issubclass(kind, BaseException):
            self._unsent.append((key, None, [(), {}, *self._links_of(value)]))
        return {"object": [twin, held, key, False]}

    def describe(self, kind: type) -> Tree:
        if (key := self._keys.get(id(kind))) is not None:
            return key
        address = address_of(kind) or _unnamed(kind)
        bases = [self.describe(base) for base in kind.__bases__ if base is not object]
        key = self._note(kind, self._staying)
        members = self.members[key] = self.members_of(kind)
        present = {name: member is not None for name, member in members.items()}
        metaclass = type(kind)
        operators = [] if metaclass is type else list(self.members_of(metaclass))
        return [key, kind.__name__, address, bases, present, address_of(metaclass), operators]

    def members_of(self, kind: type) -> dict[str, Any]:
        return members_of(kind)

    # Receiving

    def unpack(self, parcel: Parcel) -> list[Any]:
        """Everything is made before anything is filled, so values may lead back to one another."""
        self._opening += 1
        newest = self._newest = set()
        try:
            values = list(map(self.decode, parcel.values))
            changes = [(key, self._decode_held(key, items)) for key, items in parcel.changed]
            for key, held in reversed(changes):  # what is inside a set or a key comes first
                self._fill(key, held, key in newest)
        finally:
            self._opening -= 1
        for key in parcel.dropped:
            self._forget(key)
        self._answering_aside = parcel.aside
        return values

    def _decode_held(self, key: int, items: list[Tree]) -> Held:
        if key in self._last_held and self._last_held[key][0] is TABLE:
            return [decode_value(items[0], self.decode)]
        return self._decode_all(items)

    def _fill(self, key: int, held: Held, is_new: bool) -> None:
        if key not in self._shared:
            self.finish(self._find(key), held)
            return
        value, holder = self._shared[key], self._last_held[key][0]
        if not is_new:
            self.on_change(value, holder)
        holder.fill(value, held)
        self._last_held[key] = holder, holder.read(value)

    def finish(self, error: Any, held: Held) -> None:
        """Complete a value that was sent once."""
        if not issubclass(type(error), BaseException):
            raise TypeError("only an error has parts that come later")
        arguments, attributes, *links = held
        for name, link in zip(_LINKS, links, strict=True):
            setattr(error, name, link)
        if not is_stand_in(error):
            error.args = arguments
            for name, value in attributes.items():
                if not name.startswith("__") or name == "__notes__":
                    setattr(error, name, value)

    def _find(self, key: int) -> Any:
        for table in self._staying, self._shared:
            if key in table:
                return table[key]
        return self._fixed[key]

    def _decode_all(self, trees: list[Tree]) -> Held:
        if _NESTING.isdisjoint(map(type, trees)):
            return list.copy(trees)
        return [self.decode(tree) if type(tree) is dict else tree for tree in trees]

    def decode(self, tree: Tree) -> Any:
        if type(tree) is not dict:
            return tree
        ((tag, parts),) = tree.items()
        return getattr(self, f"_read_{tag}")(parts)

    def fixed(self, key: int, value: Any) -> Any:
        self._note(value, self._fixed, key)
        return value

    def shared(self, key: int, value: Any, holder: Holder | None) -> Any:
        assert holder
        self._note(value, self._shared, key)
        self._last_held[key] = holder, holder.read(value)
        self._newest.add(key)
        return value

    def _read_same(self, key: int) -> Any:
        return self._find(key)

    def _read_constant(self, number: int) -> Any:
        if number < len(_CONSTANTS):
            return _CONSTANTS[number]
        return loaded("numpy", "nan") or float("nan")

    def _read_text(self, parts: Any) -> Any:
        key, text, interned = parts
        return self.fixed(key, sys.intern(text) if interned else text)

    def _read_copy(self, parts: Any) -> Any:
        return self.fixed(parts[1], decode_value(parts[0], self.decode))

    def _read_built(self, parts: Any) -> Any:
        key, tag, items = parts
        return self.fixed(key, build(tag, self._decode_all(items)))

    def _read_empty(self, parts: Any) -> Any:
        key, kind = parts[0], _EMPTY[parts[1]]
        return self.shared(key, kind(*self._decode_all(parts[2])), holder_for(kind))

    def _read_table(self, parts: Any) -> Any:
        tree, writeable, by_columns, key = parts
        table = decode_value(tree, self.decode)
        table = table.copy(order="F") if by_columns else table
        if not writeable:
            table.flags.writeable = False
        self.shared(key, table, holder_for(type(table)))
        return table

    def _read_view(self, parts: Any) -> Any:
        base, place, writeable, key = parts
        view = numpy_pandas.view(self.decode(base), *place)
        view.flags.writeable &= writeable
        return self.fixed(key, view)

    def _read_dict_view(self, parts: Any) -> Any:
        pairs, name = self.decode(parts[0]), parts[1]
        base = OrderedDict if isinstance(pairs, OrderedDict) else dict
        return {"keys": base.keys, "values": base.values, "items": base.items}[name](pairs)

    def _read_error(self, parts: Any) -> Any:
        name, made_with, key = parts
        kind = getattr(builtins, name)
        if not issubclass(kind, BaseException):
            raise TypeError("that is no error")
        return self.fixed(key, kind(*self._decode_all(made_with)))

    def _read_class(self, description: Any) -> Any:
        """A check may call what it is given, so only a harmless class becomes this side's own."""
        twin = self._twin(description)
        real = facts_of(twin).real
        return real if real and is_harmless(real) else twin

    def _read_object(self, parts: Any) -> Any:
        description, held, key, is_shared = parts
        twin = self._twin(description)
        if is_shared:
            return self.shared(key, new_stand_in(twin, ()), holder_for(twin))
        held = self._decode_all(held) if type(held) is list else self.decode(held)
        self._note(stand_in := new_stand_in(twin, () if held is None else held), self._staying, key)
        return stand_in

    def _twin(self, description: Tree) -> Any:
        if type(description) is int:
            if not is_twin(twin := self._staying[description]):
                raise TypeError("that is no class of theirs")
            return twin
        key, name, address, bases, members, metaclass, operators = description
        methods = frozenset(members) - OPERATORS
        facts = Facts(self._peer, _class_at(address), _class_at(metaclass), methods)
        twin = new_twin(name, list(map(self._twin, bases)), facts, members, operators)
        self._note(twin, self._staying, key)
        return twin


def is_harmless(kind: type) -> bool:
    """Whether this class may be called with anything at all."""
    is_error = issubclass(kind, BaseException) and is_library(module_of(kind))
    return is_error or kind in _DATA or numpy_pandas.is_data_class(kind)


def _is_flat(value: Any) -> bool:
    kind = type(value)
    return kind is str or (kind in (int, float) and abs(value) < 2**1000)


def _is_interned(text: str) -> bool:
    """Python keeps one copy of each short name-like literal, so `is` happens to work on those."""
    return len(text) < 40 and text.isalnum() and sys.intern(text[:1] + text[1:]) is text


def _unnamed(kind: type) -> list[str] | None:
    """Such as the class of functions, which is in `types` under another name."""
    names = vars(types).items() if module_of(kind) == "builtins" else ()
    return next((["types", name] for name, each in names if each is kind), None)


def _class_at(address: list[str] | None) -> type | None:
    found = loaded(*address) if address else None
    return found if issubclass(type(found), type) and not is_twin(found) else None
