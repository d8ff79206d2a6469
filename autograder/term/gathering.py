"""Every student's marks in every assignment that counts, and from those their totals."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from autograder.course.folder import CONFIG, Course
from autograder.errors import KitError
from autograder.gradebook.book import open_book
from autograder.gradebook.class_marks import cautions, class_marks
from autograder.lms.records import Imports, flagged_late
from autograder.marks import Mark, Status, adjusted

from .arithmetic import DAY, Task, Total, total_of
from .scheme import Scheme, read_scheme

Charge = Callable[[str, float, timedelta], float | None]


class Account(NamedTuple):
    """One student's term."""

    person: tuple[str, str, str, str]  # id, first name, last name and email
    marks: dict[str, Mark]
    tasks: dict[str, Task]
    total: Total


class TermResult(NamedTuple):
    scheme: Scheme
    accounts: list[Account]
    notes: list[str]


def term_totals(course: Course, so_far: bool = False, now: datetime | None = None) -> TermResult:
    now = now or datetime.now(UTC).replace(tzinfo=None)
    with course.gradebook() as gradebook:
        released = [a.name for a in gradebook.assignments if a.notebooks]
        people = {
            s.id: (s.id, s.first_name or "", s.last_name or "", s.email or "")
            for s in gradebook.students
        }
    for name in course.assignments():
        people = {s: (s, "", "", "") for s in course.students(name)} | people
    scheme = read_scheme(course, people)
    notes: list[str] = []
    marks = {
        name: {mark.student: mark for mark in class_marks(course, name)}
        for name in scheme.assignments
        if name in released
    }
    people = {s: (s, "", "", "") for each in marks.values() for s in each} | people
    students = sorted(people.keys() - set(course.folders.student_id_exclude.split(",")))
    tasks = {}
    for name in scheme.assignments:
        if name in marks:
            tasks[name], charges = _tasks(course, name, marks[name], students)
            notes += _on_lateness(course, name, charges, scheme)
            notes += cautions(name, list(marks[name].values()))
        else:
            tasks[name] = dict.fromkeys(students, Task(0, None, unsettled="not released"))
        for student, task in tasks[name].items() if so_far else ():
            if name not in marks or (task.due > now if task.due else not course.students(name)):
                tasks[name][student] = task._replace(left_out="not due yet")
    accounts = []
    for student in students:
        theirs = {name: tasks[name][student] for name in scheme.assignments}
        own = {name: each[student] for name, each in marks.items() if student in each}
        accounts.append(
            Account(people[student], own, theirs, total_of(student, theirs, scheme, now))
        )
    if uncounted := [n for n in released if n not in scheme.assignments and course.students(n)]:
        notes.append(f"In no category of {CONFIG}, so not counted: {', '.join(uncounted)}.")
    if round(whole := float(sum(category.weight for category in scheme.categories)), 6) != 100:
        notes.append(f"The weights add up to {whole:g}, so they were scaled to 100.")
    return TermResult(scheme, accounts, notes)


def _tasks(
    course: Course, name: str, marks: dict[str, Mark], students: list[str]
) -> tuple[dict[str, Task], bool]:
    """By student, and whether lateness would cost anything."""
    with open_book(course, name) as book:
        assignment = book.gradebook.find_assignment(name)
        due, charge, points = assignment.duedate, book.charge, book.points
        times = {s.student_id: (s.timestamp, s.extension) for s in assignment.submissions}
    if points <= 0:
        raise KitError(f"{name} has no points, so it cannot count. Take it out of {CONFIG}.")
    doubt = ""
    if Imports(course, name).unplaced:
        doubt = "not submitted, but the last import could not place a notebook, which may be theirs"
    elif not course.students(name):
        doubt = "no work has been imported"
    tasks = {}
    for student in students:
        time, extension = times.get(student, (None, None))
        task, mark = Task(points, due, extension or timedelta()), marks.get(student)
        if mark is None or mark.status is Status.NOT_SUBMITTED:
            tasks[student] = task._replace(unsettled=doubt)
        elif mark.score is None:
            tasks[student] = task._replace(unsettled=mark.status.value)
        else:
            late = time - due - task.extension if time and due else timedelta()
            tasks[student] = task._replace(late=late, score=partial(_score, mark, charge))
    return tasks, not due or any(charge(student, points, 365 * DAY) for student in students[:1])


def _score(mark: Mark, charge: Charge, late: timedelta) -> float:
    score = sum(earned - (charge(mark.student, earned, late) or 0) for earned in mark.earned)
    return round(
        adjusted(score, mark.adjustment.asked if mark.adjustment else 0, mark.max_score), 2
    )


def _on_lateness(course: Course, name: str, charges: bool, scheme: Scheme) -> Iterator[str]:
    if scheme.slip_days and not charges:
        yield f"{name}: {CONFIG} sets no late penalty, so work past the slip days loses nothing."
    if flagged := sorted(flagged_late(course, name)):
        yield (
            f"{name}: marked late by the LMS, with no time, so counted as on time: "
            f"{', '.join(flagged)}."
        )
