"""Find what a student wrote where it is neither run nor marked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from autograder.cells import Cell, is_notebook, read_notebook
from autograder.checks.assignment.programs import file_written_by
from autograder.checks.report.cell_names import cell_name
from autograder.errors import Unreadable
from autograder.files import Files, decode
from autograder.model import Master

from .blanks import may_hold_prose
from .finding import Found
from .first_cell import is_first_cell
from .matching import match
from .rebuilding import is_as_released
from .statements import below_a_blank, placeholders, without_late_blanks

MOST_SHOWN = 20_000  # letters of each
_NOT_RUN = re.compile(r"(%%(?:writefile|file|markdown|html|latex))\b.*\n")
_FORM_BLANK = re.compile(r"(?m)^(\w+) = None  # YOUR ANSWER HERE")
_PLAIN_TEXT = (".txt", ".md")


class Unrun(NamedTuple):
    where: str
    text: str
    place: int | None = None  # of the released cell that it is in, or comes after
    is_a_copy: bool = False  # or a part of that cell, so it answers no other
    is_a_file: bool = False  # so it counts only for a blank answer, or a missing name
    is_read_only: bool = False

    def as_cell(self) -> Cell:
        """For a marker to read. It is no code cell, so nothing will run it."""
        text = self.text[:MOST_SHOWN]
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return Cell("markdown", f"Found in {self.where}, and not run:\n\n{fence}\n{text}\n{fence}")


def unrun_writings(
    master: Master, name: str, graded: list[Cell], found: dict[str, Found], files: Files
) -> list[Unrun]:
    """For one notebook, leaving out any that only repeat a cell which was graded."""
    writings = list(_in_answers(graded, master.released[name].cells))
    if name in found:
        writings += _in_its_own_notebook(found[name].notebook.cells, master, name)
    graded_as = {each.path: notebook for notebook, each in found.items()}
    for path, data in sorted(files.items()):
        if graded_as.get(path) == name or path in master.data or not data.strip():
            continue
        if is_notebook(path):
            writings += _in_another_notebook(path, data, graded_as.get(path), master, name)
        elif _may_hold_code(path) and path not in master.kit:
            writings.append(Unrun(path, decode(data), is_a_file=True))
    theirs = (cell for cell in graded if not (cell.is_locked or cell.is_skipped))
    known = {tuple(_lines(cell.source)) for cell in theirs if cell.is_answer or cell.is_code}
    for cell in [*graded, *master.released[name].cells]:  # running one leaves its file behind
        if file := file_written_by(cell.source):
            written = _lines(cell.source)[1:]
            writings = [it for it in writings if it.where != file or _lines(it.text) != written]
    return [each for each in writings if not each.text or tuple(_lines(each.text)) not in known]


def _in_answers(cells: list[Cell], released: list[Cell]) -> Iterator[Unrun]:
    for cell in (cell for cell in cells if cell.is_answer and cell.is_code):
        place = cell.origin or 0
        if unreached := _added(below_a_blank(cell.source), released[place].source):
            where = "the code below a raise NotImplementedError()"
            yield Unrun(where, unreached, place, is_a_copy=True)
        if beside := _beside_a_forms_blank(cell.source, released[place].source):
            yield Unrun("the text beside a blank answer", beside, place, is_a_copy=True)
        file = file_written_by(cell.source)
        is_asked_for = file and file == file_written_by(released[place].source)  # checks run it
        if not is_asked_for and (magic := _NOT_RUN.match(cell.text)):
            yield Unrun(f"a {magic[1]} cell", cell.text[magic.end() :], is_a_file=True)


def _beside_a_forms_blank(source: str, released: str) -> str:
    """A choice that was typed into the cell, as a bare `"b"` may be, and never given its name."""
    names = set(_FORM_BLANK.findall(released))
    is_blank = names & placeholders(without_late_blanks(source, names))
    bare = (f"{name} = None" for name in names)
    return _added(source, "\n".join([released, *bare])) if is_blank else ""


def _in_its_own_notebook(saved: list[Cell], master: Master, name: str) -> Iterator[Unrun]:
    cells, released = [c for c in saved if not is_first_cell(c)], master.released[name].cells
    matches, place = match(cells, released)[0], -1
    for number, cell in enumerate(cells):
        place = matches.get(number, place)
        original = released[place] if number in matches else Cell(cell.kind, "")
        whole = master.model[name][place] if original.is_locked else original
        added = _added(cell.source, f"{original.source}\n{whole.source}")
        if not added or original.is_answer or is_as_released(cell):
            continue
        if original.is_locked:
            where = f"the read-only {cell_name(original, released).removeprefix('the ')}"
            yield Unrun(where, added, place, is_read_only=True)
        elif not cell.is_code:
            yield Unrun(f"a {'Markdown' if cell.kind == 'markdown' else 'raw'} cell", added, place)
        elif cell.is_skipped:
            yield Unrun("a cell that is tagged skip-execution", added, place)


def _in_another_notebook(
    path: str, data: bytes, graded_as: str | None, master: Master, name: str
) -> Iterator[Unrun]:
    try:
        cells = read_notebook(path, data).cells
    except Unreadable:
        yield Unrun(f"{path}, which cannot be read", "", is_a_file=True)
        return
    if graded_as:
        elsewhere = match(cells, master.released[graded_as].cells)[0]
        cells = [cell for number, cell in enumerate(cells) if number not in elsewhere]
    given = {cell.text for book in master.released.values() for cell in book.cells}
    released = master.released[name].cells
    matches = match(cells, released)[0]
    for number, cell in enumerate(cells):
        place = matches.get(number)
        if not cell.text or cell.text in given or is_first_cell(cell):
            continue
        if place is not None and released[place].is_answer:
            yield Unrun(path, cell.source, place, is_a_copy=True)
        elif not is_as_released(cell):
            yield Unrun(path, cell.source, is_a_file=bool(graded_as))


def _lines(text: str) -> list[str]:
    """But for blank ones, and the fences of Markdown."""
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not re.fullmatch(r"```+\w*", line)]


def _added(theirs: str, released: str) -> str:
    """The lines that are new. To comment a line out adds nothing."""
    given = {line.lstrip("# ") for line in _lines(released)} | {"pass"}
    lines = [line for line in theirs.split("\n") if line.strip().lstrip("# ") not in given]
    return "\n".join(lines).strip("\n") if _lines("\n".join(lines)) else ""


def _may_hold_code(path: str) -> bool:
    return path.endswith(".py") or (path.lower().endswith(_PLAIN_TEXT) and may_hold_prose(path))
