"""A student's line in the ledger: what it is made from, and whether it still holds."""

from dataclasses import replace
from typing import NamedTuple

from autograder.checks.report import release_notes
from autograder.course.folder import Course
from autograder.course.readable_folders import state_of, surroundings_digest
from autograder.course.source import uses_autotests
from autograder.files import Files, digest
from autograder.model import Confining, Master

from .book import Book
from .class_marks import is_newer_than_graded
from .keeping import Keeping
from .tables import Entry, work_digest


class Basis(NamedTuple):
    """Digests of all besides the submission that can change a mark or its feedback."""

    source: str
    grader: str
    surroundings: str


def basis_of(course: Course, master: Master) -> Basis:
    surroundings = surroundings_digest(course, master.name)
    return Basis(master.source_digest, _grader_digest(master), surroundings)


def is_current(book: Book, student: str, entries: dict[str, Entry], basis: Basis) -> bool:
    """A mark that needs review never is, since the cause may have been put right."""
    entry = entries.get(student)
    if not entry or not entry.status.is_final:
        return False
    try:
        files = book.course.submission(book.name, student).files
    except OSError:
        return False
    return (
        (entry.source, entry.grader, entry.surroundings) == basis
        and entry.files == digest(files)
        and entry.notebooks == digest(book.course.autograded_notebooks(book.name, student))
        and bool(book.automatic(student))
    )


def is_same_work(book: Book, student: str, before: Entry | None, files: Files) -> bool:
    """A corrected submission time does not make it other work, nor does being unreadable."""
    if before is None:
        return not is_newer_than_graded(book.course, book.name, student)
    return not files or before.files == digest(files) or before.work == work_digest(files)


def new_entry(keeping: Keeping, files: Files, before: Entry | None, basis: Basis) -> Entry:
    return Entry(
        keeping.result.status,
        keeping.result.notes,
        files=digest(files),
        work=before.work if before and not files else work_digest(files),  # unread, for now
        source=basis.source,
        grader=basis.grader,
        surroundings=basis.surroundings,
        doubts=tuple(keeping.result.doubts),
        kept=keeping.kept,
    )


def _grader_digest(master: Master) -> str:
    confined = master.settings.confinement is not Confining.OFF
    settings = replace(master.settings, secrets=(), course="", confinement=Confining.AUTO)
    salted = uses_autotests(master.source)  # differently each time
    cells = [] if salted else [c.source for n in master.notebooks.values() for c in n.cells]
    parts = (
        confined,
        settings,
        cells,
        master.editable,
        sorted(master.executable),
        state_of(settings.readable),
        master.kit.get(release_notes.FILE),  # which names the seeded bugs in feedback
        digest(master.games),
    )
    return digest({master.code_digest: ascii(parts).encode()})
