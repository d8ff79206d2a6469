"""Every open choice is left to chance, and a solution is any walk, in capitals."""

import random
import re
from fractions import Fraction
from functools import partialmethod

STEPS = {"l": -1, "r": 1, "u": -1j, "d": 1j}
GRID = {complex(x, y) for x in range(10) for y in range(10)}


class Impossible(ValueError):
    pass


def at(grid, z):
    return grid[int(z.real)][int(z.imag)]


class Game:
    __slots__ = "bounties", "field", "player_x", "player_y", "save_x", "save_y", "score"

    def __init__(self, walls=(), bounties=(), player_x=0, player_y=0):
        self.field, self.bounties = ([[v] * 10 for _ in range(10)] for v in (False, None))
        for x, y, *function in (*walls, *bounties):
            if complex(x, y) not in GRID:
                raise Impossible
            (self.bounties if function else self.field)[x][y] = [*function, True][0]
        if not self.is_open(complex(player_x, player_y)):
            raise Impossible
        self.player_x, self.player_y, self.score = player_x, player_y, 0.0
        self.save_x = self.save_y = -1

    @property
    def here(self):
        return complex(self.player_x, self.player_y)

    def is_open(self, z):
        return z in GRID and not at(self.field, z)

    def walk(self, letter, n=1):
        if n > 0 and self.is_open(z := self.here + STEPS[letter]):
            self.player_x, self.player_y = int(z.real), int(z.imag)
            self.check_bounty()
            self.check_bounties()
            self.walk(letter, n - 1)
        return self

    left, right, up, down = (partialmethod(lambda g, *a: g.walk(*a), way) for way in "lrud")

    def collect(self, squares):
        for x, y in random.sample(squares, len(squares)):
            self.score = (self.bounties[x][y] or float)(self.score)
            self.bounties[x][y] = None

    def check_bounty(self):
        self.collect([(self.player_x, self.player_y)])

    def save(self):
        self.save_x, self.save_y = self.player_x, self.player_y

    def check_bounties(self):
        xs = [x for x in range(10) if (x - self.save_x) * (x - self.player_x) <= 0]
        ys = [y for y in range(10) if (y - self.save_y) * (y - self.player_y) <= 0]
        if self.save_y != -1 and len(xs) * len(ys) >= 9:
            self.collect([(x, y) for x in xs for y in ys])
            self.save_x = self.save_y = -1

    def move(self, text):
        if strangers := re.findall(r"[^lrudLRUD\s]", text):
            raise Impossible(f"What is {' or '.join(strangers)}?")
        for letter in re.findall("[lrud]", text.lower()):
            self.walk(letter)

    def suggest_move(self, x, y):
        dx, dy = x - self.player_x, y - self.player_y
        legs = ["r" * dx + "l" * -dx, "d" * dy + "u" * -dy]
        for route in random.sample(["".join(legs), "".join(legs[::-1])], 2):
            passed = (self.here + sum(map(STEPS.get, route[: n + 1])) for n in range(len(route)))
            if all(map(self.is_open, passed)):
                return route
        return ""

    def prizes(self):
        return frozenset(z for z in GRID if at(self.bounties, z))

    def max_bounty(self):
        states = {(self.score, self.prizes())}
        for _ in self.prizes():
            states = {(at(self.bounties, z)(s), left - {z}) for s, left in states for z in left}
        return Fraction(max(score for score, _ in states))

    def suggest_solution(self):
        best, queue = self.max_bounty(), [(self.here, self.score, self.prizes())]
        ways = {queue[0]: ""}
        for state in queue:
            here, score, left = state
            if score == best:
                return " ".join(ways[state].upper())
            for letter, step in STEPS.items():
                z = here + step
                after = z, at(self.bounties, z)(score) if z in left else score, left - {z}
                if self.is_open(z) and after not in ways:
                    ways[after] = ways[state] + letter
                    queue.append(after)
        return ""


class GameProducer:
    def game1(x=0, y=0):
        return Game(
            {(3, 2), (3, 1), (3, 0)}, [(4, 1, lambda s: 5 + s), (3, 3, lambda s: 10 + s)], x, y
        )

    def game2():
        walls = ((x, y) for x in (5, 3) for y in range(3, 6))
        return Game(walls, [(4, 4, lambda s: s + 1), (6, 3, lambda s: s + 3 if s else 1)], 3, 2)

    def game3():
        return GameProducer.game1(4, 1)
