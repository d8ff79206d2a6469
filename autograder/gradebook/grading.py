"""Grade a class: find what has changed, have it graded, and hand on each result."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.marks import Status
from autograder.model import Master, Progress, Result

from .book import Entry, open_book
from .registering import register
from .writer import Regraded, Writer


@dataclass
class ClassResult:
    graded: list[str]  # in this run
    entries: dict[str, Entry]  # for everyone asked for
    changes: list[Regraded]
    stale: dict[str, dict[str, Status]]  # a marker's work that is held back, by student and cell
    unmarked: set[str]  # those with an answer to mark by hand

    def status_of(self, student: str) -> Status:
        status = self.entries[student].status
        held = self.stale.get(student, {}).values()
        return min(held, default=status) if status.is_final else status


def grade_class(
    course: Course,
    master: Master,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    dry_run: bool = False,
    never_lower: bool = False,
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
    with open_book(course, name) as book:
        writer = Writer(course, master, book)
        asked = list(dict.fromkeys(students or everyone))
        todo = [student for student in asked if force or not writer.is_current(student)]
        for student in todo:
            writer.note_earlier(student)
        if not dry_run:
            register(book.gradebook, master)
            book.read_cells(book.gradebook.find_assignment(name))
            for student in sorted(set(asked) - set(todo)):
                writer.refresh(student)

        def take(result: Result) -> None:
            kept = writer.compare(result, never_lower)
            if dry_run:
                writer.forget(result)
            else:
                writer.store(result, kept)
            progress.advance()

        if todo:
            from .dispatch import dispatch  # with pytest, which is slow to import

            dispatch(writer, todo, take, progress, workers, scheduler)
        entries = {student: writer.entries[student] for student in asked}
        changes = sorted(writer.changes, key=lambda c: c.student)
        return ClassResult(sorted(todo), entries, changes, writer.stale, writer.unmarked)


def refresh_feedback(
    course: Course, name: str, students: Sequence[str] | None = None, master: Master | None = None
) -> set[str]:
    """Bring feedback up to date with the marks: these students', or everyone's.

    Return those whose feedback needs `grade`. This takes the course's lock, so do not hold it.
    """
    from autograder.course.master import load_master

    master = master or load_master(course, name)
    students = course.students(name) if students is None else students
    with open_book(course, name) as book:
        writer = Writer(course, master, book)
        current = [student for student in students if writer.is_current(student, any_grader=True)]
        for student in current:
            writer.refresh(student)
        return set(students) - set(current)
