"""Draw Tsuro from plain data, which may come from a board that is wrong."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from math import ceil
from textwrap import wrap
from typing import Any, TypedDict

from gamelib import svg
from gamelib.svg import box, tag, text

from .numbering import COLOURS, DEGREES, PATHS, PORTS, SIZE

State = list[Any]  # a state array
Trails = dict[str, list[Any]]  # spots, by colour


class Scene(TypedDict, total=False):
    state: State
    trails: Trails  # where avatars have been
    previews: Trails  # and where they would go
    pending: list[Any]  # a place that is being considered
    cursor: tuple[int, int]
    caption: str
    zoom: bool  # show only the squares in use
    beside: "Scene"  # and those in use in this one, so that two pictures line up
    tile: Sequence[int]  # with this or `paths`, the scene is a single tile
    paths: Sequence[Sequence[str]]


SIDE = 60
CARD, GROOVE, PENDING = "#ecdcb9", "#9b8257", "#fff3c4"

# Each avatar has a fill, an ink, a letter and a pattern, so that colour alone never matters.
LOOKS = {
    "white": ("#ffffff", svg.INK, "W", None),
    "black": ("#1c1c1c", "#fff", "K", None),
    "red": ("#d43d1f", "#fff", "R", None),
    "green": ("#00875f", "#fff", "G", "1 7"),
    "blue": ("#1f6fd6", "#fff", "B", "7 7"),
}

# Where each port is drawn on its square, and which way is out.
_PLACES = [(20, 0), (40, 0), (60, 20), (60, 40), (40, 60), (20, 60), (0, 40), (0, 20)]
_OUTWARDS = [(0, -1), (0, -1), (1, 0), (1, 0), (0, 1), (0, 1), (-1, 0), (-1, 0)]
POINT, OUT = dict(zip(PORTS, _PLACES, strict=True)), dict(zip(PORTS, _OUTWARDS, strict=True))


def is_tile(value: Any) -> bool:
    match value:
        case [index, degrees]:
            return svg.is_whole(index, degrees) and 0 <= index < len(PATHS) and degrees in DEGREES
    return False


def is_spot(value: Any) -> bool:
    match value:
        case [x, y, str(port)]:
            return svg.is_whole(x, y) and port in POINT
    return False


def is_place(value: Any) -> bool:
    match value:
        case [tile, x, y]:
            return is_tile(tile) and svg.is_whole(x, y) and 0 <= x < SIZE and 0 <= y < SIZE
        case [tile, colour, port, x, y]:
            return is_place([tile, x, y]) and colour in COLOURS and is_spot([x, y, port])
    return False


def contents(state: Any) -> tuple[dict[tuple[int, int], Any], dict[str, tuple[int, int, str]]]:
    """The tiles and avatars of a state array, passing over what cannot be drawn."""
    tiles, avatars = {}, {}
    for place in filter(is_place, _items(state)):
        tile, *standing, x, y = place
        tiles[x, y] = tuple(tile)
        if standing:
            colour, port = standing
            avatars[colour] = x, y, port
    return tiles, avatars


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else []


def summary(state: Any) -> str:
    tiles, avatars = contents(state)
    standing = [f"{colour} at ({x}, {y}) {port}" for colour, (x, y, port) in avatars.items()]
    count = f"{len(tiles)} tile{'' if len(tiles) == 1 else 's'}"
    return f"{count}; {', '.join(standing) or 'no avatars'}."


def as_text(state: State) -> str:
    tiles, _ = contents(state)
    words = {square: f"{index}@{degrees}" for square, (index, degrees) in tiles.items()}
    rows = [" " + "".join(f"{x:>7}" for x in range(SIZE))]
    for y in range(SIZE):
        rows.append(str(y) + "".join(f"{words.get((x, y), '.'):>7}" for x in range(SIZE)))
    return "\n".join([*rows, summary(state)])


def point(spot: Sequence[Any]) -> tuple[int, int]:
    x, y, port = spot
    return x * SIDE + POINT[port][0], y * SIDE + POINT[port][1]


def _curve(start: Sequence[Any], heading: Sequence[int], end: Sequence[Any]) -> str:
    """A smooth path that leaves `start` along `heading`, and leaves `end`'s square by its port."""
    (x1, y1), (x2, y2), (dx, dy) = point(start), point(end), OUT[end[2]]
    reach = 16 if abs(x1 - x2) + abs(y1 - y2) <= 40 else 24
    if abs(x1 - x2) == abs(y1 - y2) == 20:
        reach = 11
    first = f"{x1 + heading[0] * reach} {y1 + heading[1] * reach}"
    return f"M{x1} {y1}C{first} {x2 - dx * reach} {y2 - dy * reach} {x2} {y2}"


def _inside(a: str, b: str) -> str:
    return _curve((0, 0, a), [-step for step in OUT[a]], (0, 0, b))


