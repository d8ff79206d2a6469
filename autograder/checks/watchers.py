"""Tools that look at this process, and so would never see the student's code. They are refused."""

import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from types import ModuleType
from typing import Any
from unittest.mock import patch

from .origins import loaded
from .protocol import Operation
from .standins import Method, Refusal, facts_of, is_stand_in, real_method
from .student import Student

_WATCHERS = {
    ("time", ""): "process_time process_time_ns thread_time",
    ("resource", ""): "getrusage",
    ("tracemalloc", ""): "start",
    ("sys", ""): "setprofile settrace",
    ("inspect", ""): "stack",
    ("logging", "Logger"): "addHandler",
    ("unittest", "TestCase"): "assertLogs assertNoLogs",
    ("asyncio", ""): "run",
    ("matplotlib.pyplot", ""): "gca gcf get_fignums",
    ("pandas", ""): "option_context set_option",
}


def refusal_of(name: str) -> Refusal:
    return Refusal(
        f"{name} would not reach the student's code, which has a process of its own. "
        "Use it in a function that you give to student.run."
    )


@contextmanager
def refusing_watchers(modules: Iterable[ModuleType]) -> Iterator[None]:
    """Only when one of the suite's own `modules` calls them."""
    namespaces = [vars(module) for module in modules]
    with ExitStack() as stack:
        stack.enter_context(patch.object(inspect, "getsourcelines", _their_source_too()))
        for address, names in _WATCHERS.items():
            owner = loaded(*address)
            for name in names.split() if owner else ():
                if (usual := vars(owner).get(name)) is None:
                    continue
                guarded = _guarded(usual, ".".join(filter(None, [*address, name])), namespaces)
                for holder in [owner, *(it for it in modules if vars(it).get(name) is usual)]:
                    setattr(holder, name, guarded)
                    stack.callback(setattr, holder, name, usual)
        yield


def _guarded(usual: Any, name: str, namespaces: list[dict[str, Any]]) -> Callable[..., Any]:
    @wraps(usual, updated=())
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        caller = sys._getframe(1).f_globals
        if any(caller is each for each in namespaces):
            raise refusal_of(name)
        return usual(*arguments, **keywords)

    return guarded


def _their_source_too() -> Callable[[Any], Any]:
    """`inspect.getsource` would look for the student's file here."""
    usual = inspect.getsourcelines

    def getsourcelines(thing: Any) -> Any:
        if type(thing) is Student:
            raise Refusal("A notebook has no one source. Ask for a function's, or a class's.")
        thing = real_method(thing) if type(thing) is Method else thing
        if is_stand_in(thing):
            return facts_of(thing).peer.ask(Operation.SOURCE, "", thing)
        return usual(thing)

    return getsourcelines
