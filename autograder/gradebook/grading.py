"""Grade a class: find what has changed, have it graded, and hand on each result."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.marks import Mark, Status
from autograder.model import Master, Progress, Result

from .book import open_book
from .feedback import refresh_tied
from .registering import register
from .tables import Entry
from .writer import Regraded, Writer


@dataclass
class ClassResult:
    graded: list[str]  # in this run
    entries: dict[str, Entry]  # for everyone asked for
    changes: list[Regraded]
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
    progress, name = progress or Progress(), master.name
    everyone = course.students(name)
    for student in set(students) - set(everyone):
        raise KitError(f"{student!r} has not submitted {name}. See: autograder status {name}")
    if not everyone:
        raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
    opened = course.snapshot() if dry_run else nullcontext(course)
    with opened as course, open_book(course, name) as book:
        writer = Writer(course, master, book)
        asked = list(dict.fromkeys(students or everyone))
        to_lower = {s for s, entry in writer.entries.items() if allow_lower and entry.kept}
        todo = [s for s in asked if force or s in to_lower or not writer.is_current(s)]
        for student in todo:
            writer.note_earlier(student)
        if not dry_run:
            register(book.gradebook, master)
            book.read_cells(book.gradebook.find_assignment(name))

        def take(result: Result) -> None:
            keeping = writer.compare(result, never_lower, allow_lower)
            if dry_run:
                writer.forget(result)
            else:
                writer.store(result, keeping)
            progress.advance()

        if todo:
            from .dispatch import dispatch  # with pytest, which is slow to import

            dispatch(writer, todo, take, progress, workers, scheduler)
        entries = {student: writer.entries[student] for student in asked}
        changes = sorted(writer.changes, key=lambda c: c.student)
        outcome = ClassResult(sorted(todo), entries, changes)
        if not dry_run:
            marks, _ = writer.feedback.refresh(students or None)
            outcome.marks = {mark.student: mark for mark in marks if mark.student in entries}
            outcome.elsewhere = refresh_tied(book, students or None)
        return outcome