@cache
def _face(index: int, degrees: int, fill: str) -> str:
    grooves = "".join(_inside(path[0], path[1]) for path in PATHS[index].split())
    return box(0.5, 0.5, 59, 59, rx=4, fill=fill, stroke="#c9b68c") + tag(
        "path", d=grooves, fill="none", stroke=GROOVE, stroke_width=2.5,
        transform=f"rotate({degrees} 30 30)",
    )  # fmt: skip


def tile_at(tile: Sequence[int], x: int, y: int, fill: str = CARD) -> str:
    return tag("g", _face(tile[0], tile[1], fill), transform=f"translate({x * SIDE} {y * SIDE})")


def trail(colour: str, spots: Any, preview: bool = False) -> str:
    spots = [spot for spot in _items(spots) if is_spot(spot)]
    curve = "".join(_curve(a, OUT[a[2]], b) for a, b in pairwise(spots[:500]))
    if not curve:
        return ""
    fill, _, _, pattern = LOOKS[colour]
    strokes = [
        tag("path", d=curve, stroke=svg.INK, stroke_width=6.5),
        tag("path", d=curve, stroke=fill, stroke_width=4.5),
    ]
    if pattern:
        strokes.append(tag("path", d=curve, stroke="#fff", stroke_width=1.8,
                           stroke_dasharray=pattern))  # fmt: skip
    opacity = 0.55 if preview else None
    line = tag("g", *strokes, fill="none", stroke_linecap="round", opacity=opacity)
    return line + avatar(colour, spots[-1], ghost=True) if preview else line


def avatar(colour: str, spot: Sequence[Any], ghost: bool = False, shift: int = 0) -> str:
    fill, ink, letter, _ = LOOKS[colour]
    x, y = point(spot)
    x, y = x + OUT[spot[2]][0] * shift, y + OUT[spot[2]][1] * shift
    if ghost:
        disc = tag("circle", cx=x, cy=y, r=12, fill=svg.PAPER, stroke=svg.INK, stroke_width=2,
                   stroke_dasharray="3 2")  # fmt: skip
        return disc + text(x, y, letter, 15, font_weight=700)
    disc = tag("circle", cx=x, cy=y, r=12.5, fill=fill, stroke=svg.INK, stroke_width=1.5)
    return disc + text(x, y, letter, 16, fill=ink, font_weight=700)


def draw_tile(
    tile: Sequence[int] | None,
    paths: Iterable[Sequence[str]] = (),
    wrong: Iterable[Sequence[str]] = (),
    caption: str | None = None,
    width: int = 130,
) -> str:
    """One tile with its port letters. `paths` are drawn on top, and `wrong` ones marked."""
    if caption is None:
        caption = str(list(tile)) if tile else ""
    card = _card(tile, paths, wrong, caption)
    return svg.picture((-16, -16, 92, 108), width, f"Tile {caption}", card)


def draw_tiles(tiles: Sequence[Sequence[int]], columns: int) -> str:
    """A sheet of tiles, each with its port letters."""
    cards = [
        tag("g", _card(tile, (), (), str(list(tile))),
            transform=f"translate({number % columns * 94} {number // columns * 112})")
        for number, tile in enumerate(tiles)
    ]  # fmt: skip
    area = (-18, -18, columns * 94 + 2, ceil(len(tiles) / columns) * 112 + 2)
    return svg.picture(area, area[2], f"{len(tiles)} tiles", *cards)


def tile_icon(tile: Sequence[int]) -> str:
    return svg.picture((-2, -2, 64, 64), 64, "Tile", tile_at(tile, 0, 0))


def avatar_icon(colour: str) -> str:
    return svg.picture((5, -15, 30, 30), 24, colour, avatar(colour, (0, 0, "A")))


def _card(
    tile: Sequence[int] | None,
    paths: Iterable[Sequence[str]],
    wrong: Iterable[Sequence[str]],
    caption: str,
) -> str:
    parts = [tile_at(tile, 0, 0) if tile else box(0.5, 0.5, 59, 59, rx=4, fill=CARD)]
    for path in paths:
        colour, dashes = (svg.DIFFERENT, "4 2") if path in wrong else (svg.CURSOR, None)
        for port in path:
            parts.append(tag("circle", cx=POINT[port][0], cy=POINT[port][1], r=3, fill=colour))
        if len(set(path)) == 2:
            parts.append(tag("path", d=_inside(*path), fill="none", stroke=colour,
                             stroke_width=2.5, stroke_dasharray=dashes))  # fmt: skip
    for port, (x, y) in POINT.items():
        parts.append(text(x + OUT[port][0] * 8, y + OUT[port][1] * 8, port, 11, fill=svg.FAINT))
    size = 12 if len(caption) < 11 else 10 if len(caption) < 14 else 6.5
    parts.append(text(30, 82, svg.short(caption, 24), size, font_weight=600))
    return "".join(parts)


