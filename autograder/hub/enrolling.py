"""Who a hub's user is in the course, and when their work is due. Neither needs the lock."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.course.folder import Course
from autograder.course.people import People, stored_ids
from autograder.errors import KitError
from autograder.files import digest
from autograder.sheets.enrolment import enrol
from autograder.sheets.names import folder_name
from autograder.sheets.roster import Person
from autograder.stored import store, stored

FORMAT = 1

_MADE_SAFE = re.compile(r".*\.hub-[0-9a-f]{12}")
_STUDENTS, _ASSIGNMENTS = api.Student.__table__, api.Assignment.__table__
_SUBMISSIONS = api.SubmittedAssignment.__table__


def safe_id(hub_name: str) -> str:
    """No two names give the same, even on a disk that ignores case."""
    safe = folder_name(hub_name).lower()
    if safe == hub_name and not _MADE_SAFE.fullmatch(safe):
        return safe
    return f"{safe[:40]}.hub-{digest({hub_name: b''})[:12]}"


def _spellings(student: str, keys: set[str]) -> set[str]:
    """A hub puts its names in small letters, and a roster may not."""
    if _MADE_SAFE.fullmatch(student):  # from a hub's own spelling, and the id is nobody's name
        return keys - {student}
    return keys | {key.lower() for key in keys}


def claim(course: Course, student: str, hub_name: str) -> str:
    """The first of the hub's names to fit them. One person's id may be another's username."""
    path = course.root / "imports" / "hub-names.json"
    with stored(path, FORMAT, "Delete it.") as file:
        names: dict[str, str] = dict(file.get("names", {}))
    if student not in names:
        names[student] = hub_name
        store(path, FORMAT, {"names": names})
    return names[student]


def enrol_newcomers(course: Course, hub_names: Collection[str]) -> None:
    """Hold the course's lock."""
    known = People(course).everyone
    people = [
        Person(-1, {"username": name} | (known[new].ids if new in known else {}), "", "", new)
        for name, new in ((name, safe_id(name)) for name in hub_names)
    ]
    enrol(course, "", people)


class Lookup:
    """Single rows of the gradebook. Opening it as nbgrader does would cost more than a request."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._engine = sql.create_engine(course.db_url, poolclass=sql.NullPool)

    def _rows(self, query: Any) -> list[Any]:
        if self._course.lacks_gradebook:
            return []
        try:
            with self._engine.connect() as connection:
                return list(connection.execute(query))
        except sql.exc.DatabaseError as error:
            raise KitError(f"The gradebook could not be read: {error.orig}.") from None

    def students_called(self, hub_name: str) -> set[str]:
        """By id, username or email."""
        keys: dict[str, set[str]] = defaultdict(set)
        for student, email in self._rows(sql.select(_STUDENTS.c.id, _STUDENTS.c.email)):
            keys[student] |= {student, email or ""}
        for student, ids in stored_ids(self._course).items():
            if student in keys:
                keys[student] |= {ids.get("username", ""), ids.get("email", "")}
        return {student for student, its in keys.items() if hub_name in _spellings(student, its)}

    def deadlines(self, name: str, students: Collection[str]) -> dict[str, datetime]:
        """With their extensions. There are none if the assignment has no due date."""
        theirs = _SUBMISSIONS.c.student_id.in_(students)
        rows = self._rows(
            sql.select(_ASSIGNMENTS.c.duedate, _SUBMISSIONS.c.student_id, _SUBMISSIONS.c.extension)
            .outerjoin(_SUBMISSIONS, (_SUBMISSIONS.c.assignment_id == _ASSIGNMENTS.c.id) & theirs)
            .where(_ASSIGNMENTS.c.name == name, _ASSIGNMENTS.c.duedate.is_not(None))
        )
        if not rows:
            return {}
        due = rows[0].duedate.replace(tzinfo=UTC)
        own = {student: due + extension for _, student, extension in rows if extension}
        return {student: own.get(student, due) for student in students}
