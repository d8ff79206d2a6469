"""The checks' end of the boundary: what may go to the student's code, and what that may ask back.

Pickles and code travel in this direction only. A suite's own code goes only where the check asks
for that, or where it is a small function that keeps no state, since calling home is slower.
"""

import dis
import marshal
import pickle
import sys
from binascii import b2a_base64
from collections import UserDict, UserList
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import Field
from enum import Enum
from functools import lru_cache
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FrameType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from .boundary import End, Tree, is_harmless
from .checkpoint import globals_of
from .holders import ATTRIBUTES, Held
from .origins import address_of, is_given, is_library, loaded, marker_address, module_of
from .protocol import Namespace, Operation
from .standins import OPERATORS, Peer, Refusal, is_twin
from .suite_type import SuiteType

CHECK_FILE = "<frozen check>"  # what tracebacks call a check's function, so as to show none of it
_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_BOUND = (MethodType, BuiltinMethodType, MethodWrapperType)
_TOOLS = ("_pytest", "pytest", "unittest", "autograder")  # these lead to the whole suite
READABLE = ("__name__", "__qualname__", "__doc__", "__module__", "__dict__", "__class__")
OF_A_CLASS = ("__dataclass_fields__", "__dataclass_params__", "__match_args__", "__annotations__")
_OF_ANY_OBJECT = {Operation.CALL, Operation.REPR, Operation.DIR, Operation.SIGNATURE}
_OF_ANY_OBJECT |= {Operation.COPY, Operation.DEEPCOPY}
_BY_NAME = {Operation.GET, Operation.SET, Operation.DELETE}


class Lender(End):
    def __init__(self, peer: Peer) -> None:
        super().__init__(peer, 0)
        self.sends_code = False  # whether every function goes across, as for `student.run`
        self._read_only: set[int | None] = set()  # the keys of variables that functions took along

    def encode_class(self, kind: type) -> Tree:
        address = ["builtins", "type"] if kind is SuiteType else address_of(kind)
        return {"named": address} if address else super().encode_class(kind)

    def encode_object(self, value: Any) -> Tree:
        kind = type(value)
        if address := address_of(value) or marker_address(value):
            return {"named": address}
        if kind in (ModuleType, FrameType, CodeType):
            raise Refusal(f"A suite's own {kind.__name__} cannot go to the student's code.")
        if kind is FunctionType and (self.sends_code or _keeps_no_state(value, set())):
            return self._encode_function(value)
        if kind is MethodType and address_of(value.__func__) and _pickled_constant(value.__self__):
            return {"method": self._encode_all([value.__func__, value.__self__])}
        address = address_of(kind)
        if address and not address[0].startswith(_TOOLS):
            if issubclass(kind, tuple) and hasattr(kind, "_fields"):
                return {"record": [address, self._encode_all(list(value)), self.fix(value)]}
            if data := _pickled_constant(value):
                return {"pickled": [b2a_base64(data).decode(), self.fix(value)]}
            if _is_only_attributes(kind):
                return {"instance": [address, self.share(value, ATTRIBUTES)]}
        if kind is MethodDescriptorType:  # such as str.lower
            return {"named": ["builtins", value.__qualname__]}
        return super().encode_object(value)

    def _encode_function(self, function: FunctionType) -> Tree:
        cells = function.__closure__ or ()
        trees = self._encode_all(list(cells))
        if not self.sends_code:
            self._read_only.update(map(self.key_of, cells))
        code, used = _marshalled(function.__code__), _used_by(function)
        key = self.fix(function, [function.__defaults__, function.__kwdefaults__, *used.values()])
        return {"function": [sys.version_info[1], code, trees, list(used), key]}

    def members_of(self, kind: type) -> dict[str, Any]:
        members = super().members_of(kind)
        wanted = {*OPERATORS, "__class__"} - {"__init__"}
        return {name: member for name, member in members.items() if name in wanted}

    def _fill(self, key: int, held: Held, is_new: bool) -> None:
        if key not in self._read_only:
            super()._fill(key, held, is_new)

    def _read_same(self, key: int) -> Any:
        value = super()._read_same(key)
        is_class = issubclass(type(value), type) and not is_twin(value)
        return None if is_class and not (_is_own(value) or is_harmless(value)) else value

    def _read_marker(self, parts: Any) -> Any:
        """This side's own, if it has one, so that `is` works."""
        own, stand_in = loaded(*parts[0]), self.decode(parts[1])
        return own if marker_address(own) else stand_in

    def allows(self, operation: Operation, name: str, values: list[Any]) -> bool:
        """Whether the student's code may ask this. It gets the public face of what it was lent."""
        subject = next(iter(values[operation is Operation.METHOD :]), None)
        if not self.has_lent(subject):
            return False
        if operation is Operation.METHOD:
            return name in OPERATORS and name in self.members.get(
                self.key_of(type(subject)) or 0, ()
            )
        if operation not in _BY_NAME:
            return operation in _OF_ANY_OBJECT
        kind = subject if isinstance(subject, type) else type(subject)
        if name.startswith("__"):
            readable = name in READABLE and (name != "__dict__" or _is_own(type(subject)))
            readable |= name in OF_A_CLASS and _is_own(kind)
            return readable and operation is Operation.GET
        if name.endswith("_mock") or name.startswith(("mock_", "gi_", "cr_", "ag_")):
            return False  # these can reach any object at all
        return _is_own(kind) or not name.startswith("_")


