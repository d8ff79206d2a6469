"""Marks in nbgrader's gradebook, and beside them our ledger of what was graded from what."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import cache
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from autograder.checks.results import Checks
from autograder.course.folder import Course, released_assignment
from autograder.errors import KitError
from autograder.marks import Automatic, CellMark, Late, NotebookMarks, Status
from autograder.model import Result, unpacked

from .lateness import Lateness
from .tables import HISTORY, LEDGER, LEDGER_FORMAT, Entry, Kept

_STUDENTS, _SUBMISSIONS = api.Student.__table__, api.SubmittedAssignment.__table__
_NOTEBOOKS, _GRADES = api.SubmittedNotebook.__table__, api.Grade.__table__
_COMMENTS = api.Comment.__table__
_LISTS = ("notes", "doubts", "kept")  # these are stored as JSON

ById = dict[str, Any]  # of nbgrader's tables, by the id of a cell or the name of a notebook


@cache
def _query(columns: tuple[Any, ...], keys: tuple[str, ...]) -> Any:
    """Building a query costs more than running it."""
    return sql.select(*columns).filter_by(**{key: sql.bindparam(key) for key in keys})


@cache
def _query_of_cells(table: sql.Table, cells: tuple[str, ...]) -> Any:
    """Naming the cells lets the database use its index, so this stays quick in a big class."""
    named = table.c.cell_id.in_([sql.literal(cell) for cell in cells])
    return sql.select(table).where(table.c.notebook_id == sql.bindparam("notebook"), named)


@cache
def _update(table: sql.Table, keys: tuple[str, ...]) -> Any:
    return table.update().filter_by(**{key: sql.bindparam(f"its_{key}") for key in keys})


_insert = cache(sql.insert)


class Book:
    """One assignment's part of the gradebook. Nothing is stored until `commit`."""

    def __init__(self, course: Course, gradebook: Any, name: str) -> None:
        self.course, self.name, self.gradebook, self.db = course, name, gradebook, gradebook.db()
        self.reload()
        self.have_table(LEDGER)
        self.have_table(HISTORY)

    def reload(self) -> None:
        """Read the cells and the rules for lateness, which may change while a book is open."""
        assignment = released_assignment(self.gradebook, self.name)
        self.course.reload()
        self._id, self._lateness = assignment.id, Lateness(self.course, self.gradebook, assignment)
        self._notebook_ids = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self._graded, self._commented = {}, {}
        for notebook in assignment.notebooks:
            graded = notebook.grade_cells + notebook.task_cells
            commented = notebook.solution_cells + notebook.task_cells
            self._graded[notebook.name] = {cell.id: (cell.name, cell.max_score) for cell in graded}
            self._commented[notebook.name] = {cell.id: cell.name for cell in commented}
        self.points = sum(p for cells in self._graded.values() for _, p in cells.values())

    def grade_cell(self, notebook: str, name: str) -> tuple[str, float]:
        """Its id in the gradebook, and its points."""
        for key, (cell, points) in self._graded.get(notebook, {}).items():
            if cell == name:
                return key, points
        raise KitError(f"The gradebook has no {name} yet. Run: autograder grade {self.name}")

    def grade_cells(self) -> list[str]:
        return [key for cells in self._graded.values() for key in cells]

    def comment_cell(self, notebook: str, name: str | None) -> str | None:
        return next((key for key, cell in self._commented[notebook].items() if cell == name), None)

    def have_table(self, table: sql.Table) -> None:
        table.create(self.db.connection(), checkfirst=True)
        self.commit()

    def commit(self) -> None:
        self.db.commit()

    def people(self, among: Collection[str] | None = None) -> dict[str, tuple[str, str, str]]:
        """Each one's first name, last name and email."""
        query = sql.select(*_STUDENTS.c["id", "first_name", "last_name", "email"])
        rows = self._rows_among(query, _STUDENTS.c.id, among)
        return {key: (first or "", last or "", email or "") for key, first, last, email in rows}

    def entries(self, among: Collection[str] | None = None) -> dict[str, Entry]:
        query = sql.select(*LEDGER.c["student", *Entry._fields]).filter_by(assignment=self.name)
        entries = {}
        for student, *fields in self._rows_among(query, LEDGER.c.student, among):
            entry = Entry(*fields)
            notes, doubts, kept = (json.loads(getattr(entry, name) or "[]") for name in _LISTS)
            entries[student] = entry._replace(
                status=Status(entry.status),
                notes=notes,
                doubts=tuple(doubts),
                kept=tuple(Kept(*mark) for mark in kept),
            )
        return entries

    def checks(self, **only: str) -> Iterator[tuple[str, Checks]]:
        """Everyone's, or with `student=`, only theirs."""
        rows = self._rows(LEDGER.c.student, LEDGER.c.checks, assignment=self.name, **only)
        for student, data in rows:
            yield student, unpacked(data)

    def enter(self, student: str, entry: Entry, checks: bytes | None = None) -> None:
        """Write a student's line of the ledger. With no packed `checks`, the stored ones stay."""
        key = {"assignment": self.name, "student": student}
        values = entry._asdict() | {name: json.dumps(getattr(entry, name)) for name in _LISTS}
        values["format"] = LEDGER_FORMAT
        if checks is not None:
            values["checks"] = checks
        if not self._set(LEDGER, values, **key):
            self.add_rows(LEDGER, [key | values])

    def add_rows(self, table: sql.Table, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.db.execute(_insert(table), rows)

    def _set(self, table: sql.Table, values: dict[str, Any], **where: Any) -> bool:
        """Say whether there was such a row."""
        keys = {f"its_{key}": value for key, value in where.items()}
        return bool(self.db.execute(_update(table, tuple(where)), values | keys).rowcount)

    def _rows_among(self, query: Any, column: Any, among: Collection[str] | None) -> Any:
        if among is None:
            return self.db.execute(query)
        query = query.where(column == sql.bindparam("key"))
        return [row for key in among for row in self.db.execute(query, {"key": key})]

    def _rows(self, *columns: Any, **where: Any) -> Any:
        return self.db.execute(_query(columns, tuple(where)), where)

    def _find_or_add(self, table: Any, **key: Any) -> Any:
        found = self._rows(table.c.id, **key).scalar()
        return found or self.db.execute(_insert(table), key).inserted_primary_key[0]

    def _of_cells(self, table: Any, notebook_id: str, cells: Iterable[str]) -> ById:
        found = self.db.execute(_query_of_cells(table, tuple(cells)), {"notebook": notebook_id})
        return {row.cell_id: row for row in found.all()}

    def _submitted(self, student: str) -> tuple[Any, ById]:
        submission = self._rows(_SUBMISSIONS, assignment_id=self._id, student_id=student).first()
        notebooks = {
            name: self._rows(_NOTEBOOKS, notebook_id=key, assignment_id=submission.id).first()
            for name, key in (self._notebook_ids.items() if submission else ())
        }
        return submission, {name: row for name, row in notebooks.items() if row}

    def store(self, result: Result, submitted_at: datetime | None) -> None:
        """Store automatic marks. Manual marks, extra credit and comments are left alone."""
        self._find_or_add(_STUDENTS, id=result.student)
        key = self._find_or_add(_SUBMISSIONS, assignment_id=self._id, student_id=result.student)
        self._set(_SUBMISSIONS, {"timestamp": submitted_at}, id=key)
        for name, graded in result.notebooks.items():
            notebook = self._find_or_add(
                _NOTEBOOKS, notebook_id=self._notebook_ids[name], assignment_id=key
            )
            old, grades = self._of_cells(_GRADES, notebook, self._graded[name]), {}
            for cell, (grade_id, _) in self._graded[name].items():
                score, was = graded.scores[grade_id], old.get(cell)
                by_hand = was is not None and was.manual_score is not None
                waiting = was.needs_manual_grade if was and by_hand else score is None
                grades[cell] = {"auto_score": score, "needs_manual_grade": waiting}
            self._put(_GRADES, notebook, old, grades)
            comments = {
                cell: {"auto_comment": "No response." if grade_id in graded.unanswered else None}
                for cell, grade_id in self._commented[name].items()
            }
            self._put(_COMMENTS, notebook, self._of_cells(_COMMENTS, notebook, comments), comments)

    def _put(self, table: Any, notebook: str, old: ById, new: ById) -> None:
        added = [
            v | {"cell_id": c, "notebook_id": notebook} for c, v in new.items() if c not in old
        ]
        changed = [values | {"its_id": old[c].id} for c, values in new.items() if c in old]
        self.add_rows(table, added)
        if changed:
            self.db.execute(_update(table, ("id",)), changed)

    def automatic(self, student: str) -> Automatic:
        return {
            (name, self._graded[name][cell][0]): grade.auto_score
            for name, row in self._submitted(student)[1].items()
            for cell, grade in self._of_cells(_GRADES, row.id, self._graded[name]).items()
        }

    def withdraw(self, student: str) -> None:
        """Earlier automatic marks were for other files, so they no longer count."""
        theirs = _SUBMISSIONS.update().filter_by(assignment_id=self._id, student_id=student)
        self.db.execute(theirs, {"timestamp": None})
        for row in self._submitted(student)[1].values():
            grades = _GRADES.update().filter_by(notebook_id=row.id)
            self.db.execute(grades, {"auto_score": None})
            self.db.execute(grades.filter_by(manual_score=None), {"needs_manual_grade": True})

    def set_automatic(self, mark: CellMark, score: float) -> None:
        self.db.execute(_GRADES.update().filter_by(id=mark.row_id), {"auto_score": score})

    def flag(self, mark: CellMark, on: bool) -> None:
        """Have the Formgrader ask for another look at a mark, or stop asking."""
        on = on or mark.score is None
        if mark.flagged != on:
            self.db.execute(_GRADES.update().filter_by(id=mark.row_id), {"needs_manual_grade": on})

    def marks(self, student: str) -> dict[str, NotebookMarks]:
        """A student's marks as the gradebook has them, with the late penalty brought up to date."""
        submission, notebooks = self._submitted(student)
        by_notebook, late = {}, self._lateness.of(submission)
        for name, row in notebooks.items():
            grades = self._of_cells(_GRADES, row.id, self._graded[name])
            marks = {
                g: _mark(grades.get(c), points) for c, (g, points) in self._graded[name].items()
            }
            rows = self._of_cells(_COMMENTS, row.id, self._commented[name])
            found = {self._commented[name][cell]: comment for cell, comment in rows.items()}
            written = {cell: c.manual_comment for cell, c in found.items() if c.manual_comment}
            comments = {cell: c.auto_comment or "" for cell, c in found.items()} | written
            graded = NotebookMarks(marks, comments, written, 0, {})
            penalty = self._lateness.penalty(student, graded.earned, late)
            if penalty != row.late_submission_penalty:
                self._set(_NOTEBOOKS, {"late_submission_penalty": penalty}, id=row.id)
            by_notebook[name] = graded._replace(penalty=penalty or 0)
        return by_notebook

    def late(self, student: str) -> Late | None:
        found = self._rows(_SUBMISSIONS, assignment_id=self._id, student_id=student)
        return self._lateness.of(found.first())

    def stored_penalties(self) -> dict[str, float]:
        """By student, as they were when their marks were last read."""
        student, penalty = _SUBMISSIONS.c.student_id, _NOTEBOOKS.c.late_submission_penalty
        query = (
            sql.select(student, sql.func.sum(penalty))
            .join_from(_SUBMISSIONS, _NOTEBOOKS, _NOTEBOOKS.c.assignment_id == _SUBMISSIONS.c.id)
            .where(_SUBMISSIONS.c.assignment_id == self._id)
            .group_by(student)
        )
        return {who: taken or 0 for who, taken in self.db.execute(query)}


@contextmanager
def open_book(course: Course, name: str) -> Iterator[Book]:
    with course.lock(), course.gradebook() as gradebook:
        yield Book(course, gradebook, name)


@contextmanager
def book_to_read(course: Course, name: str) -> Iterator[Book]:
    """While another command is changing the course, this is a snapshot."""
    with ExitStack() as stack:
        try:
            stack.enter_context(course.lock(0))
        except KitError:
            course = stack.enter_context(course.snapshot())
            stack.enter_context(course.lock())
        yield Book(course, stack.enter_context(course.gradebook()), name)


def _mark(grade: Any, points: float) -> CellMark:
    if grade is None:
        return CellMark(points)
    scores = grade.auto_score, grade.manual_score, grade.extra_credit
    return CellMark(points, *scores, bool(grade.needs_manual_grade), grade.id, grade.cell_id)
