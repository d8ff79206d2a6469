"""A rubric, and what one answer is given under it.

The items that an answer has are lines of its comment in nbgrader's gradebook, and nowhere else.
So the Formgrader and every kind of feedback show them, and cannot disagree with the desk.
"""

import math
import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from autograder.cells import Cell
from autograder.errors import KitError
from autograder.marks import CellMark

MOST_LETTERS = 500  # in an item

_OTHER, _LIMIT = "Other points", "To stay within the question's points"
_OUR_LINE = re.compile(rf"- \(([+−][\d.]+)\) ({_OTHER}|{_LIMIT})")


class Item(NamedTuple):
    number: int  # it keeps this, whatever else changes
    points: float
    words: str


Rubric = list[Item]


class Given(NamedTuple):
    items: frozenset[int] = frozenset()
    other: float | None = None  # points that are no item's
    comment: str = ""

    def score(self, rubric: Rubric, mark: CellMark) -> float | None:
        """On top of the automatic score, if there is one. None if nothing is given."""
        if self.other is None and not self._chosen(rubric):
            return None
        return max(0, min(mark.points, self._sum(rubric, mark)))

    def written(self, rubric: Rubric, mark: CellMark) -> str:
        """The whole comment. Its lines add up to the change in the score."""
        lines = [_line(item.points, item.words) for item in self._chosen(rubric)]
        if lines:
            cut = round((self.score(rubric, mark) or 0) - self._sum(rubric, mark), 2)
            lines += [_line(p, words) for p, words in [(self.other, _OTHER), (cut, _LIMIT)] if p]
        free = re.sub(r"(?m)^-(?= \([+−][\d.]+\) )", "*", self.comment)  # or it would be an item
        return "\n".join([*lines, "", free]).strip("\n")

    @staticmethod
    def read(rubric: Rubric, mark: CellMark, written: str) -> "Given":
        numbers = {_line(item.points, item.words): item.number for item in rubric}
        apart = re.sub(r"(?<=\S) *(?=- \([+−][\d.]+\) )", "\n", written)  # if typed in front of
        lines = apart.replace("\r\n", "\n").split("\n")
        items = frozenset(numbers[line] for line in lines if line in numbers)
        if not items:
            other = None if mark.manual is None else round(mark.manual - (mark.automatic or 0), 2)
            return Given(other=other, comment=written)
        ours = {m[2]: number(m[1]) for line in lines if (m := _OUR_LINE.fullmatch(line))}
        free = [line for line in lines if line not in numbers and not _OUR_LINE.fullmatch(line)]
        given = Given(items, ours.get(_OTHER), "\n".join(free).strip("\n"))
        if mark.manual is None or given.score(rubric, mark) == mark.manual:
            return given
        rest = mark.manual - Given(items)._sum(rubric, mark)  # it was changed in the Formgrader
        return given._replace(other=round(rest, 2) or None)

    def _chosen(self, rubric: Rubric) -> Rubric:
        return [item for item in rubric if item.number in self.items]

    def _sum(self, rubric: Rubric, mark: CellMark) -> float:
        points = [item.points for item in self._chosen(rubric)]
        return round(sum([mark.automatic or 0, self.other or 0, *points]), 2)


def signed(points: float) -> str:
    return f"{points + 0:+g}".replace("-", "−")


def _line(points: float, words: str) -> str:
    return f"- ({signed(points)}) {words}"


def number(typed: str) -> float:
    """As a person types it. Marks have two decimal places at most, so 1,000 is refused."""
    plain = re.sub("[−–]", "-", typed.replace(",", ".").replace(" ", ""))
    if not re.fullmatch(r"[+-]?(\d+\.?\d{0,2}|\.\d\d?)", plain) or math.isinf(float(plain)):
        raise KitError(f"“{typed}” is not a number of points, such as 2, -1 or 0.25.")
    return float(plain) + 0  # and not -0


def with_item(rubric: Rubric, item: Item, most: float) -> Rubric:
    """In place of the item with its number, or else at the end."""
    item = item._replace(words=" ".join(item.words.split()))
    if not 0 < len(item.words) <= MOST_LETTERS:
        raise KitError(f"Say what the item is for, in at most {MOST_LETTERS} letters.")
    if abs(item.points) > most:
        raise KitError(f"An item cannot be worth more than the question's {most:g} points.")
    taken = [other.words for other in rubric if other.number != item.number]
    if item.words in [*taken, _OTHER, _LIMIT]:
        raise KitError(f"“{item.words}” is in use already. Word this item another way.")
    return list({other.number: other for other in [*rubric, item]}.values())


def may_hold_a_rubric(cell: Cell) -> bool:
    """Markdown is slow to parse, and each version has its own."""
    return not cell.is_code and "rubric" in cell.source.lower()


def rubric_in(cells: list[Cell], most: float) -> Rubric:
    """From each Markdown table that has the two columns Points and Rubric."""
    rubric: Rubric = []
    for cell in filter(may_hold_a_rubric, cells):
        head: list[str] = []
        row: list[str] = []
        for token in MarkdownIt().enable("table").parse(cell.source):
            if token.type == "tr_open":
                row = []
            elif token.type == "inline":
                row.append(token.content)
            elif token.type == "thead_close":
                head = [name.strip("*_ ").lower() for name in row]
            elif token.type == "table_close":
                head = []
            elif token.type == "tr_close" and sorted(head) == ["points", "rubric"]:
                points, words = (row[head.index(name)] for name in ("points", "rubric"))
                item = Item(len(rubric) + 1, number(points.strip("*_")), words)
                rubric = with_item(rubric, item, most)
    return rubric
