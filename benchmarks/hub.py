"""Hand in to a real `autograder serve`, whose hub is a stand-in. Linux only.

python -m benchmarks.hub --size 500 --within 60
"""

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import requests

from autograder.course.folder import Course
from autograder.files import read_folder, zipped
from benchmarks.classes import make_class
from benchmarks.grading import marks
from benchmarks.measuring import SCRIPTS, measure
from tests.hub_api import PREFIX, HubApi

NAME, LONE = "bounty", 5


class Student:
    def __init__(self, hub: HubApi, url: str, course: Course, name: str) -> None:
        self.name, self.url = name, f"{url}api/assignments/{NAME}"
        self.headers = {"Authorization": f"token {hub.token_for(name, 'students')}"}
        self.work = zipped(read_folder(course.folder("submitted", NAME, name), []))

    def hand_in(self, at: float) -> float:
        """The seconds from when it should have been sent until it was acknowledged."""
        time.sleep(max(0, at - time.monotonic()))
        reply = requests.post(f"{self.url}/hand-ins", self.work, headers=self.headers, timeout=120)
        if reply.status_code != 201:
            sys.exit(f"{self.name} WAS REFUSED: {reply.text}")
        self.receipt = reply.json()["id"]
        return time.monotonic() - at

    def has_result(self) -> bool:
        standing = requests.get(self.url, headers=self.headers, timeout=120).json()
        if [receipt["id"] for receipt in standing["receipts"]] != [self.receipt]:
            sys.exit(f"THE HAND-IN OF {self.name} WAS LOST, OR COUNTED TWICE")
        return standing["result"] is not None


def wait_for(is_done: Callable[[], bool], pause: float) -> None:
    deadline = time.monotonic() + 3600
    while not is_done():
        if time.monotonic() > deadline:
            sys.exit("NOTHING CAME IN AN HOUR")
        time.sleep(pause)


@contextmanager
def serving(hub: HubApi, course: Course) -> Iterator[str]:
    environment = hub.environment()
    command = [SCRIPTS / "autograder", "serve", "--students", "students"]
    options = {"cwd": course.root, "env": os.environ | environment, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **options) as service:
        try:
            if not any(line.startswith("Serving") for line in service.stdout):
                sys.exit("The service did not start.")
            yield environment["JUPYTERHUB_SERVICE_URL"] + PREFIX
        finally:
            service.terminate()


def is_graded(course: Course, student: Student) -> bool:
    return any(course.folder("feedback", NAME, student.name).glob("*.html"))


def alone(course: Course, students: list[Student]) -> None:
    times = []
    for student in students:
        time.sleep(3)  # so that the service is idle
        student.hand_in(began := time.monotonic())
        wait_for(student.has_result, 0.05)
        times.append(time.monotonic() - began)
        wait_for(lambda student=student: is_graded(course, student), 0.1)
    print(
        f"A lone hand-in's result: {times[0]:.2f} s for the first, then a median of "
        f"{median(times[1:]):.2f} s and at most {max(times[1:]):.2f} s (target 2 s)"
    )


def rush(course: Course, students: list[Student], within: float, batch: float) -> None:
    began, size = time.monotonic(), len(students)
    moments = [began + within * number / size for number in range(size)]
    with ThreadPoolExecutor(100) as senders:
        waits = sorted(senders.map(Student.hand_in, students, moments))
    print(
        f"{size} hand-ins in {within:g} s: {sum(wait < 1 for wait in waits) / size:.1%} were "
        f"acknowledged in under a second (target 95%); median {median(waits):.3f} s, "
        f"95th percentile {waits[math.ceil(0.95 * size) - 1]:.3f} s, most {waits[-1]:.3f} s"
    )
    for student in students:
        wait_for(student.has_result, 0.25)
    public = time.monotonic() - began
    for student in students:
        wait_for(lambda student=student: is_graded(course, student), 0.25)
    graded = time.monotonic() - began
    print("None was lost. From the first hand-in, and as a ratio to `autograder grade`:")
    print(f"All had public results: {public:.1f} s, or {public / batch:.2f}")
    print(f"All were graded: {graded:.1f} s, or {graded / batch:.2f} (target 1.25)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=500, help=f"at least {LONE}")
    parser.add_argument("--within", type=float, default=60, help="the seconds that the rush takes")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as temporary, HubApi() as hub:
        batch = make_class(Path(temporary, "batch"), NAME, options.size)
        names = sorted(batch.students(NAME))
        quiet, busy = (without_work(batch, Path(temporary, it)) for it in ("quiet", "busy"))
        seconds = measure(batch.root, ["autograder", "grade", NAME]).wall
        print(f"autograder grade, {options.size}: {seconds:.1f} s")
        with serving(hub, quiet) as url:
            alone(quiet, [Student(hub, url, batch, name) for name in names[:LONE]])
        with serving(hub, busy) as url:
            rush(busy, [Student(hub, url, batch, name) for name in names], options.within, seconds)
        if marks(busy.root) != marks(batch.root):
            sys.exit("THE MARKS DIFFER")
        print(f"All {len(marks(batch.root))} marks are those that `autograder grade` gave.")


def without_work(course: Course, root: Path) -> Course:
    shutil.copytree(course.root, root, ignore=shutil.ignore_patterns("submitted"))
    measure(root, ["autograder", "publish", NAME])
    return Course(root)


if __name__ == "__main__":
    main()
