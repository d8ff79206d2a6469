"""What plain pytest checks in place of a student: the reference, in this assignment's terms."""

from gamelib import tsuro
from gamelib.tsuro import COLOURS, Variant
from gamelib.tsuro import referee as real

first_start, first_s = tsuro.first_s.first_tile, tsuro.first_s.turn
second_s = tsuro.second_s.turn
my_start, my_turn = tsuro.look_ahead.first_tile, tsuro.look_ahead.turn


def ask(strategy, board, colour, hand):
    table = real.Table(COLOURS, real.deck(), Variant.COURSE)
    table.board, table.colour, table.hand = board, colour, tuple(hand)
    table.starting = len(hand) == 3
    real.ask(table, strategy, deadline=0.1)
    return None if table.events[0].foul else table.events[0].action


def referee(strategies, tiles):
    table = real.Table(COLOURS[: len(strategies)], tiles, Variant.COURSE)
    while not table.over:
        real.ask(table, strategies[COLOURS.index(table.colour)], deadline=0.1)
    return table.record().result
