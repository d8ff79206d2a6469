"""From the course's JSON values to tiles and spots, with errors that say where and why."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from .geometry import Spot, Square, neighbours, on_edge
from .numbering import COLOURS, DEGREES, PATHS, PORTS, SIZE
from .tiles import ROTATIONS, Tile


class Malformed(ValueError):
    """The input does not have the required shape."""


class InvalidState(ValueError):
    """No such board can exist, or the avatar asked about is not on it."""


def brief(value: object) -> str:
    text = json.dumps(value, default=repr)
    return text if len(text) <= 60 else text[:57] + "..."


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put `place` in front of any complaint about the input."""
    try:
        yield
    except (Malformed, InvalidState) as error:
        raise type(error)(f"{place}: {error}") from None


def _read_below(limit: int, what: str, value: object) -> int:
    if type(value) is not int or not 0 <= value < limit:
        raise Malformed(f"{what} is a whole number from 0 to {limit - 1}, not {brief(value)}")
    return value


def read_index(value: object) -> int:
    return _read_below(len(PATHS), "a tile index", value)


def read_coordinate(value: object) -> int:
    return _read_below(SIZE, "a coordinate", value)


def read_port(value: object) -> str:
    if type(value) is not str or value not in list(PORTS):
        raise Malformed(f'a port is one of "A" to "H", not {brief(value)}')
    return value


def read_colour(value: object) -> str:
    if type(value) is not str or value not in COLOURS:
        raise Malformed(f"a colour is one of {', '.join(COLOURS)}, not {brief(value)}")
    return value


def read_tile(value: object) -> Tile:
    match value:
        case [index, degrees]:
            if type(degrees) is not int or degrees not in DEGREES:
                raise Malformed(f"a rotation is 0, 90, 180 or 270, not {brief(degrees)}")
            return ROTATIONS[read_index(index)][degrees // 90]
    raise Malformed(f"a tile-pat is [index, degrees], not {brief(value)}")


def as_tile(value: object) -> Tile:
    """A tile from Python code, which may write it as a tile-pat."""
    if type(value) is Tile:
        return value
    if not isinstance(value, list | tuple):
        raise Malformed(f"a tile is Tile(index, degrees) or [index, degrees], not {value!r}")
    return Tile(*value)


def read_state(value: object) -> tuple[dict[Square, Tile], dict[str, Spot]]:
    """The tiles and the avatars."""
    if not isinstance(value, list | tuple):
        raise Malformed(f"a state is an array of places, not {brief(value)}")
    tiles: dict[Square, Tile] = {}
    avatars: dict[str, Spot] = {}
    for number, entry in enumerate(value, start=1):
        with at(f"entry {number}"):
            tile, square, standing = _read_place(entry)
            if square in tiles and tiles[square] != tile:
                raise InvalidState(f"{square} already holds a different tile")
            if square not in tiles or (standing and standing[0] == "red"):
                tiles[square] = tile  # xboard prints red's tile, in the spelling red was given
            if standing:
                colour, port = standing
                if colour in avatars:
                    raise InvalidState(f"{colour} appears twice")
                avatars[colour] = Spot(*square, port)
    if adrift := _adrift(set(tiles)):
        raise InvalidState(f"the tile at {min(adrift)} is not joined to the edge by other tiles")
    return tiles, avatars


def _read_place(entry: object) -> tuple[Tile, Square, tuple[str, str] | None]:
    match entry:
        case [tile, x, y]:
            standing = None
        case [tile, colour, port, x, y]:
            standing = read_colour(colour), read_port(port)
        case _:
            raise Malformed(
                f"a place is [tile-pat, x, y] or [tile-pat, colour, port, x, y], not {brief(entry)}"
            )
    return read_tile(tile), (read_coordinate(x), read_coordinate(y)), standing


def _adrift(squares: set[Square]) -> set[Square]:
    """The squares from which no chain of the others leads to the edge."""
    reached = {square for square in squares if on_edge(*square)}
    while reached:
        squares = squares - reached
        reached = {near for square in reached for near in neighbours(*square)} & squares
    return squares


def one_spelling(value: object) -> object:
    """A JSON value in which each place or action spells its tile in the one way."""
    match value:
        case [[_, _] as pat, int() | float(), _] | [[_, _] as pat, str(), str(), _, _]:
            return [_least_turned(pat), *value[1:]]
        case [str(colour), [_, _] as pat] if colour in COLOURS:
            return [colour, _least_turned(pat)]
        case list():
            return [one_spelling(item) for item in value]
        case dict():
            return {key: one_spelling(item) for key, item in value.items()}
    return value


def _least_turned(pat: object) -> object:
    try:
        tile = read_tile(pat)
    except Malformed:
        return pat
    return next(list(other) for other in ROTATIONS[tile.index] if other == tile)
