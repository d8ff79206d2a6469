"""Who works with whom in an assignment."""

import json
from collections import defaultdict
from pathlib import Path

from autograder.errors import KitError
from autograder.files import Files, save_if_changed, walk

from .folder import Course

FORMAT = 1
SECRET = "submission_secret.txt"  # the exchange's key to one student's feedback


def _file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "groups.json"


def groups_of(course: Course, name: str) -> dict[str, str]:
    """Each member's group, by student id. It is empty if the assignment has no groups."""
    path = _file(course, name)
    if not path.exists():
        return {}
    try:
        match json.loads(path.read_bytes()):
            case {"format": int(version)} if version > FORMAT:
                raise KitError(f"{path} was written by a newer kit. Upgrade this one.")
            case {"format": int(), "groups": dict(groups)}:
                return {student: str(group) for student, group in groups.items()}
    except (ValueError, RecursionError):
        pass
    raise KitError(f"{path} is damaged. Delete it, and give the groups again.")


def store_groups(course: Course, name: str, groups: dict[str, str]) -> None:
    """In place of any earlier ones. This copies no work: `lms.sharing.set_groups` does both."""
    stored = {"format": FORMAT, "groups": groups}
    save_if_changed(_file(course, name), json.dumps(stored, indent=1, sort_keys=True).encode())


def members_of(groups: dict[str, str]) -> dict[str, list[str]]:
    members = defaultdict(list)
    for student, group in sorted(groups.items()):
        members[group].append(student)
    return dict(sorted(members.items()))


def work_in(folder: Path) -> Files:
    """What members have in common. A link is not followed, as it could lead to the solutions."""
    paths = (path for path in walk(folder, [SECRET]) if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
