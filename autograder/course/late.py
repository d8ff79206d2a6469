"""The course's late policy, which is one of nbgrader's plugins."""

from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from nbgrader.plugins import LateSubmissionPlugin
from traitlets import Float

from .choices import Charger, late_charger
from .deadlines import days_late
from .folder import Course
from .time_zone import course_zone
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
