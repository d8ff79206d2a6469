"""What Moodle's worksheet says of each student's work: their own deadline, and if it is a draft."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from autograder.course.copies import Copies
from autograder.course.folder import Course
from autograder.course.holds import Hold, set_holds
from autograder.course.lms_deadlines import Deadline, lms_deadlines
from autograder.course.people import People
from autograder.course.reading_times import UnclearTime, one_of, readings
from autograder.course.time_zone import course_zone, shown, to_local, to_utc
from autograder.errors import KitError

from .records import Imports
from .roster import Person, Roster
from .sheets import Sheet

_DRAFT = "Moodle has this as a draft, which was never submitted"
_EXTENSION = re.compile(r"(?i)\bextension\b[^:\d]*:?\s*(.*?)(?: - .*|[- ]*)$")


def follow_worksheet(
    course: Course, name: str, roster: Roster, zone: str | None, imported: Collection[str] | None
) -> list[str]:
    """Store what the sheet says, and tell of it. Hold the course's lock.

    `imported` are those whose work came with this sheet. With None, nothing came, and the sheet
    may be an old one, so it ends no hold and shortens no deadline.
    """
    sheet = roster.sheet
    if sheet.column("Identifier") is None:
        return []
    rows = _rows_of_students(course, name, roster)
    _hold_drafts(course, name, sheet, rows, imported or ())
    return _follow_deadlines(course, name, sheet, rows, zone, is_latest=imported is not None)


def on_drafts(name: str, sheet: Sheet, people: Iterable[Person]) -> list[str]:
    rows = _draft_rows(sheet)
    if not (drafts := [person.label for person in people if person.row in rows]):
        return []
    return [
        f"These are drafts in Moodle, so their marks are held back: {', '.join(drafts)}. "
        f"To let one count: autograder accept {name} STUDENT"
    ]


def _draft_rows(sheet: Sheet) -> set[int]:
    statuses = sheet.under("Status") if sheet.column("Identifier") is not None else {}
    return {row for row, status in statuses.items() if re.search(r"(?i)\bdraft\b", status)}


def _rows_of_students(course: Course, name: str, roster: Roster) -> dict[str, int]:
    people, records = People(course), Imports(course, name).records
    numbers = {s: it.key for s, it in records.items() if it.system == "moodle"}
    for known in people.everyone.values():
        if number := known.ids.get(f"participant:{name}"):
            numbers[known.id] = number
    by_number = {number: s for s, number in numbers.items() if s in people.everyone}
    rows = {}
    for person in (person for person in roster.people if person.row > 0):
        student = person.student or by_number.get(person.ids.get("participant", ""))
        if student or person.ids.keys() - {"participant"}:
            with suppress(KitError):  # they joined after the last import, and have no work here
                rows[student or people.find(person.id)] = person.row
    return rows


def _hold_drafts(
    course: Course, name: str, sheet: Sheet, rows: dict[str, int], imported: Collection[str]
) -> None:
    if sheet.column("Status") is None:
        return
    records, given = Imports(course, name).records, Copies(course, name).given
    drafts, holds, listed = _draft_rows(sheet), {}, set()
    for student, row in rows.items():
        source = given[student].source if student in given else student
        if source == student or source not in rows:  # else it is another member's own work
            listed.add(source)
            if source in records and row in drafts:
                holds[source] = Hold(_DRAFT, records[source].digest)
    set_holds(course, name, "draft", holds, among=listed & set(imported))


def _follow_deadlines(
    course: Course, name: str, sheet: Sheet, rows: dict[str, int], zone: str | None, is_latest: bool
) -> list[str]:
    statuses, dues, ours = sheet.under("Status"), sheet.under("Due date"), course_zone(course)
    if not (statuses or dues):
        return []
    unread = {}
    with course.gradebook() as gradebook:
        before = _own_deadlines(gradebook, name)
        with lms_deadlines(course, name, gradebook) as deadlines:
            for student, row in rows.items():
                extension = _EXTENSION.search(statuses.get(row, ""))  # Moodle prefers it
                text = extension[1] if extension else dues.get(row, "").strip("-")
                try:
                    until = _read(text, zone, ours) if text or extension else None
                except UnclearTime as error:
                    unread[student] = Hold(f"their deadline in Moodle, {text!r}, {error}")
                    continue
                if until is None and is_latest:
                    deadlines.pop(student, None)
                elif until and _replaces(until, deadlines.get(student), ours, is_latest):
                    deadlines[student] = Deadline(until, bool(extension))
        after = _own_deadlines(gradebook, name)
    submitted = set(course.students(name))
    unread = {student: hold for student, hold in unread.items() if student in submitted}
    set_holds(course, name, "deadline", unread, among=rows if is_latest else ())
    who = People(course).label
    notes = [f"The mark of {who(s)} is held back: {hold.reason}." for s, hold in unread.items()]
    moved = [f"{who(s)}, {shown(it, ours)}" for s, it in after.items() if it != before.get(s)]
    if moved:
        notes.append(f"These have their own deadline in Moodle, and now here: {'; '.join(moved)}.")
    if ended := [who(student) for student in before if student not in after]:
        notes.append(f"These no longer have their own deadline in Moodle: {', '.join(ended)}.")
    return notes


def _read(text: str, zone: str | None, ours: str | None) -> datetime:
    clock = one_of(readings(text, [zone] if zone else []), {True, False})
    return clock if zone == ours else to_local(to_utc(clock, zone), zone)


def _replaces(until: datetime, old: Deadline | None, zone: str | None, is_latest: bool) -> bool:
    if old is None:
        return True
    new, known = to_utc(until, zone), to_utc(old.until, zone)
    return new != known if is_latest else new > known


def _own_deadlines(gradebook: Any, name: str) -> dict[str, datetime]:
    assignments = (it for it in gradebook.assignments if it.name == name and it.duedate)
    submissions = (it for assignment in assignments for it in assignment.submissions)
    return {it.student_id: it.duedate for it in submissions if it.extension}
