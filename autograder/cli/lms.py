"""Commands for the way from and to a learning management system."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError
from autograder.lms import SYSTEM_MODULES

from .common import group, here, output_option, require_csv, zone_option
from .console import one_line, say, show_table, some, warn
from .moved_marks import tell_of

if TYPE_CHECKING:
    from autograder.lms.import_plan import ImportPlan
    from autograder.lms.import_report import ImportReport

_existing_file = click.Path(exists=True, dir_okay=False, path_type=Path)


@group.command("import")
@click.argument("name")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--roster", type=_existing_file, help="The class list or grade sheet, CSV or xlsx.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option(
    "--force", is_flag=True, help="Take this work even if it seems older, or another assignment's."
)
@zone_option
def import_(
    name: str, path: Path, roster: Path | None, dry_run: bool, force: bool, timezone: str | None
) -> None:
    """Take in a download from Canvas, Moodle, Blackboard or Brightspace, or a plain folder.

    The exit status is 1 if a file could not be placed, or a time or the order of work is unclear.

    Example: autograder import bounty submissions.zip --roster grades.csv
    """
    from autograder.course.clock_times import may_move_times, use_zone
    from autograder.gradebook.moved_marks import MovedMarks
    from autograder.lms.download import Download
    from autograder.lms.import_plan import plan_import
    from autograder.lms.import_report import describe

    course = here()
    course.source(name)
    if course.root.is_relative_to(path.resolve()):
        raise KitError(f"{path} holds the course itself. Give the download, or its own folder.")
    download = Download(path)  # which may take long, so nothing of the course is read before it
    undecided_groups: list[str] = []
    strays: list[str] = []
    # A sheet may give or withdraw an extension. Slip days or a zone take that to other assignments.
    spreads = course.sets("slip_days", "extra_slip_days") or may_move_times(course, timezone)
    moved = None if dry_run else MovedMarks(course, only=None if spreads else name)
    with course.lock():
        plan = plan_import(course, name, download, roster, timezone, force)
        report = describe(plan)
        report.notes += _suggest_groups(plan)
        if not dry_run:
            report.notes += use_zone(course, timezone)
            undecided_groups, strays = store_import(plan, report)
    show_import(plan, report, strays)
    if moved:
        tell_of(moved)
    say("This was a dry run. Nothing was written." if dry_run else f"Next: autograder grade {name}")
    if plan.unplaced or report.undecided or report.unread or undecided_groups:
        raise SystemExit(1)


def store_import(plan: "ImportPlan", report: "ImportReport") -> tuple[list[str], list[str]]:
    """Give the groups that are undecided, and the files that wait. Hold the course's lock."""
    from autograder.course.unplaced import waiting
    from autograder.groups.sharing import share_work
    from autograder.lms.importing import note_what_is_lacking, store_work

    course, name = plan.course, plan.name
    share_work(course, name)  # so that what was collected or mended counts as the earlier
    store_work(plan)
    forced = [d.source for d in plan.deliveries if plan.force and d.is_shared]
    sharing = share_work(course, name, forced)
    report.notes += sharing.notes + note_what_is_lacking(plan)
    return sharing.undecided, [stray.file for stray in waiting(course, name)]


def _suggest_groups(plan: "ImportPlan") -> list[str]:
    from autograder.groups.from_sheet import looks_like_teams

    if plan.groups:
        return []
    digests = {d.people[0].row: d.latest.record.digest for d in plan.deliveries}
    if not looks_like_teams(plan.roster, digests):
        return []
    sheet = f'"{plan.sheet}"' if plan.sheet else "SHEET"
    return [
        "Most groups in the roster handed in one piece of work. If it should count for "
        f"every member, run: autograder groups {plan.name} {sheet}"
    ]


