"""Grade one simulated class twice: all on one version of bounty, and each on their own.

python -m benchmarks.versions --size 200
"""

import argparse
import tempfile
from pathlib import Path

from autograder.authoring.courses import init_course
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.course.versions import Versions
from autograder.demo.simulated_class import simulated_answers
from autograder.files import write_files
from autograder.versioning import in_version, reworded
from benchmarks.classes import make_class
from benchmarks.grading import show
from benchmarks.measuring import Cost, measure

NAME = "bounty"


def make_class_of_versions(folder: Path, size: int) -> Cost:
    """The same work as `make_class` gives, in each one's own rules. Returns the release's cost."""
    init_course(folder, [NAME])
    course, students = Course(folder), [f"simulated-{number:04}" for number in range(size)]
    settings = course.source(NAME) / "assignment.toml"
    settings.write_text(settings.read_text().replace("vary_rules = false", "vary_rules = true"))
    (folder / "class.csv").write_text("\n".join(["id", *students]))
    cost = measure(folder, ["autograder", "release", NAME, "--roster", "class.csv"])
    master, answers = load_master(course, NAME), Answers(course.source(NAME))
    versions = Versions(course, master)
    for number, student in enumerate(students):
        version = versions.of(student)
        assert version and version.phrases
        cells = simulated_answers(answers, number).items()
        own = {cell: reworded(text, version.phrases) for cell, text in cells}
        files = submission(in_version(master, version), own)
        write_files(course.folder("submitted", NAME, student), files)
    return cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200)
    size = parser.parse_args().size
    grade = ["autograder", "grade", NAME, "--confinement", "require"]
    with tempfile.TemporaryDirectory() as temporary:
        one, many = Path(temporary, "one"), Path(temporary, "many")
        make_class(one, NAME, size)
        show("Releasing a version each", make_class_of_versions(many, size), size)
        show("Grading one version", common := measure(one, grade), size)
        show("Grading a version each", own := measure(many, grade), size)
        print(f"Ratio: {own.wall / common.wall:.2f} wall, {own.cpu / common.cpu:.2f} CPU")


if __name__ == "__main__":
    main()
