"""Grade a class: find what has changed, map the grader over it, and store each result."""

import json
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath

from nbgrader.utils import parse_utc

from autograder.checks.assignment import Assignment, KitError
from autograder.engine.doubts import beside_the_model
from autograder.engine.feedback import panels
from autograder.engine.grader import beside_notebooks
from autograder.engine.job import PROTECTIONS, Files, Job, Master, Result, Status, digest
from autograder.engine.pools import DaskPool, LocalPool, cores

from .course import Course, replace_folder, save
from .gradebook import Book, Entry, Sheet
from .master import load_master, source_files, uses_autotests
from .pages import page
from .proofs import shortfall, troubles_of
from .readable import state_of
from .registry import register
from .submitting import model_job

FOR_THE_EXCHANGE = ("timestamp.txt", "submission_secret.txt")

Panels = dict[str, list[tuple[str | None, str]]]


@dataclass
class Progress:
    """How a run tells its caller what is happening."""

    say: Callable[[str], object] = lambda words: None
    warn: Callable[[str], object] = lambda words: None
    begin: Callable[[int], object] = lambda total: None
    advance: Callable[[], object] = lambda: None


@dataclass
class Outcome:
    graded: list[str] = field(default_factory=list)  # in this run
    entries: dict[str, Entry] = field(default_factory=dict)  # for everyone asked for


def announce_protections(protections: dict[str, bool], progress: Progress) -> None:
    on = [name for name in PROTECTIONS if protections.get(name)]
    off = [name for name in PROTECTIONS if name not in on]
    if on:
        progress.say(f"Protections on: {', '.join(on)}.")
    if off:
        progress.warn(
            f"Protections OFF: {', '.join(off)}. There, student code can do what you can."
        )


