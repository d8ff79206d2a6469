"""What a pull stores beside the import itself: groups, due dates and holds."""

from collections import Counter
from datetime import UTC
from pathlib import Path

from autograder.course.clock_times import set_due
from autograder.course.deadlines import Deadline, deadlines_of, lms_deadlines
from autograder.course.folder import Course
from autograder.course.groups import groups_of, store_groups
from autograder.course.holds import ABSENT, holds_of, set_holds
from autograder.course.imports import Imports
from autograder.course.people import People
from autograder.course.time_zone import course_zone, shown
from autograder.files import save
from autograder.sheets.enrolment import course_roster
from autograder.sheets.writing import as_csv

from .doubts import IN_CANVAS, canvas_doubts, due_here
from .remote import CanvasAssignment, CanvasLink, moment


def write_sheet(remote: CanvasAssignment, folder: Path) -> Path:
    sheet = remote.sheet(with_marks=True)
    save(path := folder / "class.csv", as_csv([sheet.header, *sheet.rows.values()]))
    return path


def students_in(course: Course, name: str, sheet: Path) -> dict[str, str]:
    """Our id for each of Canvas's, as the import finds it."""
    roster, records = course_roster(course, name, sheet), Imports(course, name).records
    ids, known = roster.sheet.under("ID"), People(course).everyone
    earlier = {it.key: s for s, it in records.items() if it.system == "canvas" and s in known}
    return {ids[row]: earlier.get(ids[row], p.student) for row, p in roster.by_row.items()}


def follow_groups(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str], link: CanvasLink
) -> list[str]:
    """Those that the instructor gave stay if Canvas has none. Hold the course's lock."""
    if not (remote.groups or link.has_groups):
        return []
    link.has_groups = bool(remote.groups)
    before, who = groups_of(course, name), People(course).label
    groups = {students[user]: group for user, group in remote.groups.items() if user in students}
    store_groups(course, name, groups)
    return [
        f"{who(student)} has moved from {was} to {groups.get(student, 'no group')}."
        for student, was in before.items()
        if groups.get(student) != was
    ]


def follow_dates(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str], link: CanvasLink
) -> list[str]:
    """Canvas has worked out each student's date, from their own, section's and group's overrides.

    The commonest is the class's. This takes the course's lock.
    """
    works = {student: remote.submissions.get(user, {}) for user, student in students.items()}
    dates = {s: due for s, work in works.items() if (due := moment(work.get("cached_due_date")))}
    counts, zone = Counter(dates.values()), course_zone(course)
    usual = max(sorted(counts), key=counts.__getitem__, default=None)
    before, ours, notes = deadlines_of(course, name, works), due_here(course, name), []
    if usual and usual != ours and (ours is None or str(ours) == link.due):
        notes += set_due(course, name, f"{usual}+00:00", None)[1]
        notes.append(f"{name} is now due at {shown(usual, zone)}, as in Canvas.")
    elif ours and usual != ours:
        theirs = f"at {shown(usual, zone)}. The later counts" if usual else "at no time"
        notes.append(f"{name} is due here at {shown(ours, zone)}, and in Canvas {theirs}.")
    with course.lock(), course.gradebook() as gradebook:
        with lms_deadlines(course, name, gradebook) as deadlines:
            for student in works:
                if student not in dates:
                    deadlines.pop(student, None)
                    continue
                until = dates[student].replace(tzinfo=UTC)
                if student not in deadlines or deadlines[student].until != until:
                    deadlines[student] = Deadline(until, is_extension=False)
        link.due = str(usual) if usual == due_here(course, name) else link.due
        link.dates = {user: works[s].get("cached_due_date") for user, s in students.items()}
        link.save()
    who, now = People(course).label, due_here(course, name)
    moved = [
        f"{who(student)}, {shown(until, zone)}"
        for student, until in deadlines_of(course, name, works).items()
        if until != before.get(student) and (until != now or before.get(student, ours) != ours)
    ]
    return notes + [f"These have a new deadline: {'; '.join(moved)}."] * bool(moved)


def hold_doubts(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str], link: CanvasLink
) -> list[str]:
    """Once everyone has their work. Hold the course's lock."""
    doubts, submitters = canvas_doubts(course, name, remote, students, link), course.students(name)
    absent = doubts.keys() & set(students.values()) - set(submitters)
    set_holds(course, name, IN_CANVAS, doubts)
    set_holds(course, name, ABSENT, {s: doubts[s] for s in absent}, among=students.values())
    who, reasons = People(course).label, {hold.reason for hold in doubts.values()}
    notes = [
        f"The mark of {who(student)} is held back: {reason}."
        for student, theirs in holds_of(course, name).items()
        for reason in theirs
        if reason in reasons
    ]
    if notes:
        notes.append(f"To let a mark stand as it is here: autograder accept {name} STUDENT")
    if others := [
        work.get("user", {}).get("name", user)
        for user, work in remote.submissions.items()
        if work["submitted_at"] and user not in students
    ]:
        notes.append(f"Left out, since they are not active students: {', '.join(others)}.")
    return notes
