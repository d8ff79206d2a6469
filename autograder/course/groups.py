"""Who works with whom in an assignment."""

import json
from pathlib import Path

from autograder.errors import KitError
from autograder.files import save_if_changed

from .folder import Course

FORMAT = 1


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
    """In place of any earlier ones. This copies no work."""
    stored = {"format": FORMAT, "groups": groups}
    save_if_changed(_file(course, name), json.dumps(stored, indent=1, sort_keys=True).encode())
