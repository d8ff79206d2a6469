"""Make a failing case smaller, so that a student can follow it."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

MOST_TRIES, AT_ONCE = 400, 12


def shrink(case: Any, first_to_fail: Callable[[list[Any]], int | None]) -> Any:
    """`first_to_fail` tries a batch of cases, and gives the place of the first that fails.

    Throughout, `case` fails, and each new `case` is smaller than the last. Its first `tried`
    smaller forms are passed over, as their like did not fail. One change may make an earlier
    one possible, so we go round until a whole round improves nothing.
    """
    tries, tried, improved = 0, 0, False
    while tries < MOST_TRIES:
        batch = list(islice(smaller(case), tried, tried + AT_ONCE))
        tries += len(batch)
        if batch:
            place = first_to_fail(batch)
            if place is None:
                tried += len(batch)
            else:
                case, tried, improved = batch[place], tried + place, True
        elif improved:
            tried, improved = 0, False
        else:
            break
    return case


def smaller(case: Any) -> Iterator[Any]:
    """Lists lose items, and whole numbers go towards 0. A tuple keeps its length."""
    if type(case) is int:
        yield from dict.fromkeys(n for n in (0, case // 2, case - 1) if abs(n) < abs(case))
    if isinstance(case, list):
        if len(case) > 3:
            yield case[: len(case) // 2]
            yield case[len(case) // 2 :]
        for place in range(len(case)):
            yield case[:place] + case[place + 1 :]
    if isinstance(case, list | tuple):
        make = getattr(case, "_make", type(case))
        for place, item in enumerate(case):
            for less in smaller(item):
                yield make([*case[:place], less, *case[place + 1 :]])
