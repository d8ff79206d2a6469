"""Where an assignment stands, and what to run next."""

from collections import Counter

from autograder.checks.assignment import KitError
from autograder.engine.job import Status

from .course import Course
from .history import Stale
from .marks import BY_HAND, NOT_GRADED, NOT_SUBMITTED, OUT_OF_DATE, Mark, class_marks
from .master import load_master
from .release import released_files


def standing(course: Course, name: str, marks: list[Mark] | None = None) -> tuple[str, str]:
    """Give `marks` if they are at hand, since finding them reads every submission."""
    release = course.folder("release", name)
    if not release.is_dir():
        return "not released", f"autograder release {name}"
    try:
        if not course.students(name):
            files = released_files(load_master(course, name)).items()
            if any(
                not (release / n).exists() or (release / n).read_bytes() != data
                for n, data in files
            ):
                return "changed since its release", f"autograder release {name}"
            return "released, with no submissions", f"autograder import {name} PATH"
        tally = Counter(mark.status for mark in marks or class_marks(course, name))
    except KitError as error:
        return str(error), f"autograder verify {name}"
    words = ", ".join(f"{count} {status}" for status, count in tally.most_common())
    waiting = {status for status in tally if not status.startswith(("graded", NOT_SUBMITTED))}
    if waiting & {NOT_GRADED, OUT_OF_DATE}:
        return words, f"autograder grade {name}"
    if Status.REVIEW in waiting:
        return words, f"mend the cause and grade again, or: autograder accept {name} STUDENT"
    if waiting & set(Stale):
        return words, f"press Resolve in the Formgrader, or: autograder accept {name} STUDENT"
    if waiting == {BY_HAND}:
        return words, "jupyter lab, and mark them in the Formgrader"
    return words, f"autograder {'report' if waiting else 'export'} {name}"
