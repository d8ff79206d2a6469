"""The game itself: its state, moving, and collecting."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from . import picture, planning
from .bounties import Bounty
from .levels import Square
from .rules import Rules


def between(a: int, b: int) -> range:
    """The whole numbers from the smaller to the larger, both included."""
    return range(min(a, b), max(a, b) + 1)


def _alias(name: str) -> Any:
    return property(lambda self: getattr(self, name), lambda self, new: setattr(self, name, new))


class Game:
    """A player on a grid of walls and bounties. The origin is top left, and y runs down."""

    rules = Rules(size=10, rectangle=9, letters="lrud")  # a subclass may have others

    def __init__(
        self,
        walls: Iterable[Square] = (),
        bounties: Iterable[tuple[int, int, Bounty]] = (),
        player_x: int = 0,
        player_y: int = 0,
    ) -> None:
        size = self.rules.size
        self.field = [[False] * size for _ in range(size)]
        self.bounties: list[list[Bounty | None]] = [[None] * size for _ in range(size)]
        for x, y in walls:
            self._require_square("wall", x, y)
            self.field[x][y] = True
        for x, y, bounty in bounties:
            self._require_square("bounty", x, y)
            if not callable(bounty):
                raise ValueError(f"the bounty at ({x}, {y}) is not a function; try add({bounty!r})")
            if self.bounties[x][y] is not None:
                raise ValueError(f"there are two bounties at ({x}, {y})")
            self.bounties[x][y] = bounty
        self._require_square("player", player_x, player_y)
        if self.field[player_x][player_y]:
            raise ValueError(f"the player at ({player_x}, {player_y}) is on a wall")
        self.player_x, self.player_y = player_x, player_y
        self.save_x = self.save_y = -1
        self.score: float = 0

    def left(self, n: int = 1) -> None:
        self._walk(-1, 0, n)

    def right(self, n: int = 1) -> None:
        self._walk(1, 0, n)

    def up(self, n: int = 1) -> None:
        self._walk(0, -1, n)

    def down(self, n: int = 1) -> None:
        self._walk(0, 1, n)

    def move(self, text: str) -> None:
        """Take one step for each letter: l, r, u or d, in the usual rules."""
        letters, steps = "".join(text.split()), self.rules.steps
        for letter in letters:
            if letter.lower() not in steps:
                raise ValueError("{!r} is not a move; use {}, {}, {} or {}".format(letter, *steps))
        for letter in letters.lower():
            self._walk(*steps[letter], 1)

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
        if len(columns) * len(rows) >= self.rules.rectangle:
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

    def _require_square(self, what: str, x: int, y: int) -> None:
        if not (isinstance(x, int) and isinstance(y, int) and self.rules.on_grid(x, y)):
            size = self.rules.size
            raise ValueError(f"the {what} at ({x!r}, {y!r}) is off the {size} by {size} grid")

    def _is_free(self, x: int, y: int) -> bool:
        return self.rules.on_grid(x, y) and not self.field[x][y]

    def _walk(self, dx: int, dy: int, steps: int) -> None:
        for _ in range(steps):
            if not self._is_free(self.player_x + dx, self.player_y + dy):
                return
            self.player_x += dx
            self.player_y += dy
            self.check_bounty()
            self.check_bounties()

    def _collect(self, x: int, y: int) -> None:
        bounty = self.bounties[x][y]
        if bounty is not None:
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
        if not self.rules.on_grid(x, y):
            return
        dx, dy = x - self.player_x, y - self.player_y
        left, right, up, down = self.rules.steps
        across = right * dx if dx > 0 else left * -dx
        along = down * dy if dy > 0 else up * -dy
        for route in dict.fromkeys([across + along, along + across]):  # one, if it is straight
            if route and self._is_clear(route):
                yield route

    def _is_clear(self, route: str) -> bool:
        x, y = self.player_x, self.player_y
        steps = self.rules.steps
        for letter in route:
            dx, dy = steps[letter]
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
        return picture.as_text(picture.snapshot(self, self.rules))

    def _repr_svg_(self) -> str:
        return picture.draw(picture.snapshot(self, self.rules))

    # The original coursework's spellings.
    suggestMove, maxBounty = _alias("suggest_move"), _alias("max_bounty")
    checkBounty, checkBounties = _alias("check_bounty"), _alias("check_bounties")
    playerX, playerY = _alias("player_x"), _alias("player_y")
    saveX, saveY = _alias("save_x"), _alias("save_y")
