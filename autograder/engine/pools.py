"""Map a function over jobs: on this machine's cores, or on a Dask cluster."""

import logging
import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import islice
from multiprocessing.util import Finalize
from typing import Any, Self, TypeVar

from autograder.errors import KitError
from autograder.model import Job, Master, Result

from .grader import grade, warm_up
from .protections import Unconfined
from .worker import Worker

J = TypeVar("J")
R = TypeVar("R")

log = logging.getLogger(__name__)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def grade_and_pack(master: Master, job: Job) -> Result:
    result = grade(master, job)
    _ = result.packed_checks  # here, since there are many workers and one writer
    return result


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
                running[self.submit(grade_and_pack, job)] = job
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                error = future.exception()
                if error and not isinstance(error, Unconfined):
                    suspects.append(job)
                else:
                    yield future.result()
        for job in suspects:  # alone, since the worker may have been killed for want of memory
            future = self.submit(grade_and_pack, job)
            error = future.exception()
            if isinstance(error, Unconfined):
                raise error
            why = f"its worker failed twice: {error}"
            yield Result.of_error(job, why, error) if error else future.result()

    def __enter__(self) -> Self:
        return self


class LocalPool(Pool):
    """A thread waits on each worker that is busy."""

    def __init__(self, master: Master, workers: int | None = None) -> None:
        self.master, self.workers = master, workers or cores()
        log.debug("Starting %d workers, with %s", self.workers, master.settings)
        self._all = [Worker(master, number) for number in range(self.workers)]
        self._idle = deque(self._all)
        self._threads = ThreadPoolExecutor(self.workers)

    def submit(self, function: Callable[[Master, J], R], job: J) -> Future[R]:
        return self._threads.submit(self._run, function, job)

    def _run(self, function: Callable[[Master, J], R], job: J) -> R:
        worker = self._idle.pop()  # the last to finish, which is warm
        try:
            return worker.run(function, job)
        finally:
            self._idle.append(worker)

    def __exit__(self, error: object, *details: object) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if error:
            for worker in self._all:
                worker.abandon()
        self._threads.shutdown()
        for worker in self._all:
            worker.dismiss()  # so that they all tidy up at once
        for worker in self._all:
            worker.close()


class _Deputy:
    """Hands a Dask worker's jobs to a worker of our own, so that they run as in a `LocalPool`.

    Each Dask worker makes its own from the master.
    """

    def __init__(self, master: Master) -> None:
        self._master, self._lock = master, threading.Lock()
        self._worker = Worker(master, None)  # we cannot know which cores its neighbours are on
        # If the command is killed, this is called when Dask forgets us, or itself ends.
        self.close = Finalize(self, self._worker.close, exitpriority=0)

    def __reduce__(self) -> tuple[type, tuple[Master]]:
        return _Deputy, (self._master,)

    def run(self, function: Callable[[Master, J], R], job: J) -> R:
        multiprocessing.current_process().daemon = False  # or it may start no process
        with self._lock:
            return self._worker.run(function, job)

    @staticmethod
    def dismiss(key: str, dask_worker: Any) -> None:
        if deputy := dask_worker.data.get(key):
            if deputy._lock.locked():
                deputy._worker.abandon()
            else:
                deputy.close()


def _warm_up(master: Master, _: None) -> None:
    warm_up(master)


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
        self._deputy = self._client.submit(_Deputy, master, pure=False)  # made again if it is lost
        self._counted_at = float("-inf")
        self._executor = self._client.get_executor(pure=False)
        self._try_every_worker()

    def _try_every_worker(self) -> None:
        """Machines may differ. If one cannot confine, nobody should have been graded yet."""
        task = _Deputy.run, self._deputy, _warm_up, None
        tries = [
            self._client.submit(*task, workers=[worker], allow_other_workers=True, pure=False)
            for worker in self._client.nthreads()
        ]
        for error in (each.exception() for each in tries):
            if isinstance(error, Unconfined):
                self.__exit__()
                raise Unconfined(f"On one of the cluster's workers: {error}")

    def submit(self, function: Callable[[Master, J], R], job: J) -> Future[R]:
        if time.monotonic() > self._counted_at + 1:  # a cluster grows and shrinks
            self.workers, self._counted_at = max(1, len(self._client.nthreads())), time.monotonic()
        future: Future[R] = self._executor.submit(_Deputy.run, self._deputy, function, job)
        return future

    def __exit__(self, *details: object) -> None:
        with closing(self._client) as client, suppress(Exception):  # the cluster may be gone
            client.sync(client.run, _Deputy.dismiss, self._deputy.key, callback_timeout=10)
