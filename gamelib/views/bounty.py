"""Draw the bounty game from a snapshot of anybody's `Game`, right or wrong."""

import re
from typing import Any

from . import svg
from .svg import Scene, box, tag, text

SIZE, SIDE, MARGIN = 10, 36, 24
WALL, COIN, FACTOR, PLAYER, SAVED = "#4a5361", "#f7c948", "#a8dcf5", "#0b62c4", "#0a7d5c"
ARROWS = {"l": (-1, 0), "r": (1, 0), "u": (0, -1), "d": (0, 1)}


def snapshot(game: Any) -> Scene:
    """What can be seen of a game. Whatever it does not have yet is left out of the picture."""

    def filled(name: str) -> list[tuple[int, int, Any]]:
        try:
            columns = enumerate(getattr(game, name)[:SIZE])
            return [
                (x, y, thing)
                for x, column in columns
                for y, thing in enumerate(column[:SIZE])
                if thing is not None and thing is not False
            ]
        except (AttributeError, TypeError, KeyError):
            return []

    def square(name: str) -> tuple[int, int] | None:
        x, y = getattr(game, f"{name}_x", None), getattr(game, f"{name}_y", None)
        return (x, y) if svg.is_whole(x, y) else None  # type: ignore[return-value]

    saved = square("save")
    return {
        "walls": [(x, y) for x, y, wall in filled("field") if wall == 1],
        "bounties": [(x, y, label(bounty)) for x, y, bounty in filled("bounties")],
        "player": square("player"),
        "saved": None if saved == (-1, -1) else saved,
        "score": svg.short(getattr(game, "score", "?"), 12),
    }


def label(bounty: object) -> str:
    match = re.fullmatch(r"(add|multiply)\((.*)\)", repr(bounty))
    if not match:
        return "f"
    return "×" + match[2] if match[1] == "multiply" else ("+" + match[2]).replace("+-", "−")


def summary(scene: Scene) -> str:
    words = f"Player at {scene['player']}. Score {scene['score']}."
    if scene["saved"] and scene["player"]:
        words += f" Saved {scene['saved']}: {_covered(scene)} of 9 squares."
    return words


def as_text(scene: Scene) -> str:
    marks = dict.fromkeys(scene["walls"], "w") | {(x, y): word for x, y, word in scene["bounties"]}
    marks |= {scene["saved"]: "s", scene["player"]: "p"}
    rows = [["", *map(str, range(SIZE))]]
    rows += [[str(y), *(marks.get((x, y), ".") for x in range(SIZE))] for y in range(SIZE)]
    return "\n".join([*(" ".join(f"{word:>3}" for word in row) for row in rows), summary(scene)])


def draw(scene: Scene, other: Scene | None = None, clickable: bool = False) -> str:
    """The scene as SVG. Whatever differs from `other` is ringed."""
    parts = [_GRID]
    if scene["saved"] and scene["player"]:
        parts.append(_rectangle(scene))
    parts += [box(x * SIDE + 1, y * SIDE + 1, 34, 34, rx=4, fill=WALL) for x, y in scene["walls"]]
    parts.append(_line(scene.get("trail", []), stroke=PLAYER, stroke_width=5, opacity=0.3))
    parts += [_bounty(*bounty) for bounty in scene["bounties"]]
    if scene["player"]:
        parts += [_route(scene["player"], scene.get("route", "")), _player(scene)]
    if target := scene.get("target"):
        parts.append(svg.outline(target[0] * SIDE, target[1] * SIDE, SIDE, svg.CURSOR))
    for x, y in sorted(_differences(scene, other)) if other else ():
        parts.append(svg.outline(x * SIDE, y * SIDE, SIDE, svg.DIFFERENT, "6 3"))
    parts.append(_footer(scene, other or scene))
    if clickable:
        parts.append(svg.click_targets(SIZE, SIDE))
    area = (-MARGIN, -MARGIN, SIZE * SIDE + MARGIN + 12, SIZE * SIDE + MARGIN + 34)
    return svg.picture(area, 420 if clickable else 330, summary(scene), *parts)


