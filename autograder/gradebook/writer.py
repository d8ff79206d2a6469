"""The one writer. A student's files go first, then marks and ledger in one transaction."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from autograder.checks.report import release_notes
from autograder.course.folder import Course
from autograder.course.readable_folders import state_of, surroundings_digest
from autograder.course.source import uses_autotests
from autograder.course.timestamps import submitted_at
from autograder.files import Files, digest, overlaid, remove_folder, replace_folder, save
from autograder.marks import Automatic, Key, Status, label
from autograder.model import Confining, Job, Master, Result

from .book import Book
from .class_marks import MarkSheet, is_newer_than_graded
from .exchange import FOR_THE_EXCHANGE
from .feedback import FeedbackWriter, autograded_notebooks
from .history import History
from .tables import Entry, Kept, work_digest

log = logging.getLogger(__name__)


class Regraded(NamedTuple):
    """An automatic mark that is not what it was."""

    student: str
    question: str
    old: float | None
    new: float | None
    remark: str


class Keeping(NamedTuple):
    """What a regrade does with one student's kept marks."""

    kept: tuple[Kept, ...]  # all that are remembered from now on
    lower: dict[Key, float]  # the scores that were not given because of them


class Writer:
    def __init__(self, course: Course, master: Master, book: Book) -> None:
        self.course, self.master, self.book = course, master, book
        self.entries, self.history = book.entries(), History(book, master)
        self.earlier: dict[str, Automatic] = {}  # of the students who are about to be graded
        self.changes: list[Regraded] = []
        self.feedback, self._grader = FeedbackWriter(book, master), _grader_digest(master)
        self._sheet = MarkSheet(book, self.history)
        self._surroundings = surroundings_digest(course, master.name)
        self._in_flight: dict[str, tuple[Files, datetime | None]] = {}

    def _folder(self, step: str, student: str) -> Path:
        return self.course.folder(step, self.master.name, student)

    def jobs(
        self, students: Sequence[str], unreadable: Callable[[Result], object]
    ) -> Iterator[Job]:
        for student in students:
            files: Files = {}
            try:
                job = self.course.submission(self.master.name, student)
                files = job.files
                self._in_flight[student] = files, submitted_at(self.course, files)
            except (OSError, ValueError) as error:
                self._in_flight[student] = files, None
                unreadable(Result(student, Status.UNREADABLE, [str(error)]))
            else:
                yield job

    def is_current(self, student: str) -> bool:
        """A mark that needs review never is, since the cause may have been put right."""
        entry = self.entries.get(student)
        if not entry or not entry.status.is_final:
            return False
        try:
            files = self.course.submission(self.master.name, student).files
        except OSError:
            return False
        now = entry._replace(
            files=digest(files),
            source=self.master.source_digest,
            grader=self._grader,
            surroundings=self._surroundings,
            notebooks=digest(autograded_notebooks(self.book, student)),
        )
        return now == entry and bool(self.book.automatic(student))

    def note_earlier(self, student: str) -> None:
        """Record a student's marks while the work that they were for is still there."""
        if self.book.automatic(student):
            self.history.marks(student, self.entries.get(student))
        self.earlier[student] = self.book.automatic(student)

    def compare(self, result: Result, never_lower: bool, allow_lower: bool) -> Keeping:
        """Put back the marks that may not fall, and list those that change."""
        student, before = result.student, self.entries.get(result.student)
        earlier, same_work = self.earlier.pop(student), self._is_same_work(student)
        was_kept = (
            {(it.notebook, it.cell) for it in before.kept if not it.replaced} if before else ()
        )
        kept = [] if allow_lower else self._kept_now(student, same_work)
        floors = {(it.notebook, it.cell): it.score for it in kept if not it.replaced}
        new = {(n, cell): s for n, g in result.notebooks.items() for cell, s in g.scores.items()}
        graded_before = any(score is not None for score in earlier.values())
        lower = {}
        for key in dict.fromkeys([*earlier, *new]):
            (notebook, cell), old, score, remark = key, earlier.get(key), new.get(key), ""
            # With no marks this time, the earlier ones are withdrawn, so they are kept for later.
            falls = score < (old or 0) if score is not None else not result.status.has_marks
            if never_lower and same_work and old and falls:
                floors[key] = max(old, floors.get(key, 0))
            if score is not None:
                floor = min(floors.get(key, score), self.master.points_of(notebook, cell))
                if score < floor:
                    lower[key], score = score, floor
                    result.notebooks[notebook].scores[cell] = floor
                    remark = f"kept by --never-lower; it now scores {lower[key]:g}"
                    note = f"{cell} keeps {floor:g}, though it now scores {lower[key]:g}"
                    result.notes.append(note)
            if key in was_kept and key not in floors:
                remark = "no longer kept" if same_work else "the kept mark was for other work"
            if (graded_before and old != score) or remark:
                question = label(notebook, cell, len(self.master.notebooks) > 1)
                self.changes.append(Regraded(student, question, old, score, remark))
        standing = (Kept(*key, score) for key, score in floors.items())
        return Keeping((*standing, *(it for it in kept if it.replaced)), lower)

    def _kept_now(self, student: str, same_work: bool) -> list[Kept]:
        """A kept mark belongs to its work, so it stands again if that work comes back."""
        before = self.entries.get(student)
        if not before or same_work:
            return list(before.kept) if before else []
        now = work_digest(self._in_flight[student][0])
        works = ((it, it.replaced or before.work) for it in before.kept)
        return [it._replace(replaced="" if work == now else work) for it, work in works if work]

    def _is_same_work(self, student: str) -> bool:
        """A corrected submission time does not make it other work."""
        files = self._in_flight[student][0]
        if before := self.entries.get(student):
            return not files or before.files == digest(files) or before.work == work_digest(files)
        return not is_newer_than_graded(self.course, self.master.name, student)

    def _why_graded(self, student: str, entry: Entry) -> str:
        before = self.entries.get(student)
        if before is None:
            return "graded"
        causes = {
            "the submission changed": before.files != entry.files,
            "the assignment changed": before.source != entry.source,
        }
        other = (
            "the kit or its settings changed" if before.grader != entry.grader else "graded again"
        )
        return " and ".join(cause for cause, holds in causes.items() if holds) or other

    def entry_for(self, result: Result) -> Entry:
        files, _ = self._in_flight[result.student]
        before = self.entries.get(result.student)
        return Entry(
            result.status,
            result.notes,
            files=digest(files),
            work=work_digest(files) if files or not before else before.work,  # unread, for now
            source=self.master.source_digest,
            grader=self._grader,
            surroundings=self._surroundings,
            doubts=tuple(result.doubts),
        )

    def forget(self, result: Result) -> None:
        """For a dry run, in place of `store`."""
        self.entries[result.student] = self.entry_for(result)
        del self._in_flight[result.student]

    def save_traceback(self, stem: str, result: Result) -> Path:
        if self.course.is_snapshot:  # a dry run writes nothing in the course
            save(path := Path(tempfile.mkdtemp(), f"{stem}.txt"), result.traceback)
            return path
        save(path := self.course.root / "logs" / self.master.name / f"{stem}.txt", result.traceback)
        return path.relative_to(self.course.root)

    def store(self, result: Result, keeping: Keeping) -> None:
        student, before = result.student, self.entries.get(result.student)
        if result.traceback:
            result.notes.append(f"the traceback is in {self.save_traceback(student, result)}")
        entry = self.entry_for(result)._replace(kept=keeping.kept)
        same_work = self._is_same_work(student)
        files, time = self._in_flight.pop(student)
        why = self._why_graded(student, entry)
        log.debug("Storing %r as %s: %s", student, result.status, result.scores)
        if result.status.has_marks:
            self.book.store(result, time)
            if before and before.accepted and result.doubts and same_work:
                marks = self.book.automatic(student)
                if before.accepted == before._replace(doubts=entry.doubts).review_digest(marks):
                    entry = entry.accepted_as(marks)
            ran = {name: graded for name, graded in result.notebooks.items() if graded.notebook}
            notebooks = {name: graded.notebook for name, graded in ran.items()}
            self._write_autograded(student, files, result.written, notebooks)
            entry = entry._replace(notebooks=digest(notebooks))
            cells = {name: graded.panels for name, graded in ran.items()}
            by_notebook = self.history.marks(student, entry, why, keeping.lower)
            mark = self._sheet.alone(student, entry, by_notebook)
            entry = self.feedback.write(mark, entry, cells, files)
        else:
            self.book.withdraw(student)
            for step in ("autograded", "feedback"):
                remove_folder(self._folder(step, student))
            self.history.marks(student, entry, f"{why}: {result.status}")
        self.book.enter(student, entry, result.checks)
        self.book.commit()
        self.entries[student] = entry

    def _write_autograded(
        self, student: str, files: Files, written: Files, notebooks: Files
    ) -> None:
        kept = overlaid(self.master.beside_notebooks(files), written)
        kept = overlaid(kept, {f"{name}.ipynb": text for name, text in notebooks.items()})
        kept = {name: data for name, data in kept.items() if name not in FOR_THE_EXCHANGE}
        kept = overlaid(kept, {name: files[name] for name in FOR_THE_EXCHANGE if name in files})
        replace_folder(self._folder("autograded", student), kept, self.master.executable)


def _grader_digest(master: Master) -> str:
    """Of all besides the submission and the source that can change a mark or its feedback."""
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
