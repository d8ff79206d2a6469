"""Whether a state is valid. The reference knows too, but those who write a board do not have it."""

from gamelib.tsuro import picture
from gamelib.tsuro.numbering import SIZE
from gamelib.tsuro.picture import State

Square = tuple[int, int]


def flaw(state: State) -> str:
    """Why no board can be like this, or "" if one can."""
    tiles, avatars = picture.contents(state)
    colours = [place[1] for place in state if len(place) == 5]
    for tile, *_, x, y in state:
        if tuple(tile) != tiles[x, y]:
            return f"({x}, {y}) is given two different tile-pats"
    for colour, (x, y, port) in avatars.items():
        ahead = x + picture.OUT[port][0], y + picture.OUT[port][1]
        if colours.count(colour) > 1:
            return f"{colour} appears twice"
        if not _on_board(ahead):
            return f"{colour} faces off the board"
        if ahead in tiles:
            return f"{colour} faces a square with a tile"
    if adrift := _adrift(set(tiles)):
        return f"the tile at {min(adrift)} is not joined to the edge by other tiles"
    return ""


def _adrift(squares: set[Square]) -> set[Square]:
    joined: set[Square] = set()
    while more := {square for square in squares - joined if _is_held(square, joined)}:
        joined |= more
    return squares - joined


def _on_board(square: Square) -> bool:
    return all(0 <= coordinate < SIZE for coordinate in square)


def _is_held(square: Square, joined: set[Square]) -> bool:
    """Whether a square touches the edge, or one that is joined to it."""
    beside = ((square[0] + dx, square[1] + dy) for dx, dy in picture.OUT.values())
    return any(near in joined or not _on_board(near) for near in beside)
