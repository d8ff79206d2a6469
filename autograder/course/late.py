"""Due dates, extensions and a late policy, all in nbgrader's own fields."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from autograder.errors import KitError

from .folder import Course, released_assignment
from .late_charger import Charger, late_charger
from .lms_deadlines import lms_deadlines
from .time_zone import course_zone, to_local, to_utc
from .timestamps import submission_time

__all__ = ["PerDay"]


class PerDay(LateSubmissionPlugin):  # type: ignore[misc]
    """Takes a share of the mark for each calendar day, or part of one, late."""

    percent = Float(10, min=0, max=100).tag(config=True)

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float:
        """Stock nbgrader calls this. Its seconds know nothing of the clocks changing."""
        late = timedelta(seconds=total_seconds_late)
        if not (name := getattr(self.parent, "assignment_id", None)):  # a subclass, called by us
            return self.for_days(score, -(-late // timedelta(days=1)))
        course = Course(Path(self.config.CourseDirectory.get("root", "")))
        if late_charger(course) is Charger.LMS:
            return 0
        submission = self.parent.gradebook.find_submission(name, student_id)
        if submitted := submission_time(course, name, student_id):
            late += submitted - submission.timestamp  # which nbgrader may have misread
        until = submission.duedate
        return self.for_days(score, days_late(until, until + late, course_zone(course)))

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


def deadlines_of(course: Course, name: str, students: Iterable[str]) -> dict[str, datetime]:
    """With their extensions. There are none if the assignment has no due date."""
    with course.gradebook() as gradebook:
        assignment = next((it for it in gradebook.assignments if it.name == name), None)
        if not (assignment and assignment.duedate):
            return {}
        own = {it.student_id: it.duedate for it in assignment.submissions if it.extension}
        return {student: own.get(student, assignment.duedate) for student in students}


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
    if type(policy) is PerDay:
        return policy.for_days(score, days_late(until, submitted, zone))
    penalty = policy.late_submission_penalty(student, score, (submitted - until).total_seconds())
    return None if penalty is None else float(max(0, min(penalty, score)))


def has_late_policy(course: Course) -> bool:
    if late_charger(course) is Charger.LMS:
        return False
    config = course.app.config
    method = config.get("LateSubmissionPlugin", {}).get("penalty_method", "none")
    return "plugin_class" in config.get("AssignLatePenalties", {}) or method != "none"


def move_due(assignment: Any, due: datetime, before: str | None, zone: str | None) -> None:
    """Each extension stays as many calendar days. The old date was in the zone `before`."""
    old, assignment.duedate = assignment.duedate, due
    for submission in assignment.submissions if old and old != due else ():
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
