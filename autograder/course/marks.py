"""Where each student stands in an assignment. A mark is given only when it is final."""

from typing import NamedTuple

from autograder.engine.job import Status, digest

from .course import Course
from .gradebook import FORMAT, Book, Entry, Sheet
from .history import History, Stale
from .master import load_master, source_digest, source_files

NOT_SUBMITTED, NOT_GRADED = "not submitted", "not graded"
OUT_OF_DATE, BY_HAND = "changed since grading", "needs manual grading"


class Mark(NamedTuple):
    student: str
    first_name: str
    last_name: str
    email: str
    status: str
    score: float | None  # None unless it is final
    score_so_far: float | None
    max_score: float
    late_penalty: float | None
    notes: list[str]
    questions: dict[str, float | None]  # by grade id


def history_of(course: Course, book: Book) -> History:
    return History(course, book, lambda: load_master(course, book.name).notebooks)


def class_marks(course: Course, name: str) -> list[Mark]:
    """A line for everyone in the gradebook or in `submitted`."""
    files, submitters = source_files(course, name), set(course.students(name))
    source = {1: digest(files), FORMAT: source_digest(course, files)}  # by the ledger's format
    with course.lock(), course.gradebook() as gradebook:
        book = Book(course, gradebook, name)
        entries, history = book.entries(), history_of(course, book)
        people = {
            s.id: (s.first_name or "", s.last_name or "", s.email or "") for s in gradebook.students
        }
        marks = []
        for student in sorted(people.keys() | submitters):
            entry = entries.get(student)
            by_name = history.sheets(student, entry)
            sheets = [sheet.without_stale_work() for sheet in by_name.values()]
            stale = student in submitters and _changed(course, name, student, entry, source)
            status, notes = _status(entry, sheets, stale, student in submitters)
            held = status in (BY_HAND, Status.REVIEW, *Stale)
            counted = held or status.startswith("graded")
            penalty = round(sum(sheet.penalty for sheet in sheets), 2) if counted else None
            total = round(sum(s.earned - s.penalty for s in sheets), 2) if counted else None
            final = None if held else total
            person = people.get(student, ("", "", ""))
            questions = {
                f"{notebook}: {cell}" if len(by_name) > 1 else cell: mark.score
                for notebook, sheet in by_name.items()
                for cell, mark in sheet.marks.items()
            }
            marks.append(
                Mark(student, *person, status, final, total, book.points, penalty, notes, questions)
            )
        book.commit()
    return marks


def is_newer_than_graded(course: Course, name: str, student: str) -> bool:
    submitted, graded = (
        [path.lstat().st_mtime for path in course.folder(step, name, student).glob("*.ipynb")]
        for step in ("submitted", "autograded")
    )
    return bool(submitted and graded) and max(submitted) > max(graded)


def _changed(
    course: Course, name: str, student: str, entry: Entry | None, source: dict[int, str]
) -> bool:
    if entry is None:  # stock nbgrader may have graded it, and then only the files' times can tell
        return is_newer_than_graded(course, name, student)
    try:
        return entry.source != source[entry.format] or entry.files != digest(
            course.submission(name, student)[0]
        )
    except OSError:
        return entry.status.has_marks


def _status(
    entry: Entry | None, sheets: list[Sheet], stale: bool, submitted: bool
) -> tuple[str, list[str]]:
    notes = entry.notes if entry else []
    if stale:
        return OUT_OF_DATE, []
    if entry and not entry.status.has_marks:
        return entry.status.value, notes
    if not (entry and sheets) and all(m.score is None for s in sheets for m in s.marks.values()):
        return (NOT_GRADED if submitted else NOT_SUBMITTED), []
    if entry and entry.status is Status.REVIEW:
        return entry.status.value, [*entry.reasons, *notes]
    notes = [*(f"accepted, though {reason}" for reason in (entry.reasons if entry else ())), *notes]
    if held := {cell: why for sheet in sheets for cell, why in sheet.stale.items()}:
        return min(held.values()), [*(f"{cell}: {why}" for cell, why in held.items()), *notes]
    if pending := [name for sheet in sheets for name in sheet.pending]:
        return BY_HAND, [f"to mark: {', '.join(pending)}", *notes]
    return (entry.status.value if entry else "graded"), notes
