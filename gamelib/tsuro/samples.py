"""Small, crowded positions, in which loops, collisions and forced moves are common."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from .board import Board, InvalidState
from .numbering import COLOURS, DEGREES, PATHS, PORTS, SIZE


class Sample(NamedTuple):
    board: Board
    colour: str
    hand: list[int]


def samples(seed: int, most_tiles: int = 9) -> Iterator[Sample]:
    """Valid positions without end, each in one of the corners. Red is always on the board."""
    chance = Random(seed)
    while True:
        xs, ys = (chance.choice([range(4), range(SIZE - 4, SIZE)]) for _ in "xy")
        squares = chance.sample([(x, y) for x in xs for y in ys], chance.randint(2, most_tiles))
        tiles = {s: [chance.randrange(len(PATHS)), chance.choice(DEGREES)] for s in squares}
        state = [[tile, *square] for square, tile in tiles.items()]
        try:
            board = Board.from_state(state)
        except InvalidState:
            continue
        for colour in dict.fromkeys(["red", *chance.sample(COLOURS, 4)]):
            square = chance.choice(squares)
            place = [tiles[square], colour, chance.choice(PORTS), *square]
            try:
                board = Board.from_state([*board.state(), place])
            except InvalidState:
                continue
        if board.avatar("red") and not board.has_collision():
            yield Sample(board, chance.choice(board.colours), chance.sample(range(len(PATHS)), 2))


def turned(state: list[list[Any]]) -> list[list[Any]]:
    """The same state on a board that has been given a quarter turn clockwise."""
    places = []
    for (index, degrees), *standing, x, y in state:
        if standing:
            standing[1] = PORTS[(PORTS.index(standing[1]) + 2) % len(PORTS)]
        places.append([[index, (degrees + 90) % 360], *standing, SIZE - 1 - y, x])
    return places
