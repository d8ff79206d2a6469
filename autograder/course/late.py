"""Due dates, extensions and a late policy, all in nbgrader's own fields."""

import math
from datetime import datetime, timedelta
from typing import Any

from nbgrader.api import MissingEntry
from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from autograder.errors import KitError

from .folder import Course, released_assignment
from .time_zone import choose_zone, remember_zone, to_local, to_utc, zone_name

__all__ = ["PerDay"]


class PerDay(LateSubmissionPlugin):  # type: ignore[misc]
    """Takes a share of the mark for each day, or part of a day, late."""

    percent = Float(10, min=0, max=100).tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float:
        days = math.ceil(total_seconds_late / timedelta(days=1).total_seconds())
        return self.for_days(score, days)

    def for_days(self, score: float, days: int) -> float:
        return round(score * min(1, days * self.percent / 100), 2)


# Times here are in UTC, as nbgrader stores them, and `zone` is `time_zone.course_zone`.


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


def days_late(until: datetime, submitted: datetime, zone: str | None) -> int:
    """Calendar days past a deadline. Part of a day counts as one."""
    days = max(0, (submitted - until).days - 1)
    while add_days(until, days, zone) < submitted:
        days += 1
    return days


def late_penalty(
    policy: Any, student: str, score: float, until: datetime, submitted: datetime, zone: str | None
) -> float | None:
    """What the course's plugin takes from one notebook's score. None if it takes nothing."""
    if submitted <= until:
        return None
    if isinstance(policy, PerDay):
        return policy.for_days(score, days_late(until, submitted, zone))
    penalty = policy.late_submission_penalty(student, score, (submitted - until).total_seconds())
    return None if penalty is None else float(max(0, min(penalty, score)))


def set_due(course: Course, name: str, when: str, zone: str | None) -> str:
    """Store the due date, and say how it was read."""
    course.source(name)
    zone = choose_zone(course, zone)
    try:
        moment = datetime.fromisoformat(when)
    except ValueError:
        raise KitError(f'{when!r} is not a time. Write it like "2027-03-04 17:00".') from None
    if ":" not in when:
        moment = moment.replace(hour=23, minute=59, second=59)
    due = to_utc(moment, zone)
    with course.lock(), course.gradebook() as gradebook:
        gradebook.update_or_create_assignment(name, duedate=due)
        remember_zone(course, zone)
    return f"{moment}{'' if moment.tzinfo else f' in {zone_name(zone)}'} ({due} UTC)"


def extend(course: Course, name: str, student: str, extra: timedelta) -> datetime:
    """Give one student longer, in place of any earlier extension. Return their new due time."""
    with course.lock(), course.gradebook() as gradebook:
        due: datetime | None = released_assignment(gradebook, name).duedate
        if due is None:
            raise KitError(f'{name} has no due date. Run: autograder due {name} "2027-03-04 17:00"')
        if student in course.students(name):
            gradebook.update_or_create_student(student)
        try:
            gradebook.find_student(student)
        except MissingEntry:
            raise KitError(
                f"There is no student {student!r}. See: autograder status {name}"
            ) from None
        with gradebook.db.no_autoflush:  # or SQLAlchemy warns of nbgrader's half-made submission
            gradebook.update_or_create_submission(name, student).extension = extra or None
        gradebook.db.commit()
    return due + extra
