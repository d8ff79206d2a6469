"""The bounty game: walk a grid and collect bounties that change the score."""

from .bounties import Bounty, add, multiply
from .game import Game
from .levels import Level
from .planning import TooManyBounties
from .producer import GameProducer
from .rules import Rules

__all__ = ["Bounty", "Game", "GameProducer", "Level", "Rules", "TooManyBounties", "add", "multiply"]
