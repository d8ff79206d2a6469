"""The best order to collect bounties in, and a walk that achieves it."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from .bounties import Add, Bounty, Multiply
from .levels import Square

MOST_FUNCTIONS = 10  # unless every bounty is an add or a multiply
MOST_LEGS = 300_000  # tried in one search for a tour


class TooManyBounties(ValueError):
    """An exact answer would take too long, and a guess is not offered."""


def best_score(score: float, bounties: Sequence[Bounty]) -> float:
    """The highest score that applying all of `bounties`, in some order, can give."""
    adds = [bounty for bounty in bounties if type(bounty) is Add]
    multiplies = [bounty for bounty in bounties if type(bounty) is Multiply]
    if len(adds) + len(multiplies) == len(bounties):
        return max(_score_after(score, order) for order in _promising_orders(adds, multiplies))
    if len(bounties) > MOST_FUNCTIONS:
        raise TooManyBounties(
            f"{len(bounties)} bounties are too many to try in every order: the limit is "
            f"{MOST_FUNCTIONS}, unless all are made by add() or multiply()"
        )
    return _try_every_order(score, bounties)


def _score_after(score: float, order: Sequence[Bounty]) -> float:
    for bounty in order:
        score = bounty(score)
    return score


def _try_every_order(score: float, bounties: Sequence[Bounty]) -> float:
    known: dict[tuple[float, tuple[int, ...]], float] = {}

    def best(score: float, left: tuple[int, ...]) -> float:
        if len(left) == 1:
            return bounties[left[0]](score)
        if (score, left) in known:
            return known[score, left]
        answer = max(best(bounties[b](score), left[:i] + left[i + 1 :]) for i, b in enumerate(left))
        if len(left) > 4:  # there are millions of short endings, and each is quick to redo
            known[score, left] = answer
        return answer

    return best(score, tuple(range(len(bounties))))


def _promising_orders(adds: list[Add], multiplies: list[Multiply]) -> Iterator[list[Bounty]]:
    """A few orders, of which one is the best.

    An add is scaled by the factors that come after it. So all gains go where that product is
    greatest, and all losses where it is least. Orders are built from the last bounty backwards:
    factors that enlarge, then negative ones by size, then those that shrink. The only open choice
    is which negative factor separates the gains from the losses, and where it stands.
    """
    enlarging = [m for m in multiplies if m.factor >= 1]
    shrinking = [m for m in multiplies if 0 <= m.factor < 1]
    negative = sorted((m for m in multiplies if m.factor < 0), key=lambda m: m.factor)
    gains = [a for a in adds if a.amount >= 0]
    losses = [a for a in adds if a.amount < 0]
    for arrangement in _with_one_moved_later(negative):
        factors = enlarging + arrangement + shrinking
        scales = list(accumulate((m.factor for m in factors), mul, initial=1))
        places = [(scales.index(max(scales)), gains), (scales.index(min(scales)), losses)]
        backwards: list[Bounty] = list(factors)
        for place, group in sorted(places, key=lambda pair: -pair[0]):  # the later place first
            backwards[place:place] = group
        yield backwards[::-1]


def _with_one_moved_later(factors: list[Multiply]) -> Iterator[list[Multiply]]:
    """The list as it is, and then with each of its items moved to each later place."""
    yield factors
    for old in range(len(factors)):
        for new in range(old + 1, len(factors)):
            moved = list(factors)
            moved.insert(new, moved.pop(old))
            yield moved


class Stage(NamedTuple):
    """A game between two legs of a tour."""

    place: tuple[int, ...]
    score: float
    remaining: dict[Square, Bounty]
    legs: Callable[[], Iterator[tuple[str, "Stage"]]]  # each way on, and where it leads

    def best(self) -> float:
        return best_score(self.score, list(self.remaining.values()))


def best_tour(start: Stage) -> str:
    """Search for legs from bounty to bounty that end on the best score."""
    target = start.best()
    legs_tried = 0

    def search(now: Stage, seen: set[object], stay_on_course: bool) -> str | None:
        nonlocal legs_tried
        state = (now.place, now.score, tuple(now.remaining))
        if state in seen:
            return None
        seen.add(state)
        if now is not start and _same(now.score, target):
            return ""
        if stay_on_course and not _same(now.best(), target):
            return None
        for leg, after in now.legs():
            legs_tried += 1
            if legs_tried > MOST_LEGS:
                raise TooManyBounties(
                    f"no answer after {MOST_LEGS:,} legs, which is the limit; use fewer bounties"
                )
            rest = search(after, seen, stay_on_course)
            if rest is not None:
                return leg + rest
        return None

    tour = search(start, set(), stay_on_course=True)
    if tour is None and _can_lose_points(start):  # then leaving some behind may also hit the target
        tour = search(start, set(), stay_on_course=False)
    return tour or ""


def _can_lose_points(stage: Stage) -> bool:
    return stage.score < 0 or not all(map(_never_loses, stage.remaining.values()))


def _never_loses(bounty: Bounty) -> bool:
    if type(bounty) is Add:
        return bounty.amount >= 0
    return type(bounty) is Multiply and bounty.factor >= 1


def _same(a: float, b: float) -> bool:
    """Equal, allowing for the rounding that floats pick up in a different order."""
    return math.isclose(a, b, rel_tol=1e-12) if isinstance(a - b, float) else a == b
