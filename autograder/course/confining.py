"""How the instructor has chosen to confine students' code. It holds for the whole course."""

import json
from contextlib import suppress

from autograder.errors import KitError
from autograder.files import save
from autograder.model import Confining

from .folder import Course

FORMAT, FILE = 1, "confinement.json"


def chosen_confining(course: Course) -> Confining:
    path = course.root / FILE
    if not path.exists():
        return Confining.AUTO
    with suppress(ValueError, RecursionError):
        match json.loads(path.read_bytes()):
            case {"format": int(version)} if version > FORMAT:
                raise KitError(f"{path} was written by a newer kit. Upgrade this one.")
            case {"format": int(), "confinement": str(choice)}:
                return Confining(choice)
    raise KitError(f"{path} is damaged. Choose again, for example: autograder confinement auto")


def choose_confining(course: Course, choice: Confining) -> None:
    save(course.root / FILE, json.dumps({"format": FORMAT, "confinement": choice}))
