"""The ready-made games of the original coursework."""

from .bounties import add
from .game import Game


def _one_then_three(score: float) -> float:
    return score + (1 if score == 0 else 3)


class GameProducer:
    """Each call makes a fresh game."""

    @staticmethod
    def game1() -> Game:
        """A short wall, with one bounty behind it and one below it."""
        return Game([(3, 0), (3, 1), (3, 2)], [(4, 1, add(5)), (3, 3, add(10))], 0, 0)

    @staticmethod
    def game2() -> Game:
        """Two walls, and a bounty that is worth more when it comes second."""
        walls = [(x, y) for x in (3, 5) for y in (3, 4, 5)]
        return Game(walls, [(4, 4, add(1)), (6, 3, _one_then_three)], 3, 2)

    @staticmethod
    def game3() -> Game:
        """The first game, with the player starting on a bounty."""
        game = GameProducer.game1()
        game.player_x, game.player_y = 4, 1
        return game

    @staticmethod
    def handout() -> Game:
        """The handout's first situation. Its text puts a bounty of 5 at (1, 3)."""
        return Game([(2, 0), (2, 1), (2, 2)], [(1, 3, add(5))], 0, 0)

    @staticmethod
    def handout_rectangle() -> Game:
        """The handout's saved rectangle: play `save()`, then `move("rdddd")`."""
        return Game([(2, 0), (2, 1), (2, 2)], [(1, 2, add(5)), (0, 3, add(5))], 0, 0)
