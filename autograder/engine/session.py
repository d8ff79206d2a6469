"""A student's running process, as a grader sees it, and the watch that is kept on it."""

import json
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import psutil

from autograder.checks.channel import Channel
from gamelib.guard import PATIENCE, describe

from .outputs import harmless

POLL = 0.05  # seconds between looks at a process that has not answered
BACKSTOP = 30  # times the limit, by the wall clock, however busy the machine is
HUNG = "It ran out of time. Is there a loop that never ends, or a long wait?"


class Ran(NamedTuple):
    """What running a cell gave."""

    outputs: list[dict[str, Any]]
    notes: list[str]
    stopped: list[int]  # the statements that were stopped at a limit
    last_line: int  # of the last statement that began


class Died(Exception):
    """The process is gone, or has to be ended."""

    def __init__(self, why: str = "It crashed Python.") -> None:
        super().__init__(why)
        self.statement = self.line = 0


class Overloaded(Exception):
    """The machine gave the process too little time for a fair verdict."""


class Session(Protocol):
    protections: dict[str, bool]

    def run_cell(self, source: str, seconds: float, test: bool, skip: Collection[int]) -> Ran: ...

    def serve(self, request: bytes, seconds: float) -> dict[str, Any]: ...

    def close(self) -> None: ...


class Watch:
    """Counts processor time and time asleep, but not time spent waiting for a busy machine.

    The process stops itself at its limit if it can. This is for when it cannot.
    """

    def __init__(self, pid: int, seconds: float, sleep_seconds: float) -> None:
        self._pid, self._seconds, self._sleep_seconds = pid, seconds, sleep_seconds
        self._cpu_at_start: float | None = None
        self._asleep, self._began = 0.0, time.monotonic()

    def look(self, waited: float = POLL) -> None:
        try:
            process = psutil.Process(self._pid)
            cpu, status = sum(process.cpu_times()[:2]), process.status()
        except psutil.Error:
            raise Died from None
        if status == psutil.STATUS_ZOMBIE:
            raise Died
        self._cpu_at_start = cpu if self._cpu_at_start is None else self._cpu_at_start
        self._asleep += waited * (status not in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP))
        if (
            cpu - self._cpu_at_start > self._seconds * 1.5 + 0.2
            or self._asleep > self._sleep_seconds
        ):
            raise Died(HUNG)
        if time.monotonic() - self._began > BACKSTOP * max(self._seconds, 1):
            if psutil.WINDOWS:  # which calls a sleeping process running
                raise Died(HUNG)
            raise Overloaded("the machine is too busy to time this fairly; grade again later")


def receive(channel: Channel, look: Callable[[], None]) -> dict[str, Any]:
    """The process's next message. Anything but a JSON object counts as a crash."""
    while True:
        try:
            message = json.loads(channel.receive())
        except TimeoutError:
            look()
            continue
        except (OSError, ValueError, RecursionError):
            raise Died from None
        if not isinstance(message, dict):
            raise Died
        return message


def send(channel: Channel, message: bytes) -> None:
    try:
        if len(message) < 4096:  # fits the socket's buffer, so it cannot block
            return channel.send(message)
        channel.connection.settimeout(BACKSTOP)
        channel.send(message)
        channel.connection.settimeout(POLL)
    except OSError:
        raise Died from None


def ask(channel: Channel, pid: int, request: bytes, seconds: float) -> dict[str, Any]:
    """One round trip of a handle."""
    send(channel, request)
    answer = receive(channel, Watch(pid, seconds, seconds * PATIENCE).look)
    if set(answer) != {"value", "fields", "error", "printed"}:
        raise Died
    return answer


def ran(outputs: Any, report: dict[str, Any]) -> Ran:
    if report.get("exhausted"):
        raise Died(describe(MemoryError()))
    with suppress(TypeError, ValueError, LookupError, AttributeError):
        notes = [str(note)[:300] for note in report["notes"][:10]]
        return Ran(
            harmless(outputs), notes, list(map(int, report["stopped"])), int(report["last_line"])
        )
    raise Died
