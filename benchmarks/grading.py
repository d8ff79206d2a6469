"""Grade one simulated class with `autograder grade` and with stock nbgrader. Linux only.

python benchmarks/grading.py bounty --size 200
python benchmarks/grading.py bounty --size 200 --scale 2000 --no-peer
"""

import argparse
import ctypes
import os
import resource
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from autograder.authoring.courses import init_course
from autograder.authoring.release import write_release
from autograder.authoring.simulation import simulated_answers
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.files import write_files

SCRIPTS = Path(sys.executable).parent
PR_SET_CHILD_SUBREAPER = 36


class Cost(NamedTuple):
    wall: float
    cpu: float
    parent_mb: float


def measure(folder: Path, *commands: list[str]) -> Cost:
    """Time whole commands, start-up included. Orphans are adopted, so their time counts too."""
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
            time.sleep(0.1)
        if process.returncode:
            sys.exit((folder / "benchmark.log").read_text()[-3000:])
    wall = time.monotonic() - began
    with suppress(ChildProcessError):
        while True:
            os.wait()
    return Cost(wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, peak / 2**20)


def make_class(folder: Path, name: str, size: int) -> None:
    """No two submissions share the text of any answer cell that they have filled in."""
    init_course(folder)
    course = Course(folder)
    master, answers = load_master(course, name), Answers(course.source(name))
    write_release(course, master)
    for number in range(size):
        files = submission(master, simulated_answers(answers, number))
        write_files(course.folder("submitted", name, f"simulated-{number:04}"), files)


def marks(folder: Path) -> dict[tuple[str, str], float | None]:
    from nbgrader.api import Grade

    with Course(folder).gradebook() as gradebook:
        return {(g.student.id, g.name): g.auto_score for g in gradebook.db.query(Grade)}


def show(who: str, cost: Cost, size: int) -> None:
    each = f"{cost.wall / size:.3f} s wall and {cost.cpu / size:.3f} s CPU each"
    print(f"{who}, {size} submissions: {cost.wall:.1f} s; {each}; parent {cost.parent_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--scale", type=int, help="also grade a class of this size")
    parser.add_argument("--no-peer", action="store_true", help="leave out nbgrader")
    options = parser.parse_args()
    name, size = options.name, options.size
    grade = ["autograder", "grade", name, "--confinement", "require"]
    with tempfile.TemporaryDirectory() as temporary:
        ours, peer, large = (Path(temporary, part) for part in ("ours", "peer", "large"))
        make_class(ours, name, size)
        shutil.copytree(ours, peer)
        show("autograder", our_cost := measure(ours, grade), size)
        show("again, unchanged", measure(ours, grade), size)
        if not options.no_peer:
            steps = (["nbgrader", step, name] for step in ("autograde", "generate_feedback"))
            show("nbgrader", cost := measure(peer, *steps), size)
            print(f"Ratio: {cost.wall / our_cost.wall:.1f} wall, {cost.cpu / our_cost.cpu:.1f} CPU")
            our_marks = marks(ours)
            if our_marks != marks(peer):
                sys.exit("THE MARKS DIFFER")
            print(f"All {len(our_marks)} marks are identical.")
        if options.scale:
            make_class(large, name, options.scale)
            show("autograder", cost := measure(large, grade), options.scale)
            print(
                f"Time for each: {cost.wall / options.scale / (our_cost.wall / size):.0%} of before"
            )
            report = measure(large, ["autograder", "report", name])
            megabytes = (large / "reports" / f"{name}.html").stat().st_size / 2**20
            print(f"The class report: {report.wall:.1f} s, {megabytes:.1f} MB")


if __name__ == "__main__":
    main()
