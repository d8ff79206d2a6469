"""A bounty is any function from the old score to the new one. These two kinds can show a label."""

from collections.abc import Callable
from dataclasses import dataclass

Bounty = Callable[[float], float]


@dataclass(frozen=True)
class Add:
    amount: float

    def __call__(self, score: float) -> float:
        return score + self.amount

    def __repr__(self) -> str:
        return f"add({self.amount})"


@dataclass(frozen=True)
class Multiply:
    factor: float

    def __call__(self, score: float) -> float:
        return score * self.factor

    def __repr__(self) -> str:
        return f"multiply({self.factor})"


def add(amount: float) -> Bounty:
    """The bounty that adds `amount` to the score."""
    return Add(amount)


def multiply(factor: float) -> Bounty:
    """The bounty that multiplies the score by `factor`."""
    return Multiply(factor)
