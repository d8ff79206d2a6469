"""The game itself: its state, moving, and collecting."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from . import picture, planning
from .bounties import Bounty
from .levels import SIZE, Square

STEPS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}
ENOUGH_SQUARES = 9


def on_grid(x: int, y: int) -> bool:
    return 0 <= x < SIZE and 0 <= y < SIZE


def between(a: int, b: int) -> range:
    """The whole numbers from the smaller to the larger, both included."""
    return range(min(a, b), max(a, b) + 1)


def _require_square(what: str, x: int, y: int) -> None:
    if not (isinstance(x, int) and isinstance(y, int) and on_grid(x, y)):
        raise ValueError(f"the {what} at ({x!r}, {y!r}) is off the {SIZE} by {SIZE} grid")


def _alias(name: str) -> Any:
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


class Game:
    """A player on a grid of walls and bounties. The origin is top left, and y runs down."""

    def __init__(
        self,
        walls: Iterable[Square] = (),
        bounties: Iterable[tuple[int, int, Bounty]] = (),
        player_x: int = 0,
        player_y: int = 0,
    ) -> None:
        self.field = [[False] * SIZE for _ in range(SIZE)]
        self.bounties: list[list[Bounty | None]] = [[None] * SIZE for _ in range(SIZE)]
        for x, y in walls:
            _require_square("wall", x, y)
            self.field[x][y] = True
        for x, y, bounty in bounties:
            _require_square("bounty", x, y)
            if not callable(bounty):
                raise ValueError(f"the bounty at ({x}, {y}) is not a function; try add({bounty!r})")
            if self.bounties[x][y] is not None:
                raise ValueError(f"there are two bounties at ({x}, {y})")
            self.bounties[x][y] = bounty
        _require_square("player", player_x, player_y)
        if self.field[player_x][player_y]:
            raise ValueError(f"the player at ({player_x}, {player_y}) is on a wall")
        self.player_x, self.player_y = player_x, player_y
        self.save_x = self.save_y = -1
        self.score: float = 0

    def left(self, n: int = 1) -> None:
        self._walk("l", n)

    def right(self, n: int = 1) -> None:
        self._walk("r", n)

    def up(self, n: int = 1) -> None:
        self._walk("u", n)

    def down(self, n: int = 1) -> None:
        self._walk("d", n)

    def move(self, text: str) -> None:
        """Take one step for each of the letters l, r, u and d."""
        letters = "".join(text.split())
        for letter in letters:
            if letter.lower() not in STEPS:
                raise ValueError(f"{letter!r} is not a move; use l, r, u or d")
        for letter in letters.lower():
            self._walk(letter, 1)

    def save(self) -> None:
        """Make the player's square one corner of the saved rectangle."""
        self.save_x, self.save_y = self.player_x, self.player_y

    def check_bounty(self) -> None:
        """Collect the bounty under the player."""
        self._collect(self.player_x, self.player_y)

    def check_bounties(self) -> None:
        """Collect everything in the saved rectangle, once that is big enough."""
        if (self.save_x, self.save_y) == (-1, -1):
            return
        columns, rows = between(self.save_x, self.player_x), between(self.save_y, self.player_y)
        if len(columns) * len(rows) >= ENOUGH_SQUARES:
            for x in columns:
                for y in rows:
                    self._collect(x, y)
            self.save_x = self.save_y = -1

    def suggest_move(self, x: int, y: int) -> str:
        """A way to (x, y) with at most one turn, or "" if walls are in the way."""
        return next(self._routes(x, y), "")

    def max_bounty(self) -> float:
        """The score after collecting every remaining bounty in the best order."""
        return planning.best_score(self.score, list(self._remaining().values()))

    def suggest_solution(self) -> str:
        """Moves from bounty to bounty that reach `max_bounty()`, or "" if there are none."""
        return planning.best_tour(self._stage())

    def _is_free(self, x: int, y: int) -> bool:
        return on_grid(x, y) and not self.field[x][y]

    def _walk(self, letter: str, steps: int) -> None:
        dx, dy = STEPS[letter]
        for _ in range(steps):
            if not self._is_free(self.player_x + dx, self.player_y + dy):
                return
            self.player_x += dx
            self.player_y += dy
            self.check_bounty()
            self.check_bounties()

    def _collect(self, x: int, y: int) -> None:
        if (bounty := self.bounties[x][y]) is not None:
            self.score = bounty(self.score)
            self.bounties[x][y] = None

    def _remaining(self) -> dict[Square, Bounty]:
        return {
            (x, y): bounty
            for x, column in enumerate(self.bounties)
            for y, bounty in enumerate(column)
            if bounty is not None
        }

    def _routes(self, x: int, y: int) -> Iterator[str]:
        """The free routes to (x, y) along the sides of a rectangle."""
        if not on_grid(x, y):
            return
        dx, dy = x - self.player_x, y - self.player_y
        across, along = "r" * dx + "l" * -dx, "d" * dy + "u" * -dy
        for route in dict.fromkeys([across + along, along + across]):
            if route and self._is_clear(route):
                yield route

    def _is_clear(self, route: str) -> bool:
        x, y = self.player_x, self.player_y
        for letter in route:
            dx, dy = STEPS[letter]
            x, y = x + dx, y + dy
            if not self._is_free(x, y):
                return False
        return True

    def _stage(self) -> planning.Stage:
        place = self.player_x, self.player_y, self.save_x
        return planning.Stage(place, self.score, self._remaining(), self._legs)

    def _legs(self) -> Iterator[tuple[str, planning.Stage]]:
        """Each route to a bounty, and where it leaves a copy of this game."""
        for x, y in self._remaining():
            for route in self._routes(x, y):
                twin = copy.copy(self)
                twin.bounties = [column[:] for column in self.bounties]
                twin.move(route)
                yield route, twin._stage()

    def __repr__(self) -> str:
        return picture.as_text(picture.snapshot(self))

    def _repr_svg_(self) -> str:
        return picture.draw(picture.snapshot(self))

    # The original coursework's spellings.
    suggestMove, maxBounty = _alias("suggest_move"), _alias("max_bounty")
    checkBounty, checkBounties = _alias("check_bounty"), _alias("check_bounties")
    playerX, playerY = _alias("player_x"), _alias("player_y")
    saveX, saveY = _alias("save_x"), _alias("save_y")
