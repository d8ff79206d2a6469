"""Commands that talk to Canvas itself."""

from functools import partial

import click

from autograder.marks import figure

from .common import group, here
from .console import one_line, progress_bar, say, show_table, warn
from .lms import show_import, store_import
from .moved_marks import tell_of


@group.command()
@click.argument("name")
@click.argument("url", required=False)
@click.option(
    "--force", is_flag=True, help="Take this work even if it seems older, or another assignment's."
)
def pull(name: str, url: str | None, force: bool) -> None:
    """Bring the class, its groups, due dates and work from Canvas. Give URL the first time.

    The exit status is 1 if some work could not be fetched or placed.

    Example: autograder pull bounty https://canvas.example.edu/courses/12/assignments/345
    """
    from autograder.course.imports import Imports
    from autograder.gradebook.moved_marks import MovedMarks
    from autograder.lms.canvas_api import pulling
    from autograder.lms.canvas_api.fetching import Fetched
    from autograder.lms.canvas_api.remote import CanvasAssignment, CanvasLink
    from autograder.lms.import_plan import plan_import
    from autograder.lms.import_report import describe
    from autograder.lms.recognising import refuse_wrong_download

    course = here()
    course.source(name)
    remote = CanvasAssignment(CanvasLink(course, name, url, force).url)
    folder = Imports(course, name).folder / "pulled"
    fetched = Fetched(remote, folder)
    if fetched.download.files:
        refuse_wrong_download(course, name, fetched.download, force)
    moved = MovedMarks(course)
    with course.lock():
        link, sheet = CanvasLink(course, name, url, force), pulling.write_sheet(remote, folder)
        students = pulling.students_in(course, name, sheet)
        notes = pulling.follow_groups(course, name, remote, students, link)
        known = "canvas", fetched.readings
        plan = plan_import(course, name, fetched.download, sheet, None, force, known)
        report = describe(plan)
        undecided, strays = store_import(plan, report)
        notes += fetched.failures + pulling.hold_doubts(course, name, remote, students, link)
    report.notes += pulling.follow_dates(course, name, remote, students, link) + notes
    report.system = one_line(f"“{remote.title}”, at {link.url}")
    show_import(plan, report, strays)
    tell_of(moved)
    say(f"Next: autograder grade {name}")
    if fetched.failures or plan.unplaced or report.undecided or undecided:
        raise SystemExit(1)


@group.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Say what would change, and send nothing.")
@click.option("--yes", is_flag=True, help="Send without asking.")
@click.option(
    "--overwrite",
    metavar="STUDENT",
    multiple=True,
    help="Replace the mark that someone gave this student in Canvas. It may be repeated.",
)
@click.option("--hand-out", is_flag=True, help="Send each student their own version, and no mark.")
def push(name: str, dry_run: bool, yes: bool, overwrite: tuple[str, ...], hand_out: bool) -> None:
    """Show what would change in Canvas, ask, and then send the final marks and feedback.

    The exit status is 1 if something that was to be sent did not arrive.

    Example: autograder push bounty
    """
    from autograder.authoring.personal import zip_of
    from autograder.course.people import People
    from autograder.gradebook.class_marks import class_marks
    from autograder.gradebook.feedback import refresh_feedback
    from autograder.lms.canvas_api import push_plan
    from autograder.lms.canvas_api.pushing import send
    from autograder.lms.canvas_api.remote import CanvasAssignment, CanvasLink

    course = here()
    course.source(name)
    link, replaced = CanvasLink(course, name), list(map(People(course).find, overwrite))
    remote = CanvasAssignment(link.url)
    if hand_out:
        zips = partial(zip_of, course, name)
        parcels, report = push_plan.plan_hand_out(course, name, remote, zips)
    else:
        push_plan.require_plain_points(remote)
        stale = set() if dry_run else refresh_feedback(course, name)
        marks = class_marks(course, name)
        parcels, report = push_plan.plan_marks(course, link, name, remote, marks, stale, replaced)

    say(one_line(f"This is “{remote.title}”, at {link.url}."))
    rows = []
    for parcel in parcels:
        if parcel.is_due(work := remote.submissions[parcel.user]):
            files = ", ".join(parcel.files) if parcel.lacks_comment(work) else ""
            rows.append((parcel.who, figure(push_plan.score_in(work)), figure(parcel.score), files))
    if rows:
        show_table(["Student", "In Canvas", "To send", "Files"], rows)
    for reason, students in report.left_out.items():
        warn(f"Left out ({reason}): {', '.join(students)}.")
    for note in report.notes:
        warn(note)
    if remote.settings.get("post_manually"):
        warn("Canvas posts this assignment manually. Until then it hides marks and comments.")
    say(f"To send: {len(rows)}. Already in Canvas: {len(parcels) - len(rows)}.")
    if dry_run:
        return say("This was a dry run. Nothing was sent.")
    if rows and not yes:
        click.confirm("Send these to Canvas?", abort=True)

    with course.lock(), progress_bar("Sending") as progress:
        progress.begin(len(rows))
        failures, notes = send(remote, link, parcels, progress.advance)
    for note in [*notes, *(f"Not delivered to {who}. {why}" for who, why in failures.items())]:
        warn(note)
    say(f"Read back from Canvas, and right: {len(parcels) - len(failures)} of {len(parcels)}.")
    if failures:
        raise SystemExit(1)
