"""How late a student's work is, how many slip days it takes, and what the rest costs."""

from datetime import datetime
from functools import cache, cached_property
from typing import Any

from nbgrader import api

from autograder.course.choices import Charger, late_charger
from autograder.course.deadlines import days_late, deadline
from autograder.course.folder import Course
from autograder.course.holds import holds_of
from autograder.course.late import late_penalty
from autograder.course.scheme import slip_day_scheme
from autograder.course.time_zone import course_zone
from autograder.course.timestamps import stamp_of, submission_time
from autograder.marks import Late


class Lateness:
    """In one assignment, by the due dates and rules as they are when this is made."""

    def __init__(self, course: Course, gradebook: Any, assignment: Any) -> None:
        self._course, self._gradebook = course, gradebook
        self._name, self._due = assignment.name, assignment.duedate
        if late_charger(course) is Charger.LMS:  # so to us nothing is late
            self._due = None
        self._zone, self._scheme = course_zone(course), slip_day_scheme(course)
        self._holds = cache(lambda name: holds_of(course, name))
        if self._due and (course.app.config.AssignLatePenalties or course.sets("penalty_method")):
            _ = self._policy  # a fault in it should show before anyone is graded

    def of(self, submission: Any) -> Late | None:
        """Give a row of nbgrader's submitted assignments. None if it is on time."""
        if not (self._due and submission):
            return None
        if not (time := self._time(self._name, submission.student_id, submission)):
            return None
        extension = submission.extension
        if not (days := days_late(deadline(self._due, extension, self._zone), time, self._zone)):
            return None
        left, unsure = self._slip_days_left(submission.student_id)
        spent = min(days, left)
        until = deadline(self._due, extension, self._zone, spent)
        return Late(days, spent, time, until, unsure if spent else ())

    def penalty(self, student: str, score: float, late: Late | None) -> float | None:
        """On one notebook."""
        if late is None or late.days == late.slip_days:
            return None
        return late_penalty(self._policy, student, score, late.until, late.submitted, self._zone)

    def _slip_days_left(self, student: str) -> tuple[int, tuple[str, ...]]:
        """Also the earlier assignments that may yet turn out to have taken more, or fewer."""
        scheme = self._scheme
        if not (scheme and scheme.counts(self._name, student)):
            return 0, ()
        left, unsure = scheme.budget(student), []
        for earlier in self._earlier:
            if scheme.counts(earlier.name, student):
                left -= self._days_late_in(earlier, student)
                if student in self._holds(earlier.name):
                    unsure.append(earlier.name)
        return max(0, left), tuple(unsure)

    @cached_property
    def _earlier(self) -> list[Any]:
        dated = (it for it in self._gradebook.assignments if it.duedate and it.notebooks)
        return [it for it in dated if (it.duedate, it.name) < (self._due, self._name)]

    def _days_late_in(self, assignment: Any, student: str) -> int:
        """Work spends slip days once it is handed in, whether or not it has been graded."""
        table = api.SubmittedAssignment.__table__
        query = table.select().filter_by(assignment_id=assignment.id, student_id=student)
        row = self._gradebook.db.execute(query).first()
        time = self._time(assignment.name, student, row)
        until = deadline(assignment.duedate, row and row.extension, self._zone)
        return days_late(until, time, self._zone) if time else 0

    def _time(self, name: str, student: str, row: Any) -> datetime | None:
        """The file comes first, since stock nbgrader stores a time in another zone as UTC."""
        if stamp_of(self._course, name, student):
            return submission_time(self._course, name, student)
        return row.timestamp if row else None

    @cached_property
    def _policy(self) -> Any:
        from nbgrader.preprocessors import AssignLatePenalties  # with nbconvert, which is slow

        penalties = AssignLatePenalties(parent=self._course.app)
        penalties.init_plugin()
        return penalties.plugin_inst
