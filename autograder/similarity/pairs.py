"""Rank pairs of works by what they share that few others have."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .mistakes import WrongAnswer, WrongAnswers
from .overlap import Matrix, overlaps, shares
from .works import Writing

# A point is one token of code in a run that only these two have.
FEWEST_POINTS = 60
WRONG_ANSWER_POINTS = 20
MOST_FAILURES = 2  # that count, since one slip can fail many questions
# A pair stands out with this many times the usual points,
TIMES_THE_USUAL = 3
# or with half of what is unusual in the two, and fewer. Copying may be what is usual, hence a cap.
HALF, TIMES_WITH_HALF, ENOUGH_WITH_HALF = 0.5, 1.75, 200
SMALL_CLASS = 10  # fewer works do not show what is usual


@dataclass
class Pair:
    first: Writing
    second: Writing  # perhaps of a past year
    points: float
    share: float  # of what is unusual in the two
    wrong_answers: list[tuple[WrongAnswer, int]]  # each with how many others gave it
    stands_out: bool
    linked: list[Writing] = field(default_factory=list)  # by other pairs that stand out


class Ranking:
    def __init__(
        self, works: list[Writing], past: list[Writing], models: list[Writing], wrong: WrongAnswers
    ) -> None:
        self._works, self._wrong = works + past, wrong
        self.holders = Counter(it for work in self._works for it in work.prints)
        self._givers = Counter(answer for answers in wrong.values() for answer in answers)
        in_class = Counter(it for work in works for it in work.prints)
        half = max(2, sum(bool(work.prints) for work in works) / 2)
        common = {it for it, count in in_class.items() if count > half}
        self.ignored = common.union(*(model.prints for model in models))
        rarity = [_rarity(count, len(self._works)) for count in range(len(self._works) + 1)]
        matrix = overlaps([
            {
                it: worth * rarity[self.holders[it]]
                for it, worth in work.prints.items()
                if it not in self.ignored
            }
            for work in self._works
        ])  # fmt: skip
        self._add_wrong_answers(matrix)
        self._shares, self._points = shares(matrix), matrix[: len(works)]
        # Work with nothing of its own is near to nobody, and would make any likeness look unusual.
        telling = self._points.diagonal() >= FEWEST_POINTS
        self.is_small = bool(telling.sum() < SMALL_CLASS)
        np.fill_diagonal(self._points, 0)
        nearest = self._points.max(axis=1)[telling]
        self.usual = float(np.median(nearest)) if nearest.size else 0  # for a work and its nearest

    def pairs(self, most_ordinary: int) -> list[Pair]:
        """Those that stand out, then a few more. None joins two works that are already linked."""
        circles = {work: [work] for work in self._works}
        pairs: list[Pair] = []
        for row, column, stands_out in self._in_order():
            first, second = self._works[row], self._works[column]
            if circles[first] is circles[second]:
                continue
            if stands_out:
                circle = circles[first] + circles[second]
                circles |= dict.fromkeys(circle, circle)
            elif (most_ordinary := most_ordinary - 1) < 0:
                break
            evidence = float(self._points[row, column]), float(self._shares[row, column])
            pairs.append(Pair(first, second, *evidence, self._both_gave(first, second), stands_out))
        for pair in pairs:
            if pair.stands_out:
                pair.linked = [w for w in circles[pair.first] if w not in (pair.first, pair.second)]
        return pairs

    def _in_order(self) -> Iterator[tuple[int, int, bool]]:
        rows, columns = np.nonzero(np.triu(self._points, 1) >= FEWEST_POINTS)
        points, share = self._points[rows, columns], self._shares[rows, columns]
        enough = min(TIMES_WITH_HALF * self.usual, ENOUGH_WITH_HALF)
        stands_out = (share >= HALF) & (points >= enough)
        if not self.is_small:
            stands_out |= points >= TIMES_THE_USUAL * self.usual
        for at in np.lexsort((-(points * share).round(6), ~stands_out)):  # long works share more
            yield int(rows[at]), int(columns[at]), bool(stands_out[at])

    def _is_unusual(self, answer: WrongAnswer) -> bool:
        return 2 <= self._givers[answer] <= max(2, len(self._wrong) / 20)

    def _both_gave(self, first: Writing, second: Writing) -> list[tuple[WrongAnswer, int]]:
        both = self._wrong.get(first, set()) & self._wrong.get(second, set())
        return [(it, self._givers[it] - 2) for it in sorted(both) if self._is_unusual(it)]

    def _add_wrong_answers(self, matrix: Matrix) -> None:
        """The same failure often comes from the same words, so it can at most double them."""
        written, failures = (
            overlaps([
                {
                    hash(it): _rarity(self._givers[it], len(self._wrong))
                    for it in self._wrong.get(work, ())
                    if it.is_written == is_written and self._is_unusual(it)
                }
                for work in self._works
            ])
            for is_written in (True, False)
        )  # fmt: skip
        matrix += np.minimum(matrix, WRONG_ANSWER_POINTS * np.minimum(failures, MOST_FAILURES))
        matrix += WRONG_ANSWER_POINTS * written


def _rarity(holders: int, everyone: int) -> float:
    """1 for what only two have, falling to almost 0 for what all have."""
    if holders <= 2:
        return 1
    return math.log((everyone + 1) / holders) / math.log((everyone + 1) / 2)
