"""One page on a class: what cost it most, who needs attention, and the spread of marks."""

import statistics
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import NamedTuple

from autograder.checks.assignment.settings import Assignment
from autograder.checks.report.html import failure_html
from autograder.marks import CellMark, Mark, Status, figure, how_to_confirm

from .anonymity import Anonymiser
from .mistakes import CheckTally, Mistake, rubric_mistakes
from .render import page

MOST_MISTAKES = 5  # of one question
MOST_NAMED = 20  # in a table; its figure leads to the rest
STRUGGLING = 0.5  # of the points that have been marked


@dataclass
class Asked:
    """A question, and how the class did on it. Each dictionary is by student."""

    name: str
    title: str
    points: float
    marks: dict[str, CellMark] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)  # of lost points, where it has no checks

    @cached_property
    def lost(self) -> dict[str, float]:
        """The points that each marked student lost. Extra credit hides nobody else's loss."""
        return {
            student: max(0, round(self.points - mark.score, 2))
            for student, mark in self.marks.items()
            if mark.score is not None
        }

    @property
    def cost(self) -> float:
        return statistics.fmean(self.lost.values()) if self.lost else 0

    @property
    def losers(self) -> list[str]:
        return [student for student, lost in self.lost.items() if lost]

    @property
    def unmarked(self) -> list[str]:
        return [student for student in self.marks if student not in self.lost]

    @property
    def changed(self) -> list[str]:
        """The students whose mark a marker changed from what the tests gave."""
        return [s for s, m in self.marks.items() if m.automatic not in (None, m.score)]

    def mistakes(self, checks: CheckTally) -> list[Mistake]:
        """The commonest first. Everyone who lost points is under one at least."""
        losers, by_cause = self.losers, defaultdict(list)
        found = [*checks.mistakes(self.name, losers), *rubric_mistakes(self.comments, losers)]
        explained = {student for mistake in found for student in mistake.students}
        for student in losers:
            mark = self.marks[student]
            if student in self.causes:
                by_cause[self.causes[student]].append(student)
            elif student not in explained:
                lowered = mark.automatic is not None and (mark.score or 0) < mark.automatic
                given = f"Given {figure(mark.score)} of {figure(self.points)}"
                by_cause["A marker lowered the mark" if lowered else given].append(student)
        found += [Mistake(cause, students) for cause, students in by_cause.items()]
        return sorted(found, key=lambda mistake: -len(mistake.students))


class Struggler(NamedTuple):
    share: float
    mark: Mark
    earned: float
    points: float  # that have been marked
    worst: list[str]


def _struggling(marks: list[Mark], questions: list[Asked]) -> list[Struggler]:
    """Neither a late penalty nor an answer that waits for a marker counts against anyone."""
    found = []
    for mark in marks:
        lost = [(q.lost[mark.student], q) for q in questions if mark.student in q.lost]
        points = sum(question.points for _, question in lost)
        earned = sum(question.marks[mark.student].score or 0 for _, question in lost)
        if earned < STRUGGLING * points:
            worst = [q.title for loss, q in sorted(lost, key=lambda pair: -pair[0])[:2] if loss]
            found.append(Struggler(earned / points, mark, earned, points, worst))
    return sorted(found, key=lambda struggler: struggler.share)


def _spread(marks: list[Mark]) -> dict[str, object]:
    scores = {mark.student: mark.score_so_far for mark in marks if mark.score_so_far is not None}
    if not scores:
        return {}
    top = marks[0].max_score or 1
    tenths: list[list[str]] = [[] for _ in range(10)]
    for student, score in scores.items():
        tenths[max(0, min(9, int(10 * score / top)))].append(student)
    return {
        "bars": [(top * tenth / 10, students) for tenth, students in enumerate(tenths)],
        "tallest": max(map(len, tenths)),
        "students": list(scores),
        "median": statistics.median(scores.values()),
        "mean": statistics.mean(scores.values()),
        "top": top,
        "provisional": [m.student for m in marks if m.score is None and m.student in scores],
    }


def _not_plainly_graded(marks: list[Mark]) -> list[tuple[Status, list[Mark]]]:
    by_status = defaultdict(list)
    for mark in marks:
        if mark.status is not Status.GRADED:
            by_status[mark.status].append(mark)
    return sorted(by_status.items(), key=lambda it: (it[0] is Status.NOT_SUBMITTED, len(it[1])))


def _roster_line(mark: Mark) -> list[str]:
    name = f"{mark.first_name} {mark.last_name}".strip()
    status = [] if mark.status is Status.GRADED else [mark.status, *mark.notes]
    return [mark.student, name, figure(mark.score_so_far), "; ".join(status)]


def class_report(
    name: str,
    marks: list[Mark],
    questions: list[Asked],
    checks: CheckTally,
    assignment: Assignment | None,
    hide: Anonymiser | None,
) -> str:
    anonymous = bool(hide)
    places = {mark.student: place for place, mark in enumerate(marks)}

    def bits(students: Iterable[str]) -> str:
        """One bit for each line of the roster, so that the page holds each name once."""
        chosen = sum(1 << places[student] for student in set(students))
        return b64encode(chosen.to_bytes(ceil(chosen.bit_length() / 8), "little")).decode()

    def example(mistake: Mistake) -> str:
        if not (mistake.example and assignment):
            return ""
        check = hide.example(mistake.example) if hide else mistake.example
        return failure_html([check], assignment)

    costliest = sorted(questions, key=lambda question: (not question.lost, -question.cost))
    return page(
        "report", name=name, questions=[(q, q.mistakes(checks)) for q in costliest],
        checks=checks, struggling=_struggling(marks, questions), spread=_spread(marks),
        attention=_not_plainly_graded(marks), advice=how_to_confirm(name), anonymous=anonymous,
        roster=[] if anonymous else list(map(_roster_line, marks)), bits=bits, example=example,
        scrubbed=hide.scrubbed if hide else str, most_mistakes=MOST_MISTAKES, most_named=MOST_NAMED,
        has_versions=bool(assignment and assignment.has_versions),
    )  # fmt: skip
