"""The desk's reading and writing of the gradebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from autograder.course.folder import Course
from autograder.course.groups import groups_of
from autograder.course.holds import holds_of
from autograder.errors import KitError
from autograder.gradebook.book import Book
from autograder.gradebook.class_marks import MarkSheet
from autograder.gradebook.history import History
from autograder.gradebook.members import copy_to
from autograder.gradebook.questions import Markable
from autograder.gradebook.review import settle
from autograder.gradebook.rubric import Given, Rubric
from autograder.gradebook.rubrics import RUBRICS, rubric_of, store_rubric
from autograder.marks import CellMark, Key, Mark, NotebookMarks, Status, figure, label, marked_score
from autograder.model import Master

from .pending import PendingFeedback

PATIENCE = 20  # seconds to wait for another writer, who may be changing a whole class's rubric
_TO_ALL = "Accepting gives the marks below to every member."

_GRADES, _COMMENTS = api.Grade.__table__, api.Comment.__table__
_NOTEBOOKS, _SUBMISSIONS = api.SubmittedNotebook.__table__, api.SubmittedAssignment.__table__


class Entered(NamedTuple):
    """One student's mark and comment for one question."""

    mark: CellMark
    written: str
    comment_id: str | None

    @property
    def is_waiting(self) -> bool:
        return self.mark.score is None or self.mark.flagged


class Held(NamedTuple):
    """What `accept` would settle for a student, and the marks that it would let stand."""

    reasons: list[str]
    cells: dict[Key, CellMark]


