"""What the referee assignment gives you, and the scripted players that its checks use."""

from collections.abc import Callable
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from gamelib.guard import attempt, describe
from gamelib.tsuro.actions import Turn, read_action

DEADLINE = 0.1  # seconds of processor time for one move


class Strategy(NamedTuple):
    first_tile: Callable
    turn: Callable


class PlayerFailed(Exception):
    """A player raised an error, or missed the deadline."""


def in_time(function, *arguments):
    """Return function(*arguments), or raise PlayerFailed."""
    value, error, _ = attempt(lambda: function(*arguments), DEADLINE, patience=None)
    if error:
        raise PlayerFailed(describe(error))
    return value


@contextmanager
def watched(first_tile, turn):
    """A strategy whose first error is raised again afterwards, since a referee would hide it."""
    errors = []

    def call(function, *view):
        try:
            return function(*view)
        except BaseException as error:
            errors.append(error)
            raise

    yield Strategy(lambda *view: call(first_tile, *view), lambda *view: call(turn, *view))
    if errors:
        raise PlayerFailed(describe(errors[0])) from errors[0]


def deck(seed):
    """Tile indexes without end. The same seed always gives the same ones."""
    shuffler = Random(seed)
    while True:
        yield from sorted(range(35), key=lambda index: shuffler.random())


def scripted(moves, log):
    """A strategy that makes these moves, whatever it is dealt, and notes what it is asked."""
    waiting = list(moves)

    def answer(question, board, colour, hand):
        log.append((question, colour, list(hand), board.state()))
        move = waiting.pop(0)
        while move == "hang":
            pass
        if move == "raise":
            raise RuntimeError("this player has a bug")
        if move == "new hand":
            hand[0] = 4
            return read_action([colour, [4, 90]])
        nonsense = {"nothing": None, "text": "north", "bad tile": Turn(colour, "banana")}
        return nonsense[move] if isinstance(move, str) else read_action(move)

    return Strategy(lambda *view: answer("first_tile", *view), lambda *view: answer("turn", *view))


class ScriptedGame:
    """Scripted players, oldest first, with the tiles to deal them."""

    def __init__(self, scripts, tiles):
        self.log = []
        self.players = [scripted(moves, self.log) for moves in scripts]
        self.tiles = iter([*tiles, *range(35)])
