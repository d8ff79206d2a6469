"""What the instructor has chosen in a command, and the course remembers.

Each choice has a file of its own, so that a damaged one loses no other.
"""

from enum import StrEnum

from autograder.model import Confining, Engine
from autograder.stored import store, stored

from .folder import Course

FORMAT = 1
CONFINEMENT, LATENESS, GRADING = "confinement.json", "lateness.json", "grading.json"
USUAL_MEMORY = 2048  # MB


def chosen_confining(course: Course) -> Confining:
    advice = "Choose again, for example: autograder confinement auto"
    with stored(course.root / CONFINEMENT, FORMAT, advice) as content:
        return Confining(content["confinement"]) if content else Confining.AUTO


def choose_confining(course: Course, choice: Confining) -> None:
    store(course.root / CONFINEMENT, FORMAT, {"confinement": choice})


class Charger(StrEnum):
    """Who charges for lateness. No sheet says whether an LMS will, so the instructor must."""

    KIT = "kit"
    LMS = "lms"


def late_charger(course: Course) -> Charger | None:
    """None until the instructor has said."""
    with stored(course.root / LATENESS, FORMAT, "Delete it, and give --late-by again.") as file:
        return Charger(file["charged_by"]) if file else None


def choose_late_charger(course: Course, charger: Charger) -> None:
    with course.lock():
        store(course.root / LATENESS, FORMAT, {"charged_by": charger})


def engine_and_memory(
    course: Course, name: str, engine: Engine | None, memory: int | None, remember: bool
) -> tuple[Engine, int]:
    """Those given, or else the last that were for this assignment, since they can move a mark."""
    with stored(course.root / GRADING, FORMAT, "Delete it, and give the options again.") as file:
        chosen = dict(file.get("assignments", {}))
        last = chosen.get(name, {"engine": Engine.FORK, "memory": USUAL_MEMORY})
        engine, memory = engine or Engine(last["engine"]), memory or int(last["memory"])
    now = {"engine": engine, "memory": memory}
    if remember and now != last:
        with course.lock():
            store(course.root / GRADING, FORMAT, {"assignments": chosen | {name: now}})
    return engine, memory
