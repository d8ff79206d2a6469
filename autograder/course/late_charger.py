"""Who charges for lateness. An LMS takes its own penalty from an uploaded mark, and no sheet says
whether it will, so the instructor tells us, once for the course."""

from enum import StrEnum

from autograder.stored import store, stored

from .folder import Course

FORMAT, FILE = 1, "lateness.json"


class Charger(StrEnum):
    KIT = "kit"
    LMS = "lms"


def late_charger(course: Course) -> Charger | None:
    """None until the instructor has said."""
    with stored(course.root / FILE, FORMAT, "Delete it, and give --late-by again.") as file:
        return Charger(file["charged_by"]) if file else None


def choose_late_charger(course: Course, charger: Charger) -> None:
    with course.lock():
        store(course.root / FILE, FORMAT, {"charged_by": charger})
