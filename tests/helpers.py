import csv
import json
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner
from nbgrader.api import Grade

from autograder.authoring.courses import init_course
from autograder.authoring.personal import release_versions
from autograder.authoring.release import write_release
from autograder.authoring.supplying import supply_kit
from autograder.cli import group
from autograder.course.answers import Answers
from autograder.course.master import load_master
from autograder.course.own_submissions import submission
from autograder.course.versions import Versions
from autograder.files import write_files

ROOT = Path(__file__).parents[1]
QUICK_START = ROOT / "tests/quick_start"  # on PYTHONPATH, it saves two seconds of nbformat
SCRIPTS = Path(sys.executable).parent
NOT_ACTIVATED = os.environ | {"PATH": os.defpath}


def autograder(*arguments, status=0):
    """Run a command in this process, and return what it printed."""
    result = CliRunner().invoke(group, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def run(program, *arguments, status=0, **options):
    """Run an installed program, with its environment not activated."""
    options = {"env": NOT_ACTIVATED, "capture_output": True, "text": True} | options
    if program == "nbgrader":
        options["env"] = {"PYTHONPATH": str(QUICK_START), **(options["env"] or os.environ)}
    done = subprocess.run([SCRIPTS / program, *map(str, arguments)], **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def add_assignment(course, name):
    """Put one of our own assignments in a course, and release it."""
    init_course(course.root, [name])
    write_release(course, load_master(course, name))


def work(course, name, bug=None, **changes):
    """The model answer's files, with a seeded bug or with some answer cells replaced."""
    answers = Answers(course.source(name))
    cells = (
        answers.with_bug(next(b for b in answers.bugs if bug in b.name)) if bug else answers.cells
    )
    changes = {f"{question}-answer": source for question, source in changes.items()}
    return submission(load_master(course, name), {"memo": "My memo."} | cells | changes)


def add_shop(course, students):
    """Release the `versions` template as shop, with prices so many that no two are the same."""
    autograder("new", "shop", "--template", "versions")
    edit(course.source("shop") / "hidden/versions.py", "11, 99", "11, 10**6")
    supply_kit(course.source("shop"))
    release_shop(course, students)
    return course


def release_shop(course, newcomers=(), **options):
    with course.gradebook() as gradebook:
        for student in newcomers:
            gradebook.add_student(student)
    release_versions(course, load_master(course, "shop"), **options)


def answer_of(course, student, copied_from=None, name="shop"):
    """Their own version's notebook, with the right answer to it or to someone else's."""
    versions = Versions(course, load_master(course, name))
    model = versions.master_of(copied_from or student).model[name]
    return submission(versions.master_of(student), {c.grade_id: c.source for c in model})


def hand_in(course, name, student, files):
    write_files(course.folder("submitted", name, student), files)


def auto_scores(course):
    with course.gradebook() as gradebook:
        grades = gradebook.db.query(Grade)
        return {(g.student.id, g.notebook.name, g.name): g.auto_score for g in grades}


def read_csv(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def exported(name):
    """Each student's status and final score."""
    autograder("export", name)
    return {row[0]: (row[4], row[5]) for row in read_csv(f"{name}-marks.csv")[1:]}


def cell(source, grade_id=None, kind="code", **marking):
    made = {"cell_type": kind, "source": source, "metadata": {}}
    if grade_id:
        flags = dict.fromkeys(["grade", "solution", "locked", "task"], False)
        made["metadata"]["nbgrader"] = flags | {
            "grade_id": grade_id,
            "schema_version": 3,
            **marking,
        }
    return made | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def solution(name, code, **marking):
    return cell(f"### BEGIN SOLUTION\n{code}\n### END SOLUTION", name, solution=True, **marking)


def asserts(name, code, points):
    return cell(code, name, grade=True, locked=True, points=points)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def limit_calls(course, name, seconds):
    """So that code which hangs is soon stopped. With room, a call has four times this."""
    settings = course.source(name) / "assignment.toml"
    settings.write_text(f"seconds = {seconds}\n{settings.read_text()}")


def configure(line):
    with open("nbgrader_config.py", "a") as config:
        config.write(f"{line}\n")


def notebook(*cells, kernel="python3"):
    metadata = {"kernelspec": {"name": kernel, "display_name": kernel, "language": "python"}}
    return json.dumps(
        {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    ).encode()


def named(book, grade_id):
    cells = book["cells"]
    return next(c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id)
