"""Every state that a mark has been in, and from that, whether a marker's work still holds.

The Formgrader and nbgrader write to the gradebook without telling us, so each of our commands
compares it with the last state recorded.
"""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sql

from autograder.course.folder import Course
from autograder.files import digest
from autograder.marks import Adjustment, Key, NotebookMarks, Status, adjusted
from autograder.model import Master

from .book import Book
from .markers_view import MarkersView
from .tables import HISTORY, HISTORY_FORMAT, UNKNOWN, Entry, State

# Lines that are no cell's.
PENALTY, REVIEW, ADJUSTMENT = "(late penalty)", "(review)", "(adjustment)"


class Change(NamedTuple):
    at: datetime
    student: str
    notebook: str
    cell: str
    old: float | None
    new: float | None
    why: str


_OF_STUDENT = (
    sql.select(*(HISTORY.c[name] for name in ("at", "notebook", "cell", "why", *State._fields)))
    .filter_by(assignment=sql.bindparam("assignment"), student=sql.bindparam("student"))
    .order_by(HISTORY.c.number)
)


class History:
    """Nothing is stored until the book commits."""

    def __init__(self, book: Book, master: Master | None = None) -> None:
        self._course, self._book = book.course, book
        self._masters = cache(lambda: (master or _load_master(book.course, book.name)).notebooks)

    def _lines(self, student: str) -> Iterator[tuple[datetime, Key, str, State]]:
        found = self._book.db.execute(
            _OF_STUDENT, {"assignment": self._book.name, "student": student}
        )
        return (
            (at, (notebook, cell), why, State(*state)) for at, notebook, cell, why, *state in found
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

    def add(self, student: str, lines: dict[Key, tuple[State, str]]) -> None:
        common: dict[str, object] = {
            "assignment": self._book.name,
            "student": student,
            "at": _now(),
        }
        common["format"] = HISTORY_FORMAT
        rows = [
            common | state._asdict() | {"notebook": notebook, "cell": cell, "why": why}
            for (notebook, cell), (state, why) in lines.items()
        ]
        if rows:
            self._book.db.execute(HISTORY.insert(), rows)

    def stale(self) -> set[str]:
        """The students who had a marker's work held back when we last looked."""
        c, ours = HISTORY.c, HISTORY.c.assignment == self._book.name
        ever = sql.select(c.student).where(ours, c.stale.is_not(None))
        lines = sql.select(c.student, c.notebook, c.cell, c.stale).where(ours, c.student.in_(ever))
        last = {tuple(key): why for *key, why in self._book.db.execute(lines.order_by(c.number))}
        return {student for (student, _, _), why in last.items() if why}

    def restate(self, student: str, why: str) -> None:
        """Record a change to a marker's work that nobody made by looking at the answer."""
        last, lines = {key: state for _, key, _, state in self._lines(student)}, {}
        for name, graded in self._book.marks(student).items():
            for cell in graded.cells.keys() | graded.comments.keys():
                manual = graded.cells[cell].manual if cell in graded.cells else None
                old = last.get((name, cell), State())
                if (new := old._replace(manual=manual, comment=graded.written.get(cell))) != old:
                    lines[name, cell] = new, why
        self.add(student, lines)

    def marks(
        self,
        student: str,
        entry: Entry | None,
        regraded: str = "",
        kept: dict[Key, float] | None = None,
        confirm: bool = False,
        marker: str = "",
        confirmed: Collection[Key] = (),
    ) -> dict[str, NotebookMarks]:
        """A student's marks, after recording what has changed. Stale work is held back.

        `regraded` says why we have just graded, and `kept` has the lower marks that were not given.
        `marker` is who has just made the changes, if we know, and `confirmed` what they looked at.
        """
        by_notebook, lines = self._with_kept_marks(student, entry), {}
        last = {key: state for _, key, _, state in self._lines(student)} if by_notebook else {}
        for name, graded in by_notebook.items():
            view = MarkersView(self._course, self._book.name, student, name, self._masters)
            seen: set[str] = set()  # answers whose test's mark a marker has just settled
            for cell in dict.fromkeys([*graded.cells, *graded.comments]):
                old = last.pop((name, cell), None)
                sure = confirm or (cell in seen and cell not in graded.cells)
                sure = sure or (name, cell) in confirmed
                new, why = self._next_state(old, graded, cell, view, entry, sure, bool(regraded))
                if not regraded and _is_settled(old or State(), new):
                    seen.update(view.answers_tested_by(cell))
                if marker:
                    why = why.replace("changed by a marker", f"marked by {marker}")
                    why = why.replace("confirmed", f"confirmed by {marker}")
                lower = (kept or {}).get((name, cell))
                if lower is not None:
                    why = f"kept by --never-lower, though it now scores {lower:g}"
                elif regraded and new.automatic != (old or State()).automatic:
                    why = "; ".join(filter(None, [regraded, new.stale]))
                if new != (old or State()) or lower is not None:
                    lines[name, cell] = new, why
                if new.stale:
                    graded.stale[cell] = Status(new.stale)
                if cell in graded.cells and (new.stale or (old and old.stale)):
                    self._book.flag(graded.cells[cell], bool(new.stale))
            if (penalty := State(-graded.penalty or None)) != last.pop((name, PENALTY), State()):
                lines[name, PENALTY] = penalty, "lateness"
        if (asked := last.pop(("", ADJUSTMENT), State())).manual:
            self._adjust(student, by_notebook, asked.manual, asked.comment or "")
        for key, old in last.items():
            if key[1] != REVIEW and old != State():
                lines[key] = State(), "removed from the assignment"
        self.add(student, lines)
        return by_notebook

    def _with_kept_marks(self, student: str, entry: Entry | None) -> dict[str, NotebookMarks]:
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

    def _adjust(
        self, student: str, by_notebook: dict[str, NotebookMarks], asked: float, reason: str
    ) -> None:
        """It goes with the first notebook that they handed in, which has a page to show it."""
        folder = self._course.folder("autograded", self._book.name, student)
        name = min(by_notebook, key=lambda name: (not (folder / f"{name}.ipynb").exists(), name))
        score = sum(graded.without_stale_work().total for graded in by_notebook.values())
        points = round(adjusted(score, asked, self._book.points) - score, 6)
        by_notebook[name] = by_notebook[name]._replace(adjustment=Adjustment(asked, points, reason))

    def _next_state(
        self,
        old: State | None,
        graded: NotebookMarks,
        cell: str,
        view: MarkersView,
        entry: Entry | None,
        confirm: bool,
        by_us: bool,
    ) -> tuple[State, str]:
        mark, before = graded.cells.get(cell), old or State()
        scores = (mark.automatic, mark.manual, mark.extra or None) if mark else (None,) * 3
        new = State(*scores, comment=graded.written.get(cell))
        why = ["graded by nbgrader" if old or not entry else "recorded from the gradebook"]
        why *= new.automatic != before.automatic
        why += ["changed by a marker"] * (new.work != before.work)
        if new.work == State().work:
            return new, "; ".join(why)
        flag = bool(mark and mark.flagged)
        # nbgrader raises the flag of a manual score when it regrades, and the Formgrader lowers it.
        vouched = new.manual is not None and not flag and not by_us
        resolved = mark and not flag and not by_us and before.flagged_in == view.notebook()
        rescored = new.work[:2] != before.work[:2] or (
            before.work[:2] == (None, None) and new.work != before.work
        )
        now, points = view.answer(cell), mark.points if mark and new.manual is not None else None
        if before.answer not in (now, None) and before.answer == view.narrower_answer(cell):
            before = before._replace(answer=now)
        out_of = points if rescored or before.out_of is None else before.out_of
        if before.stale and (confirm or resolved or vouched):
            answer, overrode, out_of = now, new.automatic, points
            why.append("confirmed")
        elif rescored:
            unsure = not vouched and view.may_be_other_work(entry, flag and new.manual is not None)
            answer, overrode = UNKNOWN if unsure else now, new.automatic
        elif vouched and now != before.answer and view.is_nbgraders():  # given the same score again
            answer, overrode = now, new.automatic
        else:
            answer, overrode = before.answer, before.overrode
        overridden = None not in (new.manual, new.automatic, overrode)
        moved = overridden and new.automatic not in (overrode, new.manual)
        by_points = Status.POINTS_CHANGED if out_of != points else None
        by_score = Status.SCORE_CHANGED if moved else by_points
        stale = Status.ANSWER_CHANGED if now and answer != now else by_score
        why += [stale.value] if stale and stale != before.stale else []
        flagged_in = view.notebook() if stale else None
        return State(*new[:4], answer or UNKNOWN, overrode, stale, flagged_in, out_of), "; ".join(
            why
        )


def _is_settled(old: State, new: State) -> bool:
    """Whether a marker has just given or kept this score, for the answer as it is now."""
    return not new.stale and (bool(old.stale) or new.work[:2] != old.work[:2])


def _load_master(course: Course, name: str) -> Master:
    from autograder.course.master import load_master  # slow, and only a marker's work needs it

    return load_master(course, name)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)
