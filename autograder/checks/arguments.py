"""Send a check's arguments to the student's code, and keep the two copies of each in step."""

import builtins
import copy
import dis
import io
import marshal
import operator
import pickle
import sys
from binascii import a2b_base64, b2a_base64
from collections import deque
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import lru_cache
from importlib import import_module
from pkgutil import resolve_name
from types import CellType, CodeType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from . import numpy_pandas
from .protocol import ByKey, Namespace
from .values import base_of

CHECK_FILE = "<frozen check>"  # what tracebacks call a check's function, so as to show none of it
_ALONE = {"": object()}  # a value that only a dict holds
_FILES = io.StringIO | io.BytesIO
_FOLLOWED = (list, dict, set, deque, bytearray, CellType, io.StringIO, io.BytesIO)
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})


def is_mutable(value: Any) -> bool:
    """Whether this is a collection, a table or a plain object, whose changes we can follow."""
    if isinstance(value, _FOLLOWED) or numpy_pandas.is_mutable(value):
        return True
    kind: Any = type(value)
    return (
        kind.__hash__ in (None, object.__hash__)
        and kind.__reduce__ is object.__reduce__
        and kind.__reduce_ex__ is object.__reduce_ex__
        and (kind.__getstate__ is object.__getstate__ or is_dataclass(value))
        and not callable(value)
        and not isinstance(value, ModuleType)
        and (hasattr(value, "__dict__") or bool(_slots(value)))
    )


def _slots(value: Any) -> list[str]:
    members = (item for kind in type(value).__mro__ for item in vars(kind).items())
    return [name for name, member in members if type(member) is MemberDescriptorType]


def inside(value: Any) -> Any:
    """What a mutable value holds now, one level deep."""
    if isinstance(value, bytearray) or numpy_pandas.is_mutable(value):
        return copy.deepcopy(value)
    if isinstance(value, list | set | deque):
        return list(value)
    if isinstance(value, CellType):  # a variable that a function shares with its check
        return [value.cell_contents]
    if isinstance(value, _FILES):
        return [] if value.closed else [value.getvalue(), value.tell()]
    if isinstance(value, dict):
        return dict(value)
    slots = {name: getattr(value, name) for name in _slots(value) if hasattr(value, name)}
    return getattr(value, "__dict__", {}) | slots


def refill(value: Any, new: Any) -> None:
    """Make a mutable value hold `new`, without calling any method that a subclass adds."""
    base: Any = bytearray if isinstance(value, bytearray) else base_of(value)
    if numpy_pandas.is_mutable(value):
        numpy_pandas.refill(value, new)
    elif isinstance(value, CellType):
        value.cell_contents = new[0]
    elif isinstance(value, _FILES):
        _refill_file(value, new)
    elif base is None:
        getattr(value, "__dict__", {}).clear()
        for name, item in new.items():
            if not name.startswith("__"):
                object.__setattr__(value, name, item)
    elif issubclass(base, dict):
        base.clear(value)
        for key, item in new.items():
            base.__setitem__(value, key, item)
    else:
        base.clear(value)
        (base.update if base is set else base.extend)(value, new)


def _refill_file(file: Any, new: list[Any]) -> None:
    if new:
        file.__init__(new[0])
        file.seek(new[1])
    else:
        file.close()


def _items(held: Any) -> list[Any]:
    return [*held, *held.values()] if type(held) is dict else held if type(held) is list else []


def _is_same(old: Any, new: Any) -> bool:
    if type(old) not in (list, dict):
        return pickle.dumps(old) == pickle.dumps(new)
    return len(old) == len(new) and all(map(operator.is_, _items(old), _items(new)))


class Lender:
    """The checks' side. `key_of` gives the key of a stand-in, and None for anything else."""

    def __init__(self, key_of: Callable[[Any], str | None]) -> None:
        self._key_of, self._pickler = key_of, _Pickler(self._reference)
        self.lent: ByKey = {}
        self._kept: ByKey = {}  # what was in each value that the student still holds
        self._originals: ByKey = {}

    def pack(self, arguments: tuple[Any, ...]) -> str:
        loans: ByKey = {}
        changes = {}
        self._find_loans(arguments, loans, False)
        for key, old in self._kept.items():
            if not _is_same(old, new := inside(self.lent[key])):
                changes[key] = new
                self._find_loans(_items(new), loans, True)
        self.lent |= loans
        return self._pickler.pack((arguments, loans, changes))

    def _reference(self, value: Any) -> str | None:
        if self._kept and (key := f"@{id(value)}") in self._kept:
            return key
        return self._key_of(value)

    def _find_loans(self, values: Any, loans: ByKey, in_mutable: bool) -> None:
        """An immutable value is listed only so that it comes back as itself if it is moved."""
        for value in values:
            if type(value) is tuple:
                self._find_loans(value, loans, in_mutable)
            elif type(value) in _SCALARS or self._reference(value) or f"@{id(value)}" in loans:
                continue
            elif is_mutable(value):
                loans[f"@{id(value)}"] = value
                if not numpy_pandas.is_mutable(value):
                    self._find_loans(_items(inside(value)), loans, True)
            elif type(value) is FunctionType and not _is_in_a_library(value):
                if f"={id(value)}" not in loans:
                    loans[f"={id(value)}"] = value
                    self._find_loans(
                        [*_used_by(value).values(), *(value.__closure__ or ())], loans, False
                    )
            elif in_mutable:
                loans[f"={id(value)}"] = value

    def take_back(self, changed: ByKey, kept: list[str]) -> None:
        for key, new in changed.items():
            self._originals.setdefault(key, inside(self.lent[key]))
            refill(self.lent[key], new)
        self._kept = {key: inside(self.lent[key]) for key in kept}

    def undo(self) -> None:
        """An argument may be a constant of the suite, which the next check and student need."""
        while self._originals:
            key, old = self._originals.popitem()
            refill(self.lent[key], old)
        self._kept.clear()