class Marking:
    def __init__(self, course: Course, gradebook: Any, master: Master, marker: str) -> None:
        self._course, self._marker = course, marker
        self.book = Book(course, gradebook, master.name)
        self.history = History(self.book, master)
        self.book.have_table(RUBRICS)
        self.feedback = PendingFeedback(self.book, master)
        self._is_changing = False
        self.read_holds()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """All that is done inside is stored, or none of it, and no other desk comes between."""
        with self._course.lock(PATIENCE):
            try:
                self._read_rules()
                self._is_changing = True
                yield
                self.book.commit()
            finally:
                self._is_changing = False
                self.book.db.rollback()

    @contextmanager
    def _looking(self) -> Iterator[None]:
        """Reading marks notes what has changed, which only the holder of the lock may store."""
        if self._is_changing:
            yield
            return
        try:
            self._read_rules()
            yield
        finally:
            self.book.db.rollback()

    def _read_rules(self) -> None:
        """Points, due dates and the late policy may all change while a desk is open."""
        self.book.db.expire_all()
        self.book.reload()

    def points(self, question: Markable) -> float:
        return self.book.grade_cell(question.notebook, question.cell)[1]

    def standings(self, question: Markable) -> dict[str, Entered]:
        cell, points = self.book.grade_cell(question.notebook, question.cell)
        commented = self.book.comment_cell(question.notebook, question.commented)
        g, c = _GRADES.c, _COMMENTS.c
        query = (
            sql.select(_SUBMISSIONS.c.student_id, c.manual_comment, c.id)
            .add_columns(g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade, g.id)
            .join_from(_GRADES, _NOTEBOOKS, _NOTEBOOKS.c.id == g.notebook_id)
            .join(_SUBMISSIONS, _SUBMISSIONS.c.id == _NOTEBOOKS.c.assignment_id)
            .outerjoin(_COMMENTS, (c.notebook_id == g.notebook_id) & (c.cell_id == commented))
            .where(g.cell_id == cell)
        )
        return {
            student: Entered(CellMark(points, *mark), written or "", comment)
            for student, written, comment, *mark in self.book.db.execute(query)
        }

    def rubric(self, question: Markable) -> Rubric:
        return rubric_of(self.book, question)

    def give(
        self, question: Markable, students: Iterable[str], given: Given, scoring: bool = True
    ) -> None:
        """For answers that the marker is looking at. A comment alone settles no score."""
        store_rubric(self.book, question, rubric := self.rubric(question))
        standings, entries = self.standings(question), self.book.entries()
        for student in students:
            # First what others did, so that it does not get this marker's name.
            marks = self.history.marks(student, entries.get(student))
            mark = standings[student].mark
            score = given.score(rubric, mark) if scoring else mark.manual
            held = not scoring and (mark.flagged or question.cell in marks[question.notebook].stale)
            self._write(standings[student], score, given.written(rubric, mark), held)
            seen = _cells_of(question, marks) if scoring else []
            self.history.after_marking(student, entries.get(student), self._marker, seen)
            self.feedback.add([student])

    def change_rubric(self, question: Markable, new: Rubric) -> int:
        """Bring every mark into line, and say how many changed. A held mark stays held."""
        old, entries, changed = self.rubric(question), self.book.entries(), 0
        for student, standing in self.standings(question).items():
            given = Given.read(old, standing.mark, standing.written)
            if given.written(old, standing.mark) != given.written(new, standing.mark):
                marks = self.history.marks(student, entries.get(student))[question.notebook]
                mark = standing.mark
                score = None if mark.manual is None else given.score(new, mark)
                held = mark.flagged or question.cell in marks.stale
                self._write(standing, score, given.written(new, mark), held)
                self.history.restate(student, f"rubric changed by {self._marker}")
                changed += 1
        store_rubric(self.book, question, new)
        self.feedback.add(entries)  # everyone's shows the rubric
        return changed

    def last_change(self, question: Markable, student: str) -> str:
        """Who gave this mark."""
        cells = (question.cell, question.commented)
        whys = [
            c.why
            for c in self.history.of(student)
            if c.notebook == question.notebook and c.cell in cells
        ]
        return next((why for why in reversed(whys) if not why.startswith("rubric")), "")

    def held_back(self) -> list[str]:
        entries = self.book.entries()
        review = {student for student, entry in entries.items() if entry.status is Status.REVIEW}
        unmarked = {student for student, entry in entries.items() if not entry.status.has_marks}
        marked = (review | self.history.stale() | self._drifted().keys()) - unmarked
        return sorted(marked | self._held_by_import)

    def read_holds(self) -> None:
        """Not at every key, since it reads every student's time."""
        self._held_by_import = set(holds_of(self._course, self.book.name))

    def _drifted(self) -> dict[str, list[str]]:
        """Each member of a group whose scores differ, with the other members who have marks."""
        if not (groups := groups_of(self._course, self.book.name)):
            return {}
        g, student = _GRADES.c, _SUBMISSIONS.c.student_id
        query = (
            sql.select(student, g.cell_id, g.auto_score, g.manual_score, g.extra_credit)
            .join_from(_GRADES, _NOTEBOOKS, _NOTEBOOKS.c.id == g.notebook_id)
            .join(_SUBMISSIONS, _SUBMISSIONS.c.id == _NOTEBOOKS.c.assignment_id)
            .where(g.cell_id.in_(self.book.grade_cells()))
        )
        scores, members = defaultdict(set), defaultdict(set)
        for who, cell, *parts in self.book.db.execute(query):
            if who in groups and (score := marked_score(*parts)) is not None:
                scores[groups[who], cell].add(round(score, 2))
                members[groups[who]].add(who)
        unequal = {group for (group, _), seen in scores.items() if len(seen) > 1}
        return {who: sorted(members[it] - {who}) for it in unequal for who in members[it]}

    def mark_of(self, student: str) -> Mark:
        """The one that their feedback and every export show."""
        with self._looking():
            marks = MarkSheet(self.book, self.history, [student]).marks()
        for mark in marks:
            if mark.student == student:
                return mark
        raise KitError(f"{student} has handed in nothing for {self.book.name}.")

    def held(self, student: str) -> Held:
        with self._looking():
            entry = self.book.entries().get(student)
            marks = self.history.marks(student, entry)
            holds = holds_of(self._course, self.book.name, [student]).get(student, [])
            doubts = entry.doubts if entry and entry.status is Status.REVIEW else ()
            stale = [
                f"{label(notebook, cell, len(marks) > 1)}: {why}"
                for notebook, graded in marks.items()
                for cell, why in graded.stale.items()
            ]
            reasons = [*holds, *doubts, *stale] or self._unlike_partners(student, marks)
        cells = {(name, c): it for name, graded in marks.items() for c, it in graded.cells.items()}
        return Held(reasons, cells)

    def is_stale(self, question: Markable, student: str) -> bool:
        """Whether a marker's score or comment was for something that has since changed."""
        with self._looking():
            marks = self.history.marks(student, self.book.entries().get(student))
        return any(cell in marks[name].stale for name, cell in _cells_of(question, marks))

    def partners(self, student: str) -> list[str]:
        groups = groups_of(self._course, self.book.name)
        return [s for s, group in groups.items() if group == groups.get(student) and s != student]

    def _unlike_partners(self, student: str, marks: dict[str, NotebookMarks]) -> list[str]:
        differences = [
            f"{cell}: {figure(own)} here, and {figure(mark.score)} for another member of the group"
            for other in self._drifted().get(student, ())
            for notebook, graded in self.book.marks(other).items()
            for cell, mark in graded.cells.items()
            if notebook in marks and (own := marks[notebook].cells[cell].score) != mark.score
        ]
        return [*dict.fromkeys(differences), _TO_ALL] if differences else []

    def accept(self, student: str) -> None:
        """A member's marks go to the group only once nothing else holds them back."""
        to_all = _TO_ALL in self.held(student).reasons
        settle(self.book, self.history, student, self._marker)
        self._held_by_import.discard(student)
        self.feedback.add([student])
        for other in self._drifted()[student] if to_all else ():
            theirs = self.book.entries().get(other)
            self.history.marks(other, theirs)
            copy_to(self.book, student, other)
            self.history.confirm_all(other, theirs, self._marker)

    def _write(self, standing: Entered, score: float | None, written: str, flagged: bool) -> None:
        mark, run = standing.mark, self.book.db.execute
        if written and not standing.comment_id:
            raise KitError("nbgrader has no place for a comment on this test. Give other points.")
        waiting = flagged or (score is None and mark.automatic is None)
        run(
            _GRADES.update().filter_by(id=mark.row_id),
            {"manual_score": score, "needs_manual_grade": waiting},
        )
        run(
            _COMMENTS.update().filter_by(id=standing.comment_id),
            {"manual_comment": written or None},
        )


def _cells_of(question: Markable, marks: dict[str, NotebookMarks]) -> list[Key]:
    """The one with its points, and those of its answers that can only have a comment."""
    scored = marks[question.notebook].cells
    cells = [question.cell, *(answer for answer in question.answers if answer not in scored)]
    return [(question.notebook, cell) for cell in cells]
