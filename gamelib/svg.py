"""Small pieces of markup. A picture brings its own paper, so it reads the same in any theme."""

from functools import lru_cache
from html import escape

PAPER, GRID, INK, FAINT = "#fbf9f4", "#ddd6c6", "#22272e", "#625c50"
DIFFERENT, CURSOR = "#d1127a", "#0b62c4"
NAMESPACE = "http://www.w3.org/2000/svg"


def tag(name: str, *inside: str, **attributes: object) -> str:
    """An element. `inside` is markup; attribute values are escaped, and None leaves one out."""
    pairs = [_pair(key, value) for key, value in attributes.items() if value is not None]
    end = "" if name in ("img", "input") else f"</{name}>"
    return f"<{name}{''.join(pairs)}>{''.join(inside)}{end}"


def _pair(key: str, value: object) -> str:
    words = value if type(value) in (int, float) else escape(str(value))
    return f' {key.rstrip("_").replace("_", "-")}="{words}"'


def text(x: float, y: float, words: object, size: float = 12, **attributes: object) -> str:
    return tag("text", escape(str(words)), x=round(x, 1), y=round(y + size * 0.35, 1),
               font_size=size, **attributes)  # fmt: skip


def box(x: float, y: float, width: float, height: float, **attributes: object) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, **attributes)


def outline(x: float, y: float, side: float, colour: str, dashes: str | None = None) -> str:
    return box(x + 1, y + 1, side - 2, side - 2, rx=4, fill="none", stroke=colour,
               stroke_width=3, stroke_dasharray=dashes)  # fmt: skip


@lru_cache(maxsize=64)
def grid(columns: range, rows: range, side: int, size: float = 11) -> str:
    """Grid lines, with the numbers of the columns and rows."""
    left, right = columns.start * side, columns.stop * side
    top, bottom = rows.start * side, rows.stop * side
    lines = [f"M{x} {top}V{bottom}" for x in range(left, right + 1, side)]
    lines += [f"M{left} {y}H{right}" for y in range(top, bottom + 1, side)]
    numbers = [text((x + 0.5) * side, top - size, x, size) for x in columns]
    numbers += [text(left - size, (y + 0.5) * side, y, size) for y in rows]
    return tag("path", d="".join(lines), stroke=GRID) + tag("g", *numbers, fill=FAINT)


@lru_cache(maxsize=4)
def click_targets(count: int, side: int) -> str:
    squares = (
        box(x * side, y * side, side, side, data_action=f"square {x} {y}")
        for x in range(count)
        for y in range(count)
    )
    return tag("g", *squares, fill="transparent", class_="gk-squares")


def picture(area: tuple[float, float, float, float], width: float, label: str, *parts: str) -> str:
    """A whole picture of `area` (left, top, width, height), shown `width` pixels wide."""
    paper, height = box(*area, rx=8, fill=PAPER, stroke=GRID), width * area[3] / area[2]
    return tag("svg", paper, *parts, xmlns=NAMESPACE,
               viewBox=" ".join(map(str, area)), width=round(width), height=round(height),
               role="img", aria_label=label, font_family="system-ui,sans-serif",
               text_anchor="middle", fill=INK, style="max-width:100%;height:auto")  # fmt: skip


def as_image(markup: str) -> str:
    """A picture as an `img`, which even an untrusted notebook shows. Other markup is unchanged."""
    from base64 import b64encode  # the harnesses start quicker without these
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(markup)
    except (ElementTree.ParseError, UnicodeError):
        return markup
    if root.tag == "svg":
        markup = markup.replace("<svg", f'<svg xmlns="{NAMESPACE}"', 1)
    elif root.tag != f"{{{NAMESPACE}}}svg":
        return markup
    label = root.get("aria-label") or " ".join(root.itertext()) or "A picture"
    source = "data:image/svg+xml;base64," + b64encode(markup.encode()).decode()
    style = f"max-width:100%;background-color:{PAPER};border-radius:8px"
    return tag("img", alt=label, aria_label=label, style=style, src=source)


def is_whole(*values: object) -> bool:
    return all(type(value) is int and abs(value) < 1000 for value in values)


def short(value: object, limit: int) -> str:
    words = str(value)
    return words if len(words) <= limit else words[: limit - 1] + "…"
