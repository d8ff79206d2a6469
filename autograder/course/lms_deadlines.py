"""The deadlines that an LMS has for single students, kept in nbgrader's own extensions.

Such a deadline is a date, and an extension is a length, so it is worked out again whenever the due
date moves. An extension that the instructor gave earlier is never shortened by it, and one that
they give afterwards takes its place, until the LMS has another date.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from autograder.files import Json
from autograder.stored import store, stored

from .folder import Course
from .time_zone import course_zone, to_utc

FORMAT = 1


@dataclass
class Deadline:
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
    assignment = next((it for it in gradebook.assignments if it.name == name), None)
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
