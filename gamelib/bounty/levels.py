"""A level is where everything starts: the four arguments of `Game`."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from .bounties import Add, Bounty, add, multiply

Square = tuple[int, int]

LAST = 9  # the last row and column of the smallest grid, on which every level fits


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


def draw_levels(number: int) -> tuple[dict[str, Level], dict[str, int]]:
    """The levels that this number gives, and their best scores. For 0, they are the usual ones.

    Each is a usual level, turned or mirrored, in which all that is added is some times as much.
    So it is the same puzzle, and its best score is that many times the usual one.
    """
    if number == 0:
        return LEVELS, BEST_SCORES
    chance, levels, best_scores = Random(number), {}, {}
    for name, level in LEVELS.items():
        times = chance.randint(2, 9)
        levels[name] = _turned(_richer(level, times), chance)
        best_scores[name] = BEST_SCORES[name] * times
    return levels, best_scores


def _richer(level: Level, times: int) -> Level:
    bounties = [
        (x, y, add(bounty.amount * times) if isinstance(bounty, Add) else bounty)
        for x, y, bounty in level.bounties
    ]
    return level._replace(bounties=bounties)


def _turned(level: Level, chance: Random) -> Level:
    flip_x, flip_y, swap = chance.choices([False, True], k=3)

    def image(x: int, y: int) -> Square:
        x, y = LAST - x if flip_x else x, LAST - y if flip_y else y
        return (y, x) if swap else (x, y)

    walls = [image(x, y) for x, y in level.walls]
    bounties = [(*image(x, y), bounty) for x, y, bounty in level.bounties]
    return Level(walls, bounties, *image(level.player_x, level.player_y))
