"""Draw the bounty game from a snapshot of anybody's `Game`, right or wrong."""

import re
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from gamelib import svg
from gamelib.svg import box, tag, text

from .levels import Square
from .rules import USUAL, Rules

SIDE, MARGIN = 36, 24
WALL, COIN, FACTOR, PLAYER, SAVED = "#4a5361", "#f7c948", "#a8dcf5", "#0b62c4", "#0a7d5c"
ARROWS = USUAL.steps
ANY_FUNCTION = "f"


class Scene(TypedDict):
    walls: list[Square]
    bounties: list[tuple[int, int, str]]  # each with its label
    player: Square | None
    saved: Square | None
    score: str
    trail: NotRequired[list[Square]]  # where the player has been
    target: NotRequired[Square]
    route: NotRequired[str]  # to the target
    missing: NotRequired[list[Square]]  # from a grid that is too small
    caption: NotRequired[str]
    rules: NotRequired[tuple[int, int, str]]  # unless they are the usual ones


def snapshot(game: Any, rules: Rules = USUAL) -> Scene:
    """What can be seen of a game. Whatever it does not have yet is left out of the picture."""
    saved = _square(game, "save")
    scene: Scene = {
        "walls": [(x, y) for x, y, wall in _filled(game, "field", rules.size) if wall == 1],
        "bounties": [(x, y, label(it)) for x, y, it in _filled(game, "bounties", rules.size)],
        "player": _square(game, "player"),
        "saved": None if saved == (-1, -1) else saved,
        "score": svg.short(getattr(game, "score", "?"), 12),
    }
    if rules != USUAL:
        scene["rules"] = rules.size, rules.rectangle, rules.letters
    return scene


def snapshot_through(run: Callable[..., Any], game: Any, rules: Rules) -> Scene:
    """`run` takes it beside a student's code, which is quick, but could send back anything."""
    seen, most = run(snapshot, game, rules), rules.size**2
    player, saved = (seen[name] or (None, None) for name in ("player", "saved"))
    scene = snapshot(None, rules)
    scene["walls"] = [(x, y) for x, y in seen["walls"][:most] if _whole(x, y)]
    scene["bounties"] = [(x, y, f"{w}") for x, y, w in seen["bounties"][:most] if _whole(x, y)]
    scene["player"], scene["saved"] = _whole(*player), _whole(*saved)
    scene["score"] = svg.short(seen["score"], 12)
    return scene


def _filled(game: Any, grid: str, size: int) -> list[tuple[int, int, Any]]:
    """Each square of the game's grid of this name that holds something, with what it holds."""
    found = []
    try:
        for x, column in enumerate(getattr(game, grid)[:size]):
            for y, thing in enumerate(column[:size]):
                if thing is not None and thing is not False:
                    found.append((x, y, thing))
    except (AttributeError, TypeError, KeyError):
        return []
    return found


def missing_squares(grid: object, size: int) -> list[Square]:
    """Those that a list of lists does not reach."""
    if not (isinstance(grid, list) and all(isinstance(column, list) for column in grid)):
        return []
    squares = ((x, y) for x in range(size) for y in range(size))
    return [(x, y) for x, y in squares if x >= len(grid) or y >= len(grid[x])]


def _square(game: Any, name: str) -> Square | None:
    return _whole(getattr(game, f"{name}_x", None), getattr(game, f"{name}_y", None))


def _whole(x: Any, y: Any) -> Square | None:
    return (x, y) if svg.is_whole(x, y) else None


def _rules(scene: Scene) -> Rules:
    return Rules(*scene.get("rules", USUAL))


def label(bounty: object) -> str:
    match = re.fullmatch(r"(add|multiply)\((.*)\)", repr(bounty))
    if not match:
        return ANY_FUNCTION if callable(bounty) else svg.short(repr(bounty), 5)
    return "×" + match[2] if match[1] == "multiply" else ("+" + match[2]).replace("+-", "−")


def summary(scene: Scene) -> str:
    words = f"Player at {scene['player']}. Score {scene['score']}."
    if covered := _covered(scene):
        words += f" Saved {scene['saved']}: {covered} of {_rules(scene).rectangle} squares."
    return words


def as_text(scene: Scene) -> str:
    marks: dict[Square | None, str] = dict.fromkeys(scene["walls"], "w")
    marks |= {(x, y): word for x, y, word in scene["bounties"]}
    marks |= {scene["saved"]: "s", scene["player"]: "p"}
    line = range(_rules(scene).size)
    rows = [["", *map(str, line)]]
    rows += [[str(y), *(marks.get((x, y), ".") for x in line)] for y in line]
    return "\n".join([*(" ".join(f"{word:>3}" for word in row) for row in rows), summary(scene)])


def draw(scene: Scene, other: Scene | None = None, clickable: bool = False) -> str:
    """The scene as SVG. Whatever differs from `other` is ringed."""
    size = _rules(scene).size
    parts = [svg.grid(range(size), range(size), SIDE, 14)]
    if scene["saved"] and scene["player"]:
        parts.append(_rectangle(scene["saved"], scene["player"], size))
    parts += [box(x * SIDE + 1, y * SIDE + 1, 34, 34, rx=4, fill=WALL) for x, y in scene["walls"]]
    parts.append(_line(scene.get("trail", []), size, stroke=PLAYER, stroke_width=5, opacity=0.3))
    parts += [_bounty(*bounty, size) for bounty in scene["bounties"]]
    if scene["player"]:
        parts += [_route(scene["player"], scene), _player(scene["player"], scene)]
    if target := scene.get("target"):
        parts.append(svg.outline(target[0] * SIDE, target[1] * SIDE, SIDE, svg.CURSOR))
    for x, y in sorted(_differences(scene, other)) if other else ():
        corner = _near(x, size) * SIDE, _near(y, size) * SIDE
        parts.append(svg.outline(*corner, SIDE, svg.DIFFERENT, "6 3"))
    players = [of["player"] for of in (scene, other or scene) if of["player"]]
    left, right = _extent([x for x, _ in players], size)
    top, bottom = _extent([y for _, y in players], size)
    parts.append(_footer(scene, other or scene, bottom + 17))
    if clickable:
        parts.append(svg.click_targets(size, SIDE))
    area = (left, top, right - left + 12, bottom - top + 34)
    return svg.picture(area, 42 * size if clickable else 330, summary(scene), *parts)


