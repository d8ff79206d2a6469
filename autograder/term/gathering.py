"""Every student's marks in every assignment that counts, and from those their totals."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from autograder.course.choices import Charger, late_charger
from autograder.course.folder import CONFIG, Course
from autograder.course.holds import holds_of
from autograder.course.imports import flagged_late
from autograder.course.scheme import Scheme, read_scheme
from autograder.course.time_zone import course_zone
from autograder.errors import KitError
from autograder.gradebook.feedback import marks_with_feedback
from autograder.marks import Mark, Status

from .arithmetic import Task, Total, total_of


class Account(NamedTuple):
    """One student's term."""

    person: tuple[str, str, str, str]  # id, first name, last name and email
    marks: dict[str, Mark]
    tasks: dict[str, Task]
    total: Total
    zone: str | None  # the course's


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
    scheme = read_scheme(course)
    notes: list[str] = []
    marks = {
        name: {mark.student: mark for mark in marks_with_feedback(course, name)}
        for name in scheme.assignments
        if name in released
    }
    people = {s: (s, "", "", "") for each in marks.values() for s in each} | people
    students = sorted(people.keys() - set(course.folders.student_id_exclude.split(",")))
    tasks = {}
    for name in scheme.assignments:
        if name in marks:
            notes += _on_lateness(course, name, marks[name], scheme)
            tasks[name] = _tasks(course, name, marks[name], students)
        else:
            tasks[name] = dict.fromkeys(students, Task(0, None, unsettled="not released"))
        if not so_far:
            continue
        for student, task in tasks[name].items():
            is_to_come = task.due > now if task.due else not course.students(name)
            if name not in marks or is_to_come:
                tasks[name][student] = task._replace(left_out="not due yet")
    accounts, zone = [], course_zone(course)
    for student in students:
        theirs = {name: tasks[name][student] for name in scheme.assignments}
        own = {name: each[student] for name, each in marks.items() if student in each}
        total = total_of(student, theirs, scheme, now, zone)
        accounts.append(Account(people[student], own, theirs, total, zone))
    if uncounted := [n for n in released if n not in scheme.assignments and course.students(n)]:
        notes.append(f"In no category of {CONFIG}, so not counted: {', '.join(uncounted)}.")
    whole = float(sum(category.weight for category in scheme.categories))
    if round(whole, 6) != 100:
        notes.append(f"The weights add up to {whole:g}, so they were scaled to 100.")
    return TermResult(scheme, accounts, notes)


def _tasks(
    course: Course, name: str, marks: dict[str, Mark], students: list[str]
) -> dict[str, Task]:
    with course.gradebook() as gradebook:
        assignment = gradebook.find_assignment(name)
        due, points = assignment.duedate, assignment.max_score
        extensions = {work.student_id: work.extension for work in assignment.submissions}
    if points <= 0:
        raise KitError(f"{name} has no points, so it cannot count. Take it out of {CONFIG}.")
    doubt = "" if course.students(name) else "no work has been imported"
    tasks, holds = {}, holds_of(course, name)
    for student in students:
        task, mark = Task(points, due, extensions.get(student) or timedelta()), marks.get(student)
        if mark and mark.late:
            task = task._replace(days_late=mark.late.days, slip_days=mark.late.slip_days)
        if mark is None or mark.status is Status.NOT_SUBMITTED:
            tasks[student] = task._replace(unsettled="; ".join(holds.get(student, ())) or doubt)
        elif mark.score is None:
            tasks[student] = task._replace(unsettled=mark.status.value)
        else:
            tasks[student] = task._replace(score=mark.score)
    return tasks


def _on_lateness(
    course: Course, name: str, marks: dict[str, Mark], scheme: Scheme
) -> Iterator[str]:
    if late_charger(course) is Charger.LMS:
        yield f"{name}: the LMS charges for lateness, and its penalties are not in these totals."
        return
    past = [m for m in marks.values() if m.score and m.late and m.late.days > m.late.slip_days]
    if scheme.slip_days and past and not any(mark.late_penalty for mark in past):
        yield f"{name}: {CONFIG} sets no late penalty, so work past the slip days loses nothing."
    late = flagged_late(course, name)
    if flagged := [m.who for m in marks.values() if m.student in late and m.score is not None]:
        yield (
            f"{name}: marked late by the LMS, with no time, so counted as on time: "
            f"{', '.join(flagged)}."
        )
