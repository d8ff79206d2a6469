"""What the referee assignment gives you, and the scripted players that its checks use."""

from collections.abc import Callable
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

from gamelib.guard import MOST_PRINTED, TimeLimit, attempt_within, describe
from gamelib.tsuro.actions import FirstTile, Turn, read_action
from gamelib.tsuro.tiles import Tile

DEADLINE = 0.1  # seconds of processor time for one move
FORGED = 4  # the tile that a scripted player writes into its hand

_deadlines = []  # the time limit of each in_time that is under way


class Strategy(NamedTuple):
    first_tile: Callable
    turn: Callable


class PlayerFailed(Exception):
    """A player raised an error, or missed the deadline."""


def in_time(function, *arguments):
    """Return function(*arguments), or raise PlayerFailed."""
    _deadlines.append(limit := TimeLimit(DEADLINE, patience=None))
    try:
        value, error, _ = attempt_within(limit, lambda: function(*arguments), MOST_PRINTED)
    finally:
        _deadlines.remove(limit)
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


def misdeed(name, colour, hand):
    """A bad answer. If it is an action, it is of the kind that this hand calls for."""
    if name in ("nothing", "text"):
        return "north" if name == "text" else None
    tile = {"bad tile": "banana", "no tile": None}.get(name, Tile(hand[0], 90))
    if len(hand) == 2:
        return Turn(colour, tile)
    return FirstTile(colour, tile, 9, 4, "Z" if name == "bad port" else "H")


def scripted(moves, log):
    """A strategy that makes these moves, whatever it is dealt, and notes what it is asked."""
    waiting = list(moves)

    def answer(question, board, colour, hand):
        log.append((question, colour, list(hand), board.state()))
        move = waiting.pop(0)
        if move == "hang" and _deadlines:  # it is sure to miss its deadline, so why wait?
            _deadlines[-1].expire()
        while move == "hang":
            pass
        if move == "raise":
            raise RuntimeError("this player has a bug")
        if move == "new hand":
            hand[0] = FORGED
        return misdeed(move, colour, hand) if isinstance(move, str) else read_action(move)

    return Strategy(lambda *view: answer("first_tile", *view), lambda *view: answer("turn", *view))


class ScriptedGame:
    """Scripted players, oldest first, with the tiles to deal them."""

    def __init__(self, scripts, tiles):
        self.log = []
        self.players = [scripted(moves, self.log) for moves in scripts]
        self.tiles = iter([*tiles, *range(35)])
