"""What a regrade does to one student's automatic marks: which are kept, and which change.

Nothing here reads or writes anything.
"""

from dataclasses import replace
from typing import NamedTuple

from autograder.files import Files
from autograder.marks import Automatic, Key, label
from autograder.model import Master, Result

from .tables import Entry, Kept, work_digest


class Earlier(NamedTuple):
    """How a student stood before this grading."""

    entry: Entry | None
    scores: Automatic
    same_work: bool


class ScoreChange(NamedTuple):
    student: str
    question: str
    old: float | None
    new: float | None
    remark: str


class Keeping(NamedTuple):
    result: Result  # with the kept marks in place of lower ones
    lower: dict[Key, float]  # the scores that were not given
    kept: tuple[Kept, ...]  # all that are remembered from now on
    changes: list[ScoreChange]


def keep_marks(
    master: Master,
    result: Result,
    files: Files,
    earlier: Earlier,
    never_lower: bool,
    allow_lower: bool,
) -> Keeping:
    remembered = [] if allow_lower else _remembered(earlier, files)
    floors = {it.key: it.score for it in remembered if not it.replaced}
    if never_lower and earlier.same_work:
        for key, old in _falling(earlier.scores, result).items():
            floors[key] = max(old, floors.get(key, 0))
    given, lower = _raised(master, result, floors)
    kept = [Kept(*key, score) for key, score in floors.items()]
    kept += [it for it in remembered if it.replaced]
    return Keeping(given, lower, tuple(kept), _changes(master, given, earlier, floors, lower))


def _remembered(earlier: Earlier, files: Files) -> list[Kept]:
    """A kept mark belongs to its work, so it stands again if that work comes back."""
    if earlier.entry is None:
        return []
    if earlier.same_work:
        return list(earlier.entry.kept)
    now, remembered = work_digest(files), []
    for mark in earlier.entry.kept:
        if work := mark.replaced or earlier.entry.work:
            remembered.append(mark._replace(replaced="" if work == now else work))
    return remembered


def _falling(earlier: Automatic, result: Result) -> dict[Key, float]:
    """The earlier scores that would be lost. A result with no marks withdraws them all."""
    scores, falling = _scores(result), {}
    for key, old in earlier.items():
        new = scores.get(key) if result.status.has_marks else 0
        if old and new is not None and new < old:
            falling[key] = old
    return falling


def _raised(
    master: Master, result: Result, floors: dict[Key, float]
) -> tuple[Result, dict[Key, float]]:
    """A copy with no score below its floor, and the scores that were."""
    notebooks = {n: replace(it, scores=dict(it.scores)) for n, it in result.notebooks.items()}
    notes, lower = list(result.notes), {}
    for (notebook, cell), score in _scores(result).items():
        if score is None or (notebook, cell) not in floors:
            continue
        floor = min(floors[notebook, cell], master.points_of(notebook, cell))
        if score < floor:
            notebooks[notebook].scores[cell], lower[notebook, cell] = floor, score
            notes.append(f"{cell} keeps {floor:g}, though it now scores {score:g}")
    return replace(result, notebooks=notebooks, notes=notes), lower


def _changes(
    master: Master,
    given: Result,
    earlier: Earlier,
    floors: dict[Key, float],
    lower: dict[Key, float],
) -> list[ScoreChange]:
    was_kept = {it.key for it in earlier.entry.kept if not it.replaced} if earlier.entry else set()
    graded_before = any(score is not None for score in earlier.scores.values())
    scores, changes = _scores(given), []
    for key in earlier.scores | scores:
        old, new, remark = earlier.scores.get(key), scores.get(key), ""
        if key in lower:
            remark = f"kept by --never-lower; it now scores {lower[key]:g}"
        elif key in was_kept and key not in floors:
            remark = "no longer kept" if earlier.same_work else "the kept mark was for other work"
        if remark or (graded_before and old != new):
            question = label(*key, len(master.notebooks) > 1)
            changes.append(ScoreChange(given.student, question, old, new, remark))
    return changes


def _scores(result: Result) -> Automatic:
    return {
        (notebook, cell): score
        for notebook, graded in result.notebooks.items()
        for cell, score in graded.scores.items()
    }
