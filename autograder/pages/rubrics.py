"""A rubric as students see it: its table, the items that they were given, and those missed."""

import re
from collections.abc import Callable
from typing import NamedTuple

from autograder.marks import CellMark, NotebookMarks, figure
from autograder.model import Panel

from .markup import markdown

_ITEM = re.compile(r"(?m)^- \(([+−]\d+(?:\.\d+)?)\) (.+?)\r?$\n?")
_TABLE = re.compile(r"(?s)<table>.*?</table>")
_HEADING = re.compile(r"(?s)<th\b[^>]*>(.*?)</th>")
_WORDS = re.compile(r"<td[^>]*>(?![-−+\d.]+<)(.*?)</td>")
_UNPUBLISHED = "An item that only the markers can see"


class Remarks(NamedTuple):
    """A marker's comment: the rubric's items, which the desk writes as its lines, and free text."""

    lines: list[tuple[str, str]]  # each item's signed points, and its words
    text: str

    @staticmethod
    def of(comment: str) -> "Remarks":
        return Remarks(_ITEM.findall(comment), _ITEM.sub("", comment).strip())


def with_items(worded: Callable[[str], str], comment: str) -> str:
    """The marker's own words stay as they were typed."""
    return _ITEM.sub(lambda item: f"- ({item[1]}) {worded(item[2])}\n", comment)


class ShownItem(NamedTuple):
    points: float
    words: str
    is_public: bool


class Published(NamedTuple):
    lines: list[ShownItem]
    commented: str | None  # the cell whose comment has the items that were given
    tables: list[str]  # the question's own, as HTML
    is_as_written: bool  # in those tables

    def missed(self, mark: CellMark, comment: str) -> list[ShownItem]:
        """The items not earned. A full mark has none, nor has one that was typed as a whole."""
        given = {words for _, words in Remarks.of(comment).lines}
        if mark.manual is None or mark.manual >= mark.points or (mark.manual and not given):
            return []
        missed = (line for line in self.lines if line.points > 0 and line.words not in given)
        return [line if line.is_public else line._replace(words=_UNPUBLISHED) for line in missed]

    def outdated(self, panels: list[Panel]) -> list[str]:
        """The tables in a student's copy of the question that have since been corrected."""
        if any(table in html for table in self.tables for _, html in panels):
            return [] if self.is_as_written else self.tables
        items = {words for table in self.tables for words in _WORDS.findall(table)}
        theirs = (table for name, html in panels if not name for table in tables_in(html))
        return [table for table in theirs if items & set(_WORDS.findall(table))]

    def table(self) -> str:
        rows = [
            "| {} | {} |".format(figure(line.points), line.words.replace("|", r"\|"))
            for line in self.lines
            if line.is_public
        ]
        table = markdown("\n".join(["| Points | Rubric |", "|---|---|", *rows])) if rows else ""
        return f'{table}<p class="quiet">This rubric was changed after its release.</p>'


def missed_items(
    rubrics: dict[str, Published], graded: NotebookMarks
) -> dict[str, list[ShownItem]]:
    """The items not earned, by the cell that has their question's comment."""
    missed = {}
    for name, rubric in rubrics.items():
        if rubric.commented and name in graded.cells:
            comment = graded.comments.get(rubric.commented, "")
            missed[rubric.commented] = rubric.missed(graded.cells[name], comment)
    return {cell: lines for cell, lines in missed.items() if lines}


def tables_in(html: str) -> list[str]:
    """The tables that have the two columns Points and Rubric."""
    return [table for table in _TABLE.findall(html) if _headings(table) == ["points", "rubric"]]


def _headings(table: str) -> list[str]:
    return sorted(re.sub("<.*?>", "", name).strip().lower() for name in _HEADING.findall(table))


def with_current_tables(panels: list[Panel], rubrics: dict[str, Published]) -> list[Panel]:
    """A question's table stands between its points and those of the question before."""
    shown: list[Panel] = []
    for end, (name, _) in enumerate(panels, start=1):
        if name in rubrics:
            shown += _with_table(panels[len(shown) : end], rubrics[name])
    return shown + panels[len(shown) :]


def _with_table(panels: list[Panel], rubric: Published) -> list[Panel]:
    for number, table in enumerate(rubric.outdated(panels)):
        current = "" if number else rubric.table()  # one stands for all
        panels = [Panel(name, html.replace(table, current)) for name, html in panels]
    return panels
