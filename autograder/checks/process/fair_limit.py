"""The time limit on a student's code, which tells an endless loop from code that is only slow.

A loop that is sure never to end is stopped at once. One that shows every sign of it is stopped
after `seconds`. Both raise `Endless`. Anything else gets more room, and then a plain `OutOfTime`.
"""

import ast
import builtins
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from autograder.checks.assignment import limits
from gamelib.guard import MOST_PRINTED, PATIENCE, Attempt, attempt_within, is_own
from gamelib.timelimit import TICK, Endless, OutOfTime, TimeLimit

from .ambush import Ambush, suspect, suspects
from .laps import Lap, steps_of
from .loops import around, has_no_way_out, is_empty, is_inside

globals()["__builtins__"] = dict(vars(builtins))  # a check may patch the real ones meanwhile

# While a timer is set, Linux moves the process's clock on only every few milliseconds.
_fine_clock = getattr(time, "thread_time", time.process_time)

_EFFORT = 0.1  # the share of the time so far that one look may take
_LEAST_EFFORT = 0.004  # seconds
_AMBUSH_COST = 3 * TICK  # at most, with its look. Slow code is given that much more
_VALUES_A_SECOND = 500_000  # that a snapshot takes in
_HOSTS = ("ipykernel", "IPython", "zmq.", "debugpy", "_pydev", "pydevd", "gamelib.timelimit")
_LOOPS: list[type[ast.stmt]] = [ast.While, ast.For]
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp)


def attempt_fairly(
    action: Callable[[], Any],
    seconds: float,
    patience: float | None = PATIENCE,
    most_printed: int = MOST_PRINTED,
    room: bool = True,
) -> Attempt:
    """As `guard.attempt`. With no `room`, slow code is stopped after `seconds` too."""
    return attempt_within(FairLimit(seconds, patience, room), action, most_printed)


class FairLimit(TimeLimit):
    """Looks at the running loops each time that the time taken has trebled."""

    watches = True

    def __init__(self, seconds: float, patience: float | None, room: bool = True) -> None:
        super().__init__(seconds, patience)
        self._most = limits.with_room(seconds) if room else seconds
        self._look: Look | None = None
        self._next_look = self._look_until = 0.0
        self._late = self._busy = False
        self._ambush: Ambush | None = None

    def run(self, action: Callable[[], Any]) -> tuple[Any, BaseException | None]:
        if not suspects:
            return super().run(action)
        self._ambush = Ambush(self._look_now)
        self.seconds += _AMBUSH_COST
        self._most += _AMBUSH_COST
        return super().run(partial(self._ambush.around, action))

    def verdict(self) -> type[OutOfTime] | None:
        if self._look and self._look.endless:
            return Endless
        running, waiting = self.taken()
        waited_out = self.patience and waiting > self.patience * self.seconds
        return OutOfTime if running > self._most or waited_out else None

    def observe(self, frames: list[FrameType], least_effort: float = _LEAST_EFFORT) -> None:
        if self._busy or (self._look and self._look.endless):
            return
        self._busy = True
        with suppress(Exception):  # no error of ours may show in the student's code
            self._look_if_due(frames, least_effort)
        self._busy = False

    def _look_now(self, frame: FrameType) -> None:
        if not self._is_held:
            self.observe(self._frames_inside(frame), least_effort=TICK)
        if self.expired:
            raise self.expired  # an empty loop reaches no tripwire

    def _caught(self, frame: FrameType) -> None:
        """The loop that this call is in will never end, so it need not wait for the next tick."""
        if not self._is_held:
            self._set_tripwires(frame, Endless)

    def _look_if_due(self, frames: list[FrameType], least_effort: float) -> None:
        running, waiting = self.taken()
        if running > self._look_until:  # code runs slowly while it is traced
            self.stop_observing()
        late = running > self.seconds
        due = running + waiting >= self._next_look or late != self._late
        if not due or any(frame.f_globals is globals() for frame in frames):
            return
        self._next_look, self._late = 3 * (running + waiting), late
        own = [frame for frame in reversed(frames) if is_own(frame)]
        in_a_loop = any(around(frame, kind) for frame in own for kind in _LOOPS)
        if not in_a_loop or _may_be_ended_from_outside(frames):
            return
        look = self._look
        if not (look and look.is_open and running < waiting):  # laps that sleep take a while
            self.stop_observing()
            effort = max(_EFFORT * running, least_effort)
            look = self._look = Look(effort, self._tracer, self._caught)
            self._look_until = (1 + _EFFORT) * running + TICK
            look.begin(own)
        look.late = late
        look.endless |= late and has_no_way_out(own)

    def stop_observing(self) -> None:
        if self._ambush:
            self._ambush.end()
        if self._look:
            self._look.end()


