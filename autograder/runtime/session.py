"""A student's running process, as a grader sees it, and the watch that is kept on it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from autograder.checks.assignment import limits
from autograder.checks.calls.channel import Channel
from autograder.checks.calls.protocol import (
    Call,
    CellDone,
    Importing,
    Message,
    Obstacle,
    Reached,
    Reply,
    RunCell,
    Start,
)
from gamelib.guard import TOO_SLOW
from gamelib.timelimit import NUDGE

from .kills import Kills

POLL = 0.05  # seconds between looks at a process that has not answered
STIRRING = 0.02  # the share of a core that a sleeping kernel's own threads may use
KERNELS_SOCKET = 100  # the descriptor at which a real kernel inherits its channel

M = TypeVar("M", CellDone, Reply)


class Process(NamedTuple):
    pid: int
    protections: dict[str, bool]
    channel: Channel | None
    end: Callable[[], Kills]  # it, and all that it started
    memory_mb: int = 0  # for the watch to enforce, where the system does not


class Died(Exception):
    """The process is gone, or has to be ended."""

    def __str__(self) -> str:
        return "It crashed Python."


class Hung(Died):
    def __str__(self) -> str:
        return TOO_SLOW


class Swollen(Died):
    def __str__(self) -> str:
        return "It ran out of memory. Is there a list that grows for ever?"


class Killed(Died):
    def __str__(self) -> str:
        return "It was killed, perhaps because the machine ran out of memory."


class Overloaded(Exception):
    """The machine gave the process too little time for a fair verdict."""


class Watch:
    """Counts processor time and time asleep, but not time spent waiting for a busy machine.

    The process stops itself at its limit if it can. This is for when it cannot.
    """

    def __init__(self, process: Process, seconds: float, sleep_seconds: float) -> None:
        self._process, self._seconds, self._sleep_seconds = process, seconds, sleep_seconds
        self._cpu: dict[int, float] = {}  # by process, at the last look
        self._used = self._asleep = self._elapsed = self.excused = 0.0
        self._idle = self._used_when_idle = 0.0
        self._last, self._next_nudge = time.monotonic(), 2 * POLL

    def look(self, excused: bool = False) -> None:
        now = time.monotonic()
        waited, self._last = now - self._last, now
        used, statuses = self._measure()
        if excused:
            self.excused += waited
            return
        self._used, self._elapsed = self._used + used, self._elapsed + waited
        runnable = statuses & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP}
        self._asleep += 0 if runnable else min(waited, 2 * POLL)
        # macOS and Windows call a sleeping process running, but its processor time hardly moves.
        self._idle += min(waited, 2 * POLL)
        self._used_when_idle += used
        allowed = 0 if psutil.LINUX else STIRRING * max(self._idle, limits.LEAST_IDLE)
        if self._used_when_idle > allowed or psutil.STATUS_DISK_SLEEP in statuses:
            self._idle = self._used_when_idle = 0.0
        if self._idle > self._next_nudge or self._asleep > self._next_nudge:
            self._nudge()
        if (
            self._used > limits.from_outside(self._seconds)
            or self._asleep > self._sleep_seconds
            or self._idle > max(self._sleep_seconds, limits.LEAST_IDLE)
        ):
            raise Hung
        if self._elapsed > limits.BACKSTOP * max(limits.with_room(self._seconds), 1):
            if not psutil.LINUX and psutil.cpu_percent(0.5) < 90:  # it was not kept waiting
                raise Hung
            raise Overloaded("the machine is too busy to time this fairly; grade again later")

    def _nudge(self) -> None:
        """Its own timer stands still while it sleeps, so it would not see a loop of naps."""
        self._next_nudge += 4 * POLL
        if NUDGE and self._process.pid:
            with suppress(OSError):
                os.kill(self._process.pid, NUDGE)

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._last >= POLL

    def _measure(self) -> tuple[float, set[str]]:
        """The processor time that it and its children have used since the last look."""
        try:
            first = psutil.Process(self._process.pid)
            if first.status() == psutil.STATUS_ZOMBIE:
                raise Died
            children = first.children(recursive=True) if _may_have_children(first) else []
        except psutil.Error:
            raise Died from None
        used, statuses, most = 0.0, set(), self._process.memory_mb * 2**20
        for process in (first, *children):
            with suppress(psutil.Error):
                cpu = sum(process.cpu_times()[:2])
                used += max(0, cpu - self._cpu.get(process.pid, cpu))
                self._cpu[process.pid] = cpu
                statuses.add(str(process.status()))
                if most and process.memory_info().rss > most:
                    raise Swollen
        return used, statuses


def _may_have_children(process: psutil.Process) -> bool:
    """Listing them means reading about every process on the machine. Linux can say sooner."""
    with suppress(OSError):
        threads = Path(f"/proc/{process.pid}/task").iterdir()
        return any((thread / "children").read_bytes() for thread in threads)
    return True


class Session:
    """The fast engine's, and the part that a real kernel's shares."""

    def __init__(self, process: Process) -> None:
        self._process, self._channel = process, process.channel
        self.protections = process.protections
        self.obstacles: list[Obstacle] = []
        self.lost_a_child = False  # to a kill from outside. It is known once this is closed
        self.reached = Reached(0, 0)  # in the cell that is running
        self._importing, self._importing_left = False, float(limits.IMPORTING)
        if self._channel:
            self._channel.connection.settimeout(POLL)

    def run_cell(self, cell: RunCell) -> CellDone:
        self._begin(cell)
        self._send(cell)
        return self._wait_for(CellDone)

    def call(self, call: Call) -> Reply:
        self._cell: RunCell | None = None
        if call.start is not Start.INSIDE:  # or it is the same call, which has called the check
            self._watch = Watch(self._process, call.seconds, limits.asleep(call.seconds))
        self._send(call)
        return self._wait_for(Reply)

    def _begin(self, cell: RunCell) -> None:
        self._cell, self.reached = cell, Reached(0, 0)
        self._watch = Watch(self._process, cell.seconds, limits.asleep(cell.seconds))

    def _send(self, message: Message) -> None:
        assert self._channel
        connection, data = self._channel.connection, Channel.pack(message)
        try:
            if len(data) < 4096:  # fits the socket's buffer, so it cannot block
                return connection.sendall(data)
            connection.settimeout(limits.BACKSTOP)
            connection.sendall(data)
            connection.settimeout(POLL)
        except OSError:
            raise Died from None

    def _wait_for(self, kind: type[M]) -> M:
        while not isinstance(message := self._hear(), kind):
            self._look()
        return message

    def _look(self) -> None:
        if self._watch.is_due:
            self._watch.look(self._importing)
            self._importing_left -= self._watch.excused
            self._watch.excused = 0
            if self._importing_left < 0:
                raise Overloaded(f"its imports had not finished after {limits.IMPORTING} seconds")

    def _hear(self) -> Message | None:
        """The process's next message, if it has one soon."""
        assert self._channel
        try:
            message = self._channel.receive()
        except (TimeoutError, BlockingIOError):
            return None
        except OSError:
            raise Died from None
        match message:
            case Reached(number, _) if self._cell:
                if self.reached.statement < number <= len(self._cell.source):
                    self._begin(self._cell)  # each statement has its own limit
                    self.reached = message
            case Importing(busy):
                self._look()
                self._importing = busy
            case Obstacle(cause, detail) if len(self.obstacles) < 100:
                self.obstacles.append(Obstacle(cause, detail[:300]))
        return message

    def close_after(self, death: Died) -> Died:
        """Close, and tell a crash of its own from a kill that was not ours."""
        gone = type(death) is Died and self._ends_by_itself()
        return Killed() if self.close() and gone else death

    def _ends_by_itself(self) -> bool:
        """A dying process closes its channel a moment before it is seen to be dead."""
        for _ in range(100):
            try:
                if psutil.Process(self._process.pid).status() == psutil.STATUS_ZOMBIE:
                    return True
            except psutil.Error:
                return True
            time.sleep(0.01)
        return False

    def close(self) -> bool:
        if self._channel:
            self._channel.connection.close()
        killed, self.lost_a_child = self._process.end()
        return killed
