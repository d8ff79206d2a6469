"""Named tuples, a grid of lists, recursion, and spellings and orders that are left to chance."""

import random
from typing import NamedTuple

from gamelib.tsuro.numbering import PATHS


class InfiniteLoop(Exception):
    pass


class AvatarLoops(InfiniteLoop):
    pass


class Spot(NamedTuple):
    x: int
    y: int
    port: str


class Pat(NamedTuple):
    number: int
    degrees: int


def shuffled(items):
    return random.sample(list(items), len(items))


def turn_port(port, degrees):
    return chr(65 + (ord(port) - 65 + degrees // 45) % 8)


def across(spot):
    x, y, port = spot
    side, half = divmod(ord(port) - 65, 2)
    facing = chr(65 + (side + 2) % 4 * 2 + 1 - half)
    return Spot(x + (side == 1) - (side == 3), y + (side == 2) - (side == 0), facing)


def paths(way, degrees):
    return frozenset(frozenset(turn_port(end, degrees) for end in pair) for pair in way)


def exit_port(tile, port):
    return next(min(p - {port}) for p in paths(PATHS[tile[0]].split(), tile[1]) if port in p)


def same_tile(a, b):
    return paths(PATHS[a[0]].split(), a[1]) == paths(PATHS[b[0]].split(), b[1])


def pairings(ports):
    ways = [[]]
    for _ in ports[::2]:
        rests = [(way, [p for p in ports if p not in "".join(way)]) for way in ways]
        ways = [[other + rest[0], *way] for way, rest in rests for other in rest[1:]]
    return shuffled(ways)


def distinct_tiles(pairings):
    families = {frozenset(paths(way, d) for d in range(0, 360, 90)) for way in pairings}
    return [["".join(pair) for pair in random.choice(list(family))] for family in families]


class Board:
    def __init__(self, state):
        self.rows, self.spots = [[None] * 10 for _ in range(10)], {}
        for place in state:
            spellings = [Pat(place[0][0], degrees) for degrees in shuffled(range(0, 360, 90))]
            self.rows[place[-1]][place[-2]] = next(s for s in spellings if same_tile(s, place[0]))
            if len(place) == 5:
                self.spots[place[1]] = Spot(place[3], place[4], place[2])

    def tile_at(self, x, y):
        return self.rows[y][x] if 0 <= x < 10 > y >= 0 else None

    def avatar(self, colour):
        return self.spots.get(colour)

    def state(self):
        places = {(tile, x, y) for y, row in enumerate(self.rows) for x, tile in enumerate(row)}
        for colour, (x, y, port) in self.spots.items():
            places = places - {(self.rows[y][x], x, y)} | {(self.rows[y][x], colour, port, x, y)}
        return shuffled([place for place in places if place[0]])

    def route(self, spot, start=None):
        x, y, port = across(spot)
        if not self.tile_at(x, y):
            return ()
        start, step = start or Spot(*spot), Spot(x, y, exit_port(self.tile_at(x, y), port))
        return (step,) if step == start else (step, *self.route(step, start))

    def place(self, colour, tile):
        board = Board([*self.state(), (tile, *across(self.avatar(colour))[:2])])
        for name, spot in self.spots.items():
            for step in board.route(spot):
                board.spots[name] = step
                if step == spot:
                    raise AvatarLoops(name)
            if not all(0 <= n < 10 for n in across(board.spots[name])[:2]):
                del board.spots[name]
        return board


def xboard(state, actions, begun=False):
    board = Board(state)
    if not (begun or board.avatar("red")):
        return "red never played"
    if len({*board.spots.values()}) < len(board.spots):
        return "collision"
    if not (red := board.avatar("red")):
        return "red died"
    if not actions:
        return board.tile_at(red.x, red.y), "red", red.port, red.x, red.y
    try:
        return xboard(board.place(*actions[0]).state(), actions[1:], True)
    except InfiniteLoop:
        return "infinite"
