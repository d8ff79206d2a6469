"""Bring our tables in the gradebook from an earlier format to today's."""

import json
import re
import zlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.exc import DatabaseError

from autograder.course.folder import Course
from autograder.course.readable_folders import surroundings_digest
from autograder.course.source import saved_files, source_digest
from autograder.errors import KitError
from autograder.files import digest, with_plain_newlines
from autograder.gradebook.tables import (
    HISTORY,
    HISTORY_FORMAT,
    LEDGER,
    LEDGER_FORMAT,
    UNKNOWN,
    Kept,
    work_digest,
)
from autograder.marks import Status


def is_old(course: Course) -> bool:
    """It only reads, where opening the gradebook with nbgrader might write."""
    url = sql.make_url(course.db_url)
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():
        return False
    try:
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            return bool(_old_assignments(course, connection) or _missing_columns(connection))
    except DatabaseError as error:
        raise KitError(
            f"The gradebook could not be used: {error.orig}. What was stored before is kept. "
            "Put that right, and run the command again."
        ) from None


def migrate(course: Course) -> None:
    if not is_old(course):
        return
    with course.gradebook() as gradebook:
        db = gradebook.db
        for column in _missing_columns(db.connection()):
            db.execute(sql.text(f"ALTER TABLE {column.table.name} ADD {column.name} {column.type}"))
        HISTORY.create(db.connection(), checkfirst=True)
        for name in _old_assignments(course, db.connection()):
            _migrate_rows(course, gradebook, name)
        db.commit()


def _missing_columns(connection: sql.Connection) -> list[sql.Column[Any]]:
    database, missing = sql.inspect(connection), []
    for table in (LEDGER, HISTORY):
        if database.has_table(table.name):
            present = {column["name"] for column in database.get_columns(table.name)}
            missing += [column for column in table.columns if column.name not in present]
    return missing


def _old_assignments(course: Course, connection: sql.Connection) -> list[str]:
    """One whose source is away waits for it, since its digests can only be made from that."""
    if not sql.inspect(connection).has_table(LEDGER.name):
        return []
    rows = connection.execute(sql.select(LEDGER.c.assignment, LEDGER.c.format).distinct()).all()
    if any(row.format > LEDGER_FORMAT for row in rows):
        raise KitError("A newer kit has graded this course. Upgrade this one.")
    old = {row.assignment for row in rows if row.format < LEDGER_FORMAT}
    return [name for name in course.assignments() if name in old]


def _migrate_rows(course: Course, gradebook: Any, name: str) -> None:
    db = gradebook.db
    older = LEDGER.select().filter_by(assignment=name).where(LEDGER.c.format < LEDGER_FORMAT)
    sources, surroundings = _todays_digests(course, name), surroundings_digest(course, name)
    for row in db.execute(older).all():
        if row.format == 1:
            _hold_listed_marks(gradebook, row)
        kept = _kept(db, row)
        values = {
            "format": LEDGER_FORMAT,
            "source": sources.get((row.format, row.source), row.source),
            "surroundings": row.surroundings or surroundings,
            "kept": json.dumps(kept),
            "work": _work(course, row) if kept or row.accepted else "",
        }
        if row.format == 1 and row.checks:
            values["checks"] = _with_errors_named(row.checks)
        db.execute(LEDGER.update().filter_by(assignment=name, student=row.student), values)


def _with_errors_named(stored: bytes) -> bytes:
    """A step of format 1 has its error only in words, and "Start" where there was no call."""
    questions = json.loads(zlib.decompress(stored))
    for checks in questions.values():
        for check in checks:
            for step in check.get("steps", []):
                call, outcome = step[:2]
                raised = re.match(r"raised (\w+)", outcome)
                step[0] = "" if call == "Start" else call
                step.append(raised[1] if raised else "")
    return zlib.compress(json.dumps(questions).encode(), 1)


def _todays_digests(course: Course, name: str) -> dict[tuple[int, str], str]:
    """Earlier digests kept line endings, and format 1's left out headers, footers and autotests."""
    saved = saved_files(course, name)
    forms = with_plain_newlines(saved), saved
    earlier = [(1, digest(files)) for files in forms]
    earlier += [(2, source_digest(course, files)) for files in forms]
    return dict.fromkeys(earlier, source_digest(course, forms[0]))


def _work(course: Course, row: Any) -> str:
    files = course.submission(row.assignment, row.student).files
    return work_digest(files) if digest(files) == row.files else ""


def _lines_of(row: Any) -> Any:
    return HISTORY.select().filter_by(assignment=row.assignment, student=row.student)


def _kept(db: Any, row: Any) -> list[Kept]:
    """Format 2 has them in its history. Those that still stand are in the notes too."""
    query = _lines_of(row).where(HISTORY.c.why.startswith("kept by --never-lower"))
    lines = db.execute(query.order_by(HISTORY.c.number))
    latest = {(line.notebook, line.cell): line.automatic for line in lines}
    notes = json.loads(row.notes or "[]")
    return [
        Kept(notebook, cell, score)
        for (notebook, cell), score in latest.items()
        if any(note.startswith(f"{cell} keeps {score:g},") for note in notes)
    ]


def _hold_listed_marks(gradebook: Any, row: Any) -> None:
    """Format 1 had no history. It listed the cells whose answers had changed since marking."""
    db, key = gradebook.db, {"assignment": row.assignment, "student": row.student}
    query = "SELECT doubts FROM autograder_ledger WHERE assignment=:assignment AND student=:student"
    listed = json.loads(db.scalar(sql.text(query), key) or "[]")
    if not listed or db.execute(_lines_of(row)).first():
        return
    for grade in db.query(api.Grade).filter(api.Grade.cell_id.in_(listed)):
        if grade.student.id == row.student and grade.needs_manual_grade:
            line = {
                "format": HISTORY_FORMAT,
                "at": datetime.now(UTC).replace(tzinfo=None, microsecond=0),
                "why": f"recorded from the gradebook; {Status.ANSWER_CHANGED}",
                "notebook": grade.notebook.name,
                "cell": grade.name,
                "automatic": grade.auto_score,
                "manual": grade.manual_score,
                "extra": grade.extra_credit or None,
                "answer": UNKNOWN,
                "stale": Status.ANSWER_CHANGED,
            }
            db.execute(HISTORY.insert(), key | line)
