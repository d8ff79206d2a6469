"""Stop code that runs too long, even if it catches the error that stops it.

This is the interpreter's plumbing, and no part of either game. `guard.py` is the way to use it.
"""

import _signal  # type: ignore[import-not-found]
import _thread
import dis
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from time import monotonic, process_time  # bound now, since a check may patch `time`
from types import FrameType
from typing import Any

from .browser_timer import call_every

PATIENCE = 4  # code that waits, and so uses no processor, gets this many times its limit
TICK = 0.02  # seconds between looks at the clock
IN_A_BROWSER = sys.platform == "emscripten"
SLOWNESS = 3 if IN_A_BROWSER else 1  # code that is quick enough for marking must pass there too
NUDGE = getattr(signal, "SIGURG", None)  # makes sleeping code look at the clock; else ignored
_OURS = ("TimeLimit.", "_Tripwire.", "call_every")


class OutOfTime(BaseException):
    """Raised inside code that ran too long. `except Exception` does not catch it."""


class Endless(OutOfTime):
    """The code was seen to be in a loop that never ends."""


class _Clock:
    """Processor time and wall time, less whatever was spent off the clock."""

    def __init__(self) -> None:
        self.excused = (0.0, 0.0)
        self.stopped_at: tuple[float, float] | None = None

    def read(self) -> tuple[float, float]:
        cpu, wall = self.excused
        return self.stopped_at or (process_time() - cpu, monotonic() - wall)


_clock = _Clock()


@contextmanager
def off_the_clock() -> Iterator[None]:
    """A `with` block whose time counts towards no limit."""
    cpu, wall = _clock.stopped_at = _clock.read()
    try:
        yield
    finally:
        _clock.excused = process_time() - cpu, monotonic() - wall
        _clock.stopped_at = None


