"""What students may do with an assignment. Until it is published, they do not know of it."""

from pathlib import Path
from typing import NamedTuple

from autograder.authoring.release import zip_path
from autograder.checks.assignment.settings import Assignment
from autograder.course.folder import Course
from autograder.course.versions import folder_of_zips, record_of
from autograder.errors import KitError
from autograder.stored import store, stored

FORMAT = 1


class Publication(NamedTuple):
    title: str  # kept here, so that students are served while the source is being edited
    marks: bool = False  # are released
    attempts: int = 0  # how many hand-ins show their hidden results before that


def publication_file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "published.json"


def publication_of(course: Course, name: str) -> Publication | None:
    advice = f"Run: autograder publish {name} --withdraw, and publish it again."
    with stored(publication_file(course, name), FORMAT, advice) as file:
        if not file:
            return None
        return Publication(str(file["title"]), file["marks"] is True, int(file["attempts"]))


def has_versions(course: Course, name: str) -> bool:
    """As it was released."""
    return record_of(course, name).exists() and folder_of_zips(course, name).is_dir()


def is_released(course: Course, name: str) -> bool:
    return zip_path(course, name).exists() or has_versions(course, name)


def title_of(course: Course, name: str) -> str:
    return Assignment.as_written(course.source(name)).title if course.has_suites(name) else name


def publish(
    course: Course,
    name: str,
    marks: bool | None = None,
    attempts: int | None = None,
    withdraw: bool = False,
) -> Publication | None:
    """What is not given stays as it was. Withdrawing forgets both, and keeps every hand-in."""
    course.source(name)
    if withdraw:
        publication_file(course, name).unlink(missing_ok=True)
        return None
    if not is_released(course, name):
        raise KitError(f"{name} has not been released. Run: autograder release {name}")
    if attempts is not None and attempts < 0:
        raise KitError("The number of attempts cannot be below 0.")
    before = publication_of(course, name) or Publication(name)
    now = Publication(
        title_of(course, name),
        before.marks if marks is None else marks,
        before.attempts if attempts is None else attempts,
    )
    store(publication_file(course, name), FORMAT, now._asdict())
    return now
