"""The feedback that a desk's changes have outdated. It is written while the marker reads."""

import asyncio
from collections.abc import Iterable
from itertools import islice

from autograder.course.master import load_master
from autograder.course.source import source_digest, source_files
from autograder.errors import KitError
from autograder.gradebook.book import Book
from autograder.gradebook.feedback import FeedbackWriter, refresh_tied
from autograder.model import Master

BATCH = 8  # students, so that no key waits long
PAUSE, RETRY = 0.2, 5  # seconds


class PendingFeedback:
    def __init__(self, book: Book, master: Master) -> None:
        self._book, self._master = book, master
        self.students: dict[str, None] = {}  # in order
        self.problem = ""
        self._timer: asyncio.TimerHandle | None = None

    def add(self, students: Iterable[str]) -> None:
        self.students |= dict.fromkeys(students)

    def write_soon(self, seconds: float = PAUSE) -> None:
        """Between a kernel's messages, even if the tab is closed. With no kernel, at once."""
        if self._timer:
            self._timer.cancel()
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            return self.write_all()
        self._timer = loop.call_later(seconds, self._go_on) if self.students else None

    def write_all(self) -> None:
        while self.students and self._write_some():
            pass

    def _go_on(self) -> None:
        self.write_soon(PAUSE if self._write_some() else RETRY)

    def _write_some(self) -> bool:
        book, batch = self._book, list(islice(self.students, BATCH))
        try:
            with book.course.lock(0):
                book.reload()
                FeedbackWriter(book, self._current_master()).refresh(batch)
                refresh_tied(book, batch)
        except Exception as error:  # a kernel would show it nowhere
            self.problem = str(error) if isinstance(error, KitError) else repr(error)
            return False
        finally:
            book.db.rollback()
        self.problem = ""
        self.students = dict.fromkeys(islice(self.students, len(batch), None))
        return True

    def _current_master(self) -> Master:
        """The assignment may have been changed and graded again since the desk was opened."""
        course, name = self._book.course, self._book.name
        if source_digest(course, source_files(course, name)) != self._master.source_digest:
            self._master = load_master(course, name)
        return self._master
