"""Where `autograder similar` ranks planted copies in a simulated class, and how long it takes.

python -m benchmarks.similar --size 1000 --seed 2 --held-out
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from autograder.authoring.courses import init_course
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.files import write_files
from autograder.similarity.comparison import compare
from benchmarks.similar_class import (
    disguised,
    independent_answers,
    renamed,
    reordered,
    restructured,
    reworded,
)

NAME = "bounty"
LONG = ["rectangle-answer", "suggest_move-answer", "suggest_solution-answer"]
# Each has its steps, and the answers that are copied if not all are.
DISGUISES = {
    "verbatim": ([], None),
    "renamed": ([renamed], None),
    "reordered": ([renamed, reordered], None),
    "reworded": ([renamed, reordered, reworded], None),
    "three-answers": ([renamed], LONG),
}
HELD_OUT = {"restructured": ([renamed, reordered, restructured], None)}


def make_class(course: Course, size: int, seed: int, disguises: dict, each: int) -> dict[str, str]:
    """Return whom each copier copied: always somebody who answered every question."""
    chance, master = Random(seed), load_master(course, NAME)
    work = {f"s{n:04}": independent_answers(chance) for n in range(size - each * len(disguises))}
    finished = [student for student, cells in work.items() if LONG[-1] in cells]
    sources, copied = iter(chance.sample(finished, each * len(disguises))), {}
    for name, (steps, questions) in disguises.items():
        for copier in (f"{name}-{n}" for n in range(each)):
            source = copied[copier] = next(sources)
            taken = {q: work[source][q] for q in questions or work[source]}
            work[copier] = independent_answers(chance) | disguised(taken, steps, chance)
    for student, cells in work.items():
        write_files(course.folder("submitted", NAME, student), submission(master, cells))
    return copied


def time_the_command(course: Course) -> None:
    before, began = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "autograder", "similar", NAME]
    subprocess.run(command, cwd=course.root, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - began, os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    print(f"The command: {wall:.1f} s, {cpu:.1f} s of CPU, at load {os.getloadavg()[0]:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=3, help="copies with each disguise")
    parser.add_argument("--held-out", action="store_true", help="add the disguise not tuned on")
    parser.add_argument("--untimed", action="store_true")
    options = parser.parse_args()
    disguises = DISGUISES | (HELD_OUT if options.held_out else {})
    with tempfile.TemporaryDirectory() as folder:
        init_course(Path(folder), [NAME])
        course = Course(Path(folder))
        copied = make_class(course, options.size, options.seed, disguises, options.each)
        if not options.untimed:
            time_the_command(course)
        found = compare(course, NAME)
    missed = set(copied)
    print(f"The median nearest pair has {found.ranking.usual:.0f} points")
    for rank, pair in enumerate(found.pairs, start=1):
        a, b = pair.first.name, pair.second.name
        copier = a if copied.get(a) == b else b if copied.get(b) == a else "INNOCENT"
        missed.discard(copier)
        verdict = "stands out" * pair.stands_out
        print(f"{rank:3} {copier:16} {pair.points:5.0f} points {pair.share:4.0%} {verdict}")
    print(f"Copies not listed: {', '.join(sorted(missed)) or 'none'}")
    print(f"Innocent, and listed as like a model answer: {len(found.like_a_model)}")
    print(f"In sets that are nearly the same throughout: {[len(c) for c in found.crowds]}")


if __name__ == "__main__":
    main()
