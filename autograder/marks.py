"""Marks, as the gradebook gives them and as pages and exports show them."""

from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

Key = tuple[str, str]  # a notebook and a grade id
Automatic = dict[Key, float | None]  # the automatic scores of one student


class Status(StrEnum):
    """Where one student stands in one assignment. Grading gives one of the first five."""

    GRADED = "graded"
    REPAIRED = "graded with repairs"
    REVIEW = "needs review"
    UNREADABLE = "unreadable"
    ERROR = "grader error"
    NOT_SUBMITTED = "not submitted"
    NOT_GRADED = "not graded"
    OUT_OF_DATE = "changed since grading"
    BY_HAND = "needs manual grading"
    ANSWER_CHANGED = "answer changed since it was marked"
    SCORE_CHANGED = "automatic score changed since it was marked"
    POINTS_CHANGED = "points changed since it was marked"
    UNSHARED = "group's work differs"
    DRIFTED = "group's marks differ"
    WAITING = "waits for an earlier assignment"  # which may have taken its slip days

    @property
    def is_final(self) -> bool:
        return self in (Status.GRADED, Status.REPAIRED)

    @property
    def is_stale(self) -> bool:
        """A marker's work was for something that has since changed."""
        return self in (Status.ANSWER_CHANGED, Status.SCORE_CHANGED, Status.POINTS_CHANGED)

    @property
    def is_held_back(self) -> bool:
        return self is Status.REVIEW or self.is_stale

    @property
    def is_about_group(self) -> bool:
        return self in (Status.UNSHARED, Status.DRIFTED)

    @property
    def has_marks(self) -> bool:
        unfinished = Status.BY_HAND, Status.DRIFTED, Status.WAITING
        return self.is_final or self.is_held_back or self in unfinished


def how_to_confirm(name: str) -> str:
    return (
        f"To look at the work and settle it: autograder mark {name}. "
        f"To keep it as it is: autograder accept {name} STUDENT"
    )


def label(notebook: str, cell: str, several_notebooks: bool) -> str:
    return f"{notebook}: {cell}" if several_notebooks and notebook else cell


def figure(score: float | None) -> str:
    return "-" if score is None else f"{round(score, 2):g}"


def marked_score(
    automatic: float | None, manual: float | None, extra: float | None
) -> float | None:
    """None until somebody marks it."""
    score = automatic if manual is None else manual
    return None if score is None else score + (extra or 0)


def adjusted(score: float, points: float, most: float) -> float:
    """An adjustment takes no mark below 0, or past the maximum."""
    return min(max(score + points, min(score, 0)), max(score, most))


class Adjustment(NamedTuple):
    """To one student's mark for a whole assignment."""

    asked: float
    points: float  # as many of those as fit
    reason: str

    def in_words(self) -> str:
        words = f"adjusted by {self.points:+g}"
        return words if self.asked == self.points else f"{words} (of {self.asked:+g} asked for)"


class Late(NamedTuple):
    """Work that came after its due date and any extension."""

    days: int
    slip_days: int  # how many of those are forgiven
    submitted: datetime
    until: datetime  # the deadline, slip days included
    waits_for: tuple[str, ...] = ()  # earlier assignments in which their lateness is not sure

    def in_words(self) -> str:
        late = f"{self.days} day{'s' * (self.days != 1)} late"
        slips = f"{self.slip_days} slip day{'s' * (self.slip_days != 1)} used"
        return f"{late}, {slips}" if self.slip_days else late


class CellMark(NamedTuple):
    points: float
    automatic: float | None = None
    manual: float | None = None
    extra: float | None = None
    flagged: bool = False  # the Formgrader shows it as needing a marker
    row_id: str = ""
    cell_id: str = ""

    @property
    def score(self) -> float | None:
        return marked_score(self.automatic, self.manual, self.extra)


class NotebookMarks(NamedTuple):
    """One student's marks for one notebook."""

    cells: dict[str, CellMark]
    comments: dict[str, str]
    written: dict[str, str]  # those of the comments that are a marker's
    penalty: float
    stale: dict[str, Status]  # the cells whose marker's work is held back, and why
    adjustment: Adjustment | None = None  # on one notebook of the assignment

    @property
    def earned(self) -> float:
        return sum(mark.score or 0 for mark in self.cells.values())

    @property
    def total(self) -> float:
        return self.earned - self.penalty + (self.adjustment.points if self.adjustment else 0)

    @property
    def pending(self) -> list[str]:
        return [name for name, mark in self.cells.items() if mark.score is None]

    def without_stale_work(self) -> "NotebookMarks":
        marks = {
            name: CellMark(mark.points, mark.automatic) if name in self.stale else mark
            for name, mark in self.cells.items()
        }
        comments = {name: text for name, text in self.comments.items() if name not in self.stale}
        return self._replace(cells=marks, comments=comments)


class Mark(NamedTuple):
    """One student's line for one assignment."""

    student: str
    first_name: str
    last_name: str
    email: str
    status: Status
    score: float | None  # None unless it is final
    score_so_far: float | None
    max_score: float
    late_penalty: float | None
    notes: list[str]
    questions: dict[str, float | None]  # by grade id
    notebooks: Mapping[str, NotebookMarks] = {}  # without a marker's work that is held back
    adjustment: Adjustment | None = None
    late: Late | None = None
    holds: tuple[str, ...] = ()  # from an import. They may have no submission

    @property
    def who(self) -> str:
        """Such as "Gus Gray (105)", or only the id if we have no name."""
        name = f"{self.first_name} {self.last_name}".strip()
        return self.student if name in ("", self.student) else f"{name} ({self.student})"
