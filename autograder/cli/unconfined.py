"""`check` and `harness` confine nothing, so they keep away from what students have handed in."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.errors import KitError

if TYPE_CHECKING:
    from autograder.course.folder import Course


def refuse_students_work(command: str, paths: Sequence[str | Path]) -> None:
    """In these paths or the working folder, unless its course lets it run unconfined."""
    places = [Path(os.path.abspath(path)) for path in [*_working_folder(), *paths]]
    places += [Path(os.path.realpath(path)) for path in [".", *paths]]
    # Each folder on the way to a place, outermost first. Opening a course runs its configuration,
    # so we must refuse before we come to one that a student has handed in.
    folders = dict.fromkeys(folder for place in places for folder in [*place.parents[::-1], place])
    identities = {_identity(folder) for folder in folders} - {None}
    for root in filter(_is_a_course, folders):
        from autograder.course.choices import chosen_confining  # nbgrader is slow to import
        from autograder.course.folder import Course

        course = Course(root)
        for folder in _students_folders(course):
            if _identity(folder) in identities and not chosen_confining(course).may_be_unconfined:
                raise KitError(
                    f"Nothing was run. {folder} holds students' work, which this course confines, "
                    f"and `autograder {command}` confines nothing. In {root}, use: "
                    "autograder grade NAME --student ID"
                )


def _working_folder() -> list[str]:
    """First as the shell reached it, since that may have been through a link in a course."""
    reached = os.environ.get("PWD", ".")
    return [reached, "."] if _identity(Path(reached)) == _identity(Path()) else ["."]


def _identity(path: Path) -> tuple[int, int] | None:
    """The same through any link, and in either case where the disk ignores that."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _is_a_course(folder: Path) -> bool:
    """Never a folder such as /tmp, where anybody could leave a configuration for us to run."""
    if not (os.path.exists(folder / "nbgrader_config.py") or os.path.isdir(folder / "source")):
        return False
    mode = folder.stat().st_mode
    return not (mode & stat.S_ISVTX and mode & stat.S_IWOTH)


def _students_folders(course: "Course") -> list[Path]:
    folders = [course.root / "imports"]
    for step in ("submitted", "autograded"):
        folders.append(course.root / getattr(course.folders, f"{step}_directory"))
        for name in course.assignments():  # each may be a link, or be laid out in another way
            folders += [course.folder(step, name, student) for student in course.students(name)]
    return folders
