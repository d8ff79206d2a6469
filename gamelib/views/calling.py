"""Call code that may be unfinished or wrong, and find the words for how it failed."""

from collections.abc import Callable
from contextvars import ContextVar
from difflib import get_close_matches
from traceback import walk_tb
from typing import Any

from gamelib.guard import Sink, advice_for, attempt, explained, is_own, own_frames
from gamelib.svg import short

from .current import notebook_names

_printed: ContextVar[Sink] = ContextVar("printed")  # by the code that the latest action called


class Problem(Exception):
    """Something to say beside the board."""


def call(name: str, action: Callable[[], Any]) -> Any:
    """Run code that may be unfinished or wrong. `name` is what to call it if so."""
    value, error, printed = attempt(action)
    show_printed(printed)
    if error is None:
        return value
    if unwritten := _blank(error) or _absent(error, name):
        raise Problem(f"{unwritten} is not written yet, or its cell has not been run.")
    raise Problem(f"Calling {name}: " + "\n".join(explained(error))) from error


def _blank(error: BaseException) -> str:
    """The function that raised NotImplementedError, unless there is more to say of it."""
    if not isinstance(error, NotImplementedError) or advice_for(error):
        return ""
    frame = [frame for frame, _ in walk_tb(error.__traceback__)][-1]
    name = frame.f_code.co_qualname.removesuffix(".__init__").rpartition(".")[2]
    return name if is_own(frame) else ""


def _absent(error: BaseException, method: str) -> str:
    """The method that the board called, if there is no sign of it, even loose or misspelt."""
    if not isinstance(error, AttributeError) or error.name != method or own_frames(error):
        return ""
    has_a_likeness = get_close_matches(method, dir(type(error.obj)), cutoff=0.72)
    return "" if has_a_likeness or method in notebook_names() else method


def gave(name: str, value: object, wanted: str) -> str:
    """The words for a result of the wrong kind."""
    shown = attempt(lambda: repr(value)).value or f"a {type(value).__name__}"
    return f"{name} gave {short(shown, 60)}, not {wanted}"


def show_printed(text: str) -> None:
    _printed.get(Sink()).write(text)


def start_listening() -> Sink:
    """Where what is printed by the calls from now on will be."""
    _printed.set(printed := Sink())
    return printed
