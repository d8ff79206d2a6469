"""The rule checker: may this player, holding this hand, do this?"""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from .actions import Action, FirstTile, Turn
from .board import Board, InfiniteLoop, InvalidState
from .geometry import faces_board, neighbours, on_edge
from .notation import Malformed, as_tile
from .tiles import ROTATIONS, Tile

Hand = Sequence[int]  # the indexes of the tiles offered


class Outcome(Enum):
    SAFE = "safe"
    SUICIDE = "suicide"
    LOOP = "loop"


class Variant(Enum):
    """What is legal when no option is safe."""

    COURSE = "course"  # only if all eight are of one kind; a mixed hand has no legal move
    MERCIFUL = "merciful"  # anything


class Rule(Enum):
    OFFERED = "the tile must be one of those offered"
    ONE_AVATAR = "a colour starts only once"
    EDGE = "a first tile goes on the edge"
    EMPTY = "a first tile goes on an empty square"
    APART = "a first tile touches no other"
    INWARD = "a new avatar faces a square of the board"
    NO_SUICIDE = "a player may leave the board only when every option does"
    NO_LOOP = "a tile may make a loop only when every option does"


class Refusal(NamedTuple):
    rule: Rule
    reason: str

    def __str__(self) -> str:
        return f"{self.rule.value}: {self.reason}"


def options(hand: Hand) -> list[Tile]:
    """Each tile of the hand in each rotation."""
    return [tile for index in hand for tile in ROTATIONS[index]]


def outcome(board: Board, colour: str, tile: Tile) -> Outcome:
    try:
        return Outcome.SAFE if colour in board.survivors(colour, tile) else Outcome.SUICIDE
    except InfiniteLoop:
        return Outcome.LOOP


def refusal(
    board: Board, action: Action, hand: Hand, variant: Variant = Variant.COURSE
) -> Refusal | None:
    """Which rule the action breaks and why, or None if it is legal."""
    if isinstance(action, Turn) and not board.avatar(action.colour):
        raise InvalidState(f"{action.colour} is not on the board")
    index = as_tile(action.tile).index
    if index not in hand:
        return Refusal(Rule.OFFERED, f"tile {index} is not among {list(hand)}")
    if isinstance(action, FirstTile):
        return _refuse_first_tile(board, action)
    return _refuse_turn(board, action, hand, variant)


def legal_turns(
    board: Board, colour: str, hand: Hand, variant: Variant = Variant.COURSE
) -> list[Turn]:
    turns = [Turn(colour, tile) for tile in options(hand)]
    safe = [turn for turn in turns if outcome(board, *turn) is Outcome.SAFE]
    if safe:
        return safe
    if refusal(board, turns[0], hand, variant):  # with none safe, all are legal or none is
        return []
    return turns


def _refuse_first_tile(board: Board, action: FirstTile) -> Refusal | None:
    colour, _, x, y, port = action
    if isinstance(x, str) or isinstance(y, str):  # the JSON form has another order
        raise Malformed(f"in FirstTile(colour, tile, x, y, port), ({x!r}, {y!r}) is not a square")
    if board.avatar(colour):
        return Refusal(Rule.ONE_AVATAR, f"{colour} is already on the board")
    if not on_edge(x, y):
        return Refusal(Rule.EDGE, f"({x}, {y}) is not an edge square")
    if board.tile_at(x, y):
        return Refusal(Rule.EMPTY, f"({x}, {y}) has a tile")
    for square in neighbours(x, y):
        if board.tile_at(*square):
            return Refusal(Rule.APART, f"its neighbour {square} has a tile")
    if not faces_board(x, y, port):
        return Refusal(Rule.INWARD, f"port {port} of ({x}, {y}) faces off the board")
    return None


def _refuse_turn(board: Board, turn: Turn, hand: Hand, variant: Variant) -> Refusal | None:
    chosen = outcome(board, turn.colour, turn.tile)
    if chosen is Outcome.SAFE:
        return None
    outcomes = [(outcome(board, turn.colour, tile), tile) for tile in options(hand)]
    better = [f"{list(tile)} is safe" for kind, tile in outcomes if kind is Outcome.SAFE]
    if variant is Variant.COURSE:
        better += [
            f"{list(tile)} is a {kind.value}" for kind, tile in outcomes if kind is not chosen
        ]
    rule = Rule.NO_LOOP if chosen is Outcome.LOOP else Rule.NO_SUICIDE
    return Refusal(rule, f"this is a {chosen.value}, but {better[0]}") if better else None