_running: list["TimeLimit"] = []


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A `with` block that must not be cut short. A limit that passes in it acts when it ends."""
    thread = threading.get_ident()
    limits = [each for each in _running if each._thread == thread and not each._is_held]
    for limit in limits:
        limit._is_held, limit._missed_a_tick = True, False
    try:
        yield
    finally:
        for limit in limits:
            limit._is_held = False
    for limit in limits:
        if limit._missed_a_tick:
            limit._tick(0, sys._getframe())


class TimeLimit:
    """A `with` block that is stopped after `seconds` of processor time.

    Code that waits uses no processor, so it is stopped after `patience` times as long. With no
    patience given, waiting is somebody else's to watch, and the block may use SIGALRM itself.
    """

    watches = False  # whether a subclass wants to `observe` the code

    def __init__(self, seconds: float, patience: float | None = PATIENCE) -> None:
        self.seconds, self.patience = seconds, patience
        self.expired: type[OutOfTime] | None = None  # what stopped it
        self._is_held = self._missed_a_tick = False

    def __enter__(self) -> "TimeLimit":
        self._home: FrameType | None = sys._getframe(1)
        self._tracer = sys.gettrace()
        self._start, self._thread = _clock.read(), threading.get_ident()
        _running.append(self)
        on_main_thread = threading.current_thread() is threading.main_thread()
        if IN_A_BROWSER:
            self._cancel = call_every(TICK, self._tick)
        elif hasattr(signal, "setitimer") and on_main_thread:
            self._cancel = self._watch_by_signal()
        elif self.watches and on_main_thread:
            self._cancel = self._watch_by_feigned_signal()
        else:
            self._cancel = self._watch_by_thread()
        return self

    def __exit__(self, *details: object) -> None:
        self._home = None
        self._cancel()
        _running.remove(self)
        self.stop_observing()
        if self.expired:
            sys.settrace(self._tracer)

    def run(self, action: Callable[[], Any]) -> tuple[Any, BaseException | None]:
        """What `action` returned, or what it raised. Only a person's Ctrl-C gets past."""
        value, error = next(_within(self, action))
        if error is not None and is_ctrl_c(error):
            raise error
        if self.expired and not isinstance(error, OutOfTime):
            return None, self.expired()
        while isinstance(error, OutOfTime) and isinstance(error.__context__, OutOfTime):
            error = error.__context__  # the first stop knows where the code was
        return value, error

    def taken(self) -> tuple[float, float]:
        """The seconds so far that the block has spent running, and waiting."""
        cpu, wall = _clock.read()
        cpu, wall = cpu - self._start[0], wall - self._start[1]
        return cpu / SLOWNESS, wall - cpu

    def verdict(self) -> type[OutOfTime] | None:
        """What the block must now be stopped with, if anything."""
        running, waiting = self.taken()
        wall = running * SLOWNESS + waiting
        waited_out = self.patience and wall > self.patience * self.seconds
        return OutOfTime if running > self.seconds or waited_out else None

    def expire(self) -> None:
        """Called from inside the block, this stops it just as if its time were up."""
        if self._set_tripwires(sys._getframe(), OutOfTime):
            raise OutOfTime

    def observe(self, frames: list[FrameType]) -> None:
        """Called at each tick, in the watched thread, with the block's calls, innermost first."""

    def stop_observing(self) -> None:
        """Called when the block ends, or is to be stopped."""

    def _frames_inside(self, frame: FrameType | None) -> list[FrameType]:
        """The running calls that the block has made, leaving out this class's own."""
        frames = []
        while frame is not None and frame is not self._home:
            if not frame.f_code.co_qualname.startswith(_OURS):
                frames.append(frame)
            frame = frame.f_back
        return frames if frame else []

    def _set_tripwires(self, frame: FrameType | None, stop: type[OutOfTime]) -> bool:
        """Make the next line of every call inside the block raise, so none can swallow the stop."""
        frames = self._frames_inside(frame)
        for inside in frames:
            if not isinstance(inside.f_trace, _Tripwire):
                inside.f_trace = _Tripwire(self, stop)
        if frames:
            self.expired = stop
            self.stop_observing()
            sys.settrace(lambda *event: None)
        return bool(frames)

    def _tick(self, number: int, frame: FrameType | None) -> None:
        if self._is_held:
            self._missed_a_tick = True
            return
        if self.watches and not self.expired and (frames := self._frames_inside(frame)):
            self.observe(frames)
        stop = self.expired or self.verdict()
        if stop and self._set_tripwires(frame, stop):
            raise stop

    def _watch_by_signal(self) -> Callable[[], None]:
        clock = signal.ITIMER_REAL if self.patience else signal.ITIMER_PROF
        alarm = signal.SIGALRM if self.patience else signal.SIGPROF
        handler = _signal.signal(alarm, self._tick)  # signal.signal, less its slow enums
        timer = signal.setitimer(clock, TICK, TICK)
        nudged = _signal.signal(NUDGE, self._tick) if self.watches else None

        def cancel() -> None:
            signal.setitimer(clock, *timer)
            _signal.signal(alarm, handler)
            if nudged is not None:
                _signal.signal(NUDGE, nudged)

        return cancel

    def _watch_by_feigned_signal(self) -> Callable[[], None]:
        """For Windows, which never sends SIGTERM. Only a handler runs in the watched thread."""
        handler, finished = _signal.signal(signal.SIGTERM, self._tick), threading.Event()

        def watch() -> None:
            while not finished.wait(TICK):
                _thread.interrupt_main(signal.SIGTERM)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()

        def cancel() -> None:
            finished.set()
            watcher.join()
            _signal.signal(signal.SIGTERM, handler)

        return cancel

    def _watch_by_thread(self) -> Callable[[], None]:
        """For Windows, and for threads, where there are no timer signals."""
        import ctypes

        limit, watched, finished = self, threading.get_ident(), threading.Event()

        class Stop(OutOfTime):
            def __init__(self, *details: object) -> None:
                # Python runs this in the watched thread.
                limit._set_tripwires(sys._getframe(), OutOfTime)

        def watch() -> None:
            while not finished.wait(TICK):
                if self._is_held:
                    self._missed_a_tick = True
                elif self.verdict() and self._frames_inside(sys._current_frames().get(watched)):
                    self.expired = OutOfTime
                    send = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    send(ctypes.c_ulong(watched), ctypes.py_object(Stop))

        threading.Thread(target=watch, daemon=True).start()
        return finished.set


class _Tripwire:
    """A trace function that raises. Python then drops it, which is our cue to set another."""

    def __init__(self, limit: TimeLimit, stop: type[OutOfTime]) -> None:
        self.limit, self.stop = limit, stop
        self.tripped = False

    @property
    def __call__(self) -> Callable[[FrameType, str, Any], Any]:
        self.tripped = True
        # Not a method: a traceback through one would keep this object alive.
        return partial(_trip, self.stop)

    def __del__(self) -> None:
        if self.tripped:
            self.limit._set_tripwires(sys._getframe(), self.stop)


def _trip(stop: type[OutOfTime], frame: FrameType, event: str, argument: Any) -> None:
    if event == "line":
        raise stop


def _within(
    limit: TimeLimit, action: Callable[[], Any]
) -> Iterator[tuple[Any, BaseException | None]]:
    """A generator has its own exception state, so a handler cut short leaves nothing in ours."""
    outcome: tuple[Any, BaseException | None]
    try:
        with limit:
            outcome = action(), None
    except BaseException as error:
        outcome = None, error
    yield outcome


def is_ctrl_c(error: BaseException) -> bool:
    return isinstance(error, KeyboardInterrupt) and not _raised_on_purpose(error)


def _raised_on_purpose(error: BaseException) -> bool:
    """Whether a `raise` statement made this error, rather than a person's Ctrl-C."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return bool(last and last.tb_frame.f_code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"])
