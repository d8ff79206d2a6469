"""Who works with whom in an assignment."""

from collections import defaultdict
from pathlib import Path

from autograder.files import Files, walk
from autograder.stored import store, stored

from .folder import Course

FORMAT = 1
SECRET = "submission_secret.txt"  # the exchange's key to one student's feedback


def _file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "groups.json"


def groups_of(course: Course, name: str) -> dict[str, str]:
    """Each member's group, by student id. It is empty if the assignment has no groups."""
    with stored(_file(course, name), FORMAT, "Delete it, and give the groups again.") as file:
        return {student: str(group) for student, group in file["groups"].items()} if file else {}


def store_groups(course: Course, name: str, groups: dict[str, str]) -> None:
    """In place of any earlier ones. This copies no work: `set_groups` does both."""
    store(_file(course, name), FORMAT, {"groups": groups})


def members_of(groups: dict[str, str]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for student, group in sorted(groups.items()):
        members[group].append(student)
    return dict(sorted(members.items()))


def team_of(course: Course, name: str, student: str) -> list[str]:
    """The members of their group, or only themselves."""
    groups = groups_of(course, name)
    return members_of(groups)[groups[student]] if student in groups else [student]


def work_in(folder: Path) -> Files:
    """What members have in common. A link is not followed, as it could lead to the solutions."""
    paths = (path for path in walk(folder, [SECRET]) if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
