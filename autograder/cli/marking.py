"""Commands for the way from submissions to uploaded marks."""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import (
    confinement_option,
    group,
    here,
    output_option,
    page_path,
    progress_bar,
    say,
    show_table,
    shown,
    some,
    warn,
)

if TYPE_CHECKING:
    from autograder.course.course import Course
    from autograder.course.marks import Mark
    from autograder.engine.job import Master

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
        say(f"Missing: {len(report.missing)}. {', '.join(report.missing)}")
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


def grade_one(course: "Course", master: "Master", **options: Any) -> bool:
    """Grade and report, and say whether everyone has marks."""
    from collections import Counter

    from autograder.course.grading import grade_class
    from autograder.engine.job import Status

    with progress_bar("Grading") as progress:
        outcome = grade_class(course, master, progress=progress, **options)
    for student in outcome.graded:
        entry = outcome.entries[student]
        status, held = entry.status, entry.status is Status.REVIEW
        if notes := [*(entry.reasons if held else ()), *entry.notes]:
            say(
                f"{student}: {status}",
                "bold yellow" if held else "" if status.has_marks else "bold red",
            )
            say("\n".join(f"  - {note}" for note in notes))
    tally = Counter(entry.status for entry in outcome.entries.values())
    counts = ", ".join(f"{count} {status}" for status, count in sorted(tally.items()))
    say(f"{master.name}: {counts}. Unchanged: {len(outcome.entries) - len(outcome.graded)}.")
    if tally[Status.REVIEW]:
        say(
            "A mark that needs review is held back. Mend the cause and grade again, or if the "
            f"mark is fair: autograder accept {master.name} STUDENT"
        )
    return all(status.has_marks for status in tally)


@group.command()
@click.argument("name")
@click.option("--student", multiple=True, help="Grade only this student. May be repeated.")
@click.option("--force", is_flag=True, help="Grade again even if nothing has changed.")
@click.option(
    "--engine",
    type=click.Choice(["fork", "kernel", "nbgrader"]),
    help="kernel, also called nbgrader, uses real kernels.  [default: fork, where it can]",
)
@confinement_option
@click.option("--workers", type=click.IntRange(1), help="[default: one for each core]")
@click.option("--memory", type=click.IntRange(256), default=2048, show_default=True, help="In MB.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on a Dask cluster.")
@click.option("--show-hidden", is_flag=True, help="Show hidden checks in feedback.")
@click.option(
    "--audit",
    type=click.IntRange(1),
    metavar="N",
    help="Then grade N submissions again in real kernels, and list any cell that differs.",
)
def grade(
    name: str,
    audit: int | None,
    student: tuple[str, ...],
    engine: str | None,
    confinement: str,
    memory: int,
    show_hidden: bool,
    **options: Any,
) -> None:
    """Fill the gradebook and write feedback, for whatever has changed.

    The exit status is 1 if any submission is unreadable or met a grader error, or if an
    audit finds a difference.

    Example: autograder grade bounty
    """
    from autograder.course.master import load_master, with_engine
    from autograder.engine.job import Settings

    course = here()
    settings = Settings(
        confine=confinement != "off",
        require_confinement=confinement == "require",
        memory_mb=memory,
        show_hidden=show_hidden,
    )
    master, notice = with_engine(load_master(course, name, settings), engine)
    if notice:
        say(notice)
    if not (complete := grade_one(course, master, students=student, **options)):
        say("Those in red have no mark, not a 0. Mend what is named above, and grade again.")
    agreed = not audit or _audit(course, master, student, audit)
    if not (complete and agreed):
        raise SystemExit(1)
    say(f"Feedback is in {shown(course.folder('feedback', name, '*'))}.")
    say(f"Next: autograder report {name}, or: autograder export {name}")


def _audit(course: "Course", master: "Master", students: tuple[str, ...], size: int) -> bool:
    from autograder.course.marks import class_marks
    from autograder.course.review import audit

    marks, asked = class_marks(course, master.name), set(students or course.students(master.name))
    marked = [m.student for m in marks if m.score_so_far is not None and m.student in asked]
    with progress_bar("Auditing") as progress:
        chosen, differences = audit(course, master, marked, size, progress)
    say(f"Audit: {len(chosen)} graded again in real kernels: {some(sorted(chosen))}.")
    if differences:
        show_table(["Student", "Cell", "Stored", "In a real kernel"], differences)
        warn(
            "These differ, and the stored marks stand. A notebook that depends on luck can do "
            f"this. To use real kernels: autograder grade {master.name} --engine kernel"
        )
    elif chosen:
        say("No cell differs.")
    return not differences


@group.command()
@click.argument("name")
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@click.option("--all", "everyone", is_flag=True, help="Accept every mark that needs review.")
def accept(name: str, students: tuple[str, ...], everyone: bool) -> None:
    """Make final a mark that needs review, as it stands in the gradebook.

    To change the mark, do that in the Formgrader first.

    Example: autograder accept bounty s1234
    """
    from autograder.course import review

    if everyone == bool(students):
        raise click.UsageError("Name the students, or give --all.")
    accepted = review.accept(here(), name, students)
    say(f"Accepted: {some(accepted)}." if accepted else "No mark needs review.")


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
def export(
    name: str, system: str, output: Path | None, sheet: Path | None, column: str | None
) -> None:
    """Write the marks as CSV, or into the grade sheet that you downloaded from your LMS.

    A mark that is not final is left out, and is never written as 0.

    Example: autograder export bounty --to canvas --sheet grades.csv --output upload.csv
    """
    from autograder.lms.exporting import export_marks

    output = output or Path(f"{name}-marks.csv")
    report = export_marks(here(), name, system, output, sheet, column)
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
def status(name: str | None) -> None:
    """Show where each assignment stands and the next command, or with NAME, each student.

    Example: autograder status
    """
    from autograder.course.status import standing

    course = here()
    marks = show_marks(course, name) if name else None
    names = [name] if name else course.assignments()
    show_table(["Assignment", "Stands", "Next"], [(n, *standing(course, n, marks)) for n in names])


def show_marks(course: "Course", name: str) -> list["Mark"]:
    from autograder.course.marks import class_marks
    from autograder.engine.job import Status
    from autograder.lms.records import Imports

    marks = class_marks(course, name)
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
        if mark.status == Status.REVIEW:
            say(f"{mark.student} needs review: {'; '.join(mark.notes)}")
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
