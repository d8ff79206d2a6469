"""Squares, ports, and which port meets which."""

from typing import NamedTuple

from .numbering import PORTS, SIZE

Square = tuple[int, int]

# For each port: the step to the square it faces, and the port it meets there.
ACROSS = {
    "A": (0, -1, "F"),
    "B": (0, -1, "E"),
    "C": (1, 0, "H"),
    "D": (1, 0, "G"),
    "E": (0, 1, "B"),
    "F": (0, 1, "A"),
    "G": (-1, 0, "D"),
    "H": (-1, 0, "C"),
}


class Spot(NamedTuple):
    """A port of a square."""

    x: int
    y: int
    port: str

    def across(self) -> "Spot":
        """The same point, seen from the square that this port faces."""
        return _FACING.get(self) or _across(*self)


def _across(x: int, y: int, port: str) -> Spot:
    dx, dy, met = ACROSS[port]
    return Spot(x + dx, y + dy, met)


def on_board(x: int, y: int) -> bool:
    return 0 <= x < SIZE and 0 <= y < SIZE


def on_edge(x: int, y: int) -> bool:
    return on_board(x, y) and (x in (0, SIZE - 1) or y in (0, SIZE - 1))


def neighbours(x: int, y: int) -> list[Square]:
    return [(x, y - 1), (x + 1, y), (x, y + 1), (x - 1, y)]


def faces_board(x: int, y: int, port: str) -> bool:
    return (x, y, port) in AHEAD


SQUARES = [(x, y) for y in range(SIZE) for x in range(SIZE)]  # a square's number is its place here

# Games follow paths all the time, so each step is worked out once.
# SPOTS[number][port] is that spot. AHEAD[spot] is the number and port that it faces, if any.
SPOTS = [{port: Spot(x, y, port) for port in PORTS} for x, y in SQUARES]
_FACING = {spot: _across(*spot) for spots in SPOTS for spot in spots.values()}
AHEAD: dict[tuple[int, int, str], tuple[int, str]] = {
    spot: (y * SIZE + x, entrance) for spot, (x, y, entrance) in _FACING.items() if on_board(x, y)
}
