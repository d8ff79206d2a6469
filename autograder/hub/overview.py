"""How an assignment stands, for those who teach."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from autograder.course.folder import Course, find_assignment
from autograder.course.groups import groups_of
from autograder.course.hand_ins import latest_hand_ins
from autograder.course.people import People
from autograder.course.timestamps import submission_time
from autograder.errors import KitError
from autograder.gradebook.book import book_to_read
from autograder.gradebook.class_marks import MarkSheet
from autograder.gradebook.history import History
from autograder.marks import Status

from .publication import Publication, publication_of, title_of

_NOT_HELD = (Status.NOT_SUBMITTED, Status.NOT_GRADED)


class HandedIn(NamedTuple):
    student: str  # their id
    who: str  # their name and id
    time: datetime | None  # of their latest work, in UTC
    status: str


class FailingCheck(NamedTuple):
    question: str
    title: str
    hidden: bool
    students: int  # how many fail it


class HeldBack(NamedTuple):
    student: str
    who: str
    status: str
    reasons: list[str]


class Overview(NamedTuple):
    name: str
    title: str
    publication: Publication | None
    due: datetime | None
    handed_in: list[HandedIn]
    not_handed_in: list[str]  # names and ids
    queue_length: int  # hand-ins whose marks are not stored yet
    failing: list[FailingCheck]  # the commonest first
    held_back: list[HeldBack]
    fault: str  # what stops grading, if anything


def overview_of(course: Course, name: str, waiting: set[str], fault: str) -> Overview:
    """`course` is a snapshot. What cannot be read is left out, and the fault says why."""
    view = Overview(name, name, None, None, [], [], len(waiting), [], [], fault)
    with suppress(KitError):
        view = view._replace(title=title_of(course, name))
    try:
        view = view._replace(publication=publication_of(course, name))
        return _with_marks(course, view, waiting)
    except KitError as error:
        return view._replace(fault=fault or str(error))


def _with_marks(course: Course, view: Overview, waiting: set[str]) -> Overview:
    name, people, failures = view.name, People(course), Counter[tuple[str, str, bool]]()
    with book_to_read(course, name) as book:
        due = find_assignment(book.gradebook, name).duedate
        marks = {mark.student: mark for mark in MarkSheet(book, History(book)).marks()}
        for student, checks in book.checks():
            if student in marks and marks[student].status.has_marks:
                failures.update(
                    {(q, it.title, it.hidden) for q in checks for it in checks[q] if not it.passed}
                )
        cells = Counter(
            (cell, "Its test cell earns all of its points.", False)
            for mark in marks.values()
            for notebook in mark.notebooks.values()
            for cell, it in notebook.cells.items()
            if it.automatic is not None and it.automatic < it.points
        )
    if not course.has_suites(name):  # a plain notebook has no checks, only cells
        failures = cells

    times = {s: _utc(submission_time(course, name, s)) for s in course.students(name)}
    for student, hand_in in latest_hand_ins(course, name).items():
        times[student] = max(hand_in.time, times.get(student) or hand_in.time)
    statuses = {s: str(mark.status) for s, mark in marks.items()} | dict.fromkeys(waiting, "queued")
    everyone = people.everyone.keys() | groups_of(course, name).keys()
    return view._replace(
        due=_utc(due),
        handed_in=[
            HandedIn(s, people.label(s), times[s], statuses.get(s, Status.NOT_GRADED))
            for s in sorted(times)
        ],
        not_handed_in=[people.label(s) for s in sorted(everyone - times.keys())],
        failing=[FailingCheck(*check, count) for check, count in failures.most_common()],
        held_back=[
            HeldBack(student, mark.who, mark.status, mark.notes)
            for student, mark in marks.items()
            if not (mark.status.is_final or mark.status in _NOT_HELD or student in waiting)
        ],
    )


def _utc(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=UTC)
