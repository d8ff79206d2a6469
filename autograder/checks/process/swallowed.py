"""Find an error that the student's own `except` hid. Tracing is slow, so this is for a rerun."""

import ast
import dis
import sys
import traceback
from collections.abc import Callable
from types import CodeType, FrameType, TracebackType
from typing import Any

from autograder.checks.calls.origins import is_library
from autograder.checks.calls.protocol import Namespace

from . import own_code

MOST_ERRORS = 200
_KIT = ("autograder", "gamelib", "unittest")


class Watcher:
    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._seen: list[tuple[BaseException, TracebackType]] = []  # at each frame that they met
        self._escaped: list[BaseException] = []

    def watch(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        tracer = sys.gettrace()
        sys.settrace(self._trace)
        try:
            return function(*arguments, **keywords)
        except BaseException as error:
            self._escaped.append(error)
            raise
        finally:
            sys.settrace(tracer)

    def _trace(self, frame: FrameType, event: str, details: Any) -> Any:
        if frame.f_globals is not self._namespace:
            return None
        frame.f_trace_lines = False
        if event == "exception" and details[2] and self._seen.__len__() < MOST_ERRORS:
            self._seen.append((details[1], details[2]))
        return self._trace

    def first_hidden(self) -> BaseException | None:
        """Only one that their own code made by accident. Any other, they may well expect."""
        hidden = [
            error
            for error, place in self._seen
            if isinstance(error, Exception)
            and not any(error is escaped for escaped in self._escaped)
            and (
                isinstance(error, NameError) or _is_guarded(place.tb_frame.f_code, place.tb_lineno)
            )
            and self._is_an_accident(error, place)
        ]
        return min(hidden, key=lambda error: not isinstance(error, NameError), default=None)

    def _is_an_accident(self, error: Exception, place: TracebackType) -> bool:
        frames = [frame for frame, _ in traceback.walk_tb(place)]
        others = [f.f_globals.get("__name__") for f in frames if f.f_globals is not self._namespace]
        if others:  # a library may refuse what it is given, but a check's player is meant to fail
            return all(is_library(name) and not str(name).startswith(_KIT) for name in others)
        while place.tb_next:
            place = place.tb_next
        on_purpose = dis.opname[frames[-1].f_code.co_code[place.tb_lasti]] == "RAISE_VARARGS"
        return isinstance(error, NotImplementedError) or not on_purpose


def _is_guarded(code: CodeType, line: int) -> bool:
    function = own_code.tree_of(code) or ast.Pass()
    for attempt in own_code.catch_alls(function):
        if attempt.body[0].lineno <= line <= (attempt.body[-1].end_lineno or 0):
            return True
    return False
