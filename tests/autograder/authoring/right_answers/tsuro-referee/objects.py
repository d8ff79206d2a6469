"""A class for the game, a walk round the edge, and orders that are left to chance."""

import random
from itertools import islice

from game_table import PlayerFailed, in_time

from gamelib.tsuro.actions import FirstTile, Turn
from gamelib.tsuro.board import Board, InfiniteLoop, on_board
from gamelib.tsuro.numbering import COLOURS
from gamelib.tsuro.rules import refusal
from gamelib.tsuro.tiles import Tile


def first_start(board, colour, hand):
    x, y, dx, dy = 1, 0, 1, 0
    while True:
        starts = [FirstTile(colour, Tile(hand[2]), x, y, port) for port in "HGFEDCBA"]
        if legal := [start for start in starts if not refusal(board, start, hand)]:
            return legal.pop()
        dx, dy = (dx, dy) if on_board(x + dx, y + dy) else (-dy, dx)
        x, y = x + dx, y + dy


def first_s(board, colour, hand):
    return Turn(colour, Tile(hand.pop(0)))


def second_s(board, colour, hand):
    turns = [Turn(colour, Tile(hand[n // 4], n % 4 * 90)) for n in range(8)]
    return min(turns, key=lambda turn: refusal(board, turn, hand) is not None)


def ask(strategy, board, colour, hand):
    try:
        action = in_time(
            strategy.turn if len(hand) < 3 else strategy.first_tile, board, colour, hand[:]
        )
    except PlayerFailed:
        return None
    match action, len(hand):
        case (Turn(name, Tile()), 2) | (FirstTile(name, Tile()), 3) if name == colour:
            return None if refusal(board, action, hand) else action


class Game:
    def __init__(self, strategies, tiles):
        self.board, self.cheaters, self.tiles = Board(), [], tiles
        self.players = dict(zip(COLOURS, strategies, strict=False))

    def move(self, colour, count):
        hand = list(islice(self.tiles, count))
        match ask(self.players[colour], self.board, colour, hand):
            case FirstTile() as start:
                return self.board.start(*start)
            case Turn() as turn:
                try:
                    return self.board.place(*turn)
                except InfiniteLoop:
                    pass
            case None:
                self.cheaters.insert(0, colour)
        return self.board.without(colour)

    def ranks(self):
        playing = set(self.board.colours)
        if len(playing) < 2:
            return [playing]
        for colour in filter(lambda colour: self.board.avatar(colour), COLOURS):
            self.board = self.move(colour, 2)
        out = playing - {*self.board.colours, *self.cheaters}
        return [*self.ranks(), out]


def referee(strategies, tiles):
    game = Game(strategies, tiles)
    for colour in game.players:
        game.board = game.move(colour, 3)
    return [[random.sample(sorted(r), len(r)) for r in game.ranks() if r], game.cheaters]
