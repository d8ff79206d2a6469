"""The student's end of the boundary, which also takes what only `lending.py` may send."""

import builtins
import marshal
import pickle
import sys
from binascii import a2b_base64
from functools import lru_cache, reduce
from importlib import import_module
from types import CodeType, FunctionType, MethodType
from typing import Any

from .boundary import End, Tree
from .holders import ATTRIBUTES, Held
from .origins import marker_address
from .standins import Peer


def resolve(module: str, name: str) -> Any:
    return reduce(getattr, filter(None, name.split(".")), import_module(module))


@lru_cache(maxsize=512)
def _code(text: str) -> CodeType:
    code: CodeType = marshal.loads(a2b_base64(text))
    return code


class Borrower(End):
    def __init__(self, peer: Peer) -> None:
        super().__init__(peer, 1)

    def encode(self, value: Any, depth: int = 0) -> Tree:
        tree = super().encode(value, depth)
        is_object = type(tree) is dict and self.has_lent(value)
        address = marker_address(value) if is_object else None
        return {"marker": [address, tree]} if address else tree

    def _read_named(self, address: Any) -> Any:
        return resolve(*address)

    def _read_method(self, parts: Any) -> Any:
        return MethodType(*self._decode_all(parts))

    def _read_pickled(self, parts: Any) -> Any:
        return self.fixed(parts[1], pickle.loads(a2b_base64(parts[0])))

    def _read_record(self, parts: Any) -> Any:
        address, items, key = parts
        return self.fixed(key, tuple.__new__(resolve(*address), self._decode_all(items)))

    def _read_instance(self, parts: Any) -> Any:
        kind = resolve(*parts[0])
        return self.shared(parts[1], kind.__new__(kind), ATTRIBUTES)

    def _read_function(self, parts: Any) -> Any:
        version, code, cells, used, key = parts
        if version != sys.version_info[1]:
            raise RuntimeError("the kernel must have the grader's version of Python")
        names = dict.fromkeys(used) | {"__builtins__": builtins, "__name__": "check"}
        closure = tuple(self._decode_all(cells))
        return self.fixed(key, FunctionType(_code(code), names, closure=closure))

    def finish(self, value: Any, held: Held) -> None:
        if type(value) is FunctionType:
            value.__defaults__, value.__kwdefaults__, *used = held
            # The globals that it uses are the first, and in this order.
            value.__globals__.update(zip(list(value.__globals__), used, strict=False))
        else:
            super().finish(value, held)
