"""Two works in rows, with what they share marked."""

from collections.abc import Collection
from typing import NamedTuple

from .fingerprints import Part
from .works import Writing


class Side(NamedTuple):
    part: Part
    pieces: list[tuple[str, str]]  # its text, each piece with "rare", "shared" or no mark
    shared: int  # tokens
    rare: int


def side_by_side(
    first: Writing, second: Writing, shared: set[int], rare: Collection[int] = ()
) -> list[tuple[Side, Side]]:
    """Each part beside the one that it shares most with. The strongest likeness comes first."""
    left, right = (
        {part: found for part in work.parts if (found := shared.intersection(part.prints))}
        for work in (first, second)
    )
    rows = [(a, max(right, key=lambda b: len(left[a] & right[b]))) for a in left]
    unseen = [b for b in right if all(b is not shown for _, shown in rows)]
    rows += [(max(left, key=lambda a: len(left[a] & right[b])), b) for b in unseen]
    sides = [
        (_side(a, both, rare), _side(b, both, rare))
        for a, b in rows
        for both in [left[a] & right[b]]
    ]
    return sorted(sides, key=lambda row: (-row[0].rare, -row[0].shared))


def _side(part: Part, shared: set[int], rare: Collection[int]) -> Side:
    places, rarest = part.places_of(shared), part.places_of(shared.intersection(rare))
    pieces, done = [("", "")], 0
    for at in sorted(places):
        token, mark = part.tokens[at], "rare" if at in rarest else "shared"
        gap, text = part.text[done : token.start], part.text[token.start : token.end]
        if pieces[-1][1] == mark and not gap.strip(" ()"):
            pieces[-1] = (pieces[-1][0] + gap + text, mark)
        else:
            pieces += [(gap, ""), (text, mark)]
        done = token.end
    return Side(part, [*pieces, (part.text[done:], "")], len(places), len(rarest))
