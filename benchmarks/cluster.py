"""What Dask costs, with workers on this machine: python -m benchmarks.cluster [SIZE]"""

import os
import sys
import tempfile
import time
from pathlib import Path

import psutil
from distributed import LocalCluster

from autograder.course.master import load_master
from autograder.gradebook.grading import grade_class
from autograder.model import Progress
from benchmarks.classes import make_class


def timed(course, words, count, **options):
    """From after the workers are warm. This process is the one writer, and any scheduler."""
    began = []
    progress = Progress(
        begin=lambda size: began.extend([size, time.monotonic(), time.process_time()])
    )
    grade_class(course, load_master(course, "bounty"), force=True, progress=progress, **options)
    size, wall, cpu = began[0], time.monotonic() - began[1], time.process_time() - began[2]
    each = (
        f"{1000 * wall * count / size:.0f} ms of a worker, {1000 * cpu / size:.0f} ms of the writer"
    )
    print(f"{words}, {count} worker(s): {each}", flush=True)


def pin(pid: int, core: int) -> None:
    """As if it had been started by `taskset`: every thread, and every child."""
    for process in [worker := psutil.Process(pid), *worker.children(recursive=True)]:
        for thread in process.threads():
            os.sched_setaffinity(thread.id, {core})


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        course = make_class(Path(temporary), "bounty", size)
        for count in 1, 2:
            timed(course, "Without Dask", count, workers=count)
            options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
            with LocalCluster(n_workers=count, **options) as cluster:
                timed(course, "With Dask", count, scheduler=cluster.scheduler_address)
                cores = sorted(os.sched_getaffinity(0))
                for worker, core in zip(cluster.workers.values(), cores, strict=False):
                    pin(worker.pid, core)
                timed(course, "With Dask, pinned", count, scheduler=cluster.scheduler_address)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