def _near(coordinate: int, size: int) -> int:
    """Whatever has left the grid is drawn just off it, however far it went."""
    return min(size, max(-1, coordinate))


def _extent(coordinates: list[int], size: int) -> tuple[int, int]:
    """Where the picture starts and ends, with room for any of these that is off the grid."""
    start = -SIDE - 6 if any(c < 0 for c in coordinates) else -MARGIN
    squares = size + 1 if any(c >= size for c in coordinates) else size
    return start, squares * SIDE


def _centre(x: int, y: int, size: int) -> tuple[int, int]:
    return _near(x, size) * SIDE + SIDE // 2, _near(y, size) * SIDE + SIDE // 2


def _covered(scene: Scene) -> int:
    """How many squares the saved rectangle has."""
    a, b = scene["saved"], scene["player"]
    return (abs(a[0] - b[0]) + 1) * (abs(a[1] - b[1]) + 1) if a and b else 0


def _rectangle(saved: Square, player: Square, size: int) -> str:
    left, right = sorted([_near(saved[0], size), _near(player[0], size)])
    top, bottom = sorted([_near(saved[1], size), _near(player[1], size)])
    x, y = _centre(*saved, size)
    area = box(left * SIDE, top * SIDE, (right - left + 1) * SIDE, (bottom - top + 1) * SIDE,
               fill=SAVED, fill_opacity=0.14, stroke=SAVED, stroke_width=2)  # fmt: skip
    return area + text(x - 11, y - 10, "S", 12, fill=SAVED, font_weight=700)


def _line(squares: list[Square], size: int, **style: object) -> str:
    if len(squares) < 2:
        return ""
    points = " ".join("{},{}".format(*_centre(*square, size)) for square in squares)
    return tag("polyline", points=points, fill="none", stroke_linejoin="round",
               stroke_linecap="round", **style)  # fmt: skip


def _route(start: Square, scene: Scene) -> str:
    squares, rules = [start], _rules(scene)
    for letter in scene.get("route", "")[:200]:
        if letter in rules.steps:
            (x, y), (dx, dy) = squares[-1], rules.steps[letter]
            squares.append((x + dx, y + dy))
    return _line(squares, rules.size, stroke=svg.INK, stroke_width=4, stroke_dasharray="0 9")


def _bounty(column: int, row: int, word: str, size: int) -> str:
    x, y = _centre(column, row, size)
    edge = {"stroke": svg.INK, "stroke_opacity": 0.5}
    if word.startswith("×"):  # a different shape as well as a different colour
        token = box(x - 14, y - 14, 28, 28, rx=5, fill=FACTOR, **edge)
    else:
        token = tag("circle", cx=x, cy=y, r=15, fill=COIN, **edge)
    return token + text(x, y, svg.short(word, 5), 13 if len(word) < 3 else 10.5, font_weight=700)


def _player(square: Square, scene: Scene) -> str:
    x, y = _centre(*square, _rules(scene).size)
    radius = 13
    if any(bounty[:2] == square for bounty in scene["bounties"]):
        x, y, radius = x - 10, y + 11, 8  # step aside, so that the bounty shows
    disc = tag("circle", cx=x, cy=y, r=radius, fill=PLAYER, stroke="#fff", stroke_width=2)
    return disc + text(x, y, "P", radius + 1, fill="#fff", font_weight=700)


def _differences(scene: Scene, other: Scene) -> set[Square]:
    # A function with no label may well do what a labelled one does.
    both = [*scene["bounties"], *other["bounties"]]
    unknown = {(x, y) for x, y, word in both if word == ANY_FUNCTION}

    def things(of: Scene) -> set[tuple[Square | None, str]]:
        found = {(of["player"], "player"), (of["saved"], "saved")}
        found |= {((x, y), "wall") for x, y in of["walls"]}
        found |= {((x, y), "missing") for x, y in of.get("missing", [])}
        for x, y, word in of["bounties"]:
            found.add(((x, y), ANY_FUNCTION if (x, y) in unknown else word))
        return found

    return {square for square, _ in things(scene) ^ things(other) if square}


def _footer(scene: Scene, other: Scene, y: int) -> str:
    rules = _rules(scene)

    def lines(of: Scene) -> list[str]:
        note = f"Rectangle {_covered(of)} of {rules.rectangle}" if _covered(of) else ""
        if of["player"] and not rules.on_grid(*of["player"]):
            note = f"Off the grid at {of['player']}"
        if of.get("missing"):
            note = f"Squares missing: {len(of['missing'])}"
        return [f"Score {of['score']}", svg.short(of.get("caption", note), 30)]

    parts = []
    ends = [(0, "start"), (rules.size * SIDE, "end")]
    for words, theirs, (x, anchor) in zip(lines(scene), lines(other), ends, strict=True):
        style = {"fill": svg.DIFFERENT, "text_decoration": "underline"} if words != theirs else {}
        parts.append(text(x, y, words, 16, text_anchor=anchor, font_weight=600, **style))
    return "".join(parts)
