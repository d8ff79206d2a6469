"""The board: where tiles lie, where avatars stand, and how they travel. It knows no rules."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .numbering import COLOURS, PORTS, SIZE
from .tiles import EXITS, Tile

__all__ = ["COLOURS", "Board", "InfiniteLoop", "InvalidState", "Spot"]

# For each port: the step to the square it faces, and the port it meets there.
ACROSS = {
    "A": (0, -1, "F"),
    "B": (0, -1, "E"),
    "C": (1, 0, "H"),
    "D": (1, 0, "G"),
    "E": (0, 1, "B"),
    "F": (0, 1, "A"),
    "G": (-1, 0, "D"),
    "H": (-1, 0, "C"),
}


class InvalidState(ValueError):
    """No such board can exist, or the avatar asked about is not on it."""


class InfiniteLoop(Exception):
    """A tile would send an avatar round for ever."""


class Spot(NamedTuple):
    """A port of a square."""

    x: int
    y: int
    port: str

    def across(self) -> "Spot":
        """The same point, seen from the square that this port faces."""
        dx, dy, port = ACROSS[self.port]
        return Spot(self.x + dx, self.y + dy, port)


def on_board(x: int, y: int) -> bool:
    return 0 <= x < SIZE and 0 <= y < SIZE


def on_edge(x: int, y: int) -> bool:
    return on_board(x, y) and (x in (0, SIZE - 1) or y in (0, SIZE - 1))


def neighbours(x: int, y: int) -> list[tuple[int, int]]:
    return [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]


# Games follow paths all the time, so two tables do the geometry. Squares are numbered row by row.
# _AHEAD[spot] is the square and port that a spot faces, if that is on the board.
_AHEAD = {
    (x, y, port): ((y + dy) * SIZE + x + dx, entrance)
    for port, (dx, dy, entrance) in ACROSS.items()
    for x in range(SIZE)
    for y in range(SIZE)
    if on_board(x + dx, y + dy)
}
# _BEYOND[square][port] is that spot, with what lies ahead of it.
_BEYOND = [
    {port: (Spot(x, y, port), _AHEAD.get((x, y, port))) for port in PORTS}
    for y in range(SIZE)
    for x in range(SIZE)
]


def faces_board(x: int, y: int, port: str) -> bool:
    return (x, y, port) in _AHEAD


Squares = tuple[Tile | None, ...]
Avatars = tuple[tuple[str, Spot], ...]


class Board(NamedTuple):
    """An immutable board. `Board()` is empty, and each change gives a new one."""

    squares: Squares = (None,) * SIZE**2
    avatars: Avatars = ()

    @staticmethod
    def from_state(state: object) -> "Board":
        """The board that a JSON state array describes."""
        from .notation import read_state

        return read_state(state)

    def state(self) -> list[list[Any]]:
        """This board as a JSON state array."""
        placed = [self.place_of(colour) for colour in self.colours]
        taken = {(x, y) for *_, x, y in placed}
        return placed + [
            [list(tile), x, y] for (x, y), tile in self.tiles.items() if (x, y) not in taken
        ]

    def place_of(self, colour: str) -> list[Any]:
        """An avatar's entry in the state array."""
        x, y, port = self._standing(colour)
        return [list(self.tile_at(x, y) or ()), colour, port, x, y]

    @property
    def tiles(self) -> dict[tuple[int, int], Tile]:
        return {(i % SIZE, i // SIZE): tile for i, tile in enumerate(self.squares) if tile}

    @property
    def colours(self) -> list[str]:
        return [colour for colour, _ in self.avatars]

    def tile_at(self, x: int, y: int) -> Tile | None:
        return self.squares[y * SIZE + x] if on_board(x, y) else None

    def avatar(self, colour: str) -> Spot | None:
        """Where this colour stands, or None if it is not on the board."""
        for name, spot in self.avatars:
            if name == colour:
                return spot
        return None

    def has_collision(self) -> bool:
        return len({spot for _, spot in self.avatars}) < len(self.avatars)

    def route(self, start: tuple[int, int, str]) -> list[Spot]:
        """The spots that a walker from `start` reaches, one for each tile it crosses."""
        route, spot = [], Spot(*start)
        while (ahead := _AHEAD.get(spot)) and (tile := self.squares[ahead[0]]):
            square, entrance = ahead
            route.append(spot := _BEYOND[square][tile.exit(entrance)][0])
            if spot == tuple(start):  # paths never merge, so a loop comes back to its start
                break
        return route

    def start(self, colour: str, tile: Tile, x: int, y: int, port: str) -> "Board":
        """The board with a first tile laid, and a new avatar on it."""
        if colour not in COLOURS or self.avatar(colour):
            raise InvalidState(f"{colour!r} is not a colour that is free to start")
        if not on_board(x, y) or self.tile_at(x, y):
            raise InvalidState(f"({x}, {y}) is not an empty square of the board")
        squares = list(self.squares)
        squares[y * SIZE + x] = Tile(*tile)
        return Board(tuple(squares), (*self.avatars, (colour, Spot(x, y, port)))).validated()

    def place(self, colour: str, tile: Tile | Sequence[int]) -> "Board":
        """The board after `colour` lays `tile` ahead of itself and everyone has moved."""
        tile = tile if type(tile) is Tile else Tile(*tile)
        square = _AHEAD[self._standing(colour)][0]
        squares = list(self.squares)
        squares[square] = tile
        return Board(tuple(squares), tuple(self._survivors(square, tile).items()))

    def survivors(self, colour: str, tile: Tile) -> dict[str, Spot]:
        """Who would be left after `place`, and where. Quicker, since it builds no board."""
        return self._survivors(_AHEAD[self._standing(colour)][0], tile)

    def _survivors(self, target: int, tile: Tile) -> dict[str, Spot]:
        squares, survivors = self.squares, {}
        for colour, spot in self.avatars:
            square, entrance = start = _AHEAD[spot]
            under = tile if square == target else None
            while under:
                spot, ahead = _BEYOND[square][EXITS[under.index][under.degrees][entrance]]
                if ahead is None:
                    break  # it has left the board
                if ahead is start:
                    raise InfiniteLoop(f"{colour} would go round for ever")
                square, entrance = ahead
                under = tile if square == target else squares[square]
            else:
                survivors[colour] = spot
        return survivors

    def without(self, colour: str) -> "Board":
        return Board(self.squares, tuple(pair for pair in self.avatars if pair[0] != colour))

    def validated(self) -> "Board":
        """This board, unless an avatar has no empty square ahead of it."""
        for colour, spot in self.avatars:
            if spot not in _AHEAD:
                raise InvalidState(f"{colour} at ({spot.x}, {spot.y}) faces off the board")
            if self.squares[_AHEAD[spot][0]]:
                raise InvalidState(f"{colour} at ({spot.x}, {spot.y}) faces a square with a tile")
        return self

    def _standing(self, colour: str) -> Spot:
        for name, spot in self.avatars:
            if name == colour:
                return spot
        raise InvalidState(f"{colour} is not on the board")

    def __repr__(self) -> str:
        from gamelib.views.tsuro import as_text

        return as_text({"state": self.state()})

    def _repr_svg_(self) -> str:
        from gamelib.views.tsuro import draw

        behind = {c: [spot.across(), *self.route(spot.across())] for c, spot in self.avatars}
        return draw({"state": self.state(), "trails": behind})
