"""Bring an assignment's ledger from an earlier format to today's. Nothing else knows of those."""

import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.course.folder import Course
from autograder.course.readable_folders import surroundings_digest
from autograder.course.source import saved_files, source_digest
from autograder.errors import KitError
from autograder.files import digest, with_plain_newlines
from autograder.marks import Status

from .tables import HISTORY, HISTORY_FORMAT, LEDGER, LEDGER_FORMAT, UNKNOWN, Kept, work_digest


def back_up_if_older(course: Course, db: Any) -> None:
    """Before any table is altered."""
    if not sql.inspect(db.connection()).has_table(LEDGER.name):
        return
    formats = set(db.scalars(sql.select(LEDGER.c.format).distinct()))
    if max(formats, default=0) > LEDGER_FORMAT:
        raise KitError("A newer kit has graded this course. Upgrade this one.")
    if formats - {LEDGER_FORMAT}:
        course.back_up_gradebook(f"before-format-{LEDGER_FORMAT}")


def migrate(course: Course, gradebook: Any, name: str) -> None:
    db = gradebook.db
    older = LEDGER.select().filter_by(assignment=name).where(LEDGER.c.format < LEDGER_FORMAT)
    if not (rows := db.execute(older).all()):
        return
    sources, surroundings = _todays_digests(course, name), surroundings_digest(course, name)
    for row in rows:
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
        db.execute(LEDGER.update().filter_by(assignment=name, student=row.student), values)
    db.commit()


def _todays_digests(course: Course, name: str) -> dict[tuple[int, str], str]:
    """Earlier digests kept line endings, and format 1's left out headers, footers and autotests."""
    if name not in course.assignments():
        return {}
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
