"""Record for students what the model answer gives in the public checks."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from autograder.checks.fixture import model_values
from autograder.engine.grader import public_values
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.files import save
from autograder.model import Master

from .supplying import is_supplied


def compares_with_the_model(master: Master) -> bool:
    suites = (data for name, data in master.source.items() if name.endswith(".py"))
    return master.has_suites and any(b"same_as_model" in data for data in suites)


def with_model_values(master: Master, folder: Path, warn: Callable[[str], object]) -> Master:
    """The values are saved in the source folder's copy of the kit too, if it has one."""
    if not compares_with_the_model(master):
        return master
    with LocalPool(master) as pool:
        ((recorded, variables),) = pool.map(public_values, [None])
    for check in variables:
        warn(f"{check} shows students the model's value of a variable, which they could copy.")
    if variables:
        raise KitError(
            f"{master.name} is not ready, and nothing was released. "
            "Move each check named above into hidden/."
        )
    if is_supplied(folder):
        save(folder / model_values.FILE, recorded)
    return replace(master, kit=master.kit | {model_values.FILE: recorded})
