"""Slow but legal: the board is only its state, and everything is found by search."""

from copy import deepcopy
from itertools import combinations

from gamelib.tsuro.numbering import PATHS, PORTS


class InfiniteLoop(Exception):
    pass


def turn_port(port, degrees):
    for _ in range(0, degrees, 90):
        port = dict(zip(PORTS, "CDEFGHAB", strict=True))[port]
    return port


def point(x, y, port):
    dx, dy = [(1, 0), (2, 0), (3, 1), (3, 2), (2, 3), (1, 3), (0, 2), (0, 1)][PORTS.index(port)]
    return 3 * x + dx, 3 * y + dy


def across(spot):
    near = [
        [spot[0] + dx, spot[1] + dy, p] for dx in (-1, 0, 1) for dy in (-1, 0, 1) for p in PORTS
    ]
    return next(other for other in near if other != list(spot) and point(*other) == point(*spot))


def turned(way, degrees):
    return sorted("".join(sorted(turn_port(port, degrees) for port in pair)) for pair in way)


def exit_port(tile, port):
    way = turned(PATHS[tile[0]].split(), tile[1])
    return next(other for other in PORTS if port + other in way or other + port in way)


def same_tile(a, b):
    return turned(PATHS[a[0]].split(), a[1]) == turned(PATHS[b[0]].split(), b[1])


def pairings(ports):
    ways = combinations(map("".join, combinations(ports, 2)), len(ports) // 2)
    return [list(way) for way in ways if len(set("".join(way))) == len(ports)]


def distinct_tiles(pairings):
    kept = []
    for way in reversed(pairings):
        if not any(turned(way, degrees) in kept for degrees in (0, 90, 180, 270)):
            kept.append(turned(way, 270))
    return kept


class Board:
    def __init__(self, state):
        self.places = deepcopy(state)

    def tile_at(self, x, y):
        return next((place[0] for place in self.state() if place[-2:] == [x, y]), None)

    def avatar(self, colour):
        return next(([*p[3:], p[2]] for p in self.state() if p[1] == colour), None)

    def state(self):
        taken = [place[-2:] for place in self.places if len(place) == 5]
        kept = [p for p in self.places if len(p) == 5 or p[-2:] not in taken]
        return [[list(p[0]), *p[1:]] for n, p in enumerate(kept) if p not in kept[:n]]

    def route(self, spot):
        spots = []
        while list(spot) not in spots:
            x, y, port = across(spots[-1] if spots else spot)
            if self.tile_at(x, y) is None:
                break
            spots.append([x, y, exit_port(self.tile_at(x, y), port)])
        return spots

    def place(self, colour, tile):
        tiles = [[place[0], *place[-2:]] for place in self.places]
        board = Board([*tiles, [list(tile), *across(self.avatar(colour))[:2]]])
        for name in [place[1] for place in self.places if len(place) == 5]:
            if self.avatar(name) in board.route(self.avatar(name)):
                raise InfiniteLoop
            x, y, port = [self.avatar(name), *board.route(self.avatar(name))][-1]
            if all(n in range(10) for n in across([x, y, port])[:2]):
                board.places.append([board.tile_at(x, y), name, port, x, y])
        return board


def xboard(state, actions):
    def endings(board):
        spots = [place[2:] for place in board.state() if len(place) == 5]
        together = any(a == b for a, b in combinations(spots, 2))
        return ["collision"] * together + ["red died"] * (not board.avatar("red"))

    board = Board(state)
    found = endings(board) if board.avatar("red") else ["red never played"]
    try:
        for action in actions if not found else []:
            board = board.place(*action)
            found += endings(board)
    except InfiniteLoop:
        found.append("infinite")
    return [*found, *(place for place in board.state() if place[1] == "red")][0]
