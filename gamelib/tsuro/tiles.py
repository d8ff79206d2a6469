"""A tile joins its eight ports in four pairs."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Self

from .numbering import DEGREES, PATHS, PORTS
from .picture import draw_tile

Paths = frozenset[frozenset[str]]


def _turned(port: str, degrees: int) -> str:
    return PORTS[(PORTS.index(port) + degrees // 45) % len(PORTS)]


def _exits(paths: str, degrees: int) -> dict[str, str]:
    exits = {}
    for path in paths.split():
        one, other = _turned(path[0], degrees), _turned(path[1], degrees)
        exits[one], exits[other] = other, one
    return exits


# EXITS[index][degrees][entrance] is where the path from that entrance comes out.
EXITS = [{degrees: _exits(paths, degrees) for degrees in DEGREES} for paths in PATHS]


@cache
def _paths(index: int, degrees: int) -> Paths:
    return frozenset(map(frozenset, EXITS[index][degrees].items()))


class _Spelling(NamedTuple):
    index: int  # type: ignore[assignment]
    degrees: int


class Tile(_Spelling):
    """One of the 35 tiles, turned clockwise. Tiles are equal when their paths are."""

    __slots__ = ()

    def __new__(cls, index: int, degrees: int = 0) -> Self:
        if type(index) is not int or not 0 <= index < len(PATHS):
            raise ValueError(f"a tile index is a whole number from 0 to 34, not {index!r}")
        if type(degrees) is not int or degrees not in DEGREES:
            raise ValueError(f"a rotation is 0, 90, 180 or 270, not {degrees!r}")
        return super().__new__(cls, index, degrees)

    def exit(self, entrance: str) -> str:
        return EXITS[self.index][self.degrees][entrance]

    def rotated(self, degrees: int = 90) -> "Tile":
        return Tile(self.index, (self.degrees + degrees) % 360)

    @property
    def paths(self) -> Paths:
        return _paths(self.index, self.degrees)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tile) and self.paths == other.paths

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.paths)

    def __repr__(self) -> str:
        return f"Tile({self.index}, {self.degrees})"

    def __str__(self) -> str:
        return f"{self!r}: " + " ".join(sorted("".join(sorted(path)) for path in self.paths))

    def _repr_svg_(self) -> str:
        return draw_tile(self)


ROTATIONS = tuple(tuple(Tile(index, d) for d in DEGREES) for index in range(len(PATHS)))
TILES = tuple(rotations[0] for rotations in ROTATIONS)


def derive_tiles() -> list[set[Paths]]:
    """Find every tile from first principles, each as the set of its rotations."""
    families: list[set[Paths]] = []
    for paths in _pairings(PORTS):
        if not any(paths in family for family in families):
            families.append({_rotate(paths, degrees) for degrees in DEGREES})
    return families


def _rotate(paths: Paths, degrees: int) -> Paths:
    return frozenset(frozenset(_turned(port, degrees) for port in path) for path in paths)


def _pairings(ports: str) -> Iterator[Paths]:
    """Every way to join the ports in pairs: 7 × 5 × 3 of them for eight ports."""
    if not ports:
        yield frozenset()
    for partner in ports[1:]:
        for rest in _pairings(ports[1:].replace(partner, "")):
            yield rest | {frozenset((ports[0], partner))}
