"""The tables and the plot of a failed check, as HTML and as text."""

from collections.abc import Iterator, Sequence
from html import escape

from autograder.checks.results import Exhibit
from gamelib.svg import tag

_SIDE_BY_SIDE = "display:flex;flex-wrap:wrap;gap:4px 24px;align-items:flex-start"


def exhibits_html(exhibits: Sequence[Exhibit]) -> str:
    parts = [tag("div", tag("b", escape(each.caption)), _body(each)) for each in exhibits]
    return tag("div", *parts, class_="gk-exhibits", style=_SIDE_BY_SIDE) if parts else ""


def _body(exhibit: Exhibit) -> str:
    if exhibit.png:
        return tag("img", src=f"data:image/png;base64,{exhibit.png}", alt=exhibit.caption)

    def cell(y: int, x: int, text: str) -> str:
        content = tag("mark", escape(text)) if [y, x] in exhibit.marked else escape(text)
        return tag("th" if text and not (y and x) else "td", content)

    rows = ([cell(y, x, text) for x, text in enumerate(row)] for y, row in enumerate(exhibit.rows))
    return tag("table", *(tag("tr", *row) for row in rows))


def exhibits_text(exhibits: Sequence[Exhibit]) -> Iterator[str]:
    for exhibit in (each for each in exhibits if each.rows):
        rows = [
            [f"*{text}*" if [y, x] in exhibit.marked else text for x, text in enumerate(row)]
            for y, row in enumerate(exhibit.rows)
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield f"{exhibit.caption}:"
        yield from ("  ".join(["", *map(str.rjust, row, widths)]).rstrip() for row in rows)
