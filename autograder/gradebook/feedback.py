"""Keep each student's feedback showing their one mark."""

import json
from collections.abc import Collection
from functools import cached_property, partial
from pathlib import Path

from autograder.cells import read_notebook
from autograder.course.folder import Course
from autograder.course.holds import holds_of
from autograder.course.scheme import slip_day_scheme
from autograder.course.versions import Versions
from autograder.files import Files, digest, remove_folder, save_if_changed, walk
from autograder.marks import Mark
from autograder.model import Master, Panel, Result
from autograder.pages.feedback import FeedbackPages, as_outdated
from autograder.pages.panels import panels
from autograder.pages.pictures import kind_of
from autograder.versioning import worded

from .book import Book, open_book
from .class_marks import MarkSheet
from .exchange import save_pages, supply_exchange_files
from .history import ByNotebook, History
from .rubrics import RUBRICS, published_rubrics, stored_rubrics
from .tables import Entry

Panels = dict[str, list[Panel]]  # by notebook


def marks_with_feedback(course: Course, name: str) -> list[Mark]:
    """`class_marks`, for an export: each student's feedback is first made to show the same."""
    course.source(name)
    with open_book(course, name) as book:
        return FeedbackWriter(book).refresh()[0]


def refresh_feedback(
    course: Course, name: str, students: Collection[str] | None = None, master: Master | None = None
) -> set[str]:
    """After a change to a mark: for these students, or everyone, wherever the change can reach.

    Return those whose feedback needs `grade`. This takes the course's lock, so do not hold it.
    """
    with open_book(course, name) as book:
        behind = FeedbackWriter(book, master).refresh(students)[1]
        refresh_tied(book, students)
    return behind


def refresh_all_feedback(course: Course) -> None:
    """After a change that may reach any assignment, as a due date or the time zone does."""
    with course.gradebook() as gradebook:
        graded = {it.name for it in gradebook.assignments if it.notebooks and it.submissions}
    for name in sorted(graded & set(course.assignments())):
        marks_with_feedback(course, name)


def refresh_tied(book: Book, students: Collection[str] | None = None) -> dict[str, list[Mark]]:
    """Slip days tie a course's assignments together. Return the marks that moved in the others."""
    course, moved = book.course, {}
    dated = {it.name for it in book.gradebook.assignments if it.duedate and it.notebooks}
    others = dated & set(course.assignments()) - {book.name} if slip_day_scheme(course) else set()
    for name in sorted(others):
        other = Book(course, book.gradebook, name)
        before = other.stored_penalties()
        late = [s for s in before if (students is None or s in students) and other.late(s)]
        marks = FeedbackWriter(other).refresh(late)[0] if late else []
        after = other.stored_penalties()
        moved[name] = [
            mark for mark in marks if before.get(mark.student) != after.get(mark.student)
        ]
    return moved


