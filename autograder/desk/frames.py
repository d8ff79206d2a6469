"""The page that shows an answer. It goes in a frame that can run no script and load nothing."""

from pathlib import Path

from autograder.cells import Cell
from autograder.files import Files, decode
from autograder.gradebook.questions import Markable, questions_of
from autograder.model import Master
from autograder.pages.panels import cell_html
from autograder.pages.render import page
from autograder.pages.rubrics import tables_in
from autograder.submissions.prose import as_prose

from .answers import Index

MOST_SHOWN = 100_000  # letters of a file

_TEXT, _PICTURES = (".md", ".txt", ".py", ".csv"), (".png", ".jpg", ".jpeg", ".gif", ".svg")


def answer_frame(index: Index, student: str, question: Markable) -> str:
    work = index.work(student, question.notebook)
    master, answer = work.master, work.answer(question)
    question = next(own for own in questions_of(master) if own.name == question.name)
    written = [as_prose(cell) for cell in answer.cells]
    return page(
        "answer",
        values=answer.values,
        asked=[_without_rubric(cell_html(cell, cell, master.data)) for cell in question.text],
        model=[_without_rubric(cell_html(as_prose(c), None, master.data)) for c in question.model],
        cells=[cell_html(cell, None, master.data | answer.files) for cell in written],
        words=sum(len(cell.source.split()) for cell in written if not cell.is_code),
        files=_files(answer.files, written),
        folder=Path(index.path(student, question.notebook)).parent,
    )


def _without_rubric(html: str) -> str:
    """The desk has the one that counts, which markers may have changed."""
    for table in tables_in(html):
        html = html.replace(table, '<p class="quiet">(The rubric is beside the answers.)</p>')
    return html


def notebook_frame(master: Master, index: Index, student: str) -> str:
    cells: list[Cell] = []
    files: Files = {}
    for name in master.notebooks:
        if Path(path := index.path(student, name)).exists():
            work = index.work(student, name)
            cells += map(as_prose, work.cells)
            files |= work.files
    shown = []
    for cell in cells:
        html = cell_html(cell, None, master.data | files)
        shown.append(html if cell.is_answer else _without_rubric(html))
    return page(
        "answer", values={}, asked=[], model=[], cells=shown, words=0, files=_files(files, cells),
        folder=Path(path).parent,
    )  # fmt: skip


def _files(files: Files, cells: list[Cell]) -> dict[str, str]:
    """Each as HTML, or empty if it must be opened elsewhere. A linked picture is shown already."""
    text = "\n".join(cell.source for cell in cells if not cell.is_code)
    return {
        name: _file(name, data)
        for name, data in files.items()
        if not (name.lower().endswith(_PICTURES) and f"]({name})" in text and "![" in text)
    }


def _file(name: str, data: bytes) -> str:
    if name.lower().endswith(_PICTURES):
        plain = f"picture{Path(name).suffix.lower()}"
        return cell_html(Cell("markdown", f"![A picture]({plain})"), None, {plain: data})
    if name.lower().endswith(_TEXT) and len(data) <= MOST_SHOWN:
        kind = "markdown" if name.lower().endswith((".md", ".txt")) else "code"
        return cell_html(Cell(kind, decode(data)), None, {})
    return ""
