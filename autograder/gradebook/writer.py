"""The one writer. A student's files go first, then marks and ledger in one transaction."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from autograder.cells import read_notebook
from autograder.checks import release_notes
from autograder.course.folder import Course
from autograder.course.readable_folders import state_of, surroundings_digest
from autograder.course.source import uses_autotests
from autograder.course.timestamps import submitted_at
from autograder.files import Files, digest, overlaid, remove_folder, replace_folder, save, walk
from autograder.marks import Automatic, Key, NotebookMarks, Status, label
from autograder.model import Confining, Job, Master, Panel, Result
from autograder.pages.feedback import FeedbackPages
from autograder.pages.panels import panels
from autograder.pages.pictures import kind_of

from .book import Book, Entry
from .class_marks import is_newer_than_graded
from .history import History

FOR_THE_EXCHANGE = ("timestamp.txt", "submission_secret.txt")

Panels = dict[str, list[Panel]]  # by notebook

log = logging.getLogger(__name__)


class Regraded(NamedTuple):
    """An automatic mark that is not what it was."""

    student: str
    question: str
    old: float | None
    new: float | None
    remark: str


class Writer:
    def __init__(self, course: Course, master: Master, book: Book) -> None:
        self.course, self.master, self.book = course, master, book
        self.entries, self.history = book.entries(), History(course, book, master)
        self.earlier: dict[str, Automatic] = {}  # of the students who are about to be graded
        self.changes: list[Regraded] = []
        self.stale: dict[str, dict[str, Status]] = {}  # a marker's work, by student and cell
        self.unmarked: set[str] = set()  # students with an answer to mark by hand
        self._grader, self._pages = _grader_digest(master), FeedbackPages(master)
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

    def is_current(self, student: str, any_grader: bool = False) -> bool:
        """A mark that needs review never is, since the cause may have been put right."""
        entry = self.entries.get(student)
        if not entry or not entry.status.is_final:
            return False
        if not any_grader and entry.had_other_surroundings(self._surroundings):
            return False
        try:
            files = self.course.submission(self.master.name, student).files
        except OSError:
            return False
        grader = entry.grader if any_grader else self._grader
        now = (digest(files), grader, digest(self._notebooks(student)))
        same = now == (entry.files, entry.grader, entry.notebooks)
        return same and self._is_same_source(entry) and bool(self.book.automatic(student))

    def _is_same_source(self, entry: Entry) -> bool:
        return entry.is_of_source(self.master.source, self.master.source_digest)

    def _notebooks(self, student: str) -> Files:
        return {p.stem: p.read_bytes() for p in self._folder("autograded", student).glob("*.ipynb")}

    def note_earlier(self, student: str) -> None:
        """Record a student's marks while the work that they were for is still there."""
        self.earlier[student] = self.book.automatic(student)
        if self.earlier[student]:
            self.history.marks(student, self.entries.get(student))

    def refresh(self, student: str) -> None:
        """Bring a current student's feedback up to date with what markers have done."""
        entry = self.entries[student]
        by_notebook = self._marks(student, entry)
        if self._page_digest(student, by_notebook, entry) != entry.page:
            notebooks = self._notebooks(student).items()
            cells = {
                name: panels(read_notebook(name, data), name, self.master)
                for name, data in notebooks
            }
            files = self.course.submission(self.master.name, student).files
            self.book.enter(
                student, self._write_feedback(student, files, cells, by_notebook, entry)
            )
        self.book.commit()

    def _marks(
        self, student: str, entry: Entry, why: str = "", kept: dict[Key, float] | None = None
    ) -> dict[str, NotebookMarks]:
        by_notebook = self.history.marks(student, entry, why, kept)
        if stale := {
            cell: why for graded in by_notebook.values() for cell, why in graded.stale.items()
        }:
            self.stale[student] = stale
        if any(graded.pending for graded in by_notebook.values()):
            self.unmarked.add(student)
        return {name: graded.without_stale_work() for name, graded in by_notebook.items()}

    def compare(self, result: Result, never_lower: bool) -> dict[Key, float]:
        """List the marks that change. Put back any that may not fall, and return those."""
        student, kept = result.student, {}
        earlier = self.earlier.pop(student)
        protected = never_lower and result.status.has_marks and self._is_same_work(student)
        new = {(n, cell): s for n, g in result.notebooks.items() for cell, s in g.scores.items()}
        graded_before = any(score is not None for score in earlier.values())
        for key in dict.fromkeys([*earlier, *new]) if graded_before else ():
            (notebook, cell), old, score, remark = key, earlier.get(key), new.get(key), ""
            if protected and old is not None and score is not None and score < old:
                most = self.master.points_of(notebook, cell)
                if score < most:
                    kept[key], score = score, min(old, most)
                    result.notebooks[notebook].scores[cell] = score
                    remark = f"kept by --never-lower; it now scores {kept[key]:g}"
                    result.notes.append(
                        f"{cell} keeps {score:g}, though it now scores {kept[key]:g}"
                    )
            if old != score or remark:
                question = label(notebook, cell, len(self.master.notebooks) > 1)
                self.changes.append(Regraded(student, question, old, score, remark))
        return kept

    def _is_same_work(self, student: str) -> bool:
        if before := self.entries.get(student):
            return before.files == digest(self._in_flight[student][0])
        return not is_newer_than_graded(self.course, self.master.name, student)

    def _why_graded(self, student: str, entry: Entry) -> str:
        before = self.entries.get(student)
        if before is None:
            return "graded"
        causes = {
            "the submission changed": before.files != entry.files,
            "the assignment changed": not self._is_same_source(before),
        }
        other = (
            "the kit or its settings changed" if before.grader != entry.grader else "graded again"
        )
        return " and ".join(cause for cause, holds in causes.items() if holds) or other

    def entry_for(self, result: Result) -> Entry:
        files, _ = self._in_flight[result.student]
        made_from = digest(files), self.master.source_digest, self._grader
        return Entry(
            result.status,
            result.notes,
            [],
            *made_from,
            doubts=tuple(result.doubts),
            surroundings=self._surroundings,
        )

    def forget(self, result: Result) -> None:
        """For a dry run, in place of `store`."""
        self.entries[result.student] = self.entry_for(result)
        del self._in_flight[result.student]

    def save_traceback(self, stem: str, result: Result) -> Path:
        save(path := self.course.root / "logs" / self.master.name / f"{stem}.txt", result.traceback)
        return path.relative_to(self.course.root)

    def store(self, result: Result, kept: dict[Key, float]) -> None:
        student, before = result.student, self.entries.get(result.student)
        if result.traceback:
            result.notes.append(f"the traceback is in {self.save_traceback(student, result)}")
        entry = self.entry_for(result)
        files, time = self._in_flight.pop(student)
        why = self._why_graded(student, entry)
        log.debug("Storing %r as %s: %s", student, result.status, result.scores)
        if result.status.has_marks:
            self.book.store(result, time)
            if before and before.accepted and result.doubts:
                marks = self.book.automatic(student)
                if before.accepted == entry.review_digest(marks):
                    entry = entry.accepted_as(marks)
            ran = {name: graded for name, graded in result.notebooks.items() if graded.notebook}
            notebooks = {name: graded.notebook for name, graded in ran.items()}
            self._write_autograded(student, files, result.written, notebooks)
            entry = entry._replace(notebooks=digest(notebooks))
            cells = {name: graded.panels for name, graded in ran.items()}
            by_notebook = self._marks(student, entry, why, kept)
            entry = self._write_feedback(student, files, cells, by_notebook, entry)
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

    def _write_feedback(
        self,
        student: str,
        files: Files,
        cells: Panels,
        by_notebook: dict[str, NotebookMarks],
        entry: Entry,
    ) -> Entry:
        folder = self._folder("feedback", student)
        for name in self.master.notebooks.keys() - cells.keys():
            (folder / f"{name}.html").unlink(missing_ok=True)
        common = {"student": student, "held": entry.status is Status.REVIEW}
        pictures = partial(self._pictures, student)
        for name, shown in cells.items():
            html = self._pages.page(name, shown, by_notebook[name], entry.notes, pictures, **common)
            save(folder / f"{name}.html", html)
        for name in files.keys() & set(FOR_THE_EXCHANGE):
            save(folder / name, files[name])
        return entry._replace(page=self._page_digest(student, by_notebook, entry))

    def _pictures(self, student: str) -> Files:
        """Those handed in, released or drawn by the notebook, and none that is only for grading."""
        folder = self._folder("autograded", student)
        paths = {path.relative_to(folder).as_posix(): path for path in walk(folder, [])}
        names = (name for name in paths.keys() - self.master.withheld if kind_of(name))
        return {name: paths[name].read_bytes() for name in sorted(names)}

    def _page_digest(
        self, student: str, by_notebook: dict[str, NotebookMarks], entry: Entry
    ) -> str:
        """Of the pages too, since `nbgrader generate_feedback` may have replaced them."""
        pages = {p.name: p.read_bytes() for p in self._folder("feedback", student).glob("*.html")}
        shown = [
            (n, {c: (m.score, m.extra) for c, m in s.cells.items()}, s.comments, s.penalty, s.stale)
            for n, s in sorted(by_notebook.items())
        ]
        adjustments = [s.adjustment for s in by_notebook.values() if s.adjustment]
        marks = json.dumps([*shown, *adjustments], sort_keys=True)
        return digest(pages | {entry.status: marks.encode()})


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
    )
    return digest({master.code_digest: ascii(parts).encode()})
