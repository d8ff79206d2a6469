"""The page of `autograder similar`."""

from autograder.pages.render import page

from .comparison import Likenesses
from .fingerprints import LONG_ENOUGH
from .pairs import Pair
from .side_by_side import Side, side_by_side
from .works import Writing

MOST_SHOWN = 30  # side by side, in each section


def similarity_page(found: Likenesses, most_shown: int = MOST_SHOWN) -> str:
    ranking = found.ranking

    def counted(pair: Pair) -> list[tuple[Side, Side]]:
        shared = (pair.first.prints.keys() & pair.second.prints.keys()) - ranking.ignored
        rare = {it for it in shared if ranking.holders[it] == 2}
        return side_by_side(pair.first, pair.second, shared, rare)

    def whole(first: Writing, second: Writing) -> list[tuple[Side, Side]]:
        return side_by_side(first, second, first.prints.keys() & second.prints.keys())

    return page(
        "similar", found=found, counted=counted, whole=whole, most=most_shown, long=LONG_ENOUGH
    )