def grade_class(
    course: Course,
    master: Master,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Outcome:
    progress, name = progress or Progress(), master.name
    everyone = course.students(name)
    for student in set(students) - set(everyone):
        raise KitError(f"{student!r} has not submitted {name}. See: autograder status {name}")
    if not everyone:
        raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
    with course.lock(), course.gradebook() as gradebook:
        Book(course, gradebook, name)  # which refuses an assignment that was never released
        register(gradebook, master)
        writer = Writer(course, master, Book(course, gradebook, name))
        asked = list(dict.fromkeys(students or everyone))
        todo = [student for student in asked if force or not writer.refresh(student)]
        if todo:
            workers = min(workers or cores(), len(todo))
            with DaskPool(master, scheduler) if scheduler else LocalPool(master, workers) as pool:
                model = _try_the_model(course, master, pool, progress)
                promised = {name for name, on in model.protections.items() if on}
                progress.begin(len(todo))
                for result in pool.grade(writer.jobs(todo)):
                    off = {name for name in promised if not result.protections.get(name)}
                    if off and result.status.has_marks:  # on a cluster, machines may differ
                        promised -= off
                        progress.warn(f"On one worker, these are OFF: {', '.join(sorted(off))}.")
                    result.doubt(beside_the_model(master, result, model))
                    writer.store(result)
                    progress.advance()
        return Outcome(todo, {student: writer.entries[student] for student in asked})


def refresh_feedback(course: Course, name: str, students: Sequence[str]) -> set[str]:
    """Put manual marks and comments into feedback. Return those whose feedback cannot be."""
    master = load_master(course, name)
    with course.lock(), course.gradebook() as gradebook:
        writer = Writer(course, master, Book(course, gradebook, name))
        return {student for student in students if not writer.refresh(student, any_grader=True)}


def _try_the_model(
    course: Course, master: Master, pool: LocalPool | DaskPool, progress: Progress
) -> Result:
    """If the model answer fails here, so would right answers. This also warms up the workers."""
    job = model_job(master, source_files(course, master.name))
    results = list(pool.grade([job] * min(pool.workers, 2)))
    model = min(results, key=lambda result: result.status.has_marks)
    if model.status.has_marks:
        everywhere = {name: all(r.protections.get(name) for r in results) for name in PROTECTIONS}
        model.protections = everywhere
        announce_protections(everywhere, progress)
    problem = shortfall(master, model)
    refused = master.settings.require_confinement and not model.status.has_marks
    if problem and (master.private or refused):
        raise KitError(f"Nobody was graded. {problem} Run: autograder verify {master.name}")
    if problem:
        progress.warn(f"{problem} Whoever loses those marks too will need review.")
    if model.troubles:
        progress.warn(troubles_of(model))
    return model


class Writer:
    """The one writer. A student's files go first, then marks and ledger in one transaction."""

    def __init__(self, course: Course, master: Master, book: Book) -> None:
        self.course, self.master, self.book = course, master, book
        self.entries = book.entries()
        self._grader = _grader_digest(course, master)
        self._first_digest = digest(source_files(course, master.name))  # as format 1 took it
        self._in_flight: dict[str, tuple[Files, datetime | None]] = {}
        questions = Assignment.load(course.source(master.name)).questions if master.private else {}
        self._titles = {name: question.title for name, question in questions.items()}

    def _folder(self, step: str, student: str) -> Path:
        return self.course.folder(step, self.master.name, student)

    def jobs(self, students: Sequence[str]) -> Iterator[Job]:
        for student in students:
            files: Files = {}
            try:
                job = self.course.job(self.master.name, student)
                files = job.files
                self._in_flight[student] = files, _submitted_at(files)
            except (OSError, ValueError) as error:
                self._in_flight[student] = files, None
                self.store(Result(student, Status.UNREADABLE, [str(error)]))
            else:
                yield job

    def refresh(self, student: str, any_grader: bool = False) -> bool:
        """Bring feedback up to date with manual marks. False if the student must be graded."""
        entry = self.entries.get(student)
        if not (entry and entry.status.has_marks) or entry.status is Status.REVIEW:
            return False  # the cause may have been mended
        try:
            files, _ = self.course.submission(self.master.name, student)
        except OSError:
            return False
        notebooks = {
            p.stem: p.read_bytes() for p in self._folder("autograded", student).glob("*.ipynb")
        }
        grader = entry.grader if any_grader else self._grader
        source = self._first_digest if entry.format == 1 else self.master.source_digest
        now = (digest(files), source, grader, digest(notebooks))
        sheets = self.book.sheets(student, entry)
        if now != (entry.files, entry.source, entry.grader, entry.notebooks) or not sheets:
            return False
        pages = [self._folder("feedback", student) / f"{name}.html" for name in notebooks]
        if _digest_of(sheets, entry) != entry.page or not all(path.exists() for path in pages):
            cells = {n: panels(json.loads(data), n, self.master) for n, data in notebooks.items()}
            self._write_feedback(student, files, cells, sheets, entry)
            self.book.enter(student, entry._replace(page=_digest_of(sheets, entry)))
        self.book.commit()
        return True

    def store(self, result: Result) -> None:
        student, before = result.student, self.entries.get(result.student)
        files, submitted_at = self._in_flight.pop(student)
        made_from = digest(files), self.master.source_digest, self._grader
        entry = Entry(result.status, result.notes, before.doubts if before else [], *made_from)
        entry = entry._replace(reasons=tuple(result.doubts))
        if before and before.files != entry.files:
            entry = entry._replace(doubts=self.book.unsettle(student))
        if result.status.has_marks:
            self.book.store(result, submitted_at)
            if before and before.accepted and result.doubts:
                marks = self.book.automatic(student)
                if before.accepted == entry.review_digest(marks):
                    entry = entry.accepted_as(marks)
            sheets = self.book.sheets(student, entry)
            ran = {name: graded for name, graded in result.notebooks.items() if graded.text}
            notebooks = {name: graded.text.encode() for name, graded in ran.items()}
            kept = _overlaid(beside_notebooks(files, self.master), result.written)
            kept = _overlaid(kept, {f"{name}.ipynb": text for name, text in notebooks.items()})
            kept = {n: data for n, data in kept.items() if n not in FOR_THE_EXCHANGE}
            kept |= {name: files[name] for name in FOR_THE_EXCHANGE if name in files}
            replace_folder(self._folder("autograded", student), kept, self.master.executable)
            cells = {name: graded.panels for name, graded in ran.items()}
            self._write_feedback(student, files, cells, sheets, entry)
            entry = entry._replace(notebooks=digest(notebooks), page=_digest_of(sheets, entry))
        else:
            self.book.withdraw(student)
            for step in ("autograded", "feedback"):
                shutil.rmtree(self._folder(step, student), ignore_errors=True)
        self.book.enter(student, entry, result.checks)
        self.book.commit()
        self.entries[student] = entry

    def _write_feedback(
        self, student: str, files: Files, cells: Panels, sheets: dict[str, Sheet], entry: Entry
    ) -> None:
        folder = self._folder("feedback", student)
        for name in self.master.notebooks.keys() - cells.keys():
            (folder / f"{name}.html").unlink(missing_ok=True)
        for name in cells:
            values = {"panels": cells[name], "sheet": sheets[name], "titles": self._titles}
            held = entry.status is Status.REVIEW
            html = page(
                "feedback", notebook=name, student=student, notes=entry.notes, held=held, **values
            )
            save(folder / f"{name}.html", html)
        for name in files.keys() & set(FOR_THE_EXCHANGE):
            save(folder / name, files[name])


def _overlaid(under: Files, over: Files) -> Files:
    """A notebook may have put a file where a folder was, or the other way round."""
    folders = {str(parent) for name in over for parent in PurePosixPath(name).parents}
    return over | {
        name: data
        for name, data in under.items()
        if name not in folders and not over.keys() & {name, *map(str, PurePosixPath(name).parents)}
    }


def _grader_digest(course: Course, master: Master) -> str:
    """Of all besides the submission and the source that can change a mark."""
    settings = replace(master.settings, secrets=(), course="", require_confinement=False)
    salted = uses_autotests(source_files(course, master.name))  # differently each time
    cells = [] if salted else [c["source"] for n in master.notebooks.values() for c in n["cells"]]
    parts = [
        settings,
        cells,
        master.editable,
        sorted(master.executable),
        state_of(settings.readable),
    ]
    return digest({master.code_digest: ascii(parts).encode()})


def _digest_of(sheets: dict[str, Sheet], entry: Entry) -> str:
    marks = {name: json.dumps(sheet, sort_keys=True).encode() for name, sheet in sheets.items()}
    return digest(marks | {"": entry.status.encode()})


def _submitted_at(files: Files) -> datetime | None:
    text = files.get("timestamp.txt", b"").decode("utf-8-sig", "replace").strip()
    try:
        return parse_utc(text) if text else None
    except (ValueError, OverflowError):
        raise ValueError(f"timestamp.txt holds {text[:40]!r}, which is not a time") from None
