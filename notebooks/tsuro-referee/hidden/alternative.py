"""A second right answer: other spellings, ranks in reverse order, and a different strategy."""

from contextlib import suppress
from itertools import count, groupby

from game_table import in_time

from gamelib.tsuro.actions import FirstTile, Turn, read_action
from gamelib.tsuro.board import Board, on_edge
from gamelib.tsuro.numbering import COLOURS
from gamelib.tsuro.rules import Outcome, legal_turns, outcome, refusal
from gamelib.tsuro.tiles import Tile

EDGE = [(x, y) for x in range(10) for y in range(10) if on_edge(x, y)]
EDGE.sort(key=lambda square: sum(square) if square[0] > square[1] else 36 - sum(square))


def respelled(index, degrees=0):
    return next(Tile(index, d) for d in (270, 180, 90, 0) if Tile(index, d) == Tile(index, degrees))


def first_start(board, colour, hand, squares=EDGE):
    starts = (FirstTile(colour, respelled(hand[-1]), *s, p) for s in squares for p in "ABCDEFGH")
    return next(start for start in starts if not refusal(board, start, hand))


def first_s(board, colour, hand):
    return Turn(colour, respelled(hand[0]))


def second_s(board, colour, hand):
    turn, *_ = [*legal_turns(board, colour, hand), first_s(board, colour, hand)]
    return Turn(colour, respelled(*turn.tile))


def ask(strategy, board, colour, hand):
    with suppress(Exception):
        action = read_action(in_time(strategy[3 - len(hand)], board, colour, tuple(hand)).to_json())
        if (len(action), action.colour) == ([2, 5][len(hand) - 2], colour):
            return None if refusal(board, action, hand) else action


def referee(strategies, tiles):
    board, last_round, cheaters = Board(), {}, set()
    for number in count():
        for colour, strategy in zip(COLOURS, strategies, strict=False):
            if number and not board.avatar(colour):
                continue
            action = ask(strategy, board, colour, [next(tiles) for _ in range(2 if number else 3)])
            cheaters |= set() if action else {colour}
            if not action or (number and outcome(board, *action) is Outcome.LOOP):
                board = board.without(colour)
            else:
                board = board.place(*action) if number else board.start(*action)
        last_round |= dict.fromkeys(board.colours, number)
        if len(board.avatars) < 2:
            break
    ranked = sorted(last_round.keys() - cheaters, key=lambda c: (last_round[c], c), reverse=True)
    return [tuple(rank) for _, rank in groupby(ranked, last_round.get)], cheaters


def my_start(board, colour, hand):
    return first_start(board, colour, hand, EDGE[21:] + EDGE[:21])


def my_turn(board, colour, hand):
    def safe_replies(turn):
        if outcome(board, *turn) is not Outcome.SAFE:
            return 0
        after = board.place(*turn)
        tries = [Tile(index, 90 * (index % 4)) for index in range(5, 33, 2)]
        square = after.avatar(colour).across()[:2]
        crowd = sum(spot.across()[:2] == square for _, spot in after.avatars)
        safe = sum(outcome(after, colour, tile) is Outcome.SAFE for tile in tries)
        return safe - 8 * len(after.avatars) - 6 * crowd

    turns = legal_turns(board, colour, hand)[::-1]
    return max(turns, key=safe_replies, default=first_s(board, colour, hand))
