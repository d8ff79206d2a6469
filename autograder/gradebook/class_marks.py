"""The one final mark, which every output shows. A score is given only when it is final."""

from collections.abc import Collection

from autograder.course.folder import Course
from autograder.course.groups import groups_of
from autograder.course.holds import holds_of
from autograder.course.readable_folders import surroundings_digest
from autograder.course.source import source_digest, source_files
from autograder.files import digest
from autograder.marks import Late, Mark, NotebookMarks, Status, label

from .book import Book, book_to_read
from .group_marks import as_groups
from .history import History
from .tables import Entry


def class_marks(course: Course, name: str, only: str | None = None) -> list[Mark]:
    """A line for everyone in the gradebook, in `submitted` or in a group, or `only` for one."""
    course.source(name)
    with book_to_read(course, name) as book:
        marks = MarkSheet(book, History(book), None if only is None else [only]).marks()
        book.commit()
    return [mark for mark in marks if only in (None, mark.student)]


class MarkSheet:
    """An assignment's marks, from a book that is open."""

    def __init__(
        self, book: Book, history: History, students: Collection[str] | None = None
    ) -> None:
        """Everyone's, or those of these students and the rest of their groups."""
        self._book, self._history = book, history
        self._course, self._name = course, name = book.course, book.name
        self._source = source_digest(course, source_files(course, name))
        self._surroundings = surroundings_digest(course, name)
        groups = groups_of(course, name)
        self._among = None
        if students is not None:
            theirs = {groups[student] for student in students if student in groups}
            groups = {student: group for student, group in groups.items() if group in theirs}
            self._among = {*students, *groups}
        self._submitters = set(course.students(name, self._among))
        self._people = book.people(self._among)
        self._students = self._people.keys() | self._submitters | groups.keys()

    def marks(self) -> list[Mark]:
        entries = self._book.entries(self._among)
        marks, holds = [], holds_of(self._course, self._name, self._students)
        for student in sorted(self._students):
            entry = entries.get(student)
            by_notebook = self._history.marks(student, entry)
            changes, theirs = self._changes(student, entry), tuple(holds.get(student, ()))
            marks.append(self._alone(student, entry, by_notebook, changes, theirs))
        return as_groups(self._course, self._name, marks)

    def just_graded(
        self,
        student: str,
        entry: Entry,
        by_notebook: dict[str, NotebookMarks],
        holds: tuple[str, ...],
    ) -> Mark:
        """Before it is compared with their group's."""
        return self._alone(student, entry, by_notebook, [], holds)

    def _alone(
        self,
        student: str,
        entry: Entry | None,
        by_notebook: dict[str, NotebookMarks],
        changes: list[str],
        holds: tuple[str, ...],
    ) -> Mark:
        shown = {name: graded.without_stale_work() for name, graded in by_notebook.items()}
        notebooks = list(shown.values())
        late = self._book.late(student)
        if changes:
            status, notes = Status.OUT_OF_DATE, changes
        else:
            status, notes = _status(entry, notebooks, student in self._submitters, holds, late)
        questions = {
            label(notebook, cell, len(by_notebook) > 1): mark.score
            for notebook, graded in by_notebook.items()
            for cell, mark in graded.cells.items()
        }
        person = self._people.get(student, ("", "", ""))
        mark = Mark(student, *person, status, None, None, self._book.points, None, notes, questions)
        if not status.has_marks:
            return mark._replace(holds=holds)
        total = round(sum(graded.total for graded in notebooks), 2)
        adjustment = next((graded.adjustment for graded in notebooks if graded.adjustment), None)
        if late and late.slip_days:
            notes = [*notes, late.in_words()]
        if adjustment:
            notes = [*notes, f"{adjustment.in_words()}: {adjustment.reason}"]
        return mark._replace(
            score=total if status.is_final else None,
            score_so_far=total,
            late_penalty=round(sum(graded.penalty for graded in notebooks), 2),
            notes=notes,
            notebooks=shown,
            adjustment=adjustment,
            late=late,
            holds=holds,
        )

    def _changes(self, student: str, entry: Entry | None) -> list[str]:
        """What is no longer as it was when they were graded."""
        if entry is None:  # stock nbgrader may have graded it, and only the files' times can tell
            newer = is_newer_than_graded(self._course, self._name, student)
            return ["the submission has changed"] if newer else []
        submitted = student in self._submitters
        if not (submitted or entry.status.has_marks):
            return []
        causes = {
            "the submission has changed": submitted and self._is_other_work(student, entry),
            "the assignment has changed": entry.source != self._source,
            "a readable folder or a grading setting has changed": (
                entry.surroundings != self._surroundings
            ),
        }
        gone = "" if submitted else ", and this is no longer in submitted/ to be graded again"
        return [cause + gone for cause, holds in causes.items() if holds]

    def _is_other_work(self, student: str, entry: Entry) -> bool:
        try:
            return entry.files != digest(self._course.submission(self._name, student).files)
        except OSError:
            return entry.status.has_marks


def is_newer_than_graded(course: Course, name: str, student: str) -> bool:
    submitted, graded = (
        [path.lstat().st_mtime for path in course.folder(step, name, student).glob("*.ipynb")]
        for step in ("submitted", "autograded")
    )
    return bool(submitted and graded) and max(submitted) > max(graded)


def _status(
    entry: Entry | None,
    notebooks: list[NotebookMarks],
    submitted: bool,
    holds: tuple[str, ...],
    late: Late | None,
) -> tuple[Status, list[str]]:
    """The first thing that keeps a mark from being final, and notes on all of them."""
    notes = entry.notes if entry else []
    if entry and not entry.status.has_marks:
        return entry.status, [*holds, *notes]
    unscored = all(mark.score is None for graded in notebooks for mark in graded.cells.values())
    if unscored and not (entry and notebooks):
        return (Status.NOT_GRADED if submitted else Status.NOT_SUBMITTED), list(holds)
    doubts = entry.doubts if entry and entry.status is Status.REVIEW else ()
    if entry and not doubts:
        notes = [*(f"accepted, though {doubt}" for doubt in entry.doubts), *notes]
    stale = {cell: why for graded in notebooks for cell, why in graded.stale.items()}
    reasons = [*holds, *doubts, *(f"{cell}: {why}" for cell, why in stale.items())]
    if holds or (entry and entry.status is Status.REVIEW):
        return Status.REVIEW, [*reasons, *notes]
    if stale:
        return min(stale.values()), [*reasons, *notes]
    if pending := [name for graded in notebooks for name in graded.pending]:
        return Status.BY_HAND, [f"to mark: {', '.join(pending)}", *notes]
    if late and late.waits_for:
        why = f"their slip days depend on when {' and '.join(late.waits_for)} was handed in"
        return Status.WAITING, [why, *notes]
    return (entry.status if entry else Status.GRADED), notes