class FeedbackWriter:
    def __init__(
        self, book: Book, master: Master | None = None, graded: Collection[str] = ()
    ) -> None:
        """`graded` are those for whom `after_grading` will be called."""
        self._graded = graded
        self._book, self._course, self._given = book, book.course, master
        self._history = History(book, master)
        book.have_table(RUBRICS)
        self._rubrics = stored_rubrics(book)
        self._pages: dict[str, FeedbackPages] = {}  # by version

    @cached_property
    def _master(self) -> Master:
        from autograder.course.master import load_master  # slow, and most pages are up to date

        return self._given or load_master(self._course, self._book.name)

    @cached_property
    def _versions(self) -> Versions:
        return Versions(self._course, self._master)

    def _pages_of(self, own: Master) -> FeedbackPages:
        code = own.version.code if own.version else ""
        if code not in self._pages:
            rubrics = published_rubrics(self._book, own)
            word = partial(worded, version=own.version)
            self._pages[code] = FeedbackPages(own, rubrics, word)
        return self._pages[code]

    @cached_property
    def _sheet(self) -> MarkSheet:
        return MarkSheet(self._book, self._history, self._graded)

    @cached_property
    def _holds(self) -> dict[str, list[str]]:
        return holds_of(self._course, self._book.name, set(self._graded))

    def _folder(self, step: str, student: str) -> Path:
        return self._course.folder(step, self._book.name, student)

    def after_grading(
        self, own: Master, result: Result, files: Files, entry: Entry, marks: ByNotebook
    ) -> Entry:
        """Write the pages from the cells that the worker drew, and note them in the entry."""
        if not result.status.has_marks:
            remove_folder(self._folder("feedback", result.student))
            return entry
        holds = tuple(self._holds.get(result.student, ()))
        mark = self._sheet.just_graded(result.student, entry, marks, holds)
        cells = {name: it.panels for name, it in result.notebooks.items() if it.notebook}
        return self._write(own, mark, entry, cells, files)

    def refresh(self, students: Collection[str] | None = None) -> tuple[list[Mark], set[str]]:
        """Their marks, and who of them has feedback that only grading can bring up to date."""
        marks = MarkSheet(self._book, self._history, students).marks()
        entries = self._book.entries(None if students is None else [m.student for m in marks])
        self._book.commit()
        behind = {m.student for m in marks if not self._refresh(m, entries.get(m.student))}
        return marks, behind

    def _refresh(self, mark: Mark, entry: Entry | None) -> bool:
        """Say whether their page now shows this mark. If it cannot, it says that it is outdated."""
        student = mark.student
        supply_exchange_files(self._folder("feedback", student), self._folder("submitted", student))
        if entry and entry.page == self._digest(mark):
            return True
        notebooks = self._course.autograded_notebooks(self._book.name, student) if entry else {}
        if entry and mark.status.has_marks and digest(notebooks) == entry.notebooks:
            own = self._versions.as_graded(student)
            cells = {
                name: panels(read_notebook(name, data), name, own)
                for name, data in notebooks.items()
            }
            files = self._course.submission(self._book.name, student).files
            self._book.enter(student, self._write(own, mark, entry, cells, files))
            self._book.commit()
            return True
        if entry or mark.adjustment or mark.late:  # else stock nbgrader's page says all that we do
            for path in self._folder("feedback", student).glob("*.html"):
                save_if_changed(path, as_outdated(path.read_bytes(), self._book.name, mark))
        return False

    def _write(self, own: Master, mark: Mark, entry: Entry, cells: Panels, files: Files) -> Entry:
        folder, pictures = self._folder("feedback", mark.student), partial(self._pictures, mark)
        pages = {
            name: self._pages_of(own).page(name, shown, mark, entry.notes, pictures)
            for name, shown in cells.items()
        }
        save_pages(folder, pages, files, own.released)
        supply_exchange_files(folder, self._folder("submitted", mark.student))
        return entry._replace(page=self._digest(mark))

    def _pictures(self, mark: Mark) -> Files:
        """Those handed in, released or drawn by the notebook, and none that is only for grading."""
        folder = self._folder("autograded", mark.student)
        paths = {path.relative_to(folder).as_posix(): path for path in walk(folder, [])}
        names = (name for name in paths.keys() - self._master.withheld if kind_of(name))
        return {name: paths[name].read_bytes() for name in sorted(names)}

    def _digest(self, mark: Mark) -> str:
        """Of the pages too, since `nbgrader generate_feedback` may have replaced them."""
        folder = self._folder("feedback", mark.student)
        pages = {path.name: path.read_bytes() for path in folder.glob("*.html")}
        notebooks = {
            name: [{cell: it[:4] for cell, it in graded.cells.items()}, *graded[1:]]
            for name, graded in mark.notebooks.items()
        }
        shown = [mark.who, mark.status, bool(mark.holds), mark.late, notebooks, self._rubrics]
        return digest(pages | {"": json.dumps(shown, sort_keys=True, default=str).encode()})
