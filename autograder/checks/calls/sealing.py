"""A random play goes to the student's process hundreds of times, so each side prepares it once.

It crosses as one text, if all that it leads to can be copied. Nothing in that is kept in step, so
each side looks whether its own copy has changed before it relies on it.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple, cast

from .borrowing import Borrower
from .boundary import Tree
from .holders import identical
from .lending import Lender, held_by
from .protocol import Parcel
from .standins import Peer, Refusal, is_stand_in
from .values import TooLarge

_NOBODY = cast(Peer, None)  # what is sealed has no stand-in, and so never calls home


def sealed(play: Callable[..., Any]) -> str:
    """Empty, if it cannot be sealed."""
    if type(play) is not FunctionType or play.__closure__:  # a check makes one of those afresh
        return ""
    if _Sealer.of(play).has_changes():
        _Sealer.of.cache_clear()
    return _Sealer.of(play).text


class _Sealer(Lender):
    def __init__(self, play: FunctionType) -> None:
        super().__init__(_NOBODY)
        self.sends_code, self.text = True, ""
        with suppress(Refusal, TooLarge, RecursionError):
            parcel = self.pack([play])
            self.text = "" if self._staying else json.dumps(parcel)
        functions = (it for it in self._fixed.values() if type(it) is FunctionType)
        self._functions = {function: held_by(function) for function in functions}

    @staticmethod
    @lru_cache(maxsize=64)
    def of(play: FunctionType) -> "_Sealer":
        return _Sealer(play)

    def encode(self, value: Any, depth: int = 0) -> Tree:
        if is_stand_in(value):
            raise Refusal("It is the student's own.")
        return super().encode(value, depth)

    def has_changes(self) -> bool:
        same = (identical(held, held_by(function)) for function, held in self._functions.items())
        return super().has_changes() or not all(same)


class Unsealed(NamedTuple):
    function: Callable[..., Any]
    has_changes: Callable[[], bool]


def unsealed(play: str | Callable[..., Any]) -> Unsealed:
    if not isinstance(play, str):
        return Unsealed(play, lambda: False)
    if _opened(play).has_changes():
        _opened.cache_clear()
    return _opened(play)


@lru_cache(maxsize=64)
def _opened(text: str) -> Unsealed:
    end = Borrower(_NOBODY)
    (function,) = end.unpack(Parcel(*json.loads(text)))
    return Unsealed(function, end.has_changes)
