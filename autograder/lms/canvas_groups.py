"""Canvas gives a mark that is uploaded for one member to the whole group, unless the assignment
is set to grade each student individually. No sheet says whether it is, so the instructor does."""

from pathlib import Path

from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.stored import store, stored

from .placing import ExportReport, Placed

FORMAT = 1


def _file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "canvas.json"


def set_individually(course: Course, name: str, individually: bool) -> None:
    with course.lock():
        store(_file(course, name), FORMAT, {"individually": individually})


def without_unlike_groups(course: Course, name: str, given: Placed, report: ExportReport) -> Placed:
    """Leave out each mark that Canvas might give to a member who has another, or none."""
    with stored(_file(course, name), FORMAT, "Delete it, and give --individually again.") as file:
        if file.get("individually"):
            return given
    texts, unlike = {mark.student: text for mark, text in given.values()}, set()
    for members in members_of(groups_of(course, name)).values():
        if len({texts.get(student) for student in members}) > 1:
            unlike.update(members)
    if left_out := [mark.who for mark, _ in given.values() if mark.student in unlike]:
        report.left_out["their group's marks are not all alike"] = left_out
        report.notes.append(
            "Canvas may give one member's mark to the whole group. Tick “Assign grades to each "
            "student individually” there, and then export with --individually."
        )
    return {row: (mark, text) for row, (mark, text) in given.items() if mark.student not in unlike}
