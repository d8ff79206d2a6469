"""Courses from when each assignment had a roster of its own."""

import json
from contextlib import suppress
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.holds import LATE, Hold, set_holds
from autograder.course.imports import Imports
from autograder.course.unplaced import Stray, store_strays
from autograder.errors import KitError
from autograder.files import save
from autograder.lms.attempts import ONLY_LATE
from autograder.lms.strays import named_by
from autograder.sheets.enrolment import course_roster, enrol


def migrate(course: Course) -> None:
    for file in old_files(course):
        _migrate(course, file.parent.name, file)


def old_files(course: Course) -> list[Path]:
    """Oldest first, since a later sheet adds to an earlier."""
    old = []
    for file in course.root.glob("imports/*/imported.json"):
        with suppress(ValueError, LookupError, TypeError):  # whoever needs it will say so
            content = json.loads(file.read_bytes())
            if content["format"] == 1 and isinstance(content["unplaced"], list):
                old.append(file)
    return sorted(old, key=lambda file: file.stat().st_mtime)


def _migrate(course: Course, name: str, file: Path) -> None:
    imports, content, people = Imports(course, name), file.read_bytes(), []
    save(file.with_name("imported.1.json"), content)
    with suppress(KitError):  # a sheet that contradicts another is refused when it is next used
        roster = course_roster(course, name, imports.sheet_to_use(None))
        people = roster.people
        enrol(course, name, people, roster.is_whole)
    submitters = set(course.students(name))
    absent = [person for person in people if person.student not in submitters]
    unplaced = json.loads(content)["unplaced"]
    store_strays(course, name, [Stray(f, "", tuple(sorted(named_by(f, absent)))) for f in unplaced])
    late = {s: Hold(ONLY_LATE, it.digest) for s, it in imports.records.items() if it.late_flag}
    set_holds(course, name, LATE, late)
    imports.save()  # last, so that a migration that was stopped is done again
