"""What plain pytest checks in place of a student: the reference, in this assignment's terms."""

import json
from pathlib import Path

from gamelib import tsuro
from gamelib.tsuro import Spot, Tile, tiles
from gamelib.tsuro.harnesses import answer_board

Board = tsuro.Board.from_state
turn_port = tiles._turned


def across(spot):
    return Spot(*spot).across()


def exit_port(tile, port):
    return Tile(*tile).exit(port)


def same_tile(a, b):
    return Tile(*a) == Tile(*b)


def pairings(ports):
    return [["".join(path) for path in paths] for paths in tiles._pairings(ports)]


def distinct_tiles(ways):
    given = {frozenset(map(frozenset, way)): way for way in ways}
    found = (family & given.keys() for family in tsuro.derive_tiles())
    return [given[spellings.pop()] for spellings in found if spellings]


def xboard(state, actions):
    return answer_board([("the input", value) for value in [state, *actions]])[0]


def board_tests():
    folder, tests = Path(__file__).parent / "board-tests", []
    for number in range(1, 6):
        lines = (folder / f"{number}-in.json").read_text().splitlines()
        state, *actions = map(json.loads, lines)
        tests.append((state, actions, json.loads((folder / f"{number}-out.json").read_text())))
    return tests
