"""The marking desk: one question at a time, across the class. `autograder mark` opens it."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.startup import quicken_imports

if TYPE_CHECKING:
    from .widget import DeskWidget

__all__ = ["open_desk"]


def open_desk(name: str, marker: str, course: str | Path = "..") -> "DeskWidget":
    """A desk for one assignment. The history will give `marker` as the author of each mark."""
    quicken_imports()
    from autograder.course.folder import Course
    from autograder.migration.opening import open_course

    from .desk import Desk
    from .widget import DeskWidget

    return DeskWidget(Desk(open_course(Course(Path(course))), name, marker))
