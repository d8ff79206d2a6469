"""Where each student stands in an assignment. A mark is given only when it is final."""

from autograder.course.folder import Course
from autograder.course.groups import groups_of
from autograder.course.readable_folders import surroundings_digest
from autograder.course.source import saved_files, source_digest
from autograder.files import Files, digest, with_plain_newlines
from autograder.marks import Mark, NotebookMarks, Status, label

from .book import Entry, open_book
from .group_marks import as_groups
from .history import History

UNSURE = "a readable folder or a grading setting has changed since this was graded"


def class_marks(course: Course, name: str, only: str | None = None) -> list[Mark]:
    """A line for everyone in the gradebook, in `submitted` or in a group, or `only` for one."""
    saved, submitters = saved_files(course, name), set(course.students(name))
    forms = with_plain_newlines(saved), saved  # an earlier kit's digest kept the line endings
    sources = {source_digest(course, files): files for files in forms}
    groups, surroundings = groups_of(course, name), surroundings_digest(course, name)
    partners = {only, *(s for s, group in groups.items() if group == groups.get(only or ""))}
    with open_book(course, name) as book:
        entries, history = book.entries(), History(course, book)
        people = {
            s.id: (s.first_name or "", s.last_name or "", s.email or "")
            for s in book.gradebook.students
        }
        marks = []
        for student in sorted(people.keys() | submitters | groups.keys()):
            if only and student not in partners:
                continue
            entry = entries.get(student)
            by_notebook = history.marks(student, entry)
            notebooks = [graded.without_stale_work() for graded in by_notebook.values()]
            if student in submitters:
                changed = _changed(course, name, student, entry, sources)
            else:
                changed = bool(entry and entry.status.has_marks and not _is_of(entry, sources))
            status, notes = _status(entry, notebooks, changed, student in submitters)
            counted = status.has_marks
            if counted and entry and entry.had_other_surroundings(surroundings):
                notes = [*notes, UNSURE]
            penalty = round(sum(graded.penalty for graded in notebooks), 2) if counted else None
            total = round(sum(s.total for s in notebooks), 2) if counted else None
            final = total if status.is_final else None
            person = people.get(student, ("", "", ""))
            questions = {
                label(notebook, cell, len(by_notebook) > 1): mark.score
                for notebook, graded in by_notebook.items()
                for cell, mark in graded.cells.items()
            }
            adjustment = next((s.adjustment for s in notebooks if s.adjustment and counted), None)
            if adjustment:
                cut = f" (of {adjustment.asked:+g} asked for)" * (
                    adjustment.asked != adjustment.points
                )
                notes = [*notes, f"adjusted by {adjustment.points:+g}{cut}: {adjustment.reason}"]
            mark = Mark(
                student, *person, status, final, total, book.points, penalty, notes, questions
            )
            earned = tuple(graded.earned for graded in notebooks)
            marks.append(mark._replace(earned=earned, adjustment=adjustment))
        book.commit()
    return [mark for mark in as_groups(course, name, marks) if only in (None, mark.student)]


def cautions(name: str, marks: list[Mark]) -> list[str]:
    """Such marks still stand: a folder may serve a whole term, or not be on this machine."""
    if not any(UNSURE in mark.notes for mark in marks):
        return []
    return [
        f"A readable folder or a grading setting has changed since {name} was graded, so its "
        f"marks may be out of date. To be sure: autograder grade {name}"
    ]


def is_newer_than_graded(course: Course, name: str, student: str) -> bool:
    submitted, graded = (
        [path.lstat().st_mtime for path in course.folder(step, name, student).glob("*.ipynb")]
        for step in ("submitted", "autograded")
    )
    return bool(submitted and graded) and max(submitted) > max(graded)


def _is_of(entry: Entry, sources: dict[str, Files]) -> bool:
    return any(entry.is_of_source(files, source) for source, files in sources.items())


def _changed(
    course: Course, name: str, student: str, entry: Entry | None, sources: dict[str, Files]
) -> bool:
    if entry is None:  # stock nbgrader may have graded it, and then only the files' times can tell
        return is_newer_than_graded(course, name, student)
    try:
        submitted = digest(course.submission(name, student).files)
        return entry.files != submitted or not _is_of(entry, sources)
    except OSError:
        return entry.status.has_marks


def _status(
    entry: Entry | None, notebooks: list[NotebookMarks], changed: bool, submitted: bool
) -> tuple[Status, list[str]]:
    notes = entry.notes if entry else []
    if changed:
        gone = "the assignment has changed, and this is no longer in submitted/ to be graded again"
        return Status.OUT_OF_DATE, [] if submitted else [gone]
    if entry and not entry.status.has_marks:
        return entry.status, notes
    if not (entry and notebooks) and all(
        m.score is None for s in notebooks for m in s.cells.values()
    ):
        return (Status.NOT_GRADED if submitted else Status.NOT_SUBMITTED), []
    if entry and entry.status is Status.REVIEW:
        return entry.status, [*entry.doubts, *notes]
    notes = [*(f"accepted, though {doubt}" for doubt in (entry.doubts if entry else ())), *notes]
    if held := {cell: why for graded in notebooks for cell, why in graded.stale.items()}:
        return min(held.values()), [*(f"{cell}: {why}" for cell, why in held.items()), *notes]
    if pending := [name for graded in notebooks for name in graded.pending]:
        return Status.BY_HAND, [f"to mark: {', '.join(pending)}", *notes]
    return (entry.status if entry else Status.GRADED), notes
