"""Settle the marks that are held back, and test the fast engine against real kernels."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from autograder.course.folder import Course
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.marks import Automatic, Status, label
from autograder.model import Engine, Master, Progress

from .book import Book, Entry, open_book
from .class_marks import class_marks
from .grading import refresh_feedback
from .history import REVIEW, Change, History, State


def accept(course: Course, name: str, students: Sequence[str]) -> list[str]:
    """Make these students' held marks final, or with none named, everyone's. Return whose."""
    statuses = {mark.student: mark.status for mark in class_marks(course, name)}
    held = [student for student, status in statuses.items() if status.is_held_back]
    for student in students:
        if student not in held:
            status = statuses.get(student, "no such student")
            raise KitError(
                f"{student} has no mark that is held back ({status}). Nothing was accepted."
            )
    chosen = list(dict.fromkeys(students or held))
    with open_book(course, name) as book:
        history = History(course, book)
        for student in chosen:
            settle(book, history, student)
        book.commit()
    refresh_feedback(course, name, chosen)
    return chosen


def settle(book: Book, history: History, student: str, marker: str = "") -> None:
    """Accept all that holds one student's mark back. Hold the lock, and commit afterwards."""
    entry = book.entries().get(student)
    history.marks(student, entry, confirm=True, marker=marker)
    if entry and entry.status is Status.REVIEW:
        accept_review(book, history, student, entry, marker)


def accept_review(
    book: Book, history: History, student: str, entry: Entry, marker: str = ""
) -> None:
    book.enter(student, entry.accepted_as(book.automatic(student)))
    why = f"accepted{f' by {marker}' * bool(marker)}, though {'; '.join(entry.doubts)}"
    history.add(student, {("", REVIEW): (State(), why)})


def history_for(course: Course, name: str, student: str) -> list[Change]:
    with open_book(course, name) as book:
        return History(course, book).of(student)


class Disagreement(NamedTuple):
    student: str
    cell: str
    stored: str
    in_a_kernel: str


def audit(
    course: Course, master: Master, students: Sequence[str], size: int, progress: Progress
) -> tuple[list[str], list[Disagreement]]:
    """Grade some of these students again in real kernels. Nothing is stored."""
    with open_book(course, master.name) as book:
        stored = {student: book.automatic(student) for student in students}
    chosen = _varied(stored, size)
    progress.begin(len(chosen))

    def differences() -> Iterator[Disagreement]:
        real = master.with_settings(engine=Engine.KERNEL)
        with LocalPool(real) as pool:
            for result in pool.grade(course.submission(master.name, student) for student in chosen):
                progress.advance()
                if not result.status.has_marks:
                    why = f"{result.status}: {' '.join(result.notes)}"
                    yield Disagreement(result.student, "all", "graded", why)
                for notebook, graded in result.notebooks.items():
                    for cell, score in graded.scores.items():
                        if (ours := stored[result.student][notebook, cell]) != score:
                            where = label(notebook, cell, len(master.notebooks) > 1)
                            yield Disagreement(result.student, where, *map(_shown, (ours, score)))

    return chosen, sorted(differences())


def _shown(score: float | None) -> str:
    return "to be marked" if score is None else f"{score:g}"


def _varied(marks: dict[str, Automatic], size: int) -> list[str]:
    """Those whose marks are unlike each other's come first, since they tell us most."""
    shuffled = Random(0).sample(sorted(marks), len(marks))
    unlike = {tuple(marks[student].values()): student for student in shuffled}
    return list(dict.fromkeys([*unlike.values(), *shuffled]))[:size]
