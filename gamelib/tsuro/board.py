"""The board: where tiles lie, where avatars stand, and how they travel. It knows no rules.

Squares are numbered row by row, from 0 to 99. `AHEAD[spot]` is the square that a spot faces and the
port by which a path enters it. `SPOTS[square][port]` is the spot at that port.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from . import picture
from .geometry import AHEAD, SPOTS, SQUARES, Spot, Square, on_board, on_edge
from .notation import InvalidState, as_tile, read_state
from .numbering import COLOURS, SIZE
from .tiles import EXITS, Tile

__all__ = ["COLOURS", "Board", "InfiniteLoop", "InvalidState", "Spot", "on_board", "on_edge"]


class InfiniteLoop(Exception):
    """A tile would send an avatar round for ever."""


Squares = tuple[Tile | None, ...]  # row by row
Avatars = tuple[tuple[str, Spot], ...]
NO_TILES: Squares = (None,) * len(SQUARES)


class _Contents(NamedTuple):
    squares: Squares
    avatars: Avatars


class Board(_Contents):
    """An immutable board. `Board()` is empty, and each change gives a new one."""

    __slots__ = ()

    def __new__(cls, squares: Squares = NO_TILES, avatars: Avatars = ()) -> Self:
        if len(squares) != len(SQUARES):  # a student's own Board, in tsuro-board, takes a state
            raise TypeError("this Board is not made from a state. Use Board.from_state(state)")
        return tuple.__new__(cls, (squares, avatars))

    @property
    def tiles(self) -> dict[Square, Tile]:
        return {SQUARES[square]: tile for square, tile in enumerate(self.squares) if tile}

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
        route = []
        spot = start = start if isinstance(start, Spot) else Spot(*start)
        while step := AHEAD.get(spot):
            square, entrance = step
            tile = self.squares[square]
            if tile is None:
                break
            spot = SPOTS[square][tile.exit(entrance)]
            route.append(spot)
            if spot == start:  # paths never merge, so a loop comes back to its start
                break
        return route

    def start(self, colour: str, tile: Tile, x: int, y: int, port: str) -> "Board":
        """The board with a first tile laid, and a new avatar on it."""
        if colour not in COLOURS or self.avatar(colour):
            raise InvalidState(f"{colour!r} is not a colour that is free to start")
        if not on_board(x, y) or self.tile_at(x, y):
            raise InvalidState(f"({x}, {y}) is not an empty square of the board")
        squares = list(self.squares)
        squares[y * SIZE + x] = as_tile(tile)
        return Board(tuple(squares), (*self.avatars, (colour, Spot(x, y, port)))).validated()

    def place(self, colour: str, tile: Tile | Sequence[int]) -> "Board":
        """The board after `colour` lays `tile` ahead of itself and everyone has moved."""
        tile = as_tile(tile)
        square, _ = AHEAD[self._standing(colour)]
        squares = list(self.squares)
        squares[square] = tile
        return Board(tuple(squares), tuple(self._moved(square, tile).items()))

    def survivors(self, colour: str, tile: Tile) -> dict[str, Spot]:
        """Who would be left after `place`, and where."""
        square, _ = AHEAD[self._standing(colour)]
        return self._moved(square, as_tile(tile))

    def _moved(self, target: int, new_tile: Tile) -> dict[str, Spot]:
        """Where each avatar stops, once `new_tile` lies on the square numbered `target`.

        An avatar that reaches the edge of the board is left out.
        """
        stopped = {}
        for colour, spot in self.avatars:
            first_step = AHEAD[spot]
            square, entrance = first_step
            tile = new_tile if square == target else None  # any other square ahead is empty
            while tile:
                way_out = EXITS[tile.index][tile.degrees][entrance]  # tile.exit, but quicker
                spot = SPOTS[square][way_out]
                step = AHEAD.get(spot)
                if step is None:
                    break  # off the board
                if step == first_step:
                    raise InfiniteLoop(f"{colour} would go round for ever")
                square, entrance = step
                tile = new_tile if square == target else self.squares[square]
            if tile is None:  # it has come to an empty square
                stopped[colour] = spot
        return stopped

    def without(self, colour: str) -> "Board":
        return Board(self.squares, tuple(pair for pair in self.avatars if pair[0] != colour))

    def _standing(self, colour: str) -> Spot:
        spot = self.avatar(colour)
        if spot is None:
            raise InvalidState(f"{colour} is not on the board")
        return spot

    def validated(self) -> "Board":
        """This board, unless an avatar has no empty square ahead of it."""
        for colour, spot in self.avatars:
            if spot not in AHEAD:
                raise InvalidState(f"{colour} at ({spot.x}, {spot.y}) faces off the board")
            square, _ = AHEAD[spot]
            if self.squares[square]:
                raise InvalidState(f"{colour} at ({spot.x}, {spot.y}) faces a square with a tile")
        return self

    @staticmethod
    def from_state(state: object) -> "Board":
        """The board that a JSON state array describes."""
        tiles, avatars = read_state(state)
        return Board(tuple(map(tiles.get, SQUARES)), tuple(avatars.items())).validated()

    def state(self) -> list[list[Any]]:
        """This board as a JSON state array."""
        placed = [self.place_of(colour) for colour in self.colours]
        taken = {(spot.x, spot.y) for _, spot in self.avatars}
        bare = [[list(tile), x, y] for (x, y), tile in self.tiles.items() if (x, y) not in taken]
        return placed + bare

    def place_of(self, colour: str) -> list[Any]:
        """An avatar's entry in the state array."""
        x, y, port = self._standing(colour)
        return [list(self.tile_at(x, y) or ()), colour, port, x, y]

    def __repr__(self) -> str:
        return picture.as_text(self.state())

    def _repr_svg_(self) -> str:
        behind = {c: [spot.across(), *self.route(spot.across())] for c, spot in self.avatars}
        return picture.draw({"state": self.state(), "trails": behind})
