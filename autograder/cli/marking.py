"""Commands for the way from submissions to uploaded marks."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.checks.assignment import KitError

from .common import (
    figure,
    group,
    here,
    one_line,
    output_option,
    page_path,
    say,
    show_table,
    some,
    warn,
)

if TYPE_CHECKING:
    from autograder.course.course import Course
    from autograder.course.marks import Mark

_existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)
_zone_option = click.option(
    "--timezone", metavar="ZONE", help="For times that name none, such as Europe/London."
    "  [default: the last given in this course, or this machine's]",
)  # fmt: skip


@group.command("import")
@click.argument("name")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--roster", type=_existing_file, help="The class list or grade sheet, CSV or xlsx.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option(
    "--force", is_flag=True, help="Take this work even if it seems older, or another assignment's."
)
@_zone_option
def import_(
    name: str, path: Path, roster: Path | None, dry_run: bool, force: bool, timezone: str | None
) -> None:
    """Take in a download from Canvas, Moodle, Blackboard or Brightspace, or a plain folder.

    The exit status is 1 if any file could not be placed, or it is unclear which work is later.

    Example: autograder import bounty submissions.zip --roster grades.csv
    """
    from autograder.lms.importing import import_download

    report = import_download(here(), name, path, roster, timezone, dry_run, force)
    say(f"This is {report.system}.")
    if report.matched:
        show_table(["Student", "Name", "Files", "Submitted (UTC)", ""], report.matched)
    say(f"Matched: {len(report.matched)}.")
    if report.missing:
        say(one_line(f"Missing: {len(report.missing)}. {', '.join(report.missing)}"))
    for note in report.notes:
        warn(note)
    for file, reason in report.unplaced:
        warn(f"Not placed: {file}: {reason}.")
    if report.undecided:
        warn(
            f"Another import had replaced this work, and with no times it is unclear which is the "
            f"later: {some(report.undecided)}. To make this download count, add --force."
        )
    say("This was a dry run. Nothing was written." if dry_run else f"Next: autograder grade {name}")
    raise SystemExit(1 if report.unplaced or report.undecided else 0)


@group.command()
@click.argument("name")
@click.option(
    "--to",
    "system",
    type=click.Choice(["csv", "canvas", "moodle", "blackboard", "brightspace"]),
    default="csv",
    show_default=True,
)
@output_option("NAME-marks.csv")
@click.option(
    "--sheet", type=_existing_file, help="The sheet to fill.  [default: the last --roster]"
)
@click.option("--column", help="The heading of the column to fill, if NAME does not identify it.")
@click.option(
    "--out-of",
    type=click.FloatRange(0, 10**9, min_open=True),
    help="The column's maximum, if the sheet does not say it.",
)
@click.option("--by-question", is_flag=True, help="In the CSV, give each question a column.")
def export(
    name: str,
    system: str,
    output: Path | None,
    sheet: Path | None,
    column: str | None,
    **options: Any,
) -> None:
    """Write the marks as CSV, or into the grade sheet that you downloaded from your LMS.

    A mark that is not final is left out, and is never written as 0.

    Example: autograder export bounty --to canvas --sheet grades.csv --output upload.csv
    """
    from autograder.lms.exporting import export_marks

    output = output or Path(f"{name}-marks.csv")
    report = export_marks(here(), name, system, output, sheet, column, **options)
    for reason, students in report.left_out.items():
        warn(f"No mark for {len(students)} ({reason}): {some(students)}.")
    for note in report.notes:
        warn(note)
    say(f"Wrote {report.given} marks to {output}, in the column “{report.column}”.")
    if report.feedback:
        say(f"Wrote the feedback to {report.feedback}.")


@group.command()
@click.argument("name")
@output_option("reports/NAME.html, or NAME-anonymous.html")
@click.option("--anonymous", is_flag=True, help="Leave out students' names and ids.")
def report(name: str, output: Path | None, anonymous: bool) -> None:
    """Write one page on the class: the marks, shared mistakes, and who needs attention.

    Example: autograder report bounty --anonymous
    """
    from autograder.course.class_report import class_report
    from autograder.course.course import save

    output = output or page_path(name, anonymous)
    save(output, class_report(here(), name, anonymous))
    say(f"Open {output}. It shows hidden checks, so keep it from students.")


@group.command()
@click.argument("name", required=False)
@click.option("--student", metavar="ID", help="Show the history of this student's marks.")
def status(name: str | None, student: str | None) -> None:
    """Show where each assignment stands and the next command, or with NAME, each student.

    Example: autograder status
    """
    from autograder.course.status import standing

    course = here()
    if student:
        if not name:
            raise click.UsageError("Name the assignment too: autograder status NAME --student ID")
        return _show_history(course, name, student)
    marks = show_marks(course, name) if name else None
    names = [name] if name else course.assignments()
    show_table(["Assignment", "Stands", "Next"], [(n, *standing(course, n, marks)) for n in names])


def _show_history(course: "Course", name: str, student: str) -> None:
    from autograder.course.review import history_for

    if not show_marks(course, name, student):
        raise KitError(f"There is no student {student!r}. See: autograder status {name}")
    changes = history_for(course, name, student)
    several = len({change.notebook for change in changes} - {""}) > 1
    rows = [
        (
            c.at,
            f"{c.notebook}: " * (several and bool(c.notebook)) + c.cell,
            figure(c.old),
            figure(c.new),
            c.why,
        )
        for c in changes
    ]
    show_table(["Recorded (UTC)", "Question", "From", "To", "Why"], rows)


def show_marks(course: "Course", name: str, student: str | None = None) -> list["Mark"]:
    from autograder.course.history import Stale, how_to_confirm
    from autograder.course.marks import class_marks
    from autograder.engine.job import Status
    from autograder.lms.records import Imports

    marks = [mark for mark in class_marks(course, name) if student in (None, mark.student)]
    rows = [
        (
            m.student,
            "-" if m.score_so_far is None else f"{m.score_so_far:g} / {m.max_score:g}",
            m.status + (f"; {m.late_penalty:g} taken for lateness" if m.late_penalty else ""),
        )
        for m in marks
    ]
    show_table(["Student", "Mark", "Status"], rows)
    for mark in marks:
        if mark.status in (Status.REVIEW, *Stale):
            say(one_line(f"{mark.student} is held back:"))
            say("\n".join(f"  - {one_line(note)}" for note in mark.notes))
    if any(mark.status in tuple(Stale) for mark in marks):
        say(how_to_confirm(name))
    for doubt in Imports(course, name).doubts(marks):
        warn(doubt)
    return marks


@group.command()
@click.argument("name")
@click.argument("when")
@_zone_option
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
