"""A second right answer: one whole class, which breaks every tie the other way."""

import copy

# These are reworded for [rules], as the notebook is.
SIZE = 10
LETTERS = LEFT, RIGHT, UP, DOWN = "l", "r", "u", "d"


class Game:
    def __init__(self, walls=(), bounties=(), player_x=0, player_y=0):
        prizes = {(x, y): function for x, y, function in bounties}
        squares = [*walls, *prizes, (player_x, player_y)]
        if any(min(s) < 0 or max(s) >= SIZE for s in squares) or (player_x, player_y) in walls:
            raise ValueError("impossible game")
        self.field = [[(x, y) in walls for y in range(SIZE)] for x in range(SIZE)]
        self.bounties = [[prizes.get((x, y)) for y in range(SIZE)] for x in range(SIZE)]
        self.player_x, self.player_y, self.score = player_x, player_y, 0
        self.save_x = self.save_y = -1

    def go(self, dx, dy, n):
        for _ in range(n):
            x, y = self.player_x + dx, self.player_y + dy
            if min(x, y) >= 0 and max(x, y) < SIZE and not self.field[x][y]:
                self.player_x, self.player_y = x, y
                self.check_bounty()
                self.check_bounties()

    def left(self, n=1):
        self.go(-1, 0, n)

    def right(self, n=1):
        self.go(1, 0, n)

    def up(self, n=1):
        self.go(0, -1, n)

    def down(self, n=1):
        self.go(0, 1, n)

    def take(self, x, y):
        function, self.bounties[x][y] = self.bounties[x][y], None
        self.score = function(self.score) if function else self.score

    def check_bounty(self):
        self.take(self.player_x, self.player_y)

    def save(self):
        self.save_x, self.save_y = self.player_x, self.player_y

    def check_bounties(self):
        x1, x2 = sorted([self.save_x, self.player_x])
        y1, y2 = sorted([self.save_y, self.player_y])
        covered = [(x, y) for y in range(y2, y1 - 1, -1) for x in range(x2, x1 - 1, -1)]
        width, height = x2 - x1 + 1, y2 - y1 + 1
        if x1 >= 0 and width * height >= 9:
            for square in covered:
                self.take(*square)
            self.save_x = self.save_y = -1

    def move(self, text):
        if strange := [c for c in text if c.lower() not in LETTERS and not c.isspace()]:
            raise ValueError(strange[0])
        for c in text.lower():
            self.go((c == RIGHT) - (c == LEFT), (c == DOWN) - (c == UP), int(not c.isspace()))

    def suggest_move(self, x, y):
        dx, dy = x - self.player_x, y - self.player_y
        vertical, horizontal = (UP, DOWN)[dy > 0] * abs(dy), (LEFT, RIGHT)[dx > 0] * abs(dx)
        for route in (vertical + horizontal, horizontal + vertical):
            ghost = Game(player_x=self.player_x, player_y=self.player_y)
            ghost.field = self.field
            ghost.move(route)
            if (ghost.player_x, ghost.player_y) == (x, y):
                return route
        return ""

    def squares(self):
        backwards = range(SIZE - 1, -1, -1)
        return [(x, y) for y in backwards for x in backwards if self.bounties[x][y]]

    def max_bounty(self):
        def best(score, left):
            results = (best(self.bounties[x][y](score), left - {(x, y)}) for x, y in left)
            return max(results, default=score)

        return float(best(self.score, set(self.squares())))

    def suggest_solution(self, goal=None):
        goal = self.max_bounty() if goal is None else goal
        for square in self.squares():
            if leg := self.suggest_move(*square):
                trial = copy.deepcopy(self)
                trial.move(leg)
                rest = trial.suggest_solution(goal)
                if rest or trial.score == goal:
                    return leg + rest
        return ""


class GameProducer:
    @classmethod
    def game1(cls, *player):
        bounties = [(3, 3, lambda s: s + 10), (4, 1, lambda s: s + 5)]
        return Game([(3, y) for y in range(3)], bounties, *player)

    @classmethod
    def game2(cls):
        bounties = [(6, 3, lambda s: s + (3 if s else 1)), (4, 4, lambda s: s + 1)]
        return Game([(x, y) for y in (5, 4, 3) for x in (5, 3)], bounties, 3, 2)

    @classmethod
    def game3(cls):
        return cls.game1(4, 1)
