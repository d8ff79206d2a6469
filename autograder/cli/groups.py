"""Commands for group work."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.marks import figure

from .common import group, here
from .console import say, show_table, some, warn

if TYPE_CHECKING:
    from autograder.course.folder import Course


def share_collected(course: "Course", name: str) -> None:
    """nbgrader's `collect` knows nothing of groups."""
    from autograder.groups.sharing import share_work

    with course.lock():
        for note in share_work(course, name).notes:
            warn(note)


@group.command()
@click.argument("name")
@click.argument(
    "sheet", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option("--column", help="The heading of the groups' column.  [default: Group or Team]")
@click.option("--use", metavar="STUDENT", help="Make this member's submission count for the group.")
@click.option("--marks-of", metavar="STUDENT", help="Give this member's marks to the group.")
@click.option("--clear", is_flag=True, help="Remove the groups. Each student gets their own work.")
def groups(
    name: str,
    sheet: Path | None,
    column: str | None,
    use: str | None,
    marks_of: str | None,
    clear: bool,
) -> None:
    """Make NAME group work, with the groups in SHEET. One submission counts for every member.

    With no SHEET, it shares any newly collected work, and shows the groups. The exit status is 1 if
    it is unclear which of a group's submissions counts.

    Example: autograder groups bounty teams.csv
    """
    from autograder.course.groups import groups_of, members_of, store_groups
    from autograder.course.people import People
    from autograder.gradebook.members import copy_marks
    from autograder.groups.from_sheet import read_groups
    from autograder.groups.sharing import share_work
    from autograder.sheets.enrolment import enrol

    if sum(map(bool, (sheet, use, marks_of, clear))) > 1 or (column and not sheet):
        raise click.UsageError(
            "Give one of SHEET (with its --column), --use, --marks-of or --clear."
        )
    course = here()
    course.source(name)
    people = People(course)
    if marks_of:
        giver = people.find(marks_of)
        others = [people.label(student) for student in copy_marks(course, name, giver)]
        return say(f"The marks of {people.label(giver)} went to: {some(others)}.")
    notes: list[str] = []
    with course.lock():
        if sheet:
            chosen, everyone, notes = read_groups(course, name, sheet, column)
            before = groups_of(course, name)
            notes += [
                f"{people.label(s)} has moved from {was} to {chosen.get(s, 'no group')}."
                for s, was in before.items()
                if chosen.get(s) != was
            ]
            enrol(course, name, everyone)
            store_groups(course, name, chosen)
        elif clear:
            store_groups(course, name, {})
        report = share_work(course, name, [people.find(use)] if use else [])
    if members := members_of(groups_of(course, name)):
        label = People(course).label  # the sheet may have added names
        rows = [
            (g, ", ".join(map(label, who)), report.counts.get(g, "-")) for g, who in members.items()
        ]
        show_table(["Group", "Members", "Handed in by"], rows)
    else:
        say(f"{name} has no groups. To give it some: autograder groups {name} SHEET")
    for note in [*notes, *report.notes]:
        warn(note)
    raise SystemExit(1 if report.undecided else 0)


@group.command()
@click.argument("name")
@click.argument("student")
@click.option("--points", type=float, required=True, help="To add. Below 0, to take away.")
@click.option("--reason", required=True, help="For the history, and the student's feedback.")
def adjust(name: str, student: str, points: float, reason: str) -> None:
    """Change one student's mark, and not their group's. This replaces an earlier adjustment.

    Example: autograder adjust bounty s1234 --points -10 --reason "Missed the demonstration"
    """
    from autograder.course.people import People
    from autograder.gradebook import members
    from autograder.gradebook.feedback import refresh_feedback

    course = here()
    people = People(course)
    student = people.find(student)
    mark = members.adjust(course, name, student, points, reason)
    if refresh_feedback(course, name, [student]):
        warn(f"Their feedback does not show this yet. Run: autograder grade {name}")
    score = f"{figure(mark.score_so_far)} / {mark.max_score:g}"
    say(f"{people.label(student)} now has {score} ({mark.status}).")
