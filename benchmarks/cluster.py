"""What Dask costs, with workers on this machine: python -m benchmarks.cluster [SIZE]

With --writer it measures only the command's own process, on results that cost nothing to make.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from distributed import LocalCluster

from autograder.course.master import load_master
from autograder.engine.grader import discard_graders
from autograder.files import write_files
from autograder.gradebook.grading import grade_class
from autograder.model import Progress
from benchmarks.canned import can
from benchmarks.classes import make_class

CLUSTER = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
CANNED = 10  # submissions are really graded, and the rest of the class are copies of them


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
            with LocalCluster(n_workers=count, **CLUSTER) as cluster:
                timed(course, "With Dask", count, scheduler=cluster.scheduler_address)
                cores = sorted(os.sched_getaffinity(0))
                for worker, core in zip(cluster.workers.values(), cores, strict=False):
                    pin(worker.pid, core)
                timed(course, "With Dask, pinned", count, scheduler=cluster.scheduler_address)


def canned_run(folder: Path, jobs: list, size: int, options: list[str]) -> list[float]:
    """The command's own processor time and memory, for a class that was never graded before."""
    with tempfile.TemporaryDirectory() as temporary:
        course = shutil.copytree(folder, Path(temporary, "course"))
        for n in range(CANNED, size):
            write_files(course / "submitted" / f"copy-{n}" / "bounty", jobs[n % CANNED].files)
        program = "from benchmarks.canned import main; main()"
        command = [sys.executable, "-c", program, "grade", "bounty", *options]
        said = subprocess.check_output(command, cwd=course, text=True)
    return [float(figure) for figure in said.splitlines()[-1].split()]


def writer(size: int) -> None:
    """A tenth of the class is graded too, which tells the fixed cost from a submission's."""
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as temporary:
        course = make_class(Path(temporary), "bounty", CANNED)
        master = load_master(course, "bounty")
        jobs = [course.submission("bounty", student) for student in course.students("bounty")]
        for job in jobs:
            can(master, job)
        discard_graders()

        def report(words: str, *options: str) -> None:
            few = max(CANNED, size // 10)
            (short, small), (long, large) = (
                canned_run(course.root, jobs, count, list(options)) for count in (few, size)
            )
            each = (long - short) / (size - few)
            print(
                f"{words}: {short - few * each:.1f} s, and {1000 * each:.1f} ms for each result; "
                f"{small:.0f} MB for {few}, and {large:.0f} MB for {size}",
                flush=True,
            )

        report("Without Dask")
        with LocalCluster(n_workers=2, **CLUSTER) as cluster:
            report("With Dask", "--scheduler", cluster.scheduler_address)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="?", default=100)
    parser.add_argument("--writer", action="store_true")
    options = parser.parse_args()
    if options.writer and options.size <= CANNED:
        parser.error(f"--writer needs a size above {CANNED}")
    (writer if options.writer else main)(options.size)
