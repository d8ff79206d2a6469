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
    from autograder.lms.sharing import share_work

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
    from autograder.gradebook.members import copy_marks
    from autograder.lms.group_sheets import read_groups
    from autograder.lms.importing import enrol
    from autograder.lms.sharing import share_work

    if sum(map(bool, (sheet, use, marks_of, clear))) > 1 or (column and not sheet):
        raise click.UsageError(
            "Give one of SHEET (with its --column), --use, --marks-of or --clear."
        )
    course = here()
    course.source(name)
    if marks_of:
        return say(f"The marks of {marks_of} went to: {some(copy_marks(course, name, marks_of))}.")
    notes: list[str] = []
    with course.lock():
        if sheet:
            chosen, people, notes = read_groups(course, name, sheet, column)
            before = groups_of(course, name)
            notes += [
                f"{student} has moved from {was} to {chosen.get(student, 'no group')}."
                for student, was in before.items()
                if chosen.get(student) != was
            ]
            enrol(course, {**people})
            store_groups(course, name, chosen)
        elif clear:
            store_groups(course, name, {})
        report = share_work(course, name, [use] if use else [])
    if members := members_of(groups_of(course, name)):
        rows = [(g, ", ".join(who), report.counts.get(g, "-")) for g, who in members.items()]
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
    from autograder.gradebook import members
    from autograder.gradebook.grading import refresh_feedback

    mark = members.adjust(course := here(), name, student, points, reason)
    if refresh_feedback(course, name, [student]):
        warn(f"Their feedback does not show this yet. Run: autograder grade {name}")
    say(f"{student} now has {figure(mark.score_so_far)} / {mark.max_score:g} ({mark.status}).")
