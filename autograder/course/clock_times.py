"""Due dates and submission times that named no zone. They are always in the course's.

Each is kept as the clock showed it, and is read again if that zone changes. Hold the course's lock.
"""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from autograder.errors import KitError
from autograder.files import save
from autograder.stored import store, stored

from . import timestamps
from .copies import Copies
from .deadlines import days_late, deadline, lms_deadlines, move_due
from .folder import Course, find_assignment
from .time_zone import (
    checked,
    choose_zone,
    course_zone,
    given_zone,
    shown,
    store_zone,
    to_local,
    to_utc,
    zone_name,
)

FORMAT = 1
DUE = "due date"  # no imported id has a space
UNSURE = "due date from before"  # we cannot tell whether it was meant in the zone of that time


class Reading(NamedTuple):
    clock: datetime  # with an offset, if it was not read in the course's zone
    utc: datetime


Readings = dict[str, dict[str, Reading]]  # by assignment, then `DUE` or whoever handed work in


def _file(course: Course) -> Path:
    return course.root / "imports" / "clock-times.json"


def _load(course: Course) -> Readings:
    with stored(_file(course), FORMAT, "Delete it, and give the due dates again.") as file:
        return {
            name: {key: Reading(*map(datetime.fromisoformat, it)) for key, it in theirs.items()}
            for name, theirs in file.get("times", {}).items()
        }


def _save(course: Course, readings: Readings) -> None:
    times = {
        name: {key: list(map(str, reading)) for key, reading in theirs.items()}
        for name, theirs in readings.items()
    }
    if times:
        store(_file(course), FORMAT, {"times": times})


def note_readings(course: Course, name: str, new: dict[str, Reading], zone: str | None) -> None:
    """`zone` is the one that they were read in."""
    readings, ours = _load(course), zone == course_zone(course)
    for key, (clock, utc) in new.items():
        fixed = clock.tzinfo or not ours
        readings.setdefault(name, {})[key] = Reading(to_local(utc, "UTC") if fixed else clock, utc)
    _save(course, readings)


def use_zone(course: Course, given: str | None) -> list[str]:
    """Before a command stores times. The first zone given becomes the course's. Return notes."""
    known = given_zone(course.root)
    if given and not known:
        return set_zone(course, given)
    notes = _read_again(course, course_zone(course))  # the course may be on another machine now
    if given and given != known:
        notes.append(
            f"{given} was used only this once, and the course's zone is still {known}. "
            f"To change it: autograder timezone {given}"
        )
    return notes


def may_move_times(course: Course, given: str | None) -> bool:
    """Whether `use_zone` could change any that are stored."""
    if given and not given_zone(course.root):
        return True
    zone = course_zone(course)
    readings = (reading for theirs in _load(course).values() for reading in theirs.values())
    return any(to_utc(clock, zone) != utc for clock, utc in readings)


def set_zone(course: Course, zone: str) -> list[str]:
    """Say which times have moved."""
    before = course_zone(course)
    store_zone(course, checked(zone))
    notes, readings = _read_again(course, before), _load(course)
    with course.gradebook() as gradebook:
        for assignment in gradebook.assignments:
            name, due = assignment.name, assignment.duedate
            ours = readings.get(name, {}).get(DUE)
            if due and not (ours and ours.utc == due) and shown(due, before) != shown(due, zone):
                theirs = readings.setdefault(name, {})
                if UNSURE not in theirs or theirs[UNSURE].utc != due:
                    theirs[UNSURE] = Reading(to_local(due, before), due)
                notes.append(
                    f"{name} is due at {shown(due, zone)}, which was set before the course had "
                    f"this zone. Confirm or correct it with: autograder due {name} WHEN"
                )
    _save(course, readings)
    return notes


def hanging_on_the_due_date(course: Course, name: str) -> list[str]:
    """Those whose time is in the course's zone, and whose lateness an unsure due date decides."""
    readings, zone = _load(course).get(name, {}), course_zone(course)
    if UNSURE not in readings:
        return []
    clock, due = readings[UNSURE]
    with course.gradebook() as gradebook:
        assignment = find_assignment(gradebook, name)
        if not assignment or assignment.duedate != due:
            return []
        if DUE in readings and readings[DUE].utc == due:  # it has been confirmed
            return []
        extensions = {work.student_id: work.extension for work in assignment.submissions}
    dues, copies = (due, to_utc(clock.replace(tzinfo=None), zone)), Copies(course, name)
    hanging = []
    for student in course.students(name):
        if reading := readings.get(copies.source_for(student)):
            untils = (deadline(it, extensions.get(student), zone) for it in dues)
            if len({days_late(until, reading.utc, zone) for until in untils}) > 1:
                hanging.append(student)
    return hanging


def _read_again(course: Course, before: str | None) -> list[str]:
    zone, readings, notes = course_zone(course), _load(course), []
    for name, theirs in readings.items():
        moved = {key: to_utc(clock, zone) for key, (clock, _) in theirs.items()}
        moved = {key: utc for key, utc in moved.items() if utc != theirs[key].utc}
        if moved:
            with course.gradebook() as gradebook, lms_deadlines(course, name, gradebook):
                assignment = find_assignment(gradebook, name)
                if DUE in moved and assignment and assignment.duedate == theirs[DUE].utc:
                    move_due(assignment, moved[DUE], before, zone)
                    notes.append(f"{name} is now due at {shown(moved[DUE], zone)}.")
        work = {key: (theirs[key].utc, utc) for key, utc in moved.items() if key != DUE}
        if work and _stamp_again(course, name, work):
            notes.append(
                f"The submission times of {name} were read again, in {zone_name(zone)}. "
                f"Run: autograder grade {name}"
            )
        theirs |= {key: theirs[key]._replace(utc=utc) for key, utc in moved.items()}
    _save(course, readings)
    return notes


def _stamp_again(course: Course, name: str, moved: dict[str, tuple[datetime, datetime]]) -> bool:
    """Only where the time is still the one that we wrote. Say whether any was."""
    copies, changed = Copies(course, name), False
    for source, (old, new) in moved.items():
        holders = [student for student, copy in copies.given.items() if copy.source == source]
        folders = [course.folder("submitted", name, student) for student in holders or [source]]
        for path in (folder / timestamps.FILE for folder in [*folders, copies.original(source)]):
            if path.is_file() and path.read_bytes() == timestamps.stamp(old):
                save(path, timestamps.stamp(new))
                changed = True
    return changed


def set_due(course: Course, name: str, when: str, given: str | None) -> tuple[str, list[str]]:
    """Store the due date. Return how it was read, and any notes."""
    course.source(name)
    zone = choose_zone(course, given)
    try:
        moment = datetime.fromisoformat(when)
        if ":" not in when:
            moment = moment.replace(hour=23, minute=59, second=59)
        due = to_utc(moment, zone)
    except (ValueError, OverflowError):
        raise KitError(f'{when!r} is not a time. Write it like "2027-03-04 17:00".') from None
    with course.lock():
        # Whatever is said of the date that this replaces would only mislead.
        notes = [note for note in use_zone(course, given) if not note.startswith(f"{name} is ")]
        with course.gradebook() as gradebook:
            assignment, ours = gradebook.update_or_create_assignment(name), course_zone(course)
            with lms_deadlines(course, name, gradebook):
                move_due(assignment, due, ours, ours)
        note_readings(course, name, {DUE: Reading(moment, due)}, zone)
    return f"{moment}{'' if moment.tzinfo else f' in {zone_name(zone)}'} ({due} UTC)", notes
