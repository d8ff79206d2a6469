"""A second right answer, which breaks ties the other way. This file is optional."""


def take(pile, stones):
    if not 1 <= stones <= min(3, pile):
        raise ValueError("that move is not allowed")
    return pile - stones


def best_move(pile):
    return next((stones for stones in (1, 2) if (pile - stones) % 4 == 0), 3)
