"""What plain pytest checks in place of a student: the reference library."""

from pathlib import Path

from gamelib import bounty
from gamelib.bounty import GameProducer

__all__ = ["Game", "GameProducer"]


class Game(bounty.Game):
    rules = bounty.Rules.of(Path(__file__).parents[1])
