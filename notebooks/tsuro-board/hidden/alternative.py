"""A second right answer: tuples for lists, orders reversed, and other spellings of tiles."""

from gamelib.tsuro.numbering import PATHS

RING = "ABCDEFGH" * 2
STEP = {"AB": (0, -1), "CD": (1, 0), "EF": (0, 1), "GH": (-1, 0)}


class InfiniteLoop(Exception):
    pass


def turn_port(port, degrees):
    return RING[RING.index(port) + degrees // 90 * 2]


def across(spot):
    x, y, port = spot
    dx, dy = next(step for side, step in STEP.items() if port in side)
    return [x + dx, y + dy, dict(["AF", "FA", "BE", "EB", "CH", "HC", "DG", "GD"])[port]]


def exit_port(tile, port):
    unturned = turn_port(port, -tile[1] % 360)
    path = next(path for path in PATHS[tile[0]].split() if unturned in path)
    return turn_port(path.replace(unturned, ""), tile[1])


def same_tile(a, b):
    return [exit_port(a, port) for port in RING] == [exit_port(b, port) for port in RING]


def pairings(ports):
    if len(ports) == 2:
        return [(ports[::-1],)]
    rests = {ports[-1] + port: ports[:-1].replace(port, "") for port in ports[:-1]}
    return [(*way, pair) for pair, rest in rests.items() for way in pairings(rest)]


def distinct_tiles(ways):
    def turn(way, degrees):
        return frozenset(frozenset(turn_port(port, degrees) for port in pair) for pair in way)

    families = {frozenset(turn(way, d) for d in (0, 90, 180, 270)): turn(way, 90) for way in ways}
    return [["".join(pair) for pair in way] for way in families.values()]


def last_spelling(tile):
    return next((tile[0], d) for d in (270, 180, 90, 0) if same_tile(tile, (tile[0], d)))


class Board:
    def __init__(self, state):
        self.grid = {tuple(place[-2:]): last_spelling(place[0]) for place in reversed(state)}
        self.spots = {p[1]: [p[3], p[4], p[2]] for p in reversed(state) if len(p) == 5}

    def tile_at(self, x, y):
        return self.grid.get((x, y))

    def avatar(self, colour):
        return self.spots.get(colour)

    def state(self):
        places = []
        for (x, y), tile in self.grid.items():
            here = [(tile, c, s[2], x, y) for c, s in self.spots.items() if s[:2] == [x, y]]
            places += here or [(tile, x, y)]
        return tuple(places)

    def route(self, spot):
        path = [list(spot)]
        while path.count(path[0]) == 1 and self.tile_at(*across(path[-1])[:2]):
            x, y, port = across(path[-1])
            path.append([x, y, exit_port(self.grid[x, y], port)])
        return path[1:]

    def place(self, colour, tile):
        new = Board([*self.state(), (tile, *across(self.spots[colour])[:2])])
        ends = {c: [s, *new.route(s)] for c, s in self.spots.items()}
        if any(path.count(path[0]) > 1 for path in ends.values()):
            raise InfiniteLoop
        new.spots = {c: p[-1] for c, p in ends.items() if not {-1, 10} & set(across(p[-1]))}
        return new


def xboard(state, actions):
    board = Board(state)
    if "red" not in board.spots:
        return "red never played"
    for action in [None, *actions]:
        try:
            board = board.place(*action) if action else board
        except InfiniteLoop:
            return "infinite"
        if len(set(map(tuple, board.spots.values()))) != len(board.spots):
            return "collision"
        if "red" not in board.spots:
            return "red died"
    return next(place for place in board.state() if place[1] == "red")


def board_tests():
    return [
        [
            [
                [[26, 90], "red", "E", 0, 6],
                [[8, 180], "blue", "D", 0, 8],
                [[8, 180], "black", "B", 0, 8],
            ],
            [["red", [29, 180]]],
            "collision",
        ],
        [
            [[[33, 270], "red", "C", 7, 9], [[33, 180], "blue", "G", 9, 9]],
            [["red", [32, 0]]],
            "infinite",
        ],
        [
            [[[18, 0], "red", "D", 0, 0], [[34, 90], "white", "H", 2, 0]],
            [["white", [21, 270]]],
            "red died",
        ],
        [[[[0, 180], "blue", "A", 5, 9]], [["blue", [0, 180]]], "red never played"],
        [
            [[[15, 90], "red", "F", 8, 6], [[15, 270], 9, 6]],
            [["red", [32, 270]], ["red", [0, 180]]],
            [[0, 180], "red", "F", 9, 7],
        ],
    ]
