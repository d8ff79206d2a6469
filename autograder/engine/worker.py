"""A process that holds the master and does one job at a time.

Each has a pipe of its own, which closes if it dies. `ProcessPoolExecutor` shares one pipe among its
workers, and waits for ever for the rest of a result whose sender was killed.
"""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from traceback import format_exc
from typing import Any, TypeVar

from autograder.errors import show_log
from autograder.model import Engine, Master

J = TypeVar("J")
R = TypeVar("R")

_LOST = "its process ended in the middle of a job, perhaps for want of memory"

log = logging.getLogger(__name__)


class WorkerLost(RuntimeError):
    """Its process ended before it had answered."""


class Worker:
    """Its process starts with the first job, and again with the next job after it is lost.

    Workers with successive numbers keep to a core each. One with no number may use any.
    """

    def __init__(self, master: Master, number: int | None) -> None:
        self._master, self._core = master, None if number is None else os.getpid() + number
        self._process: BaseProcess | None = None
        self._wanted = True

    def run(self, function: Callable[[Master, J], R], job: J) -> R:
        if self._process and not self._process.is_alive():
            self.close()
        pipe = self._pipe if self._process else self._start()
        try:
            pipe.send((function, job))
            result, error = pipe.recv()
        except (EOFError, OSError):
            self._kill()
            self.close()
            raise WorkerLost(_LOST) from None
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def _start(self) -> Any:
        context = multiprocessing.get_context("spawn")  # so it carries no nbgrader or gradebook
        ours, theirs = context.Pipe()
        setup = theirs, self._core, log.isEnabledFor(logging.DEBUG)
        process = context.Process(target=_serve, args=setup)
        os.environ["PYTHONHASHSEED"] = "0"  # or a set would have another order in each worker
        if sys.platform == "win32":
            os.environ["PYTHONUTF8"] = "1"  # so that suites and kernels read files as on Linux
        with theirs:
            process.start()
        self._process = process
        self._pipe: Any = ours
        if not self._wanted:  # it was abandoned as it started
            process.kill()
        atexit.register(self.close)  # or Python would wait for a worker that waits for a job
        with suppress(OSError):  # if it is lost already, so is the job that follows
            ours.send(self._master)  # not an argument, which `start` could wait for ever to send
        return ours

    def abandon(self) -> None:
        self._wanted = False
        self._kill()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def dismiss(self) -> None:
        if self._process:
            self._pipe.close()

    def close(self) -> None:
        self.dismiss()
        if process := self._process:
            self._process = None
            atexit.unregister(self.close)
            process.join()


def _serve(pipe: Any, core: int | None, verbose: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, daemon=True).start()
    show_log(verbose)
    with suppress(EOFError, ConnectionError):
        master = pipe.recv()
        _tune(master, core)
        while True:
            pipe.send(_outcome(master, *pipe.recv()))


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _tune(master: Master, core: int | None) -> None:
    forks = master.settings.engine == Engine.FORK
    if forks and core is not None and hasattr(os, "sched_setaffinity"):
        # A worker and its child take turns. Waking another core for each turn doubles the time.
        allowed = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {allowed[core % len(allowed)]})
    gc.freeze()  # what has been imported need never be swept
    gc.set_threshold(20_000)


def _outcome(
    master: Master, function: Callable[[Master, J], R], job: J
) -> tuple[R | None, BaseException | None]:
    try:
        return function(master, job), None
    except BaseException as error:
        error.add_note(f"In the worker: {format_exc()}")  # a traceback does not cross the pipe
        return None, error