_GRID = svg.grid(range(SIZE), range(SIZE), SIDE, 12)


def _centre(x: int, y: int) -> tuple[int, int]:
    return x * SIDE + SIDE // 2, y * SIDE + SIDE // 2


def _extent(scene: Scene) -> tuple[int, int, int, int]:
    """The saved rectangle in pixels."""
    (left, right), (top, bottom) = map(sorted, zip(scene["saved"], scene["player"], strict=True))
    return left * SIDE, top * SIDE, (right - left) * SIDE + SIDE, (bottom - top) * SIDE + SIDE


def _covered(scene: Scene) -> int:
    _, _, width, height = _extent(scene)
    return width * height // SIDE**2


def _rectangle(scene: Scene) -> str:
    x, y = _centre(*scene["saved"])
    area = box(*_extent(scene), fill=SAVED, fill_opacity=0.14, stroke=SAVED, stroke_width=2)
    return area + text(x - 11, y - 10, "S", 12, fill=SAVED, font_weight=700)


def _line(squares: list[tuple[int, int]], **style: object) -> str:
    if len(squares) < 2:
        return ""
    points = " ".join("{},{}".format(*_centre(*square)) for square in squares)
    return tag("polyline", points=points, fill="none", stroke_linejoin="round",
               stroke_linecap="round", **style)  # fmt: skip


def _route(start: tuple[int, int], letters: str) -> str:
    squares = [start]
    for dx, dy in (ARROWS[letter] for letter in letters[:200] if letter in ARROWS):
        squares.append((squares[-1][0] + dx, squares[-1][1] + dy))
    return _line(squares, stroke=svg.INK, stroke_width=4, stroke_dasharray="0 9")


def _bounty(column: int, row: int, word: str) -> str:
    x, y = _centre(column, row)
    edge = {"stroke": svg.INK, "stroke_opacity": 0.5}
    if word.startswith("×"):  # a different shape as well as a different colour
        token = box(x - 14, y - 14, 28, 28, rx=5, fill=FACTOR, **edge)
    else:
        token = tag("circle", cx=x, cy=y, r=15, fill=COIN, **edge)
    return token + text(x, y, svg.short(word, 5), 13 if len(word) < 3 else 10.5, font_weight=700)


def _player(scene: Scene) -> str:
    x, y = _centre(*scene["player"])
    radius = 13
    if any(bounty[:2] == scene["player"] for bounty in scene["bounties"]):
        x, y, radius = x - 10, y + 11, 8  # step aside, so that the bounty shows
    disc = tag("circle", cx=x, cy=y, r=radius, fill=PLAYER, stroke="#fff", stroke_width=2)
    return disc + text(x, y, "P", radius + 1, fill="#fff", font_weight=700)


def _differences(scene: Scene, other: Scene) -> set[tuple[int, int]]:
    squares = {
        thing[:2] for key in ("walls", "bounties") for thing in {*scene[key]} ^ {*other[key]}
    }
    for key in ("player", "saved"):
        if scene[key] != other[key]:
            squares |= {scene[key], other[key]} - {None}
    return squares


def _footer(scene: Scene, other: Scene) -> str:
    def lines(of: Scene) -> list[str]:
        saved = f"Rectangle {_covered(of)} of 9" if of["saved"] and of["player"] else ""
        return [f"Score {of['score']}", svg.short(of.get("caption", saved), 30)]

    parts = []
    ends = [(0, "start"), (SIZE * SIDE, "end")]
    for words, theirs, (x, anchor) in zip(lines(scene), lines(other), ends, strict=True):
        style = {"fill": svg.DIFFERENT, "text_decoration": "underline"} if words != theirs else {}
        y = SIZE * SIDE + 17
        parts.append(text(x, y, words, 15, text_anchor=anchor, font_weight=600, **style))
    return "".join(parts)
