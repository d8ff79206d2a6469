"""Slow but legal: it scans the whole grid, tries things on deep copies, and prints as it goes."""

from copy import deepcopy
from itertools import permutations, product

from gamelib.bounty.bounties import add

SQUARES = list(product(range(10), repeat=2))


class Game:
    def __init__(self, walls=(), bounties=(), player_x=0, player_y=0):
        for thing in [*walls, *bounties, (player_x, player_y)]:
            if (thing[0], thing[1]) not in SQUARES:
                raise ValueError("off the grid")
        if (player_x, player_y) in walls:
            raise ValueError("on a wall")
        self.field = [[(x, y) in walls for y in range(10)] for x in range(10)]
        self.bounties = [[None for y in range(10)] for x in range(10)]
        for x, y, function in bounties:
            self.bounties[x][y] = function
        self.player_x, self.player_y = player_x, player_y
        self.score, self.save_x, self.save_y = 0, -1, -1

    def left(self, n=1):
        self.move("l" * n)

    def right(self, n=1):
        self.move("r" * n)

    def up(self, n=1):
        self.move("u" * n)

    def down(self, n=1):
        self.move("d" * n)

    def move(self, text):
        for character in text:
            if character.strip() and character not in "lrudLRUD":
                raise ValueError("bad move: " + character)
        for letter in text.lower():
            print("moving", letter)
            for x, y in SQUARES:
                ways = {(-1, 0): "l", (1, 0): "r", (0, -1): "u", (0, 1): "d"}
                if ways.get((x - self.player_x, y - self.player_y)) == letter:
                    if not self.field[x][y]:
                        self.player_x, self.player_y = x, y
                        self.check_bounty()
                        self.check_bounties()
                    break

    def check_bounty(self):
        if self.bounties[self.player_x][self.player_y] is not None:
            self.score = self.bounties[self.player_x][self.player_y](self.score)
        self.bounties[self.player_x][self.player_y] = None

    def save(self):
        self.save_x, self.save_y = self.player_x, self.player_y

    def check_bounties(self):
        px, py, sx, sy = self.player_x, self.player_y, self.save_x, self.save_y
        inside = [
            (x, y)
            for y, x in SQUARES
            if min(px, sx) <= x <= max(px, sx) and min(py, sy) <= y <= max(py, sy)
        ]
        if (sx, sy) in SQUARES and len(inside) >= 9:
            for self.player_x, self.player_y in inside:
                self.check_bounty()
            self.player_x, self.player_y, self.save_x, self.save_y = px, py, -1, -1

    def suggest_move(self, x, y):
        across = "l" * (self.player_x - x) + "r" * (x - self.player_x)
        along = "u" * (self.player_y - y) + "d" * (y - self.player_y)
        for route in sorted([across + along, along + across]):
            trial = deepcopy(self)
            trial.move(route)
            if (trial.player_x, trial.player_y) == (x, y):
                return route
        return ""

    def orders(self):
        return permutations([(x, y) for x, y in SQUARES if self.bounties[x][y]])

    def max_bounty(self):
        scores = []
        for order in self.orders():
            scores.append(self.score)
            for x, y in order:
                scores[-1] = self.bounties[x][y](scores[-1])
        return sorted(scores)[-1]

    def suggest_solution(self):
        solution = ""
        for order in self.orders():
            trial, legs = deepcopy(self), []
            for square in order:
                legs.append(trial.suggest_move(*square))
                trial.move(legs[-1])
            if all(legs) and trial.score == self.max_bounty():
                solution = "".join(legs)
        return solution


class GameProducer:
    FIRST = Game([(3, 0), (3, 1), (3, 2)], [(4, 1, add(5)), (3, 3, add(10))])

    @classmethod
    def game1(cls):
        return deepcopy(cls.FIRST)

    @classmethod
    def game2(cls):
        walls = list(product([3, 5], [3, 4, 5]))
        return Game(walls, [(4, 4, add(1)), (6, 3, lambda s: s + [3, 1][s == 0])], 3, 2)

    @classmethod
    def game3(cls):
        game = cls.game1()
        game.player_x, game.player_y = 4, 1
        return game
