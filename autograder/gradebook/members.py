"""Changes to the marks of a group's members: one alone, or all to the same."""

from collections.abc import Sequence

from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.errors import KitError
from autograder.files import remove_folder
from autograder.marks import Mark, Status
from autograder.model import packed

from .book import Book, open_book
from .class_marks import class_marks
from .feedback import refresh_feedback
from .history import ADJUSTMENT, History
from .tables import Entry, State

MOST_REASON = 1000  # letters


def _marked(marks: list[Mark], name: str, student: str) -> Mark:
    mark = next((mark for mark in marks if mark.student == student), None)
    if mark is None:
        raise KitError(f"There is no student {student!r}. See: autograder status {name}")
    if not mark.status.has_marks:
        raise KitError(f"{student} has no mark yet ({mark.status}). See: autograder status {name}")
    return mark


def adjust(course: Course, name: str, student: str, points: float, reason: str) -> Mark:
    """Add points to one student's mark, in place of any earlier adjustment."""
    most = _marked(class_marks(course, name), name, student).max_score
    reason = " ".join(reason.split())
    if not -most <= points <= most:  # as nan is not
        raise KitError(
            f"{name} is out of {most:g}, so --points must be from -{most:g} to {most:g}."
        )
    if not 0 < len(reason) <= MOST_REASON:
        raise KitError(
            f"Give a --reason of up to {MOST_REASON:,} letters. The student will see it."
        )
    state = State(manual=points, comment=reason) if points else State()
    why = f"{'adjusted' if points else 'adjustment removed'}: {reason}"
    with open_book(course, name) as book:
        History(book).add(student, {("", ADJUSTMENT): (state, why)})
        book.commit()
    return _marked(class_marks(course, name), name, student)


def copy_marks(course: Course, name: str, student: str) -> list[str]:
    """Give the rest of a student's group their scores and comments. Return who they are."""
    groups, marks = groups_of(course, name), class_marks(course, name)
    if student not in groups:
        raise KitError(f"{student!r} is in no group. See: autograder groups {name}")
    if (status := _marked(marks, name, student).status).is_held_back:
        raise KitError(f"The mark of {student} is held back ({status}). Settle that first.")
    others = [member for member in members_of(groups)[groups[student]] if member != student]
    for other in others:
        _marked(marks, name, other)
    with open_book(course, name) as book:
        entries, history = book.entries(), History(book)
        for other in others:
            copy_to(book, student, other)
            history.confirm_all(other, entries.get(other), f"a copy from {student}")
        book.commit()
    refresh_feedback(course, name, [student, *others])
    return others


def copy_to(book: Book, student: str, other: str) -> None:
    for notebook in book.marks(student):
        ours, theirs = (
            book.gradebook.find_submission_notebook(notebook, book.name, who)
            for who in (student, other)
        )
        grades = {grade.name: grade for grade in ours.grades}
        comments = {comment.name: comment for comment in ours.comments}
        for grade in theirs.grades:
            model = grades[grade.name]
            if model.manual_score is None and model.auto_score is None:
                continue  # which must not undo a marker's work
            lucky = model.manual_score is None and model.auto_score != grade.auto_score
            grade.manual_score = model.auto_score if lucky else model.manual_score
            grade.extra_credit, grade.needs_manual_grade = model.extra_credit, False
        for comment in theirs.comments:
            comment.manual_comment = comments[comment.name].manual_comment or comment.manual_comment
    book.db.flush()


def note_marks(course: Course, name: str, students: Sequence[str]) -> None:
    """Record which answers the markers saw, before nbgrader can grade new ones over them."""
    if graded := [s for s in students if course.folder("autograded", name, s).exists()]:
        with course.gradebook() as gradebook:
            book = Book(course, gradebook, name)
            entries, history = book.entries(), History(book)
            for student in graded:
                history.marks(student, entries.get(student))
            book.commit()


def withdraw(course: Course, name: str, students: Sequence[str]) -> None:
    """Their marks were for the work of a group that they have left. Hold the course's lock."""
    if not students:
        return
    with course.gradebook() as gradebook:
        if not any(a.name == name and a.notebooks for a in gradebook.assignments):
            return
        book = Book(course, gradebook, name)
        history, why = History(book), "the group's work no longer counts for them"
        for student in students:
            book.withdraw(student)
            book.enter(student, entry := Entry(Status.NOT_SUBMITTED, [why]), packed({}))
            history.after_withdrawing(student, entry, why)
        book.commit()
    for student in students:
        for step in ("feedback", "autograded"):
            remove_folder(course.folder(step, name, student))
