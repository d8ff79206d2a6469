"""Courses from when each assignment had a roster of its own."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.clock_times import Reading, note_readings
from autograder.course.folder import Course
from autograder.course.holds import LATE, Hold, set_holds
from autograder.course.time_zone import course_zone, to_utc
from autograder.course.unplaced import Stray, store_strays
from autograder.errors import KitError
from autograder.files import save

from .attempts import ONLY_LATE
from .enrolment import course_roster, enrol
from .records import Imports


def migrate_imports(course: Course) -> None:
    if _old_files(course):
        with course.lock():
            for file in _old_files(course):
                _migrate(course, file.parent.name, file)


def _old_files(course: Course) -> list[Path]:
    """Oldest first, since a later sheet adds to an earlier."""
    old = []
    for file in course.root.glob("imports/*/imported.json"):
        with suppress(ValueError, LookupError, TypeError):  # whoever needs it will say so
            content = json.loads(file.read_bytes())
            old += [file] * (content["format"] == 1 and isinstance(content["unplaced"], list))
    return sorted(old, key=lambda file: file.stat().st_mtime)


def _migrate(course: Course, name: str, file: Path) -> None:
    imports, content, zone = Imports(course, name), file.read_bytes(), course_zone(course)
    save(file.with_name("imported.1.json"), content)
    with suppress(KitError):  # a sheet that contradicts another is refused when it is next used
        roster = course_roster(course, name, imports.sheet_to_use(None))
        enrol(course, name, roster.people, roster.is_whole)
    store_strays(course, name, [Stray(path) for path in json.loads(content)["unplaced"]])
    late, times = {}, {}
    for source, record in imports.records.items():
        if record.late_flag:
            late[source] = Hold(ONLY_LATE, record.digest)
        if record.order and record.system in ("blackboard", "brightspace", "moodle"):
            clock = datetime.fromtimestamp(record.order, UTC).replace(tzinfo=None)
            times[source] = Reading(clock, to_utc(clock, zone))
    set_holds(course, name, LATE, late)
    note_readings(course, name, times, zone)
    imports.save()  # last, so that a migration that was stopped is done again
