"""The bounty game: walk a 10 by 10 grid and collect bounties that change the score."""

from .bounties import Bounty, add, multiply
from .game import Game
from .levels import Level
from .planning import TooManyBounties
from .producer import GameProducer

__all__ = ["Bounty", "Game", "GameProducer", "Level", "TooManyBounties", "add", "multiply"]
