"""A second right answer: named tuples, and the rules read the other way round."""

from collections import namedtuple

from gamelib.tsuro.board import Board, InfiniteLoop

FirstTile = namedtuple("FirstTile", "colour tile x y port")
Turn = namedtuple("Turn", "colour tile")


def read_action(value):
    match value:
        case [tile, colour, port, x, y]:
            return FirstTile(colour, tile, x, y, port)
        case [colour, tile]:
            return Turn(colour, tile)
    raise ValueError("not an action")


def first_tile_is_legal(board, action, hand):
    colour, (index, _), x, y, port = action
    outside = "AB" * (y == 0) + "CD" * (x == 9) + "EF" * (y == 9) + "GH" * (x == 0)
    crowded = any(abs(x - a) + abs(y - b) < 2 for a, b in board.tiles)
    faults = [not outside, port in outside, crowded, index not in hand, colour in board.colours]
    return not any(faults) and {x, y} <= set(range(10))


def outcome(board, colour, tile):
    try:
        return ["suicide", "safe"][colour in board.place(colour, tile).colours]
    except InfiniteLoop:
        return "loop"


def turn_is_legal(board, action, hand):
    kinds = {(i, d): outcome(board, action[0], [i, d]) for d in (270, 180, 90, 0) for i in hand}
    allowed = {"safe"} if len(set(kinds.values())) > 1 else set(kinds.values())
    return kinds.get(tuple(action.tile)) in allowed


def xrules(state, request):
    action, *hand = request
    rule = {3: first_tile_is_legal, 2: turn_is_legal}[len(hand)]
    return ["cheating", "legal"][rule(Board.from_state(state), read_action(action), hand)]
