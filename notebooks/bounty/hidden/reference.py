"""What plain pytest checks in place of a student: the reference library."""

from gamelib.bounty import Game, GameProducer

__all__ = ["Game", "GameProducer"]
