"""Each question's rubric as it now stands, and how much of it students may see."""

import json
from contextlib import suppress
from typing import Any

import sqlalchemy as sql

from autograder.errors import KitError
from autograder.model import Master
from autograder.pages.markup import markdown
from autograder.pages.rubrics import Published, ShownItem, tables_in
from autograder.versioning import worded

from .book import Book
from .questions import Markable, questions_of
from .rubric import Item, Rubric, may_hold_a_rubric, rubric_in

FORMAT = 1

RUBRICS = sql.Table(
    "autograder_rubrics",
    sql.MetaData(),
    *(
        sql.Column(key, sql.String(128), primary_key=True)
        for key in ("assignment", "notebook", "cell")
    ),
    sql.Column("format", sql.Integer, nullable=False),
    sql.Column("rubric", sql.Text),  # JSON
)


def rubric_of(book: Book, question: Markable) -> Rubric:
    """The notebook's own, until somebody marks by it or changes it."""
    row = book.db.execute(RUBRICS.select().filter_by(**_key(book, question))).first()
    if row is None:
        _, points = book.grade_cell(question.notebook, question.cell)
        try:
            return rubric_in([*question.text, *question.model], points)
        except KitError as error:
            raise KitError(f"The rubric of {question.name}, in source/: {error}") from None
    if row.format > FORMAT:
        raise KitError("A newer kit has marked this course. Upgrade this one.")
    return [Item(*item) for item in json.loads(row.rubric)]


def store_rubric(book: Book, question: Markable, rubric: Rubric) -> None:
    key = _key(book, question)
    book.db.execute(RUBRICS.delete().filter_by(**key))
    book.db.execute(RUBRICS.insert(), key | {"format": FORMAT, "rubric": json.dumps(rubric)})


def _key(book: Book, question: Markable) -> dict[str, Any]:
    return {"assignment": book.name, "notebook": question.notebook, "cell": question.cell}


def stored_rubrics(book: Book) -> list[list[str]]:
    """Enough to tell whether any has changed."""
    c = RUBRICS.c
    query = sql.select(c.notebook, c.cell, c.rubric).filter_by(assignment=book.name)
    return sorted(map(list, book.db.execute(query)))


def published_rubrics(book: Book, master: Master) -> dict[str, dict[str, Published]]:
    """By notebook and cell. A class has one rubric, which is worded here for one version."""
    found: dict[str, dict[str, Published]] = {name: {} for name in master.notebooks}
    everyones = questions_of(master.template or master)
    for question, own in zip(everyones, questions_of(master), strict=True):
        with suppress(KitError):  # a faulty table is the desk's to report, and holds up no feedback
            items = rubric_of(book, question)
            rubric = [it._replace(words=worded(it.words, master.version)) for it in items]
            found[question.notebook][question.cell] = _published(rubric, own, master)
    return found


def _published(rubric: Rubric, question: Markable, master: Master) -> Published:
    """Where the model answer keeps items from students, it keeps all but the released ones.

    An item that was added to take points away is only for those who have it.
    """
    stubs = [c for c in master.released[question.notebook].cells if c.grade_id in question.answers]
    cells, most = [*question.text, *stubs], master.points_of(question.notebook, question.cell)
    released, whole = rubric_in(cells, most), rubric_in([*question.text, *question.model], most)
    known = {item.words for item in released}
    has_secrets = not master.settings.show_hidden and any(it.words not in known for it in whole)
    lines = []
    for item in rubric:
        is_open = not has_secrets and (item.points > 0 or item.number <= len(whole))
        lines.append(ShownItem(item.points, item.words, item.words in known or is_open))
    shown = [(line.points, line.words) for line in lines if line.is_public]
    is_as_written = any(shown == [item[1:] for item in items] for items in (released, whole))
    texts = (markdown(cell.source, True) for cell in cells if may_hold_a_rubric(cell))
    tables = [table for html in texts for table in tables_in(html)]
    return Published(lines, question.commented, tables, is_as_written)
