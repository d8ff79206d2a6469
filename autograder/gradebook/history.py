"""Every state that a mark has been in, and from that, whether a marker's work still holds.

The Formgrader and nbgrader write to the gradebook without telling us, so each of our commands
compares it with the last state recorded.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sql

from autograder.course.folder import Course
from autograder.course.versions import Versions
from autograder.files import digest
from autograder.marks import Adjustment, Automatic, Key, NotebookMarks, Status, adjusted
from autograder.model import Master

from .book import Book
from .markers_view import MarkersView
from .tables import HISTORY, HISTORY_FORMAT, Entry, State
from .transitions import MarkAsFound, Transition, is_settled, next_state, transition_of

# Lines that are no cell's.
PENALTY, REVIEW, ADJUSTMENT = "(late penalty)", "(review)", "(adjustment)"

ByNotebook = dict[str, NotebookMarks]
Lines = dict[Key, tuple[State, str]]  # each new state, and why


class Change(NamedTuple):
    at: datetime
    student: str
    notebook: str
    cell: str
    old: float | None
    new: float | None
    why: str


class Occasion(NamedTuple):
    """What we know of the changes that we are about to find."""

    regraded: str = ""  # why we have just graded
    lower: Mapping[Key, float] = {}  # the scores that were not given
    marker: str = ""  # who has just made them
    looked_at: Collection[Key] = ()  # by that marker

    def why(
        self, key: Key, before: State, transition: Transition, after: State, predates_history: bool
    ) -> str:
        if key in self.lower:
            return f"kept by --never-lower, though it now scores {self.lower[key]:g}"
        words = []
        if after.automatic != before.automatic:
            if self.regraded:
                return f"{self.regraded}; {after.stale}" if after.stale else self.regraded
            words.append(
                "recorded from the gradebook" if predates_history else "graded by nbgrader"
            )
        if after.work != before.work:
            words.append(f"marked by {self.marker}" if self.marker else "changed by a marker")
        if transition is Transition.CONFIRMED:
            words.append(f"confirmed by {self.marker}" if self.marker else "confirmed")
        if after.stale and after.stale != before.stale:
            words.append(after.stale)
        return "; ".join(words)


_OF_STUDENT = (
    sql.select(*(HISTORY.c[name] for name in ("at", "notebook", "cell", "why", *State._fields)))
    .filter_by(assignment=sql.bindparam("assignment"), student=sql.bindparam("student"))
    .order_by(HISTORY.c.number)
)


class History:
    """Nothing is stored until the book commits."""

    def __init__(self, book: Book, master: Master | None = None) -> None:
        self._course, self._book = book.course, book
        self._versions = cache(
            lambda: Versions(book.course, master or _load_master(book.course, book.name))
        )

    def _lines(self, student: str) -> Iterator[tuple[datetime, Key, str, State]]:
        found = self._book.db.execute(
            _OF_STUDENT, {"assignment": self._book.name, "student": student}
        )
        for at, notebook, cell, why, *fields in found:
            state = State(*fields)
            yield (
                at,
                (notebook, cell),
                why,
                state._replace(stale=state.stale and Status(state.stale)),
            )

    def of(self, student: str) -> list[Change]:
        last: dict[Key, State] = {}
        changes = []
        for at, key, why, state in self._lines(student):
            if why:
                changes.append(
                    Change(at, student, *key, last.get(key, State()).mark, state.mark, why)
                )
            last[key] = state
        return changes

    def _last(self, student: str) -> dict[Key, State]:
        return {key: state for _, key, _, state in self._lines(student)}

    def add(self, student: str, lines: Lines) -> None:
        now = datetime.now(UTC).replace(tzinfo=None, microsecond=0)
        ours = {"format": HISTORY_FORMAT, "assignment": self._book.name, "student": student}
        rows = [
            ours | state._asdict() | {"at": now, "notebook": notebook, "cell": cell, "why": why}
            for (notebook, cell), (state, why) in lines.items()
        ]
        self._book.add_rows(HISTORY, rows)

    def stale(self) -> set[str]:
        """The students who had a marker's work held back when we last looked."""
        c, ours = HISTORY.c, HISTORY.c.assignment == self._book.name
        ever = sql.select(c.student).where(ours, c.stale.is_not(None))
        lines = sql.select(c.student, c.notebook, c.cell, c.stale).where(ours, c.student.in_(ever))
        last = {tuple(key): why for *key, why in self._book.db.execute(lines.order_by(c.number))}
        return {student for (student, _, _), why in last.items() if why}

    def restate(self, student: str, why: str) -> None:
        """Record a change to a marker's work that nobody made by looking at the answer."""
        last, lines = self._last(student), {}
        for name, graded in self._book.marks(student).items():
            for cell in graded.cells.keys() | graded.comments.keys():
                manual = graded.cells[cell].manual if cell in graded.cells else None
                old = last.get((name, cell), State())
                if (new := old._replace(manual=manual, comment=graded.written.get(cell))) != old:
                    lines[name, cell] = new, why
        self.add(student, lines)

    def marks(self, student: str, entry: Entry | None) -> ByNotebook:
        """A student's marks, after recording what others have changed. Stale work is held back."""
        return self._record(student, entry, Occasion())

    def before_grading(self, student: str, entry: Entry | None) -> Automatic:
        """Record their marks while the work that they were for is still there."""
        return self._book.automatic(student) if self.marks(student, entry) else {}

    def after_grading(
        self, student: str, before: Entry | None, entry: Entry, lower: dict[Key, float]
    ) -> ByNotebook:
        """`lower` has the scores that were not given, because of a kept mark."""
        why = _why_graded(before, entry)
        if not entry.status.has_marks:
            why += f": {entry.status}"
        return self._record(student, entry, Occasion(regraded=why, lower=lower))

    def after_withdrawing(self, student: str, entry: Entry, why: str) -> None:
        self._record(student, entry, Occasion(regraded=why))

    def after_marking(
        self, student: str, entry: Entry | None, marker: str, looked_at: Collection[Key]
    ) -> None:
        self._record(student, entry, Occasion(marker=marker, looked_at=looked_at))

    def confirm_all(self, student: str, entry: Entry | None, marker: str) -> None:
        self.after_marking(student, entry, marker, self._last(student).keys())

    def _record(self, student: str, entry: Entry | None, occasion: Occasion) -> ByNotebook:
        by_notebook = self._with_kept_marks(student, entry)
        if not by_notebook:
            return by_notebook
        last, lines = self._last(student), Lines()
        for name, graded in by_notebook.items():
            lines |= self._follow_cells(student, name, graded, last, entry, occasion)
            penalty = State(-graded.penalty or None)
            if penalty != last.pop((name, PENALTY), State()):
                lines[name, PENALTY] = penalty, "lateness"
        asked = last.pop(("", ADJUSTMENT), State())
        if asked.manual:
            self._adjust(student, by_notebook, asked.manual, asked.comment or "")
        for key, state in last.items():
            if key[1] != REVIEW and state != State():
                lines[key] = State(), "removed from the assignment"
        self.add(student, lines)
        return by_notebook

    def _follow_cells(
        self,
        student: str,
        name: str,
        graded: NotebookMarks,
        last: dict[Key, State],
        entry: Entry | None,
        occasion: Occasion,
    ) -> Lines:
        """Take each cell of one notebook out of `last`, and on to its next state."""
        masters = cache(lambda: self._versions().as_graded(student).notebooks)
        view = MarkersView(self._course, self._book.name, student, name, masters)
        lines = Lines()
        settled: set[str] = set()  # answers whose test's mark a marker has just settled
        for cell in dict.fromkeys([*graded.cells, *graded.comments]):
            key, mark = (name, cell), graded.cells.get(cell)
            predates_history = entry is not None and key not in last
            before = last.pop(key, State())
            looked_at = key in occasion.looked_at or (cell in settled and mark is None)
            found = MarkAsFound(
                cell, mark, graded.written.get(cell), bool(occasion.regraded), looked_at
            )
            transition = transition_of(before, found, view, entry)
            after = next_state(before, transition, found, view)
            if after != before or key in occasion.lower:
                lines[key] = after, occasion.why(key, before, transition, after, predates_history)
            if not occasion.regraded and is_settled(before, after):
                settled.update(view.answers_tested_by(cell))
            if after.stale:
                graded.stale[cell] = after.stale
            if mark and (after.stale or before.stale):
                self._book.flag(mark, bool(after.stale))
        return lines

    def _with_kept_marks(self, student: str, entry: Entry | None) -> ByNotebook:
        """Stock nbgrader knows nothing of these, and lowers them when it grades the work again."""
        by_notebook, lowered = self._book.marks(student), []
        standing = [it for it in entry.kept if not it.replaced] if entry else []
        for notebook, cell, score, _ in standing:
            mark = by_notebook[notebook].cells.get(cell) if notebook in by_notebook else None
            if mark and mark.automatic is not None and mark.automatic < min(score, mark.points):
                lowered.append((mark, min(score, mark.points)))
        if not (entry and lowered):
            return by_notebook
        if digest(self._course.submission(self._book.name, student).files) == entry.files:
            for mark, score in lowered:
                self._book.set_automatic(mark, score)
        return self._book.marks(student)

    def _adjust(self, student: str, by_notebook: ByNotebook, asked: float, reason: str) -> None:
        """It goes with the first notebook that they handed in, which has a page to show it."""
        folder = self._course.folder("autograded", self._book.name, student)
        name = min(by_notebook, key=lambda name: (not (folder / f"{name}.ipynb").exists(), name))
        score = sum(graded.without_stale_work().total for graded in by_notebook.values())
        points = round(adjusted(score, asked, self._book.points) - score, 6)
        by_notebook[name] = by_notebook[name]._replace(adjustment=Adjustment(asked, points, reason))


def _why_graded(before: Entry | None, entry: Entry) -> str:
    if before is None:
        return "graded"
    causes = []
    if before.files != entry.files:
        causes.append("the submission changed")
    if before.source != entry.source:
        causes.append("the assignment changed")
    if causes:
        return " and ".join(causes)
    return "the kit or its settings changed" if before.grader != entry.grader else "graded again"


def _load_master(course: Course, name: str) -> Master:
    from autograder.course.master import load_master  # slow, and only a marker's work needs it

    return load_master(course, name)
