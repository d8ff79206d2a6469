"""Due dates and extensions, which are kept in nbgrader's own fields.

Times here are in UTC, as nbgrader stores them, and `zone` is `time_zone.course_zone`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from nbgrader.api import SubmittedAssignment

from autograder.errors import KitError
from autograder.files import Json
from autograder.stored import store, stored

from .folder import Course, find_assignment, released_assignment
from .time_zone import course_zone, to_local, to_utc

FORMAT = 1


def add_days(moment: datetime, days: int, zone: str | None) -> datetime:
    """The same time on the clock, so many calendar days on. If it comes twice, the second."""
    if not days:
        return moment
    clock = to_local(moment, zone).replace(tzinfo=None) + timedelta(days=days)
    return max(to_utc(clock.replace(fold=fold), zone) for fold in (0, 1))


def deadline(
    due: datetime, extension: timedelta | None, zone: str | None, slip_days: int = 0
) -> datetime:
    """One student's. An extension is stored as the time that really passes, as nbgrader adds it."""
    return add_days(due + (extension or timedelta()), slip_days, zone)


def deadlines_of(course: Course, name: str, students: Iterable[str]) -> dict[str, datetime]:
    """With their extensions. There are none if the assignment has no due date."""
    with course.gradebook() as gradebook:
        assignment = find_assignment(gradebook, name)
        if not (assignment and assignment.duedate):
            return {}
        submissions = gradebook.db.query(SubmittedAssignment).filter_by(assignment_id=assignment.id)
        extended = submissions.filter(SubmittedAssignment.extension.is_not(None))
        own = {it.student_id: it.duedate for it in extended}
        return {student: own.get(student, assignment.duedate) for student in students}


def days_late(until: datetime, submitted: datetime, zone: str | None) -> int:
    """Calendar days past a deadline. Part of a day counts as one."""
    days = max(0, (submitted - until).days - 1)
    while add_days(until, days, zone) < submitted:
        days += 1
    return days


def move_due(assignment: Any, due: datetime, before: str | None, zone: str | None) -> None:
    """Each extension stays as many calendar days. The old date was in the zone `before`."""
    old, assignment.duedate = assignment.duedate, due
    if old in (None, due):
        return
    for submission in assignment.submissions:
        if submission.extension:
            until = old + submission.extension
            days = days_late(old, until + timedelta.resolution, before) - 1
            rest = until - add_days(old, days, before)
            submission.extension = add_days(due, days, zone) + rest - due


class Extended(NamedTuple):
    """One student's deadline."""

    before: datetime
    until: datetime
    overrules_lms: bool


def extend(course: Course, name: str, student: str, days: int, hours: int = 0) -> Extended:
    """In place of any earlier extension. With no length, their deadline in the LMS holds again."""
    with course.lock(), course.gradebook() as gradebook:
        due: datetime | None = released_assignment(gradebook, name).duedate
        if due is None:
            raise KitError(f'{name} has no due date. Run: autograder due {name} "2027-03-04 17:00"')
        until = add_days(due, days, course_zone(course)) + timedelta(hours=hours)
        gradebook.update_or_create_student(student)
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-made submission
            submission = gradebook.update_or_create_submission(name, student)
        before = submission.duedate
        with lms_deadlines(course, name, gradebook) as deadlines:
            submission.extension = (until - due) or None
            if student in deadlines:
                deadlines[student].overruled = until != due
        return Extended(before, submission.duedate, student in deadlines and until != due)


@dataclass
class Deadline:
    """The date that an LMS has for one student.

    An extension is a length, so it is worked out again whenever the due date moves. One that the
    instructor gave earlier is never shortened, and one that they give afterwards takes this date's
    place, until the LMS has another.
    """

    until: datetime  # with no offset, it is in the course's zone, whichever that comes to be
    is_extension: bool  # or else it is their due date, which may be the whole class's
    own: timedelta = timedelta()  # the instructor's extension
    written: timedelta = timedelta()  # the extension that we left in the gradebook
    overruled: bool = False


@contextmanager
def lms_deadlines(course: Course, name: str, gradebook: Any) -> Iterator[dict[str, Deadline]]:
    """Inside the block, change these or the due date. Hold the course's lock."""
    file = course.root / "imports" / name / "deadlines.json"
    with stored(file, FORMAT, "Delete it, and import again with --roster.") as content:
        deadlines = {student: _read(it) for student, it in content.get("students", {}).items()}
    assignment = find_assignment(gradebook, name)
    submissions = {it.student_id: it for it in assignment.submissions} if assignment else {}
    with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-made submission
        for student in deadlines.keys() & submissions.keys():
            _withdraw(deadlines[student], submissions[student])
        yield deadlines
        due = assignment.duedate if assignment else None
        for student, extension in _extensions(deadlines, due, course_zone(course)).items():
            if extension and student not in submissions:
                gradebook.update_or_create_student(student)
                submissions[student] = gradebook.update_or_create_submission(name, student)
            if student in submissions:
                _apply(deadlines[student], submissions[student], extension)
    gradebook.db.commit()
    if deadlines or file.exists():
        store(file, FORMAT, {"students": {s: _written(it) for s, it in deadlines.items()}})


def _withdraw(deadline: Deadline, submission: Any) -> None:
    if (submission.extension or timedelta()) == deadline.written:
        submission.extension = deadline.own or None
    else:
        deadline.overruled = True


def _apply(deadline: Deadline, submission: Any, extension: timedelta) -> None:
    deadline.own = submission.extension or timedelta()
    if not deadline.overruled:
        submission.extension = (max(deadline.own, extension) if deadline.own else extension) or None
    deadline.written = submission.extension or timedelta()


def _extensions(
    deadlines: dict[str, Deadline], due: datetime | None, zone: str | None
) -> dict[str, timedelta]:
    """An earlier date counts only as an override, since our date for the class may add grace."""
    if due is None:
        return dict.fromkeys(deadlines, timedelta())
    ours = due.replace(second=0, microsecond=0)  # a worksheet has no seconds
    dates = Counter(to_utc(it.until, zone) for it in deadlines.values() if not it.is_extension)
    most = max(dates.values(), default=0)
    commonest = {date for date, count in dates.items() if count == most}
    usual = {ours} if ours in commonest else {ours, *commonest}
    extensions = {}
    for student, it in deadlines.items():
        until = to_utc(it.until, zone)
        is_override = not it.is_extension and until not in usual
        extensions[student] = until - due if until > due or is_override else timedelta()
    return extensions


def _read(fields: Json) -> Deadline:
    own, written = (timedelta(seconds=fields[key]) for key in ("own", "written"))
    until = datetime.fromisoformat(fields["until"])
    return Deadline(until, fields["is_extension"], own, written, fields["overruled"])


def _written(deadline: Deadline) -> Json:
    lengths = {"own": deadline.own.total_seconds(), "written": deadline.written.total_seconds()}
    return vars(deadline) | lengths | {"until": deadline.until.isoformat()}
