"""Check after check meets the same endless loop, and would wait each time for the timer's tick.

So a function that was just caught in one is looked at as soon as it runs long again. That only
brings the look forward: the loop must be shown to be endless each time.
"""

import builtins
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

globals()["__builtins__"] = dict(vars(builtins))  # a check may patch the real ones meanwhile

_LINES = 200  # that one call of the function runs before the look


@dataclass
class _Suspect:
    code: CodeType
    silent_line: int | None  # that of a loop whose laps Python does not report
    calls_left: int = 50  # from checks. Then it is forgotten, since tracing slows them all


suspects: dict[int, _Suspect] = {}  # by the id of the code, which is slow to hash


def suspect(frame: FrameType, is_silent: bool) -> None:
    suspects[id(frame.f_code)] = _Suspect(frame.f_code, frame.f_lineno if is_silent else None)


class Ambush:
    def __init__(self, look: Callable[[FrameType], None]) -> None:
        self._look, self._lines = look, 0

    def around(self, action: Callable[[], Any]) -> Any:
        for key, each in [*suspects.items()]:
            each.calls_left -= 1
            if not each.calls_left:
                del suspects[key]
        if not sys.gettrace():
            sys.settrace(self._on_call)
        return action()

    def end(self) -> None:
        if sys.gettrace() == self._on_call:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        if id(frame.f_code) in suspects:
            frame.f_trace, self._lines = self._on_line, 0

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> None:
        self._lines += 1
        each = suspects.get(id(frame.f_code))
        is_due = each and (self._lines >= _LINES or frame.f_lineno == each.silent_line)
        if is_due and sys.gettrace() == self._on_call:
            self.end()
            del suspects[id(frame.f_code)]  # unless it is caught again, this look is its last
            self._look(frame)
