"""Commands for due dates and extensions."""

from datetime import timedelta

import click

from .common import group, here, zone_option
from .console import say


@group.command()
@click.argument("name")
@click.argument("when")
@zone_option
def due(name: str, when: str, timezone: str | None) -> None:
    """Set a due date. The late policy is in nbgrader_config.py.

    Example: autograder due bounty "2027-03-04 17:00" --timezone Europe/London
    """
    from autograder.course.late import set_due

    say(f"{name} is due at {set_due(here(), name, when, timezone)}.")


@group.command()
@click.argument("name")
@click.argument("student")
@click.option("--days", type=click.IntRange(0, 3650))
@click.option("--hours", type=click.IntRange(0, 9999))
def extend(name: str, student: str, days: int | None, hours: int | None) -> None:
    """Give one student longer. This replaces an earlier extension, and 0 removes it.

    Example: autograder extend bounty s1234 --days 2
    """
    from autograder.course import late

    if days is None and hours is None:
        raise click.UsageError("Say how much longer, with --days or --hours.")
    until = late.extend(here(), name, student, timedelta(days=days or 0, hours=hours or 0))
    say(f"{student} has until {until} UTC. To update their feedback: autograder grade {name}")
