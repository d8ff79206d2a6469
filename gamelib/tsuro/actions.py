"""What a player may ask for. Whether it is granted is a matter for the rules."""

from typing import Any, NamedTuple

from .notation import Malformed, brief, read_colour, read_coordinate, read_port, read_tile
from .tiles import Tile


class FirstTile(NamedTuple):
    """Lay `tile` on square (x, y), and stand a new avatar on its `port`."""

    colour: str
    tile: Tile
    x: int
    y: int
    port: str

    def to_json(self) -> list[Any]:
        return [list(self.tile), self.colour, self.port, self.x, self.y]


class Turn(NamedTuple):
    """Lay `tile` on the square that the avatar faces."""

    colour: str
    tile: Tile

    def to_json(self) -> list[Any]:
        return [self.colour, list(self.tile)]


Action = FirstTile | Turn


def read_action(value: object) -> Action:
    match value:
        case [colour, tile]:
            return Turn(read_colour(colour), read_tile(tile))
        case [tile, colour, port, x, y]:
            square = read_coordinate(x), read_coordinate(y)
            return FirstTile(read_colour(colour), read_tile(tile), *square, read_port(port))
    raise Malformed(
        f"an action is [colour, tile-pat] or [tile-pat, colour, port, x, y], not {brief(value)}"
    )