def _drawable_paths(scene: Scene) -> list[str]:
    paths = (path for path in scene.get("paths", ()) if len(path) <= 2)
    return ["".join(sorted(p)) for p in paths if all(port in list(PORTS) for port in p)]


def _window(*scenes: Scene) -> tuple[range, range]:
    """The columns and rows worth showing: those in use, with a margin."""
    squares: list[tuple[int, int]] = []
    for scene in scenes:
        squares += contents(scene.get("state"))[0]
        squares += contents([scene.get("pending")])[0]
    xs, ys = zip(*(squares or [(0, 0)]), strict=True)
    left, right = max(0, min(xs) - 1), min(SIZE, max(xs) + 2)
    top, bottom = max(0, min(ys) - 1), min(SIZE, max(ys) + 2)
    side = max(4, right - left, bottom - top)
    left, top = min(left, SIZE - side), min(top, SIZE - side)
    return range(left, left + side), range(top, top + side)


def frame(columns: range, rows: range, width: int, label: str, caption: str, *parts: str) -> str:
    """Put the grid under `parts`, and a caption below them."""
    span = len(columns) * SIDE
    size = max(11, round(span / 28))  # larger where the picture is scaled down further
    left, top, margin = columns.start * SIDE, rows.start * SIDE, size * 2
    lines = wrap(caption, 34, max_lines=3, placeholder="…")
    type_size = round(span / 19)
    footer = len(lines) * (type_size + 4)
    area = (left - margin, top - margin, span + margin + 16, span + margin + 16 + footer)
    words = (
        text(left + span / 2, top + span + 10 + (row + 0.5) * (type_size + 4), line, type_size,
             font_weight=600)
        for row, line in enumerate(lines)
    )  # fmt: skip
    return svg.picture(area, width, label, svg.grid(columns, rows, SIDE, size), *parts, *words)


def draw(scene: Scene, other: Scene | None = None, clickable: bool = False) -> str:
    """The scene as SVG. Whatever differs from `other` is ringed."""
    if "tile" in scene or "paths" in scene:
        paths = _drawable_paths(scene)
        wrong = set(paths) - set(_drawable_paths(other or scene))
        tile = scene["tile"] if is_tile(scene.get("tile")) else None
        return draw_tile(tile, paths, wrong, scene.get("caption"), 190)
    tiles, avatars = contents(scene.get("state"))
    parts = [tile_at(tile, *square) for square, tile in tiles.items()]
    pending_tiles, arriving = contents([scene.get("pending")])
    for (x, y), tile in pending_tiles.items():
        parts += [tile_at(tile, x, y, PENDING), svg.outline(x * SIDE, y * SIDE, SIDE, svg.CURSOR)]
    parts += [trail(colour, spots) for colour, spots in scene.get("trails", {}).items()]
    parts += [trail(colour, spots, True) for colour, spots in scene.get("previews", {}).items()]
    parts += [avatar(colour, spot, ghost=True) for colour, spot in arriving.items()]
    taken: list[tuple[int, int, str]] = []
    for colour, spot in avatars.items():  # those who share a port stand in a row
        parts.append(avatar(colour, spot, shift=15 * taken.count(spot)))
        taken.append(spot)
    if cursor := scene.get("cursor"):
        parts.append(svg.outline(cursor[0] * SIDE, cursor[1] * SIDE, SIDE, svg.CURSOR))
    if other:
        parts += _differences(scene, other)
    if clickable:
        parts.append(svg.click_targets(SIZE, SIDE))
    label, caption = summary(scene.get("state")), str(scene.get("caption", ""))
    if scene.get("zoom") and not clickable:
        columns, rows = _window(scene, other or scene.get("beside", scene))
        return frame(columns, rows, 330, label, caption, *parts)
    return frame(range(SIZE), range(SIZE), 500, label, caption, *parts)


def _differences(scene: Scene, other: Scene) -> list[str]:
    (tiles, spots), (their_tiles, their_spots) = _compared(scene), _compared(other)
    rings = []
    for x, y in sorted({square for square, _ in tiles ^ their_tiles}):
        rings.append(svg.outline(x * SIDE, y * SIDE, SIDE, svg.DIFFERENT, "6 3"))
    for x, y in sorted({point(spot) for _, spot in spots ^ their_spots}):
        rings.append(tag("circle", cx=x, cy=y, r=18, fill="none", stroke=svg.DIFFERENT,
                         stroke_width=3, stroke_dasharray="6 3"))  # fmt: skip
    return rings


def _compared(scene: Scene) -> tuple[set[Any], set[Any]]:
    """Each square with its tile, and each colour with each spot that it stands on or would pass."""
    tiles, avatars = contents(scene.get("state"))
    spots: set[Any] = set(avatars.items())
    for colour, route in scene.get("previews", {}).items():
        spots |= {(colour, tuple(spot)) for spot in route if is_spot(spot)}
    return set(tiles.items()), spots