def show_import(plan: "ImportPlan", report: "ImportReport", waiting: list[str]) -> None:
    say(f"This is {report.system}.")
    if report.matched:
        show_table(["Student", "Name", "Files", "Submitted", ""], report.matched)
    say(f"Matched: {len(report.matched)}.")
    if report.missing:
        say(one_line(f"Missing: {len(report.missing)}. {', '.join(report.missing)}"))
    for note in [*report.notes, *report.unread]:
        warn(note)
    for file, reason in plan.unplaced:
        warn(f"Not placed: {file}: {reason}.")
    if waiting:
        warn(
            f"These wait to be placed: {some(waiting)}. Until then there is no mark for "
            "anyone whom their names suggest, or who has no other work. "
            f"If they are nobody's: autograder dismiss {plan.name} FILE"
        )
    if report.undecided:
        warn(
            f"Another import had replaced this work, and with no times it is unclear which is the "
            f"later: {some(report.undecided)}. To make this download count, add --force."
        )


@group.command()
@click.argument("name")
@click.argument("files", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every file that is waiting.")
def dismiss(name: str, files: tuple[str, ...], everything: bool) -> None:
    """Say that files which import could not place are nobody's work. With no FILES, list them.

    Example: autograder dismiss bounty example.ipynb
    """
    from autograder.course import unplaced

    course = here()
    course.source(name)
    if files or everything:
        for file in unplaced.dismiss(course, name, None if everything else files):
            say(one_line(f"Dismissed: {file}"))
    waiting = [stray.file for stray in unplaced.waiting(course, name)]
    for file in waiting:
        say(one_line(f"Waiting to be placed: {file}"))
    if not waiting:
        say("No file is waiting to be placed.")


@group.command()
@click.argument("name")
@click.option(
    "--to",
    "system",
    type=click.Choice(["csv", *sorted(SYSTEM_MODULES)]),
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
@click.option(
    "--late-by",
    type=click.Choice(["kit", "lms"]),
    help="Who charges for lateness, so that only one does. The course remembers it.",
)
@click.option(
    "--individually/--as-groups",
    default=None,
    help="Whether Canvas grades each member of a group individually. The assignment remembers it.",
)
def export(
    name: str,
    system: str,
    output: Path | None,
    sheet: Path | None,
    column: str | None,
    out_of: float | None,
    by_question: bool,
    late_by: str | None,
    individually: bool | None,
) -> None:
    """Write the marks as CSV, or into the grade sheet that you downloaded from your LMS.

    A mark that is not final is left out, and is never written as 0.

    Example: autograder export bounty --to canvas --sheet grades.csv --output upload.csv
    """
    from autograder.course.choices import Charger, choose_late_charger
    from autograder.gradebook.feedback import refresh_all_feedback
    from autograder.lms.canvas_groups import set_individually
    from autograder.lms.exporting import export_csv, export_sheet

    output = output or Path(f"{name}-marks.csv")
    require_csv(output, "Marks")
    if out_of is not None and not out_of > 0:  # as nan is not
        raise KitError("--out-of must be a number above 0.")
    if system == "csv" and (sheet or column or out_of):
        raise KitError(
            "--sheet, --column and --out-of are for an LMS. Say which, as in --to canvas."
        )
    if system != "csv" and by_question:
        raise KitError("--by-question is for the plain CSV. Leave out --to.")
    course = here()
    course.source(name)
    if individually is not None:
        set_individually(course, name, individually)
    if late_by:
        choose_late_charger(course, Charger(late_by))
        refresh_all_feedback(course)
        who = "the LMS does, and marks here bear no penalty" if late_by == "lms" else "the kit does"
        say(f"Stored who charges for lateness in this course: {who}.")
    if system == "csv":
        report = export_csv(course, name, output, by_question)
    else:
        report = export_sheet(course, name, system, output, sheet, column, out_of)
    for reason, students in report.left_out.items():
        warn(f"No mark for {len(students)} ({reason}): {some(students)}.")
    for note in report.notes:
        warn(note)
    say(f"Wrote {report.given} marks to {output}, in the column “{report.column}”.")
    if report.feedback:
        say(f"Wrote the feedback to {report.feedback}.")
    if report.next_step:
        say(report.next_step)
