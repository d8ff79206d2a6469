"""Commands for due dates and extensions."""

from datetime import timedelta

import click

from .common import group, here, zone_option
from .console import say, some, warn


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
@click.option("--group", "everyone", is_flag=True, help="Give it to their whole group.")
def extend(name: str, student: str, days: int | None, hours: int | None, everyone: bool) -> None:
    """Give one student longer. This replaces an earlier extension, and 0 removes it.

    Example: autograder extend bounty s1234 --days 2
    """
    from autograder.course import late
    from autograder.course.groups import groups_of

    if days is None and hours is None:
        raise click.UsageError("Say how much longer, with --days or --hours.")
    course, extra = here(), timedelta(days=days or 0, hours=hours or 0)
    groups = groups_of(course, name)
    others = [s for s in groups if s != student and groups[s] == groups.get(student)]
    if everyone and student not in groups:
        raise click.UsageError(f"{student} is in no group. See: autograder groups {name}")
    for member in [student, *others * everyone]:
        until = late.extend(course, name, member, extra)
        say(f"{member} has until {until} UTC. To update their feedback: autograder grade {name}")
    if others and not everyone:
        warn(f"This is not for the rest of their group, {some(others)}. For them too, add --group.")
