"""Commands for making a course."""

from pathlib import Path

import click

from .common import group
from .console import say


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make an nbgrader course with our assignments, or add them to one.

    Example: autograder init my-course
    """
    from autograder.authoring.courses import init_course

    added = init_course(folder)
    say(f"{folder} is a course. Assignments added: {', '.join(added) or 'none; all were there'}.")
    say(f'Next: cd "{folder}", then: autograder release bounty')
