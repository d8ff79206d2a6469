"""The one writer of automatic marks, and of the `autograded` folder."""

import logging

from autograder.course.timestamps import submitted_at
from autograder.files import Files, digest, overlaid, remove_folder, replace_folder
from autograder.model import Master, Result

from .book import Book
from .exchange import FOR_THE_EXCHANGE
from .keeping import Earlier
from .tables import Entry

log = logging.getLogger(__name__)


def store_marks(
    book: Book, master: Master, result: Result, files: Files, entry: Entry, earlier: Earlier
) -> Entry:
    """Return the entry as it now stands, for the caller to enter and commit."""
    log.debug("Storing %r as %s: %s", result.student, result.status, result.scores)
    folder = book.course.folder("autograded", book.name, result.student)
    if not result.status.has_marks:
        book.withdraw(result.student)
        remove_folder(folder)
        return entry
    book.store(result, submitted_at(book.course, files))
    notebooks = {name: it.notebook for name, it in result.notebooks.items() if it.notebook}
    replace_folder(folder, _autograded(master, files, result.written, notebooks), master.executable)
    before = earlier.entry
    if before and before.accepted and result.doubts and earlier.same_work:
        # The instructor need not accept the same marks and doubts twice.
        marks = book.automatic(result.student)
        if before.accepted == before._replace(doubts=entry.doubts).review_digest(marks):
            entry = entry.accepted_as(marks)
    return entry._replace(notebooks=digest(notebooks))


def _autograded(master: Master, handed_in: Files, written: Files, notebooks: Files) -> Files:
    files = overlaid(master.beside_notebooks(handed_in), written)
    files = overlaid(files, {f"{name}.ipynb": text for name, text in notebooks.items()})
    files = {name: data for name, data in files.items() if name not in FOR_THE_EXCHANGE}
    return overlaid(
        files, {name: handed_in[name] for name in FOR_THE_EXCHANGE if name in handed_in}
    )
