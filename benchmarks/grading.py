"""Grade one simulated class with `autograder grade` and with stock nbgrader. Linux only.

python -m benchmarks.grading bounty --size 200
python -m benchmarks.grading plain --size 200 --peer 20
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from nbgrader.api import Grade

from autograder.course.folder import Course
from benchmarks.classes import make_class
from benchmarks.measuring import Cost, measure


def marks(folder: Path) -> dict[tuple[str, str], float | None]:
    with Course(folder).gradebook() as gradebook:
        return {(g.student.id, g.name): g.auto_score for g in gradebook.db.query(Grade)}


def show(who: str, cost: Cost, size: int) -> None:
    each = f"{cost.wall / size:.3f} s wall and {cost.cpu / size:.3f} s CPU each"
    print(f"{who}, {size}: {cost.wall:.1f} s; {each}; parent {cost.parent_mb:.0f} MB", flush=True)


def beside_nbgrader(ours: Path, cost: Cost, peer: Path, name: str, sample: int, size: int) -> None:
    """From a sample, nbgrader's time for the class is an estimate. Its start-up counts once."""
    for folder in sorted((peer / "submitted").iterdir())[sample:]:
        shutil.rmtree(folder)
    steps = [["nbgrader", step, name] for step in ("autograde", "generate_feedback")]
    show("nbgrader", theirs := measure(peer, *steps), sample)
    start = measure(peer, *steps)  # with nothing left to do
    wall, cpu = (
        fixed + (all - fixed) * size / sample for all, fixed in zip(theirs[:2], start, strict=False)
    )
    words = "Ratio, estimated" if sample < size else "Ratio"
    print(f"{words}: {wall / cost.wall:.1f} wall, {cpu / cost.cpu:.1f} CPU")
    if not (their_marks := marks(peer)).items() <= marks(ours).items():
        sys.exit("THE MARKS DIFFER")
    print(f"All {len(their_marks)} marks that both gave are identical.")


def other_commands(course: Path, name: str) -> None:
    quick = [f"autograder {step} {name}" for step in ("status", "export", "grade")]
    lines = ["nbgrader export", "autograder status", *quick]
    rounds = [[measure(course, line.split()).wall for line in lines] for _ in range(5)]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    for line, time in zip(lines, medians, strict=True):
        print(f"{line}: {time:.2f} s, or {time / medians[0]:.2f} of {lines[0]}", flush=True)
    for run in "first", "second":
        cost = measure(course, ["autograder", "report", name])
        print(f"report, the {run} time: {cost.wall:.1f} s; parent {cost.parent_mb:.0f} MB")


def regrade(course: Path, name: str) -> None:
    suite = min(Course(course).source(name).glob("hidden/test_*.py"))
    suite.write_text(f"{suite.read_text()}\n# changed\n")
    cost = measure(course, ["autograder", "grade", name, "--confinement", "require"])
    print(f"Again, after {suite.name} changed: {cost.wall:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="one of our assignments, or plain")
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--peer", type=int, help="give nbgrader only the first so many")
    parser.add_argument("--looping", action="store_true", help="a tenth loop for ever somewhere")
    parser.add_argument("--commands", action="store_true", help="also time the other commands")
    parser.add_argument("--regrade", action="store_true", help="also change a suite, and regrade")
    options = parser.parse_args()
    name, size = options.name, options.size
    with tempfile.TemporaryDirectory() as temporary:
        ours, peer = Path(temporary, "ours"), Path(temporary, "peer")
        make_class(ours, name, size, options.looping)
        shutil.copytree(ours, peer)
        cost = measure(ours, ["autograder", "grade", name, "--confinement", "require"])
        show("autograder", cost, size)
        if options.commands:
            other_commands(ours, name)
        if options.regrade:
            regrade(ours, name)
        if options.peer != 0:
            beside_nbgrader(ours, cost, peer, name, options.peer or size, size)


if __name__ == "__main__":
    main()
