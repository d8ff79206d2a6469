"""A small course of two assignments with slip days, and every place where a mark is shown."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

from nbgrader.apps import ExportApp
from traitlets.utils.importstring import import_item

from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import (
    asserts,
    autograder,
    configure,
    exported,
    named,
    notebook,
    read_csv,
    solution,
)

DUE = {"hw1": datetime(2020, 3, 2, 12), "hw2": datetime(2020, 3, 16, 12)}
NAMES = {"101": "Ann Ames", "102": "Bo Berg"}  # simulated
SLIP_DAYS = 3
DOUBTFUL = "__import__('lacking_package')"  # as the value of x


def make_course(root):
    autograder("init", root, "--empty")
    for name, due in DUE.items():
        set_check(name, 2)
        autograder("release", name, "--unproven")
        autograder("due", name, due, "--timezone=UTC")
    configure("c.AssignLatePenalties.plugin_class = 'autograder.course.late.PerDay'")
    configure(f"c.Term.categories = {{'All': {{'weight': 100, 'assignments': {list(DUE)}}}}}")
    configure(f"c.Term.slip_days = {SLIP_DAYS}")
    with Course(root).gradebook() as gradebook:
        for student, name in NAMES.items():
            gradebook.add_student(student, first_name=name.split()[0], last_name=name.split()[1])


def set_check(name, least):
    """An answer earns 10 if its x is at least this. The memo is out of 10 too."""
    source = notebook(
        solution("a", "x = 5"),
        asserts("ta", f"assert x >= {least}", 10),
        solution("memo", "Because.", kind="markdown", grade=True, points=10),
    )
    write_files(Path("source", name), {"hw.ipynb": source})


def work(name, x=3, memo="", days_late=0):
    book = json.loads(Path("release", name, "hw.ipynb").read_text())
    named(book, "a")["source"] = f"x = {x}"
    named(book, "memo")["source"] = memo or named(book, "memo")["source"]
    stamp = f"{DUE[name] + timedelta(days=days_late)} UTC"
    return {"hw.ipynb": json.dumps(book).encode(), "timestamp.txt": stamp.encode()}


def collect(name, student, **how):
    write_files(Path("submitted", student, name), work(name, **how))


def in_the_formgrader(name, student, cell, score):
    with Course(Path()).gradebook() as gradebook:
        grade = gradebook.find_grade(cell, "hw", name, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def every_byte():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def page(name, student):
    path = Path("feedback", student, name, "hw.html")
    return path.read_text() if path.exists() else ""


def in_feedback(name, student):
    """The mark in its headline, or "" unless the page gives it as final."""
    found = re.search(r"<h1>hw: ([\d.]+) / 20</h1>", html := page(name, student))
    assert bool(found) != ("This mark is not final" in html) or not html
    return found[1] if found else ""


def by_nbgraders_export():
    """The plugin that the course names, without the seconds that starting nbgrader takes."""
    course = Course(Path())
    app = ExportApp(config=course.app.config, coursedir=course.folders)
    with course.gradebook() as gradebook:
        import_item(course.app.config.ExportApp.plugin_class)(parent=app).export(gradebook)
    return {(row[0], row[3]): row[9].removesuffix(".0") for row in read_csv("grades.csv")[1:]}


def the_marks():
    """By assignment and student, having checked that every output agrees. "" is not final."""
    marks = {(n, s): score for n in DUE for s, (_, score) in exported(n).items()}
    assert {key: in_feedback(*key) for key in marks} == marks
    assert by_nbgraders_export() == marks
    autograder("totals")
    header, *rows = read_csv("totals.csv")
    assert {(n, row[0]): row[header.index(f"{n} mark")] for n in DUE for row in rows} == marks
    for name in DUE:
        final = re.findall(r"\((\d+)\) +([\d.]+) / 20 +graded", autograder("status", name))
        assert dict(final) == {s: mark for (n, s), mark in marks.items() if n == name and mark}
    return marks
