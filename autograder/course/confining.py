"""How the instructor has chosen to confine students' code. It holds for the whole course."""

from autograder.model import Confining
from autograder.stored import store, stored

from .folder import Course

FORMAT, FILE = 1, "confinement.json"


def chosen_confining(course: Course) -> Confining:
    advice = "Choose again, for example: autograder confinement auto"
    with stored(course.root / FILE, FORMAT, advice) as content:
        return Confining(content["confinement"]) if content else Confining.AUTO


def choose_confining(course: Course, choice: Confining) -> None:
    store(course.root / FILE, FORMAT, {"confinement": choice})
