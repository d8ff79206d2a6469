"""Which final marks a change to the course's dates has moved, in any assignment."""

from collections.abc import Collection
from contextlib import suppress

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.marks import Mark, Status

from .book import book_to_read
from .class_marks import MarkSheet
from .history import History


class MovedMarks:
    """Make it before the change, for everyone or for these students."""

    def __init__(
        self, course: Course, students: Collection[str] | None = None, only: str | None = None
    ) -> None:
        """Give `only` if the change can reach no assignment but that one."""
        self._course, self._students = course, students
        self._names = [only] if only else course.assignments()
        self._before = self._marks()

    def _marks(self) -> dict[tuple[str, str], Mark]:
        course, marks = self._course, {}
        for name in filter(course.students, self._names):
            # The change may be the cure for what keeps these marks from being read.
            with suppress(KitError), book_to_read(course, name) as book:
                for mark in MarkSheet(book, History(book), self._students).marks():
                    marks[name, mark.student] = mark._replace(questions={}, notebooks={})  # large
                book.commit()
        return marks

    def since(self) -> dict[str, list[tuple[Mark, Mark]]]:
        """By assignment, each as it was and as it is."""
        moved: dict[str, list[tuple[Mark, Mark]]] = {}
        for (name, student), new in self._marks().items():
            old = self._before.get((name, student))
            if old and old.score != new.score and new.status is not Status.WAITING:
                moved.setdefault(name, []).append((old, new))
        return moved
