"""What Moodle's worksheet says of each student: their deadline, a draft, or work that we lack."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from autograder.course.copies import Copies
from autograder.course.deadlines import Deadline, lms_deadlines
from autograder.course.folder import Course
from autograder.course.holds import ABSENT, UNTIMED, Hold, holds_of, set_holds, stored_holds
from autograder.course.imports import Imports
from autograder.course.people import People
from autograder.course.time_zone import course_zone, shown, to_local, to_utc
from autograder.course.timestamps import UnclearTime, one_of, readings, submission_time
from autograder.errors import KitError
from autograder.sheets.reading import Sheet
from autograder.sheets.roster import Roster
from autograder.sheets.submission_times import submission_times

NEWER = "newer in Moodle"  # a kind of hold, which importing other work ends

_DRAFT = "Moodle has this as a draft, which was never submitted"
_ABSENT = "Moodle has a submission that was not imported; import a new download"
_NEWER = "Moodle has a later submission than ours; import a new download, with its worksheet"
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
    _hold_absent(course, name, sheet, rows, is_latest=imported is not None)
    _hold_outdated(course, name, sheet, rows, zone)
    notes = _follow_deadlines(course, name, sheet, rows, zone, is_latest=imported is not None)
    return [*_on_holds(course, name), *notes]


def drafts_of(course: Course, name: str) -> Collection[str]:
    return stored_holds(course, name, "draft").keys()


def _on_holds(course: Course, name: str) -> list[str]:
    holds, who = holds_of(course, name), People(course).label
    anew = "Import a new download with its worksheet, or"
    wordings = {
        _DRAFT: ("These are drafts in Moodle, so their marks are held back", "To let one count"),
        _ABSENT: (
            "These submitted in Moodle, but we lack their work, so their totals are empty",
            f"{anew} to count it as missing",
        ),
        _NEWER: (
            "These have later work in Moodle than here, so their marks are held back",
            f"{anew} to let ours count",
        ),
    }
    notes = []
    for reason, (what, how) in wordings.items():
        if held := [who(student) for student in holds if reason in holds[student]]:
            notes.append(f"{what}: {', '.join(held)}. {how}: autograder accept {name} STUDENT")
    return notes


def _draft_rows(sheet: Sheet) -> set[int]:
    statuses = sheet.under("Status")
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
    records, drafts = Imports(course, name).records, _draft_rows(sheet)
    sources = _sources(course, name, rows)
    holds = {
        source: Hold(_DRAFT, records[source].digest)
        for student, source in sources.items()
        if source in records and rows[student] in drafts
    }
    set_holds(course, name, "draft", holds, among=set(sources.values()) & set(imported))


def _sources(course: Course, name: str, rows: dict[str, int]) -> dict[str, str]:
    """Whose work each student's row speaks of. It says nothing of another member's own work."""
    given = Copies(course, name).given
    sources = {student: given[student].source if student in given else student for student in rows}
    return {s: source for s, source in sources.items() if source == s or source not in rows}


def _hold_absent(
    course: Course, name: str, sheet: Sheet, rows: dict[str, int], is_latest: bool
) -> None:
    if not (statuses := sheet.under("Status")):
        return
    submitters, times = set(course.students(name)), sheet.under("Last modified (submission)")
    holds = {
        student: Hold(_ABSENT, times.get(row, ""))
        for student, row in rows.items()
        if student not in submitters and statuses[row].lower().startswith("submitted")
    }
    set_holds(course, name, ABSENT, holds, among=rows if is_latest else ())


def _hold_outdated(
    course: Course, name: str, sheet: Sheet, rows: dict[str, int], zone: str | None
) -> None:
    times, records = submission_times(sheet, zone), Imports(course, name).records
    untimed, holds = stored_holds(course, name, UNTIMED), {}
    for student, source in _sources(course, name, rows).items():
        listed, record = times.get(rows[student]), records.get(source)
        if not (record and isinstance(listed, datetime)):
            continue
        if record.system == "moodle" and record.order:  # two worksheets' clocks, in whatever zone
            is_later = listed.replace(tzinfo=UTC).timestamp() > record.order
        elif time := submission_time(course, name, student):
            is_later = to_utc(listed, zone) > time
        else:
            imported = untimed[source].imported if source in untimed else ""
            is_later = bool(imported) and to_utc(listed, zone) > datetime.fromisoformat(imported)
        if is_later:
            holds[source] = Hold(_NEWER, str(listed))
    set_holds(course, name, NEWER, holds, among=())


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
