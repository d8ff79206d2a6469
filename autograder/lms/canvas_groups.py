"""Canvas gives a mark that is uploaded for one member to the whole group, unless the assignment
is set to grade each student individually. No sheet says whether it is, so the instructor does."""

from pathlib import Path

from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.stored import store, stored

FORMAT = 1


def _file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "canvas.json"


def set_individually(course: Course, name: str, individually: bool) -> None:
    with course.lock():
        store(_file(course, name), FORMAT, {"individually": individually})


def would_spread(course: Course, name: str, marks: dict[str, str]) -> list[str]:
    """Those whose mark Canvas might give to a member who has another, or none."""
    with stored(_file(course, name), FORMAT, "Delete it, and give --individually again.") as file:
        if file.get("individually"):
            return []
    groups = members_of(groups_of(course, name)).values()
    unlike = (members for members in groups if len(set(map(marks.get, members))) > 1)
    return [student for members in unlike for student in members if student in marks]
