"""Grade a class. This is a mark's whole way, from a submission to the gradebook."""

from collections.abc import Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field

from autograder.course.folder import Course
from autograder.course.versions import Versions
from autograder.errors import KitError
from autograder.files import Files
from autograder.marks import Mark, Status
from autograder.model import Master, Progress, Result

from .book import Book, open_book
from .dispatch import results_of
from .entries import Basis, basis_of, is_current, is_same_work, new_entry
from .feedback import FeedbackWriter, refresh_tied
from .history import History
from .keeping import Earlier, ScoreChange, keep_marks
from .registering import register
from .tables import Entry
from .writer import store_marks


@dataclass
class ClassResult:
    graded: list[str]  # in this run
    entries: dict[str, Entry]  # for everyone asked for
    changes: list[ScoreChange]
    marks: dict[str, Mark] = field(default_factory=dict)  # theirs, except after a dry run
    elsewhere: dict[str, list[Mark]] = field(default_factory=dict)  # moved by slip days

    def status_of(self, student: str) -> Status:
        mark = self.marks.get(student)
        if mark and (mark.status.is_held_back or mark.status is Status.WAITING):
            return mark.status
        return self.entries[student].status


def grade_class(
    course: Course,
    master: Master,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    dry_run: bool = False,
    never_lower: bool = False,
    allow_lower: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ClassResult:
    """Grade these students, or everyone, where anything has changed."""
    asked = _asked_for(course, master.name, students)
    opened = course.snapshot() if dry_run else nullcontext(course)
    with opened as course, open_book(course, master.name) as book:
        entries, basis = book.entries(), basis_of(course, master)
        to_lower = {student for student, entry in entries.items() if allow_lower and entry.kept}
        todo = [
            student
            for student in asked
            if force or student in to_lower or not is_current(book, student, entries, basis)
        ]
        results = results_of(course, master, todo, workers, scheduler, progress or Progress())
        with closing(results):
            new, changes = store_results(
                book, master, basis, todo, results, dry_run, never_lower, allow_lower
            )
        entries |= new

        outcome = ClassResult(sorted(todo), {s: entries[s] for s in asked}, changes)
        if not dry_run:  # groups and slip days tie a mark to others
            final, _ = FeedbackWriter(book, master).refresh(students or None)
            outcome.marks = {
                mark.student: mark for mark in final if mark.student in outcome.entries
            }
            outcome.elsewhere = refresh_tied(book, students or None)
        return outcome


def store_results(
    book: Book,
    master: Master,
    basis: Basis,
    students: Sequence[str],
    results: Iterable[tuple[Files, Result]],
    dry_run: bool = False,
    never_lower: bool = False,
    allow_lower: bool = False,
) -> tuple[dict[str, Entry], list[ScoreChange]]:
    """Store these students' results as they come. Give their entries, and the marks that moved."""
    history, feedback = History(book, master), FeedbackWriter(book, master, students)
    entries, versions = book.entries(), Versions(book.course, master)
    scores = {s: history.before_grading(s, entries.get(s)) for s in students}
    if not dry_run:
        register(book.gradebook, master)
        book.reload()

    changes: list[ScoreChange] = []
    for files, result in results:
        student, before = result.student, entries.get(result.student)
        earlier = Earlier(before, scores[student], is_same_work(book, student, before, files))
        keeping = keep_marks(master, result, files, earlier, never_lower, allow_lower)
        entry = new_entry(keeping, files, before, basis)
        if not dry_run:  # a student's files go first, then marks and ledger in one commit
            own = versions.master_of(student, files)
            entry = store_marks(book, own, keeping.result, files, entry, earlier)
            marks = history.after_grading(student, before, entry, keeping.lower)
            entry = feedback.after_grading(own, keeping.result, files, entry, marks)
            book.enter(student, entry, result.packed_checks)
            book.commit()
        entries[student] = entry
        changes += keeping.changes
    return {s: entries[s] for s in students}, sorted(changes, key=lambda change: change.student)


def _asked_for(course: Course, name: str, students: Sequence[str]) -> list[str]:
    everyone = course.students(name)
    for student in students:
        if student not in everyone:
            raise KitError(f"{student!r} has not submitted {name}. See: autograder status {name}")
    if not everyone:
        raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
    return list(dict.fromkeys(students or everyone))
