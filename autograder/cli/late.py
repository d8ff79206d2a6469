"""Commands for due dates and extensions."""

import click

from .common import group, here, zone_option
from .console import say, some, warn
from .moved_marks import tell_of


@group.command()
@click.argument("name")
@click.argument("when")
@zone_option
def due(name: str, when: str, timezone: str | None) -> None:
    """Set a due date. The late policy is in nbgrader_config.py.

    Example: autograder due bounty "2027-03-04 17:00" --timezone Europe/London
    """
    from autograder.course.clock_times import set_due
    from autograder.gradebook.feedback import refresh_all_feedback
    from autograder.gradebook.moved_marks import MovedMarks

    moved = MovedMarks(course := here())
    reading, notes = set_due(course, name, when, timezone)
    refresh_all_feedback(course)
    say(f"{name} is due at {reading}.")
    for note in notes:
        warn(note)
    tell_of(moved)


@group.command()
@click.argument("zone", required=False)
def timezone(zone: str | None) -> None:
    """Show or change the course's time zone. Times that named no zone are read again in it.

    Example: autograder timezone Europe/London
    """
    from autograder.course.clock_times import set_zone
    from autograder.course.time_zone import course_zone, zone_name
    from autograder.gradebook.feedback import refresh_all_feedback
    from autograder.gradebook.moved_marks import MovedMarks

    course = here()
    if zone:
        moved = MovedMarks(course)
        with course.lock():
            for note in set_zone(course, zone):
                warn(note)
        refresh_all_feedback(course)
        tell_of(moved)
    say(f"This course's times are in {zone_name(course_zone(course))}.")


@group.command()
@click.argument("name")
@click.argument("student")
@click.option("--days", type=click.IntRange(0, 3650), help="Calendar days, in the course's zone.")
@click.option("--hours", type=click.IntRange(0, 9999))
@click.option("--group", "everyone", is_flag=True, help="Give it to their whole group.")
def extend(name: str, student: str, days: int | None, hours: int | None, everyone: bool) -> None:
    """Give STUDENT, a name or id, longer. This replaces an earlier extension, and 0 removes it.

    Example: autograder extend bounty s1234 --days 2
    """
    from autograder.course import deadlines
    from autograder.course.groups import groups_of
    from autograder.course.people import People
    from autograder.course.time_zone import course_zone, shown
    from autograder.gradebook.feedback import refresh_feedback
    from autograder.gradebook.moved_marks import MovedMarks

    if days is None and hours is None:
        raise click.UsageError("Say how much longer, with --days or --hours.")
    course = here()
    people, groups = People(course), groups_of(course, name)
    student = people.find(student)
    others = [s for s in groups if s != student and groups[s] == groups.get(student)]
    if everyone and student not in groups:
        raise click.UsageError(
            f"{people.label(student)} is in no group. See: autograder groups {name}"
        )
    members, zone = [student, *others] if everyone else [student], course_zone(course)
    moved = MovedMarks(course, members)
    for member in members:
        before, until, overrules_lms = deadlines.extend(course, name, member, days or 0, hours or 0)
        say(f"{people.label(member)} has until {shown(until, zone)}.")
        if until < before:
            less = f"That is less time than they had, which was until {shown(before, zone)}."
            back = "To go back to their deadline in the LMS, give --days 0."
            warn(f"{less} {back}" if overrules_lms else less)
    if refresh_feedback(course, name, members) & set(course.students(name)):
        say(f"To update their feedback: autograder grade {name}")
    tell_of(moved)
    if others and not everyone:
        rest = some(list(map(people.label, others)))
        warn(f"This is not for the rest of their group, {rest}. For them too, add --group.")
