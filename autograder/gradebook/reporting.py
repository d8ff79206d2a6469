"""Gather what the class report shows."""

from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import bug_results
from autograder.engine.pools import LocalPool
from autograder.pages.class_report import SeededBug, class_report

from .book import open_book
from .class_marks import class_marks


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
