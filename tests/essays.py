"""A small assignment with a written answer, for the desk's tests."""

import json
from pathlib import Path

from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import asserts, autograder, cell, hand_in, named, notebook, solution

ASKED = """## 2. Why (10 points)

Say why $x^2$ is never negative.

| Points | Rubric |
|---|---|
| 6 | Both signs |
| 4 | Zero |
"""
SOURCE = notebook(
    solution("a", "x = 5"),
    asserts("ta", "assert x >= 2", 20),
    cell(ASKED, kind="markdown"),
    solution("why", "Signs cancel.", kind="markdown", grade=True, points=10),
)


def essay_course(root):
    """Made in the working directory, which the commands use."""
    autograder("init", root, "--empty")
    write_files(root / "source/lab", {"lab.ipynb": SOURCE})
    autograder("release", "lab", "--unproven")
    return Course(root)


def submit(course, student, why, a="x = 3", more=(), **files):
    book = json.loads(Path(course.root, "release/lab/lab.ipynb").read_text())
    named(book, "a")["source"] = a
    named(book, "why")["source"] = why or named(book, "why")["source"]
    book["cells"] += more
    hand_in(course, "lab", student, files | {"lab.ipynb": json.dumps(book).encode()})


def stored(course, student, name="why"):
    """The score and comment, as nbgrader's own API gives them to the Formgrader."""
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade(name, "lab", "lab", student)
        comment = gradebook.find_comment("a" if name == "ta" else name, "lab", "lab", student)
        return grade.manual_score, comment.manual_comment
