"""Slow but legal: it lists every legal action, and looks for the one asked about."""

from dataclasses import make_dataclass
from itertools import product

from gamelib.tsuro.board import Board, InfiniteLoop, Spot

FirstTile = make_dataclass(
    "FirstTile", ["colour", "tile", "x", "y", "port"], frozen=True, slots=True
)
Turn = make_dataclass("Turn", ["colour", "tile"], frozen=True, slots=True)
SQUARES = list(product(range(10), repeat=2))


def read_action(value):
    if len(value) not in (2, 5):
        raise ValueError(len(value))
    return Turn(*value) if len(value) == 2 else FirstTile(*(value[n] for n in (1, 0, 3, 4, 2)))


def first_tile_is_legal(board, action, hand):
    taken = [square for square in SQUARES if board.tile_at(*square)]
    legal = [
        (index, x, y, port)
        for x, y in SQUARES
        if {x, y} & {0, 9} and all(abs(x - a) + abs(y - b) > 1 for a, b in taken)
        for port in "ABCDEFGH"
        if Spot(x, y, port).across()[:2] in SQUARES
        for index in hand
    ]
    asked = action.tile[0], action.x, action.y, action.port
    return asked in legal and not any(action.colour in place for place in board.state())


def outcome(board, colour, tile):
    try:
        state = Board.from_state(board.state()).place(colour, tile).state()
    except InfiniteLoop:
        return "loop"
    return "safe" if any(colour in place for place in state) else "suicide"


def turn_is_legal(board, action, hand):
    groups = {}
    for tile in product(hand, (0, 90, 180, 270)):
        groups.setdefault(outcome(board, action.colour, tile), []).append(tile)
    forced = [tile for group in groups.values() if len(group) == 8 for tile in group]
    return tuple(action.tile) in groups.get("safe", forced)


def xrules(state, request):
    rule = turn_is_legal if len(request[0]) == 2 else first_tile_is_legal
    legal = rule(Board.from_state(state), read_action(request[0]), request[1:])
    return {True: "legal", False: "cheating"}[legal]
