"""Slow but legal: it lists every action, and rebuilds the board from its state at each move."""

from itertools import product

from game_table import in_time

from gamelib.tsuro.actions import FirstTile, Turn
from gamelib.tsuro.board import Board, InfiniteLoop
from gamelib.tsuro.numbering import COLOURS, PORTS
from gamelib.tsuro.rules import legal_turns, refusal
from gamelib.tsuro.tiles import Tile


def legal_starts(board, colour, hand, tile):
    every = (FirstTile(colour, tile, *spot) for spot in product(range(10), range(10), PORTS))
    return [start for start in every if not refusal(board, start, hand)]


def first_start(board, colour, hand):
    def distance(start):
        return (
            start.x + start.y
            if start.x > start.y or start.y == 9 == start.x
            else 36 - start.x - start.y
        )

    return sorted(legal_starts(board, colour, hand, Tile(hand[2])), key=distance)[0]


def first_s(board, colour, hand):
    return Turn(colour=colour, tile=Tile(hand[0], 0))


def second_s(board, colour, hand):
    legal = legal_turns(board, colour, hand)
    legal.sort(key=lambda turn: (hand.index(turn.tile.index), turn.tile.degrees))
    return legal[0] if legal else first_s(board, colour, hand)


def ask(strategy, board, colour, hand):
    copies = Board.from_state(board.state()[::-1]), colour, list(hand)
    try:
        if len(hand) == 2:
            turn = in_time(strategy.turn, *copies)
            return turn if type(turn) is Turn and turn in legal_turns(board, colour, hand) else None
        start = in_time(strategy.first_tile, *copies)
        return start if start in legal_starts(board, colour, hand, start.tile) else None
    except Exception:
        return None


def referee(strategies, tiles):
    state, rounds, cheaters = [], [], []
    while not rounds or len(rounds[-1]) > 1:
        for seat, colour in enumerate(COLOURS[: len(strategies)]):
            board = Board.from_state(state)
            if rounds and colour not in board.colours:
                continue
            hand = [next(tiles) for _ in range(2 if rounds else 3)]
            action = ask(strategies[seat], board, colour, hand)
            state = board.without(colour).state()
            if action is None:
                cheaters.append(colour)
                continue
            try:
                state = (board.place(*action) if rounds else board.start(*action)).state()
            except InfiniteLoop:
                print(colour, "loops")
        rounds.append(Board.from_state(state).colours)
    lasted = {c: sum(c in alive for alive in rounds) for c in rounds[0] if c not in cheaters}
    lengths = sorted(set(lasted.values()), reverse=True)
    return [[c for c in sorted(lasted) if lasted[c] == n] for n in lengths], sorted(cheaters)
