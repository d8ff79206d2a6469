"""Settle the marks that are held back, and test the fast engine against real kernels."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from autograder.course.folder import Course
from autograder.course.holds import settle_holds
from autograder.course.people import People
from autograder.course.versions import Versions
from autograder.engine.pools import LocalPool
from autograder.errors import KitError
from autograder.marks import Automatic, Mark, Status, label
from autograder.model import Engine, Master, Progress, Result

from .book import Book, book_to_read, open_book
from .class_marks import class_marks
from .feedback import refresh_feedback
from .history import REVIEW, Change, History
from .tables import State


def accept(course: Course, name: str, students: Sequence[str]) -> list[Mark]:
    """Settle these students' held marks, or with none named, everyone's. Return them."""
    marks = {mark.student: mark for mark in class_marks(course, name)}
    held = [student for student, mark in marks.items() if mark.status.is_held_back]
    for student in students:
        mark = marks.get(student)
        if not (student in held or (mark and mark.holds)):
            raise KitError(
                f"{People(course).label(student)} has no mark that is held back "
                f"({mark.status if mark else Status.NOT_SUBMITTED}). Nothing was accepted."
            )
    chosen = list(dict.fromkeys(students or held))
    with open_book(course, name) as book:
        history = History(book)
        for student in chosen:
            settle(book, history, student)
            book.commit()
    refresh_feedback(course, name, chosen)
    return [mark for mark in class_marks(course, name) if mark.student in chosen]


def settle(book: Book, history: History, student: str, marker: str = "") -> None:
    """Accept all that holds one student's mark back. Hold the lock, and commit afterwards."""
    entry = book.entries().get(student)
    history.confirm_all(student, entry, marker)
    reasons = settle_holds(book.course, book.name, student)
    if entry and entry.status is Status.REVIEW:
        book.enter(student, entry.accepted_as(book.automatic(student)))
        reasons += entry.doubts
    if reasons:
        accepted = f"accepted by {marker}" if marker else "accepted"
        why = f"{accepted}, though {'; '.join(reasons)}"
        history.add(student, {("", REVIEW): (State(), why)})


def history_for(course: Course, name: str, student: str) -> list[Change]:
    with book_to_read(course, name) as book:
        return History(book).of(student)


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
    found: list[Disagreement] = []
    with LocalPool(master.with_settings(engine=Engine.KERNEL)) as pool:
        for result in pool.grade(map(Versions(course, master).job, chosen)):
            found += _disagreements(result, stored[result.student], len(master.notebooks) > 1)
            progress.advance()
    return chosen, sorted(found)


def _disagreements(result: Result, stored: Automatic, several: bool) -> Iterator[Disagreement]:
    if not result.status.has_marks:
        why = f"{result.status}: {' '.join(result.notes)}"
        yield Disagreement(result.student, "all", "graded", why)
    for notebook, graded in result.notebooks.items():
        for cell, score in graded.scores.items():
            if stored[notebook, cell] != score:
                scores = _shown(stored[notebook, cell]), _shown(score)
                yield Disagreement(result.student, label(notebook, cell, several), *scores)


def _shown(score: float | None) -> str:
    return "to be marked" if score is None else f"{score:g}"


def _varied(marks: dict[str, Automatic], size: int) -> list[str]:
    """Those whose marks are unlike each other's come first, since they tell us most."""
    shuffled = Random(0).sample(sorted(marks), len(marks))
    unlike = {tuple(marks[student].values()): student for student in shuffled}
    return list(dict.fromkeys([*unlike.values(), *shuffled]))[:size]
