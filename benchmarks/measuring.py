"""The cost of whole commands. Linux only."""

import compileall
import ctypes
import os
import resource
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import psutil

SCRIPTS = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    wall: float
    cpu: float
    parent_mb: float


@cache
def _compile_the_kit() -> None:
    """As pip does when it installs, and has done for nbgrader."""
    for package in "autograder", "gamelib":
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def measure(folder: Path, *commands: list[str]) -> Cost:
    """Time whole commands, start-up included. Orphans are adopted, so their time counts too."""
    _compile_the_kit()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    cpu, began, peak = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic(), 0
    for program, *arguments in commands:
        with open(folder / "benchmark.log", "ab") as log:
            process = psutil.Popen(
                [SCRIPTS / program, *arguments], cwd=folder, stdout=log, stderr=log
            )
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(min(0.1, (time.monotonic() - began) / 200))
        if process.returncode:
            sys.exit((folder / "benchmark.log").read_text()[-3000:])
    wall = time.monotonic() - began
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, peak / 2**20)
