"""Small, crowded positions, in which loops, collisions and forced moves are common."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from .board import Board
from .geometry import AHEAD, SPOTS, SQUARES, Spot, neighbours, on_edge
from .numbering import COLOURS, PATHS, PORTS, SIZE
from .tiles import ROTATIONS, Tile

PATCH = 4  # squares along the side of the area that a position takes up
CURLY = (4, 11, 20, 22, 24, 25, 32, 33, 34)  # these turn a path back, and so make loops


class Sample(NamedTuple):
    board: Board
    colour: str
    hand: list[int]


def any_tile(chance: Random) -> Tile:
    index = chance.choice(CURLY) if chance.random() < 0.3 else chance.randrange(len(PATHS))
    return chance.choice(ROTATIONS[index])


def samples(seed: int, most_tiles: int = 9) -> Iterator[Sample]:
    """Valid positions without end, each against an edge. Red is always on the board."""
    chance = Random(seed)
    while True:
        squares = _tiles(chance, chance.randint(2, most_tiles))
        free = _standing_room(squares)
        focus = AHEAD[chance.choice(free)][0]  # avatars that face one square affect each other
        facing = [spot for spot in free if AHEAD[spot][0] == focus]
        colours = dict.fromkeys(["red", *chance.sample(COLOURS, chance.randint(1, 4))])
        spots = dict.fromkeys(chance.choice(chance.choice([facing, facing, free])) for _ in colours)
        board = Board(squares, tuple(zip(colours, spots, strict=False)))
        yield Sample(board, chance.choice(board.colours), chance.sample(range(len(PATHS)), 2))


def _standing_room(squares: tuple[Tile | None, ...]) -> list[Spot]:
    """The spots on tiles that face an empty square."""
    laid = [spot for number, tile in enumerate(squares) if tile for spot in SPOTS[number].values()]
    return [spot for spot in laid if spot in AHEAD and not squares[AHEAD[spot][0]]]


def _tiles(chance: Random, count: int) -> tuple[Tile | None, ...]:
    ends = 0, SIZE - PATCH
    left, top = chance.sample([chance.choice(ends), chance.choice([*ends, 3])], 2)
    patch = [(left + x, top + y) for x in range(PATCH) for y in range(PATCH)]
    tiles: dict[tuple[int, int], Tile] = {}
    while len(tiles) < count:
        square = chance.choice(patch)
        if on_edge(*square) or not tiles.keys().isdisjoint(neighbours(*square)):
            tiles[square] = any_tile(chance)
    return tuple(map(tiles.get, SQUARES))


def shuffled_state(chance: Random, board: Board) -> list[tuple[Any, ...]]:
    """Its places and tile-pats are tuples, which stay whole when a failing case is shrunk."""
    places = [(tuple(tile), *rest) for tile, *rest in board.state()]
    return chance.sample(places, len(places))


def routes(board: Board, colour: str, tile: Tile) -> dict[str, list[Spot]]:
    """Each avatar's spot, followed by those that it would reach if this tile were laid."""
    squares, spots = list(board.squares), dict(board.avatars)
    squares[AHEAD[spots[colour]][0]] = tile
    laid = Board(tuple(squares))
    return {name: [spot, *laid.route(spot)] for name, spot in spots.items()}


def happenings(board: Board, colour: str, tile: Tile) -> set[str]:
    """What laying this tile would do, in words by which to choose a case."""
    words, ends = set(), []
    for name, route in routes(board, colour, tile).items():
        fate = _fate(route)
        role = "actor" if name == colour else "another"
        words |= {fate, f"{name} {fate}", f"{role} {fate}"}
        if len(route) > 3:
            words.add("long")
        ends.append(route[-1])
    for end in ends:
        if ends.count(end) > 1:
            words.add("collision" if end in AHEAD else "leave together")
    return words


def _fate(route: list[Spot]) -> str:
    if len(route) == 1:
        return "stays"
    if route[-1] == route[0]:
        return "loops"
    return "moves" if route[-1] in AHEAD else "leaves"


def turned(state: list[list[Any]]) -> list[list[Any]]:
    """The same state on a board that has been given a quarter turn clockwise."""
    places = []
    for (index, degrees), *standing, x, y in state:
        if standing:
            standing[1] = PORTS[(PORTS.index(standing[1]) + 2) % len(PORTS)]
        places.append([[index, (degrees + 90) % 360], *standing, SIZE - 1 - y, x])
    return places
