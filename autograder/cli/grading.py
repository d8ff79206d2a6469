"""Commands for grading, and for settling the marks that it holds back."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from autograder.errors import KitError
from autograder.files import save
from autograder.marks import Mark, Status, figure, how_to_confirm
from autograder.model import Engine, Master, Settings

from .common import group, here, output_option, page_path
from .confinement import confinement_option, confining
from .console import one_line, progress_bar, say, show_table, shown, some, warn
from .groups import share_collected

if TYPE_CHECKING:
    from autograder.course.folder import Course
    from autograder.course.people import People
    from autograder.gradebook.grading import ClassResult
    from autograder.gradebook.tables import Entry


def _people(course: "Course") -> "People":
    from autograder.course.people import People

    with course.snapshot() as snapshot:  # even opening a gradebook can write to it
        return People(snapshot)


def _so_far(mark: Mark) -> str:
    return f"{figure(mark.score_so_far)} / {mark.max_score:g}"


def grade_one(course: "Course", master: Master, **options: Any) -> bool:
    """Grade and report, and say whether everyone has marks."""
    from autograder.gradebook.grading import grade_class

    with progress_bar("Grading") as progress:
        outcome = grade_class(course, master, progress=progress, **options)
    who = _people(course).label
    for student in outcome.graded:
        _show_notes(who(student), outcome.entries[student], outcome.status_of(student))
    _show_changes(outcome, who)
    _show_held(master.name, outcome.marks.values())
    _show_tally(master.name, outcome)
    return all(outcome.status_of(student).has_marks for student in outcome.entries)


def _show_notes(who: str, entry: "Entry", status: Status) -> None:
    if entry.status is Status.REVIEW:
        notes, style = [*entry.doubts, *entry.notes], "bold yellow"
    else:
        notes, style = entry.notes, "" if entry.status.has_marks else "bold red"
    if notes:
        say(one_line(f"{who}: {status}"), style)
    for note in notes:  # only our own errors may take several lines
        text = note if entry.status is Status.ERROR else one_line(note)
        say(f"  - {text}".replace("\n", "\n    "))


def _show_changes(outcome: "ClassResult", who: Callable[[str], str]) -> None:
    if outcome.changes:
        rows = [
            (who(c.student), c.question, figure(c.old), figure(c.new), c.remark)
            for c in outcome.changes
        ]
        show_table(["Student", "Question", "From", "To", ""], rows)
    else:
        say("No earlier mark changed.")
    for name, marks in outcome.elsewhere.items():
        if moved := [f"{mark.who} now has {_so_far(mark)}" for mark in marks]:
            warn(f"Slip days have changed marks in {name}, so export it again: {some(moved)}.")


def _show_held(name: str, marks: Iterable[Mark]) -> None:
    stale = False
    for mark in marks:
        cells = [f"{c}: {why}" for n in mark.notebooks.values() for c, why in n.stale.items()]
        if reasons := [*mark.holds, *cells]:
            warn(f"{mark.who} is held back: {'; '.join(reasons)}.")
        stale |= bool(cells)
    if stale:
        say(how_to_confirm(name))


def _show_tally(name: str, outcome: "ClassResult") -> None:
    tally = Counter(map(outcome.status_of, outcome.entries))
    counts = ", ".join(f"{count} {status}" for status, count in sorted(tally.items()))
    say(f"{name}: {counts}. Unchanged: {len(outcome.entries) - len(outcome.graded)}.")
    if waiting := sum(any(n.pending for n in m.notebooks.values()) for m in outcome.marks.values()):
        say(f"Not final until marked by hand: {waiting}. Run: autograder mark {name}")
    if tally[Status.REVIEW]:
        say(
            "A mark that needs review is held back. Put the cause right and grade again, or if the "
            f"mark is fair: autograder accept {name} STUDENT"
        )


@group.command()
@click.argument("name")
@click.option("--student", multiple=True, help="Grade only this student. May be repeated.")
@click.option("--force", is_flag=True, help="Grade again even if nothing has changed.")
@click.option(
    "--dry-run", is_flag=True, help="List the marks that would change, and store nothing."
)
@click.option(
    "--never-lower",
    is_flag=True,
    help="Where the work is the same, keep each mark that would fall. It stays kept.",
)
@click.option("--allow-lower", is_flag=True, help="Take back the marks that --never-lower kept.")
@click.option(
    "--engine",
    type=click.Choice(["fork", "kernel", "nbgrader"]),
    metavar="[fork|kernel]",  # nbgrader is a released name for kernel
    help="kernel uses real kernels.  [default: the last given, or fork where it can]",
)
@confinement_option
@click.option("--workers", type=click.IntRange(1), help="[default: one for each core]")
@click.option(
    "--memory", type=click.IntRange(256), help="In MB.  [default: the last given, or 2048]"
)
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
    confinement: str | None,
    memory: int | None,
    show_hidden: bool,
    **options: Any,
) -> None:
    """Fill the gradebook and write feedback, for whatever has changed.

    The exit status is 1 if any submission is unreadable or met a grader error, or if an
    audit finds a difference.

    Example: autograder grade bounty
    """
    from autograder.course.choices import engine_and_memory
    from autograder.course.master import load_master, why_real_kernels

    if audit and options["dry_run"]:
        raise click.UsageError("An audit tests the stored marks, so it cannot go with --dry-run.")
    if options["never_lower"] and options["allow_lower"]:
        raise click.UsageError("Give --never-lower or --allow-lower, not both.")
    course = here()
    student = tuple(map(_people(course).find, student)) if student else ()
    course.source(name)
    given = None if not engine else Engine.FORK if engine == Engine.FORK else Engine.KERNEL
    chosen, memory = engine_and_memory(course, name, given, memory, not options["dry_run"])
    confined = confining(course, confinement, store=not options["dry_run"])
    settings = Settings(chosen, confined, memory, show_hidden)
    master = load_master(course, name, settings)
    if reason := why_real_kernels(master.notebooks.values()):
        if engine == Engine.FORK:
            raise KitError(f"The fork engine cannot be used: {reason}. Leave out --engine.")
        if not engine:
            say(f"Using real kernels, because {reason}.")
    elif chosen is Engine.KERNEL and not engine:
        say("Using real kernels, as you chose before. To go back, add --engine fork.")
    if not options["dry_run"]:
        share_collected(course, name)
    if not (complete := grade_one(course, master, students=student, **options)):
        say("Those in red have no mark, not a 0. Correct what is named above, and grade again.")
    agreed = not audit or _audit(course, master, student, audit)
    if options["dry_run"]:
        say("This was a dry run. Nothing was stored.")
    if not (complete and agreed):
        raise SystemExit(1)
    if not options["dry_run"]:
        say(f"Feedback is in {shown(course.folder('feedback', name, '*'))}.")
        say(f"Next: autograder report {name}, or: autograder export {name}")


def _audit(course: "Course", master: Master, students: tuple[str, ...], size: int) -> bool:
    from autograder.gradebook.class_marks import class_marks
    from autograder.gradebook.review import audit

    marks, asked = class_marks(course, master.name), set(students or course.students(master.name))
    marked = [m.student for m in marks if m.score_so_far is not None and m.student in asked]
    with progress_bar("Auditing") as progress:
        chosen, differences = audit(course, master, marked, size, progress)
    who = _people(course).label
    say(f"Audit: {len(chosen)} graded again in real kernels: {some(sorted(map(who, chosen)))}.")
    if differences:
        rows = [(who(student), *rest) for student, *rest in differences]
        show_table(["Student", "Cell", "Stored", "In a real kernel"], rows)
        warn(
            "These differ, and the stored marks stand. A notebook that depends on luck, or on "
            "what is already imported, can do this. To use real kernels: "
            f"autograder grade {master.name} --engine kernel"
        )
    elif chosen:
        say("No cell differs.")
    return not differences


@group.command()
@click.argument("name")
@click.argument("students", metavar="[STUDENT]...", nargs=-1)
@click.option("--all", "everyone", is_flag=True, help="Accept every mark that is held back.")
def accept(name: str, students: tuple[str, ...], everyone: bool) -> None:
    """Make final a mark that is held back, as it stands in the gradebook.

    That is one that needs review, or whose answer, points or automatic score have changed since a
    marker saw it. Name students by name or id. To change the mark, use `autograder mark`.

    Example: autograder accept bounty s1234
    """
    from autograder.gradebook import review

    if everyone == bool(students):
        raise click.UsageError("Name the students, or give --all.")
    people = _people(course := here())
    accepted = review.accept(course, name, list(map(people.find, students)))
    say(f"Accepted: {some([m.who for m in accepted])}." if accepted else "No mark is held back.")
    for mark in accepted:
        if not mark.status.is_final:
            warn(f"{mark.who} has no final mark yet: {mark.status}.")


@group.command()
@click.argument("name")
@output_option("reports/NAME.html, or NAME-anonymous.html")
@click.option("--anonymous", is_flag=True, help="Leave out students' names and ids.")
@click.option("--student", help="Show one student's checks instead, hidden cases included.")
def report(name: str, output: Path | None, anonymous: bool, student: str | None) -> None:
    """Write one page on the class: the costliest questions, their mistakes, and who struggles.

    Example: autograder report bounty --anonymous
    """
    from autograder.gradebook.reporting import report_on, report_on_student

    if student and anonymous:
        raise click.UsageError("Give --student or --anonymous, not both.")
    if student:
        student = _people(here()).find(student)
        html = report_on_student(here(), name, student)
    else:
        with progress_bar("Reporting") as progress:
            html = report_on(here(), name, anonymous, progress)
    output = output or page_path(f"{name}-student-{student}" if student else name, anonymous)
    save(output, html)
    say(f"Open {output}. It shows hidden checks, so keep it from students.")