class _Pickler(pickle.Pickler):
    """Also sends a suite's own functions, which the student's process could not import."""

    def __init__(self, reference: Callable[[Any], str | None]) -> None:
        self._file, self._reference = io.BytesIO(), reference
        super().__init__(self._file, protocol=5)

    def pack(self, value: Any) -> str:
        self._file.seek(0)
        self._file.truncate()
        self.clear_memo()
        self.dump(value)
        return b2a_base64(self._file.getvalue()).decode()

    def persistent_id(self, value: Any) -> str | None:
        return None if type(value) in _SCALARS else self._reference(value)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CellType):
            return _new_cell, (), inside(value), None, None, refill
        if isinstance(value, ModuleType):
            return import_module, (value.__name__,)
        if isinstance(value, type) and value.__module__ != "builtins" and not _is_loaded(value):
            return resolve_name, (f"{value.__module__}:{value.__qualname__}",)
        if type(value) is not FunctionType or _is_in_a_library(value):
            return NotImplemented
        state = _used_by(value), value.__defaults__, value.__kwdefaults__
        code = marshal.dumps(_anonymous(value.__code__))
        parts = sys.version_info[:2], code, value.__closure__
        return _new_function, parts, state, None, None, _fill_function


@lru_cache(maxsize=512)
def pack_once(function: Callable[..., Any]) -> bytes:
    """For a function that is sent often, and whose changes to what it uses are not wanted back."""
    return a2b_base64(_Pickler(lambda value: None).pack(function))


def _used_by(function: FunctionType) -> Namespace:
    names = function.__globals__
    return {name: names[name] for name in _globals_of(function.__code__) if name in names}


def _is_in_a_library(function: FunctionType) -> bool:
    module = function.__module__ or ""
    suite = module.rpartition(".")[2].startswith(("test_", "conftest"))
    return _is_loaded(function) and not suite


def _is_loaded(value: Any) -> bool:
    """Whether its name leads to it. A module beside the suite is forgotten once that is read."""
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


@lru_cache(maxsize=256)
def _globals_of(code: CodeType) -> list[str]:
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = [step.argval for step in dis.get_instructions(code) if step.opname in loads]
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names + [name for function in inner for name in _globals_of(function)]


@lru_cache(maxsize=256)
def _anonymous(code: CodeType) -> CodeType:
    constants = (_anonymous(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=CHECK_FILE, co_consts=tuple(constants))


def _new_cell() -> CellType:
    return CellType()


def _new_function(version: tuple[int, int], data: bytes, cells: Any) -> FunctionType:
    if version != sys.version_info[:2]:
        raise RuntimeError("a function can go only to a kernel with the grader's version of Python")
    code = marshal.loads(data)
    return FunctionType(code, {"__builtins__": builtins, "__name__": "check"}, closure=cells)


def _fill_function(function: FunctionType, state: Any) -> None:
    used, function.__defaults__, function.__kwdefaults__ = state
    function.__globals__.update(used)


class Borrower:
    """The student's side. `find` gives the object behind a stand-in's key."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find
        self.known: dict[int, str] = {}  # the key of each borrowed value
        self._immutable: list[Any] = []
        self._held: ByKey = {}
        self._last_seen: ByKey = {}
        self.touched: set[str] = set()  # the keys of the stand-ins in the last call

    def _resolve(self, key: str) -> Any:
        if key in self._held:
            return self._held[key]
        self.touched.add(key)
        return self._find(key)

    def unpack(self, packed: str, describe: Callable[[Any], Any]) -> Any:
        reader = _Unpickler(io.BytesIO(a2b_base64(packed)))
        reader.find = self._resolve
        self.touched.clear()
        arguments, loans, changes = reader.load()
        for key, value in loans.items():
            self.known[id(value)] = key
            if key[0] == "@":
                self._held[key] = value
            else:
                self._immutable.append(value)
        for key, new in changes.items():
            refill(self._held[key], new)
        for key in filter(self._held.__contains__, [*loans, *changes]):
            self._last_seen[key] = describe(inside(self._held[key]))
        return arguments

    def changes(self, describe: Callable[[Any], Any]) -> ByKey:
        if not self._held:
            return {}
        now = {key: describe(inside(value)) for key, value in self._held.items()}
        changed = {key: new for key, new in now.items() if new != self._last_seen.get(key)}
        self._last_seen = now
        return copy.deepcopy(changed) if changed else changed

    def still_held(self) -> list[str]:
        """Forget whatever the student's code has let go of, so that long checks stay quick."""
        for key in list(self._held):  # a collection comes before what is in it
            if sys.getrefcount(self._held[key]) <= sys.getrefcount(_ALONE[""]):
                del self.known[id(self._held.pop(key))]
        return list(self._held)


class _Unpickler(pickle.Unpickler):
    find: Callable[[str], Any]

    def persistent_load(self, key: str) -> Any:
        return self.find(key)
