"""Gather what the instructor's reports show."""

from dataclasses import replace

from autograder.checks.assignment import Assignment
from autograder.checks.report_html import STYLE, question_html
from autograder.checks.results import QuestionResult
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import bug_results
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.pages.class_report import SeededBug, class_report
from autograder.pages.render import page

from .book import open_book
from .class_marks import class_marks


def report_on_student(course: Course, name: str, student: str) -> str:
    """Every check as it ended for one student, with the cases of the hidden ones."""
    if not course.has_suites(name):
        raise KitError(f"{name} has no test_*.py. Its tests are in autograded/, in each notebook.")
    mark = next((m for m in class_marks(course, name) if m.student == student), None)
    with open_book(course, name) as book:
        checks = next((checks for who, checks in book.checks() if who == student), None)
    if not (mark and checks and mark.status.has_marks):
        raise KitError(f"No checks are stored for {student}. See: autograder status {name}")
    assignment = replace(Assignment.load(course.source(name)), show_hidden=True)
    panels = [
        question_html(
            QuestionResult(q.name, q.title, q.points, checks[q.name]), assignment, apart=True
        )
        for q in assignment.questions.values()
        if q.name in checks
    ]
    return page("student", name=name, mark=mark, panels=[p.removeprefix(STYLE) for p in panels])


def report_on(course: Course, name: str, anonymous: bool = False) -> str:
    marks, bugs = class_marks(course, name), []
    counted = {mark.student for mark in marks if mark.status.has_marks}
    answers = Answers(course.source(name)) if course.has_suites(name) else None
    if answers and counted:
        with LocalPool(master := load_master(course, name)) as pool:
            results = bug_results(master, answers, pool)
        bugs = [SeededBug(b.name, b.question, results[b.name].checks) for b in answers.bugs]
    with open_book(course, name) as book:
        checks = (pair for pair in book.checks() if pair[0] in counted)
        cells = map(book.marks, () if answers else counted)
        assignment = answers.assignment if answers else None
        return class_report(name, marks, assignment, checks, cells, bugs, anonymous)