class _Round:
    """One running loop: the lines that it was seen on, and its states since the last new one."""

    def __init__(self, loop: ast.While) -> None:
        self.loop, self.lines = loop, {loop.lineno}
        self._steps: list[ast.AST] = []
        self._states: set[object] = set()

    def repeats(self, frame: FrameType, trusted: tuple[str, ...], most: float) -> bool:
        if frame.f_lineno not in self.lines:
            self.lines.add(frame.f_lineno)
            self._steps, self._states = [], set()
        if frame.f_lineno != self.loop.lineno:
            return False
        self._steps = self._steps or steps_of(self.loop, self.lines)
        state = frame.f_lasti, Lap(self._steps, frame, trusted).state(most)
        seen = state in self._states
        self._states.add(state)
        return seen


class Look:
    """Follows some calls line by line, for a little processor time, to see if a loop repeats."""

    def __init__(self, effort: float, tracer: Any, caught: Callable[[FrameType], None]) -> None:
        self.late = self.endless = False
        self._effort, self._most = effort, effort * _VALUES_A_SECOND
        self._rounds: dict[FrameType, list[_Round]] = {}
        self._tracer = tracer  # to put back
        self._caught = caught

    @property
    def is_open(self) -> bool:
        return bool(self._rounds)

    def begin(self, frames: list[FrameType]) -> None:
        for frame in frames:
            loops = list(filter(_has_a_plain_head, around(frame, ast.While)))
            if any(map(is_empty, loops)):
                return self._catch(frame, is_silent=True)
            if rounds := [_Round(loop) for loop in loops]:
                self._rounds[frame], frame.f_trace = rounds, self._trace
        if self._rounds:
            sys.settrace(_ignore)

    def end(self) -> None:
        if sys.gettrace() is _ignore:
            sys.settrace(self._tracer)
        self._rounds = {}

    def _catch(self, frame: FrameType, is_silent: bool) -> None:
        suspect(frame, is_silent)
        self.endless = True
        self.end()
        self._caught(frame)

    def _trace(self, frame: FrameType, event: str, argument: Any) -> None:
        if event == "exception" or frame not in self._rounds:
            return
        started, going, repeats = _fine_clock(), [], False
        # A check may patch these two to end a loop, but not after so many laps.
        trusted = ("input", "print") if self.late else ()
        for each in self._rounds[frame]:
            if event == "line" and is_inside(each.loop, frame.f_lineno):
                with suppress(Exception):  # then nothing can be said of this loop
                    repeats |= each.repeats(frame, trusted, self._most)
                    going.append(each)
        self._rounds[frame] = going
        self._effort -= _fine_clock() - started
        if repeats:
            self._catch(frame, is_silent=False)
        elif self.endless or self._effort < 0 or not any(self._rounds.values()):
            self.end()


def _ignore(*event: Any) -> None:
    """Tracing must be on, but new calls are not followed."""


def _has_a_plain_head(loop: ast.While) -> bool:
    """From Python 3.12, each step of a comprehension on that line would look like a lap."""
    inner = (node for node in ast.walk(loop) if isinstance(node, _COMPREHENSIONS))
    return all(node.lineno != loop.lineno for node in inner)


def _may_be_ended_from_outside(frames: list[FrameType]) -> bool:
    """By a deadline within ours, a signal's handler, or a thread that is not Jupyter's own."""
    if any(frame.f_code.co_name == attempt_within.__name__ for frame in frames):
        return True
    handlers = [it for it in map(signal.getsignal, signal.valid_signals()) if callable(it)]
    homes = [getattr(it, "__module__", "") or "" for it in handlers]
    if not all(
        home.startswith((*_HOSTS, "_signal", "asyncio.", "gamelib.", "autograder."))
        for home in homes
    ):
        return True
    stacks, current = sys._current_frames(), threading.current_thread()
    others = (stacks.get(it.ident or 0) for it in threading.enumerate() if it is not current)
    return not all(_is_a_hosts(top) for top in others if top)


def _is_a_hosts(top: FrameType) -> bool:
    frames = [frame for frame, _ in traceback.walk_stack(top)]
    modules = (str(frame.f_globals.get("__name__")) for frame in frames)
    return any(module.startswith(_HOSTS) for module in modules) and not any(map(is_own, frames))
