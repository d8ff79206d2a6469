"""The one writer. A student's files go first, then marks and ledger in one transaction."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nbgrader.utils import parse_utc

from autograder.checks.assignment import Assignment
from autograder.engine.feedback import panels
from autograder.engine.grader import beside_notebooks
from autograder.engine.job import Files, Job, Master, Result, Status, digest

from .course import Course, replace_folder, save
from .gradebook import Automatic, Book, Entry, Sheet
from .history import History, Key
from .marks import is_newer_than_graded
from .master import source_files, uses_autotests
from .pages import page
from .readable import state_of

FOR_THE_EXCHANGE = ("timestamp.txt", "submission_secret.txt")

Panels = dict[str, list[tuple[str | None, str]]]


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
        self.entries, self.history = book.entries(), History(course, book, lambda: master.notebooks)
        self.earlier: dict[str, Automatic] = {}  # of the students who are about to be graded
        self.changes: list[Regraded] = []
        self.stale: dict[str, dict[str, str]] = {}  # a marker's work that is held back, by student
        source = source_files(course, master.name)
        self._grader = _grader_digest(master, source)
        self._sources = {1: digest(source)}  # by the ledger's format
        self._in_flight: dict[str, tuple[Files, datetime | None]] = {}
        questions = Assignment.load(course.source(master.name)).questions if master.private else {}
        self._titles = {name: question.title for name, question in questions.items()}

    def _folder(self, step: str, student: str) -> Path:
        return self.course.folder(step, self.master.name, student)

    def jobs(
        self, students: Sequence[str], unreadable: Callable[[Result], object]
    ) -> Iterator[Job]:
        for student in students:
            files: Files = {}
            try:
                job = self.course.job(self.master.name, student)
                files = job.files
                self._in_flight[student] = files, _submitted_at(files)
            except (OSError, ValueError) as error:
                self._in_flight[student] = files, None
                unreadable(Result(student, Status.UNREADABLE, [str(error)]))
            else:
                yield job

    def is_current(self, student: str, any_grader: bool = False) -> bool:
        """A mark that needs review never is, since the cause may have been mended."""
        entry = self.entries.get(student)
        if not entry or entry.status not in (Status.GRADED, Status.REPAIRED):
            return False
        try:
            files, _ = self.course.submission(self.master.name, student)
        except OSError:
            return False
        grader = entry.grader if any_grader else self._grader
        now = (digest(files), self._source_for(entry), grader, digest(self._notebooks(student)))
        same = now == (entry.files, entry.source, entry.grader, entry.notebooks)
        return same and bool(self.book.automatic(student))

    def _source_for(self, entry: Entry) -> str:
        return self._sources.get(entry.format, self.master.source_digest)

    def _notebooks(self, student: str) -> Files:
        return {p.stem: p.read_bytes() for p in self._folder("autograded", student).glob("*.ipynb")}

    def note_earlier(self, student: str) -> None:
        """Record a student's marks while the work that they were for is still there."""
        self.earlier[student] = self.book.automatic(student)
        if self.earlier[student]:
            self.history.sheets(student, self.entries.get(student))

    def refresh(self, student: str) -> None:
        """Bring a current student's feedback up to date with what markers have done."""
        entry = self.entries[student]
        sheets = self._sheets(student, entry)
        if self._page_digest(student, sheets, entry) != entry.page:
            notebooks = self._notebooks(student).items()
            cells = {name: panels(json.loads(data), name, self.master) for name, data in notebooks}
            files, _ = self.course.submission(self.master.name, student)
            self.book.enter(student, self._write_feedback(student, files, cells, sheets, entry))
        self.book.commit()

    def _sheets(
        self, student: str, entry: Entry, why: str = "", kept: dict[Key, float] | None = None
    ) -> dict[str, Sheet]:
        sheets = self.history.sheets(student, entry, why, kept)
        if stale := {cell: why for sheet in sheets.values() for cell, why in sheet.stale.items()}:
            self.stale[student] = stale
        return {name: sheet.without_stale_work() for name, sheet in sheets.items()}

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
                question = f"{notebook}: {cell}" if len(self.master.notebooks) > 1 else cell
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
            "the assignment changed": before.source != self._source_for(before),
        }
        other = (
            "the kit or its settings changed" if before.grader != entry.grader else "graded again"
        )
        return " and ".join(cause for cause, holds in causes.items() if holds) or other

    def entry_for(self, result: Result) -> Entry:
        files, _ = self._in_flight[result.student]
        made_from = digest(files), self.master.source_digest, self._grader
        return Entry(result.status, result.notes, [], *made_from, reasons=tuple(result.doubts))

    def forget(self, result: Result) -> None:
        """For a dry run, in place of `store`."""
        self.entries[result.student] = self.entry_for(result)
        del self._in_flight[result.student]

    def store(self, result: Result, kept: dict[Key, float]) -> None:
        student, before = result.student, self.entries.get(result.student)
        if result.traceback:
            log = Path("logs", self.master.name, f"{student}.txt")
            save(self.course.root / log, result.traceback)
            result.notes.append(f"the traceback is in {log}")
        entry = self.entry_for(result)
        files, submitted_at = self._in_flight.pop(student)
        why = self._why_graded(student, entry)
        if result.status.has_marks:
            self.book.store(result, submitted_at)
            if before and before.accepted and result.doubts:
                marks = self.book.automatic(student)
                if before.accepted == entry.review_digest(marks):
                    entry = entry.accepted_as(marks)
            ran = {name: graded for name, graded in result.notebooks.items() if graded.text}
            notebooks = {name: graded.text.encode() for name, graded in ran.items()}
            self._write_autograded(student, files, result.written, notebooks)
            entry = entry._replace(notebooks=digest(notebooks))
            cells = {name: graded.panels for name, graded in ran.items()}
            sheets = self._sheets(student, entry, why, kept)
            entry = self._write_feedback(student, files, cells, sheets, entry)
        else:
            self.book.withdraw(student)
            for step in ("autograded", "feedback"):
                shutil.rmtree(self._folder(step, student), ignore_errors=True)
            self.history.sheets(student, entry, f"{why}: {result.status}")
        self.book.enter(student, entry, result.checks)
        self.book.commit()
        self.entries[student] = entry

    def _write_autograded(
        self, student: str, files: Files, written: Files, notebooks: Files
    ) -> None:
        kept = _overlaid(beside_notebooks(files, self.master), written)
        kept = _overlaid(kept, {f"{name}.ipynb": text for name, text in notebooks.items()})
        kept = {name: data for name, data in kept.items() if name not in FOR_THE_EXCHANGE}
        kept = _overlaid(kept, {name: files[name] for name in FOR_THE_EXCHANGE if name in files})
        replace_folder(self._folder("autograded", student), kept, self.master.executable)

    def _write_feedback(
        self, student: str, files: Files, cells: Panels, sheets: dict[str, Sheet], entry: Entry
    ) -> Entry:
        folder = self._folder("feedback", student)
        for name in self.master.notebooks.keys() - cells.keys():
            (folder / f"{name}.html").unlink(missing_ok=True)
        for name in cells:
            values: dict[str, object] = {
                "panels": cells[name],
                "sheet": sheets[name],
                "titles": self._titles,
            }
            values |= {"notes": entry.notes, "held": entry.status is Status.REVIEW}
            save(
                folder / f"{name}.html", page("feedback", notebook=name, student=student, **values)
            )
        for name in files.keys() & set(FOR_THE_EXCHANGE):
            save(folder / name, files[name])
        return entry._replace(page=self._page_digest(student, sheets, entry))

    def _page_digest(self, student: str, sheets: dict[str, Sheet], entry: Entry) -> str:
        """Of the pages too, since `nbgrader generate_feedback` may have replaced them."""
        pages = {p.name: p.read_bytes() for p in self._folder("feedback", student).glob("*.html")}
        shown = [
            (
                name,
                [(c, m.score) for c, m in sorted(s.marks.items())],
                s.comments,
                s.penalty,
                s.stale,
            )
            for name, s in sorted(sheets.items())
        ]
        return digest(pages | {entry.status: json.dumps(shown, sort_keys=True).encode()})


def _overlaid(under: Files, over: Files) -> Files:
    """A notebook may have put a file where a folder was, or the other way round."""
    folders = {str(parent) for name in over for parent in PurePosixPath(name).parents}
    return over | {
        name: data
        for name, data in under.items()
        if name not in folders and not over.keys() & {name, *map(str, PurePosixPath(name).parents)}
    }


def _grader_digest(master: Master, source: Files) -> str:
    """Of all besides the submission and the source that can change a mark."""
    settings = replace(master.settings, secrets=(), course="", require_confinement=False)
    salted = uses_autotests(source)  # differently each time
    cells = [] if salted else [c["source"] for n in master.notebooks.values() for c in n["cells"]]
    parts = [
        settings,
        cells,
        master.editable,
        sorted(master.executable),
        state_of(settings.readable),
    ]
    return digest({master.code_digest: ascii(parts).encode()})


def _submitted_at(files: Files) -> datetime | None:
    text = files.get("timestamp.txt", b"").decode("utf-8-sig", "replace").strip()
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError):
        raise ValueError(f"timestamp.txt holds {text[:40]!r}, which is not a time") from None
