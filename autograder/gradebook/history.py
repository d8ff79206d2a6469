"""Every state that a mark has been in, and from that, whether a marker's work still holds.

The Formgrader and nbgrader write to the gradebook without telling us, so each of our commands
compares it with the last state recorded.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import sqlalchemy as sql

from autograder.course.folder import Course
from autograder.marks import Adjustment, Key, NotebookMarks, Status, adjusted, marked_score
from autograder.model import Master

from .book import FORMAT, Book, Entry
from .markers_view import MarkersView

# Lines that are no cell's.
PENALTY, REVIEW, ADJUSTMENT = "(late penalty)", "(review)", "(adjustment)"
_UNKNOWN = "unknown"  # an answer that is gone


class State(NamedTuple):
    automatic: float | None = None
    manual: float | None = None
    extra: float | None = None
    comment: str | None = None
    answer: str | None = None  # a digest of the one that the marker's work was for
    overrode: float | None = None  # the automatic score at that time
    stale: Status | None = None
    flagged_in: str | None = None  # a digest of the autograded notebook, while it is stale
    out_of: float | None = None  # the cell's points when it was marked; earlier kits kept none

    @property
    def work(self) -> tuple[float | None, float | None, str | None]:
        return self.manual, self.extra, self.comment

    @property
    def mark(self) -> float | None:
        return marked_score(self.automatic, self.manual, self.extra)


class Change(NamedTuple):
    at: datetime
    student: str
    notebook: str
    cell: str
    old: float | None
    new: float | None
    why: str


_NUMBERS = ("automatic", "manual", "extra", "overrode", "out_of")
HISTORY = sql.Table(
    "autograder_history",
    sql.MetaData(),
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("format", sql.Integer, nullable=False),
    *(sql.Column(name, sql.String(128)) for name in ("assignment", "student", "notebook", "cell")),
    sql.Column("at", sql.DateTime),
    sql.Column("why", sql.Text),
    *(sql.Column(name, sql.Float if name in _NUMBERS else sql.Text) for name in State._fields),
    sql.Index("autograder_history_by_student", "assignment", "student"),
)
_OF_STUDENT = (
    sql.select(*(HISTORY.c[name] for name in ("at", "notebook", "cell", "why", *State._fields)))
    .filter_by(assignment=sql.bindparam("assignment"), student=sql.bindparam("student"))
    .order_by(HISTORY.c.number)
)


class History:
    """Nothing is stored until the book commits."""

    def __init__(self, course: Course, book: Book, master: Master | None = None) -> None:
        self._course, self._book = course, book
        self._masters = cache(lambda: (master or _load_master(course, book.name)).notebooks)
        book.have_table(HISTORY)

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
        common = {"format": FORMAT, "assignment": self._book.name, "student": student, "at": _now()}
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
    ) -> dict[str, NotebookMarks]:
        """A student's marks, after recording what has changed. Stale work is held back.

        `regraded` says why we have just graded, and `kept` has the lower marks that were not given.
        `marker` is who has just made the changes, if we know.
        """
        by_notebook, lines = self._book.marks(student), {}
        last = {key: state for _, key, _, state in self._lines(student)} if by_notebook else {}
        for name, graded in by_notebook.items():
            view = MarkersView(self._course, self._book.name, student, name, self._masters)
            for cell in dict.fromkeys([*graded.cells, *graded.comments]):
                old = last.pop((name, cell), None)
                new, why = self._next_state(old, graded, cell, view, entry, confirm, bool(regraded))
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
            listed = mark and entry and flag and mark.cell_id in entry.stale_cells  # by format 1
            answer, overrode = _UNKNOWN if unsure or listed else now, new.automatic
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
        return State(*new[:4], answer or _UNKNOWN, overrode, stale, flagged_in, out_of), "; ".join(
            why
        )


def _load_master(course: Course, name: str) -> Master:
    from autograder.course.master import load_master  # slow, and only a marker's work needs it

    return load_master(course, name)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None, microsecond=0)
