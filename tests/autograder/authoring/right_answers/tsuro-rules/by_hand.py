"""Plain classes with an error of their own, lists for tiles, and an enum of outcomes."""

from enum import StrEnum

from gamelib.tsuro.board import Board, InfiniteLoop


class Frozen(Exception):
    pass


class Action:
    def __setattr__(self, name, value):
        raise Frozen(name)

    def __eq__(self, other):
        return type(self) is type(other) and vars(self) == vars(other)


class Turn(Action):
    def __init__(self, colour, tile):
        vars(self).update(colour=colour, tile=list(tile))


class FirstTile(Action):
    def __init__(self, colour, tile, x, y, port):
        vars(self).update(colour=colour, tile=list(tile), x=x, y=y, port=port)


class Outcome(StrEnum):
    SAFE, SUICIDE, LOOP = "safe", "suicide", "loop"


def read_action(value):
    if len(value) == 2:
        return Turn(*value)
    tile, colour, port, x, y = value  # any other length raises ValueError
    return FirstTile(colour, tile, x, y, port)


def first_tile_is_legal(board, action, hand):
    x, y = action.x, action.y
    room = {"AB": y, "CD": 9 - x, "EF": 9 - y, "GH": x}
    if min(room.values()) != 0 or any(action.port in side for side in room if not room[side]):
        return False
    if any(board.tile_at(x + d, y) or board.tile_at(x, y + d) for d in (-1, 0, 1)):
        return False
    return not board.avatar(action.colour) and hand.count(action.tile[0]) > 0


def outcome(board, colour, tile):
    try:
        return Outcome.SAFE if board.place(colour, tile).avatar(colour) else Outcome.SUICIDE
    except InfiniteLoop:
        return Outcome.LOOP


def turn_is_legal(board, action, hand):
    if action.tile[0] not in hand:
        return False
    chosen = outcome(board, action.colour, action.tile)
    while chosen is not Outcome.SAFE and hand:
        index = hand.pop()  # nothing says that the hand must be left as it was
        if any(outcome(board, action.colour, [index, 90 * n]) is not chosen for n in range(4)):
            return False
    return True


def xrules(state, request):
    action = read_action(request.pop(0))
    rule = first_tile_is_legal if hasattr(action, "port") else turn_is_legal
    return "legal" if rule(Board.from_state(state), action, request) else "cheating"
