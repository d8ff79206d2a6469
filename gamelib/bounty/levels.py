"""A level is where everything starts: the four arguments of `Game`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .bounties import Bounty, add, multiply

Square = tuple[int, int]


class Level(NamedTuple):
    """Start a game from one with `Game(*level)`."""

    walls: Sequence[Square] = ()
    bounties: Sequence[tuple[int, int, Bounty]] = ()
    player_x: int = 0
    player_y: int = 0

    @classmethod
    def parse(cls, picture: str) -> "Level":
        """Read rows of words: `p` the player, `w` a wall, `.` nothing, and `+5`, `-1` or `*2`."""
        walls, bounties, player = [], [], (0, 0)
        for y, row in enumerate(picture.strip().splitlines()):
            for x, word in enumerate(row.split()):
                if word == "p":
                    player = (x, y)
                elif word == "w":
                    walls.append((x, y))
                elif re.fullmatch(r"[+-]\d+", word):
                    bounties.append((x, y, add(int(word))))
                elif re.fullmatch(r"\*-?\d+", word):
                    bounties.append((x, y, multiply(int(word[1:]))))
                elif word != ".":
                    raise ValueError(f"{word!r} at ({x}, {y}) is not p, w, ., +n, -n or *n")
        return cls(walls, bounties, *player)


LEVELS = {
    "First steps": Level.parse("""
        p . . w . .
        . . . w +5 .
        . +1 . w . .
        . . . +10 . .
        """),
    "Walled garden": Level.parse("""
        . . . . . . . .
        . p . . . . . .
        . . w w w . . .
        . . w +20 w . +2 .
        . . w w w . . .
        . . . . . . . .
        . . +3 . . . . .
        """),
    "Order matters": Level.parse("""
        p . . *2 . . . . . .
        . . . . . w . . . .
        . . . . . w . . . .
        . w w w . w . . . .
        . . . . . . . . +4 .
        . +5 . . . . w w w .
        . . . . w . . . . .
        . . . . w . . . . *3
        . . +3 . w . . . . .
        """),
}
BEST_SCORES = {"First steps": 16, "Walled garden": 25, "Order matters": 72}
