"""The command that says where things stand, and what to run next."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError
from autograder.marks import Mark, Status, figure, how_to_confirm, label

from .common import group, here
from .console import one_line, say, show_table, warn

if TYPE_CHECKING:
    from autograder.course.folder import Course


@group.command()
@click.argument("name", required=False)
@click.option("--student", metavar="WHO", help="Show the history of this student's marks.")
def status(name: str | None, student: str | None) -> None:
    """Show where each assignment stands and the next command, or with NAME, each student.

    Example: autograder status
    """
    course = here()
    if student:
        if not name:
            raise click.UsageError("Name the assignment too: autograder status NAME --student WHO")
        return _show_history(course, name, student)
    marks = show_marks(course, name) if name else None
    names = [name] if name else course.assignments()
    show_table(["Assignment", "Stands", "Next"], [(n, *_standing(course, n, marks)) for n in names])
    _warn_of_slip_days(course)


def _warn_of_slip_days(course: "Course") -> None:
    """Marks are given though the rules name somebody who is not there, which may be a typo."""
    from autograder.course.scheme import read_scheme, slip_day_scheme

    try:
        if (scheme := slip_day_scheme(course)) and scheme.categories:
            read_scheme(course)
    except KitError as error:
        warn(str(error).removesuffix(" Nothing was written."))


def _show_history(course: "Course", name: str, student: str) -> None:
    from autograder.course.people import People
    from autograder.gradebook.review import history_for

    student = People(course).find(student)
    if not show_marks(course, name, student):
        raise KitError(f"{student} has nothing in {name}. See: autograder status {name}")
    changes = history_for(course, name, student)
    several = len({change.notebook for change in changes} - {""}) > 1
    rows = [
        (c.at, label(c.notebook, c.cell, several), figure(c.old), figure(c.new), c.why)
        for c in changes
    ]
    show_table(["Recorded (UTC)", "Question", "From", "To", "Why"], rows)


def show_marks(course: "Course", name: str, student: str | None = None) -> list[Mark]:
    from autograder.course.imports import Imports
    from autograder.gradebook.class_marks import class_marks

    marks = class_marks(course, name, student)
    rows = []
    for mark in marks:
        so_far = "-" if mark.score_so_far is None else f"{mark.score_so_far:g} / {mark.max_score:g}"
        late = f"; {mark.late_penalty:g} taken for lateness" if mark.late_penalty else ""
        own = f"; {mark.adjustment.in_words()}" if mark.adjustment else ""
        slips = f"; {mark.late.in_words()}" if mark.late and mark.late.slip_days else ""
        rows.append((mark.who, so_far, mark.status + slips + late + own))
    show_table(["Student", "Mark", "Status"], rows)
    for mark in marks:
        status = mark.status
        if status.is_held_back or status.is_about_group or status is Status.WAITING or mark.holds:
            say(one_line(f"{mark.who} is held back:"))
            say("\n".join(f"  - {one_line(note)}" for note in mark.notes))
    changes = (note for mark in marks if mark.status is Status.OUT_OF_DATE for note in mark.notes)
    for change, count in Counter(c for c in changes if not c.startswith("group: ")).items():
        say(one_line(f"Since {count} of these {'was' if count == 1 else 'were'} graded, {change}."))
    if any(mark.status.is_stale for mark in marks):
        say(how_to_confirm(name))
    for doubt in Imports(course, name).doubts(marks):
        warn(doubt)
    return marks


def _changed_since_release(course: "Course", name: str) -> bool:
    from autograder.authoring.personal import zips_are_out_of_date
    from autograder.authoring.release import released_files
    from autograder.course.master import load_master

    release, master = course.folder("release", name), load_master(course, name)
    if master.template:
        return release.is_dir() or zips_are_out_of_date(course, master)
    return any(
        not (release / n).exists() or (release / n).read_bytes() != data
        for n, data in released_files(master).items()
    )


def _without_a_version(course: "Course", name: str) -> str:
    """Such as "no version yet for Gus Gray (105)", if there is anyone."""
    from autograder.authoring.personal import without_a_version
    from autograder.course.people import People

    if not (_has_versions(course, name) and (students := without_a_version(course, name))):
        return ""
    others = f" and {len(students) - 3} more" if len(students) > 3 else ""
    return f"no version yet for {', '.join(map(People(course).label, students[:3]))}{others}"


def _has_versions(course: "Course", name: str) -> bool:
    from autograder.checks.assignment.settings import Assignment

    return course.has_suites(name) and Assignment.load(course.source(name)).has_versions


def _standing(course: "Course", name: str, marks: list[Mark] | None = None) -> tuple[str, str]:
    """Give `marks` if they are at hand, since finding them reads every submission."""
    from autograder.course.versions import record_of
    from autograder.gradebook.class_marks import class_marks

    if not (course.folder("release", name).is_dir() or record_of(course, name).exists()):
        return "not released", f"autograder release {name}"
    try:
        lacking = _without_a_version(course, name)
        if not course.students(name):
            if _changed_since_release(course, name):
                return "changed since its release", f"autograder release {name}"
            if lacking:
                return f"released, with {lacking}", f"autograder release {name}"
            return "released, with no submissions", f"autograder import {name} PATH"
        marks = marks or class_marks(course, name)
    except KitError as error:
        return str(error), f"autograder verify {name}"
    tally = Counter(mark.status for mark in marks)
    words = ", ".join(f"{count} {status}" for status, count in tally.most_common())
    words += f"; {lacking}" if lacking else ""
    waiting = {status for status in tally if not status.is_final} - {Status.NOT_SUBMITTED}
    if waiting & {Status.NOT_GRADED, Status.OUT_OF_DATE, Status.ERROR}:
        return words, f"autograder grade {name}"
    if Status.UNSHARED in waiting:
        return words, f"autograder groups {name}"
    if Status.DRIFTED in waiting:
        return words, f"autograder groups {name} --marks-of STUDENT"
    if Status.REVIEW in waiting:
        return words, f"put the cause right and grade again, or: autograder mark {name}"
    if any(status.is_stale for status in waiting) or waiting == {Status.BY_HAND}:
        return words, f"autograder mark {name}"
    if earlier := [other for mark in marks if mark.late for other in mark.late.waits_for]:
        return words, f"autograder status {earlier[0]}"
    return words, f"autograder {'report' if waiting else 'export'} {name}"
