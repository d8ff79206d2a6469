"""An assignment's questions, as a marker meets them."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from autograder.cells import Cell
from autograder.marks import label
from autograder.model import Master

from .markers_view import tested_answers


class Markable(NamedTuple):
    """A cell with points, and all that goes with it."""

    name: str  # unique in the assignment
    title: str
    notebook: str
    cell: str  # which has the points
    by_hand: bool
    answers: list[str]  # the ids of the cells that it judges
    commented: str | None  # nbgrader keeps a comment with an answer, and never with a test
    text: list[Cell]  # what is asked
    model: list[Cell]


def questions_of(master: Master) -> list[Markable]:
    """Those that a person must mark come first."""
    every = (question for name in master.notebooks for question in _questions_in(master, name))
    return sorted(every, key=lambda question: not question.by_hand)


def _questions_in(master: Master, notebook: str) -> Iterator[Markable]:
    cells, tested = master.released[notebook].cells, tested_answers(master.notebooks[notebook])
    uncommented = {cell.grade_id for cell in cells if cell.is_answer and not cell.has_points}
    for cell in (cell for cell in cells if cell.has_points and cell.points):
        name = cell.grade_id
        answers = tested[name] if cell.is_test else [name]
        commented = next((a for a in answers[::-1] if a in uncommented or not cell.is_test), None)
        uncommented.discard(commented or "")
        first = next(n for n, other in enumerate(cells) if other.grade_id in [*answers, name])
        above = takewhile(lambda c: not (c.is_answer or c.has_points), cells[:first][::-1])
        text = _from_last_heading([*above][::-1] + [cell] * cell.is_task)
        title = master.questions[name].title if name in master.questions else _title(text) or name
        model = [c for c in master.model[notebook] if c.grade_id in answers]
        several = len(master.notebooks) > 1
        yield Markable(
            label(notebook, name, several), label(notebook, title, several), notebook, name,
            not cell.is_test, answers, commented, text, model,
        )  # fmt: skip


def _from_last_heading(cells: list[Cell]) -> list[Cell]:
    return cells[max((n for n, cell in enumerate(cells) if _title([cell])), default=0) :]


def _title(cells: list[Cell]) -> str:
    text = "\n".join(cell.source for cell in cells if not cell.is_code)
    headings = re.findall(r"(?m)^#+ +(?:\d+\. +)?(.*?)(?: *\([\d.]+ \w+\))? *$", text)
    return str(headings[-1]) if headings else ""
