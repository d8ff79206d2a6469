"""What plain pytest checks in place of a student: the reference, in this assignment's terms."""

from gamelib import tsuro
from gamelib.tsuro import FirstTile, Tile, Turn
from gamelib.tsuro.actions import read_action
from gamelib.tsuro.harnesses import answer_rules

__all__ = ["FirstTile", "Turn", "read_action"]


def turn_is_legal(board, action, hand):
    return not tsuro.refusal(board, action._replace(tile=Tile(*action.tile)), hand)


first_tile_is_legal = turn_is_legal


def outcome(board, colour, tile):
    return tsuro.outcome(board, colour, Tile(*tile)).value


def xrules(state, request):
    return answer_rules([("the state", state), ("the request", request)])[0]
