"""The course's choice of how students' code is confined: a command, and an option for others."""

from typing import TYPE_CHECKING

import click

from autograder.model import Confining

from .common import group, here
from .console import say

if TYPE_CHECKING:
    from autograder.course.folder import Course

_CHOICES = click.Choice([choice.value for choice in Confining])
_MEANINGS = {
    Confining.AUTO: "runs only where it cannot reach the solutions or the gradebook",
    Confining.REQUIRE: "runs only where every protection is on",
    Confining.OPTIONAL: "is confined where the system can, and elsewhere can do whatever you can",
    Confining.OFF: "is never confined, and can do whatever you can",
}


confinement_option = click.option(
    "--confinement",
    type=_CHOICES,
    help="Choose it for the course, as `autograder confinement` does.",
)


def confining(course: "Course", given: str | None = None, store: bool = True) -> Confining:
    """What every command that runs students' code goes by."""
    from autograder.course.choices import choose_confining, chosen_confining

    choice = Confining(given) if given else chosen_confining(course)
    if given and store:
        choose_confining(course, choice)
    if given or choice.may_be_unconfined:
        _describe(choice)
    return choice


def _describe(choice: Confining) -> None:
    undo = " To take that back: autograder confinement auto" if choice.may_be_unconfined else ""
    say(f"Confinement is {choice} in this course: students' code {_MEANINGS[choice]}.{undo}")


@group.command()
@click.argument("choice", type=_CHOICES, required=False)
def confinement(choice: str | None) -> None:
    """Show or choose how students' code is confined, in grading and class events.

    \b
    auto      Run it only where it cannot reach solutions or marks. The default.
    require   Run it only where every protection is on.
    optional  Confine it where the system can, and run it anyway elsewhere.
    off       Never confine it.

    Example: autograder confinement optional
    """
    from autograder.course.choices import choose_confining, chosen_confining

    course = here()
    if choice:
        choose_confining(course, Confining(choice))
    _describe(chosen_confining(course))
