"""Map a function over jobs: on this machine's cores, or on a Dask cluster."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from copy import copy
from itertools import islice
from typing import Any, Self, TypeVar

from autograder.errors import KitError, show_log
from autograder.model import Engine, Job, Master, Result

from .grader import grade

J = TypeVar("J")
R = TypeVar("R")

log = logging.getLogger(__name__)
_master: list[Master] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _become_worker(master: Master, started: Any, verbose: bool) -> None:
    _master.append(master)
    show_log(verbose)
    if master.settings.engine == Engine.FORK and hasattr(os, "sched_setaffinity"):
        # A worker and its child take turns. Waking another core for each turn doubles the time.
        with started.get_lock():
            started.value += 1
            os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[started.value % cores()]})
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # what has been imported need never be swept
    gc.set_threshold(20_000)

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _with_master(function: Callable[[Master, J], R], job: J) -> R:
    return function(_master[0], job)


class Pool:
    """Workers that each hold the master."""

    workers = 2

    def submit(self, function: Callable[[Master, J], R], job: J) -> Future[R]:
        raise NotImplementedError

    def map(self, function: Callable[[Master, J], R], jobs: Iterable[J]) -> Iterator[R]:
        """Results in the order of the jobs, with only a few read ahead."""
        running: deque[Future[R]] = deque()
        try:
            for job in jobs:
                running.append(self.submit(function, job))
                if len(running) > 3 * self.workers:
                    yield running.popleft().result()
            yield from (future.result() for future in running)
        except RuntimeError as error:
            raise KitError(f"A worker failed: {error}. Run the command again.") from error

    def grade(self, jobs: Iterable[Job]) -> Iterator[Result]:
        """Results as they finish. Only a few jobs are read ahead, so memory stays flat."""
        jobs = iter(jobs)
        running: dict[Future[Result], Job] = {}
        suspects = []
        while True:
            for job in islice(jobs, max(0, 3 * self.workers - len(running))):
                running[self.submit(grade, job)] = job
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if future.exception():
                    suspects.append(job)
                else:
                    yield future.result()
        for job in suspects:  # one dead worker fails every job in flight, so try each again alone
            future = self.submit(grade, job)
            error = future.exception()
            why = f"its worker was lost: {type(error).__name__}"
            yield Result.of_error(job, why, error) if error else future.result()

    def __enter__(self) -> Self:
        return self


class LocalPool(Pool):
    """Workers are started afresh, so they do not carry nbgrader or a gradebook connection."""

    def __init__(self, master: Master, workers: int | None = None) -> None:
        self._master, self.workers = master, workers or cores()
        if sys.platform == "win32":
            self.workers = min(self.workers, 61)  # the most that it can wait for
            os.environ["PYTHONUTF8"] = "1"  # so that suites and kernels read files as on Linux
        self._executor = self._new_executor()

    def _new_executor(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        log.debug("Starting %d workers, with %s", self.workers, self._master.settings)
        setup = self._master, context.Value("i", os.getpid()), log.isEnabledFor(logging.DEBUG)
        return ProcessPoolExecutor(self.workers, context, _become_worker, setup)

    def submit(self, function: Callable[[Master, J], R], job: J) -> Future[R]:
        try:
            return self._executor.submit(_with_master, function, job)
        except BrokenProcessPool:
            self._executor = self._new_executor()
            return self._executor.submit(_with_master, function, job)

    def __exit__(self, error: object, *details: object) -> None:
        if error:
            for process in list((self._executor._processes or {}).values()):
                process.kill()
        self._executor.shutdown(cancel_futures=True)


class DaskPool(Pool):
    def __init__(self, master: Master, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise KitError('--scheduler needs Dask. Run: pip install "distributed"') from None
        try:
            self._client: Any = Client(address, timeout=15, set_as_default=False)
            self._client.wait_for_workers(1, timeout=300)
        except (OSError, ValueError) as error:
            raise KitError(f"No Dask workers at {address}: {error}. Check the address.") from None
        self._master = self._client.submit(copy, master, pure=False)  # made again if it is lost
        self._executor = self._client.get_executor(pure=False)

    def submit(self, function: Callable[[Master, J], R], job: J) -> Future[R]:
        self.workers = max(1, len(self._client.nthreads()))  # a cluster grows and shrinks
        return self._executor.submit(function, self._master, job)  # type: ignore[no-any-return]

    def __exit__(self, *details: object) -> None:
        self._client.close()
