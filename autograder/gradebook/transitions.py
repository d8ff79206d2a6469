"""How one cell's mark goes from its last recorded state to the next.

A marker's work holds only for the answer, the automatic score and the points that they saw. Each
transition says whether they have just seen those. If they no longer match, the work is stale.
"""

from enum import Enum, auto
from typing import NamedTuple

from autograder.marks import CellMark, Status

from .markers_view import MarkersView
from .tables import UNKNOWN, Entry, State


class Transition(Enum):
    UNMARKED = auto()  # there is no marker's work
    UNTOUCHED = auto()  # it is for whatever it was for before
    MARKED = auto()  # it has just been given, for the answer that is there now
    MARKED_UNSEEN = auto()  # it is new to us, and may be for an answer that has since been replaced
    MARKED_ALIKE = auto()  # nbgrader graded another answer, and a marker gave the same score again
    CONFIRMED = auto()  # it was stale, and somebody has looked and let it stand


class MarkAsFound(NamedTuple):
    """One cell, as the gradebook has it now."""

    cell: str
    mark: CellMark | None  # None if it can only have a comment
    comment: str | None
    regraded: bool  # we have just graded it
    looked_at: bool  # a marker has just told us that they did

    @property
    def state(self) -> State:
        if self.mark is None:
            return State(comment=self.comment)
        return State(self.mark.automatic, self.mark.manual, self.mark.extra or None, self.comment)


def transition_of(
    before: State, found: MarkAsFound, view: MarkersView, entry: Entry | None
) -> Transition:
    now = found.state
    if now.work == State().work:
        return Transition.UNMARKED
    # nbgrader raises the flag of a manual score when it regrades, and the Formgrader lowers it.
    flagged = found.mark is not None and found.mark.flagged
    unflagged = found.mark is not None and not flagged and not found.regraded
    vouched = unflagged and now.manual is not None
    if before.stale:
        resolved = unflagged and before.flagged_in == view.notebook()
        if found.looked_at or vouched or resolved:
            return Transition.CONFIRMED
    if _is_marked_anew(before, now):
        if not vouched and view.may_be_other_work(entry, flagged and now.manual is not None):
            return Transition.MARKED_UNSEEN
        return Transition.MARKED
    if vouched and view.answer(found.cell) != before.answer and view.is_nbgraders():
        return Transition.MARKED_ALIKE
    return Transition.UNTOUCHED


def _is_marked_anew(before: State, now: State) -> bool:
    """A new comment counts only where there is no score, since it does not vouch for one."""
    if before.scores == State().scores:
        return now.work != before.work
    return now.scores != before.scores


def next_state(
    before: State, transition: Transition, found: MarkAsFound, view: MarkersView
) -> State:
    now = found.state
    if transition is Transition.UNMARKED:
        return now
    answer = view.answer(found.cell)
    points = found.mark.points if found.mark and now.manual is not None else None
    match transition:
        case Transition.MARKED | Transition.CONFIRMED:
            seen, overrode, out_of = answer, now.automatic, points
        case Transition.MARKED_UNSEEN:
            seen, overrode, out_of = UNKNOWN, now.automatic, points
        case Transition.MARKED_ALIKE:
            seen, overrode, out_of = answer, now.automatic, before.out_of
        case Transition.UNTOUCHED:
            seen, overrode, out_of = before.answer, before.overrode, before.out_of
    state = now._replace(answer=seen or UNKNOWN, overrode=overrode, out_of=out_of)
    stale = _why_stale(state, answer, points)
    return state._replace(stale=stale, flagged_in=view.notebook()) if stale else state


def _why_stale(state: State, answer: str | None, points: float | None) -> Status | None:
    if answer and state.answer != answer:
        return Status.ANSWER_CHANGED
    overridden = None not in (state.manual, state.automatic, state.overrode)
    if overridden and state.automatic not in (state.overrode, state.manual):
        return Status.SCORE_CHANGED
    if points is not None and state.out_of != points:
        return Status.POINTS_CHANGED
    return None


def is_settled(before: State, after: State) -> bool:
    """Whether a marker has just given or kept this score, for the answer as it is now."""
    return not after.stale and (bool(before.stale) or after.scores != before.scores)