def _is_own(kind: type) -> bool:
    return not is_library(module_of(kind))


def _pickled_constant(value: Any) -> bytes | None:
    """For what is hashed by its value, and so cannot change, if its class is trusted in that."""
    kind: Any = type(value)
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    trusted = frozen or not _is_own(kind) or issubclass(kind, Enum)
    if trusted and kind.__hash__ is not object.__hash__ and kind not in _BOUND:
        with suppress(Exception):
            hash(value)
            return pickle.dumps(value, protocol=5)
    return None


def _is_only_attributes(kind: Any) -> bool:
    """Whether an instance can be made again from its attributes. Python's own mostly cannot."""
    if kind in (SimpleNamespace, UserDict, UserList, Field):
        return True
    standard = module_of(kind).partition(".")[0] in sys.stdlib_module_names
    return kind.__new__ is object.__new__ and not standard


def _keeps_no_state(function: FunctionType, seen: set[int]) -> bool:
    """Whether it only computes, from its arguments, a few constants and Python's libraries."""

    def is_code(value: Any) -> bool:
        if address := address_of(value):
            return not (address[0].startswith(_TOOLS) or is_given(address[0]))
        return type(value) is FunctionType and (id(value) in seen or _keeps_no_state(value, seen))

    def is_constant(value: Any) -> bool:
        if type(value) is tuple:
            return all(map(is_constant, value))
        return type(value) in _SCALARS or is_code(value)

    seen.add(id(function))
    return (
        not (vars(function) or function.__kwdefaults__ or _assigns_outside(function.__code__))
        and all(map(is_constant, [function.__defaults__, *_variables_of(function)]))
        and all(map(is_code, _used_by(function).values()))
    )


def _variables_of(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # it has no value yet, so it may get any
            yield CellType()


@lru_cache(maxsize=512)
def _assigns_outside(code: CodeType) -> bool:
    steps = {step.opname for step in dis.get_instructions(code)}
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return bool(steps & {"STORE_GLOBAL", "STORE_DEREF"}) or any(map(_assigns_outside, inner))


def _used_by(function: FunctionType) -> Namespace:
    names = function.__globals__
    return {name: names[name] for name in globals_of(function.__code__) if name in names}


@lru_cache(maxsize=512)
def _marshalled(code: CodeType) -> str:
    return b2a_base64(marshal.dumps(_anonymous(code))).decode()


def _anonymous(code: CodeType) -> CodeType:
    constants = (_anonymous(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_filename=CHECK_FILE, co_consts=tuple(constants))
