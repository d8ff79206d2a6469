"""The plugin that makes `nbgrader export` give the same marks as we do, in its own columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nbgrader.plugins import ExportPlugin

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import save
from autograder.gradebook.feedback import marks_with_feedback
from autograder.marks import Mark
from autograder.migration.opening import open_course
from autograder.sheets.writing import as_csv

__all__ = ["FinalMarks"]

_HEADER = [
    "assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email",
    "raw_score", "late_submission_penalty", "score", "max_score", "status",
]  # fmt: skip


class FinalMarks(ExportPlugin):  # type: ignore[misc]
    """A mark that is not final is empty, and the last column says why."""

    def export(self, gradebook: Any) -> None:
        target = Path(self.to or "grades.csv")
        try:
            course = Course(Path())
            course.db_url = self.parent.coursedir.db_url  # which --db may have changed
            open_course(course)
            rows = list(self._rows(course, gradebook))
        except KitError as error:
            raise SystemExit(f"Nothing was exported. {error}") from None
        save(target, as_csv([_HEADER, *rows]))
        self.log.info("Exported final marks to %s", target)

    def _rows(self, course: Course, gradebook: Any) -> Iterator[list[str]]:
        names, students = set(map(str, self.assignment)), set(map(str, self.student))
        for assignment in gradebook.assignments:
            name = assignment.name
            if (names and name not in names) or not assignment.notebooks:
                continue
            if name not in course.assignments():
                self.log.warning("%s is left out: with no source, we cannot vouch for it.", name)
                continue
            times = {work.student_id: work.timestamp for work in assignment.submissions}
            for mark in marks_with_feedback(course, name):
                if not students or mark.student in students:
                    row = [name, assignment.duedate, times.get(mark.student), *_columns(mark)]
                    yield ["" if value is None else str(value) for value in row]


def _columns(mark: Mark) -> list[object]:
    person = mark.student, mark.last_name, mark.first_name, mark.email
    scores: list[float | None] = [None] * 3
    if mark.score is not None:  # an adjustment is in the raw score, so that the columns add up
        penalty = float(mark.late_penalty or 0)
        scores = [round(mark.score + penalty, 2), penalty, float(mark.score)]
    return [*person, *scores, float(mark.max_score), mark.status]
