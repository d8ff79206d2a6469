"""What a student wrote where it is neither run nor marked, and which question it may answer.

Beside a blank answer, anything may be the answer. Beside one that was tried, only what defines a
name that the question needs: a wrong answer with a remark or a `print` near it is just wrong.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from textwrap import dedent
from typing import NamedTuple

from autograder.cells import Cell, defined_names, is_notebook, parse, read_notebook
from autograder.errors import Unreadable
from autograder.files import Files, decode
from autograder.model import Master

from .blanks import may_hold_prose
from .finding import Found
from .first_cell import is_first_cell
from .matching import match
from .rebuilding import LOST, is_as_released
from .statements import below_a_blank, binds, is_hollow, names_made, repeats

MOST_SHOWN = 20_000  # letters of each
_DEFINES = re.compile(r"\b(?:def|class)\s+(\w+)|(?<![\w.])(\w+)[ \t]*=(?!=)")
# A number in the middle of a sentence, as in "I get total = 4950 since it stops early".
_REMARK = re.compile(r"=[ \t]*-?\d[\d.]*[,;]?[ \t]+(?!(?:if|for)\b)(?=[^\W\d])")
_NOT_RUN = re.compile(r"(%%(?:writefile|file|markdown|html|latex))\b.*\n")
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


class Misplaced:
    """For one of an assignment's notebooks. `cells` are those that were graded, if any were."""

    def __init__(
        self, master: Master, name: str, cells: list[Cell], found: dict[str, Found], files: Files
    ) -> None:
        self._master, self._name, self._found, self._files = master, name, found, files
        self._released, self._cells = master.released[name].cells, cells

    def answers_for(self, place: int) -> list[int]:
        """Of the cell with points at this place: itself, or the answers since the last test."""
        if self._released[place].is_answer:
            return [place]
        answers: list[int] = []
        for earlier, cell in reversed(list(enumerate(self._released[:place]))):
            if cell.has_points and answers:
                break
            answers += [earlier] * (cell.is_answer and (cell.is_code or not cell.has_points))
        return answers[::-1]

    def is_blank(self, answer: int) -> bool:
        return all(
            cell.text in ("", self._released[answer].text)
            or LOST in cell.text
            or (cell.is_code and is_hollow(cell.source))
            for cell in self._cells_of([answer])
        )

    def _cells_of(self, answers: list[int]) -> list[Cell]:
        return [cell for cell in self._cells if cell.origin in answers or cell.copy_of in answers]

    def near(self, place: int, missing: list[str]) -> list[Unrun]:
        """For a cell with points. `missing` are the names that it needed and did not find."""
        answers = self.answers_for(place)
        blank = not answers or any(map(self.is_blank, answers))
        needed = {*missing, *self._names_asked_for(place, answers)}
        wanted = needed if blank else set(missing)
        tried = [cell.source for cell in self._cells_of(answers)]
        start, end = min([*answers, place]), self._end_of(place)

        def may_answer(writing: Unrun) -> bool:
            if writing.is_a_copy:
                return writing.place in answers
            if writing.is_a_file:
                return bool(wanted & _names_in(writing.text)) if writing.text else blank
            if not blank:
                return bool(needed & _names_anew(writing.text, tried))
            beside = writing.place is not None and start <= writing.place <= end
            if writing.place == start - 1 and self._is_a_statement(start - 1):
                beside = writing.is_read_only or start > 1  # a student's name goes at the top
            return beside or bool(needed & _names_in(writing.text))

        return list(filter(may_answer, self._writings))

    def _is_a_statement(self, place: int) -> bool:
        cell = self._released[place]
        return place >= 0 and not (cell.has_points or cell.is_answer)

    def _names_asked_for(self, place: int, answers: list[int]) -> set[str]:
        model = self._master.model[self._name]
        code = [cells[n] for n in answers for cells in (model, self._released) if cells[n].is_code]
        question = self._master.questions.get(self._released[place].grade_id)
        provided = {name.rpartition(".")[2] for name in question.provides} if question else set()
        return provided.union(*(names_made(cell.source) for cell in code))

    def _end_of(self, place: int) -> int:
        """The last of the tests that follow this cell at once."""
        while place + 1 < len(self._released) and self._released[place + 1].is_test:
            place += 1
        return place

    @cached_property
    def _writings(self) -> list[Unrun]:
        """But for any that only repeat what was run."""
        theirs = (cell for cell in self._cells if not (cell.is_locked or cell.is_skipped))
        known = {tuple(_lines(c.source)) for c in theirs if c.is_answer or c.is_code}
        writings = [*self._in_answers(), *self._in_its_own_notebook(), *self._in_other_files()]
        return [w for w in writings if not w.text or tuple(_lines(w.text)) not in known]

    def _in_answers(self) -> Iterator[Unrun]:
        for cell in (cell for cell in self._cells if cell.is_answer and cell.is_code):
            place = cell.origin or 0
            if unreached := _added(below_a_blank(cell.source), self._released[place].source):
                where = "the code below a raise NotImplementedError()"
                yield Unrun(where, unreached, place, is_a_copy=True)
            if magic := _NOT_RUN.match(cell.text):
                yield Unrun(f"a {magic[1]} cell", cell.text[magic.end() :], is_a_file=True)

    def _in_its_own_notebook(self) -> Iterator[Unrun]:
        if self._name not in self._found:
            return
        cells = [c for c in self._found[self._name].notebook.cells if not is_first_cell(c)]
        matches, place = match(cells, self._released)[0], -1
        for number, cell in enumerate(cells):
            place = matches.get(number, place)
            original = self._released[place] if number in matches else Cell(cell.kind, "")
            whole = self._master.model[self._name][place] if original.is_locked else original
            added = _added(cell.source, f"{original.source}\n{whole.source}")
            if not added or original.is_answer or is_as_released(cell):
                continue
            if original.is_locked:
                yield Unrun(
                    f"the read-only cell {original.grade_id}", added, place, is_read_only=True
                )
            elif not cell.is_code:
                yield Unrun(
                    f"a {'Markdown' if cell.kind == 'markdown' else 'raw'} cell", added, place
                )
            elif cell.is_skipped:
                yield Unrun("a cell that is tagged skip-execution", added, place)

    def _in_other_files(self) -> Iterator[Unrun]:
        graded_as = {found.path: name for name, found in self._found.items()}
        for path, data in sorted(self._files.items()):
            if graded_as.get(path) == self._name or path in self._master.data:
                continue
            if is_notebook(path) and data.strip():
                yield from self._in_notebook(path, data, graded_as.get(path))
            elif _may_hold_code(path) and path not in self._master.kit and data.strip():
                yield Unrun(path, decode(data), is_a_file=True)

    def _in_notebook(self, path: str, data: bytes, graded_as: str | None) -> Iterator[Unrun]:
        try:
            cells = read_notebook(path, data).cells
        except Unreadable:
            yield Unrun(f"{path}, which cannot be read", "", is_a_file=True)
            return
        if graded_as:
            elsewhere = match(cells, self._master.released[graded_as].cells)[0]
            cells = [cell for number, cell in enumerate(cells) if number not in elsewhere]
        given = {cell.text for book in self._master.released.values() for cell in book.cells}
        matches = match(cells, self._released)[0]
        for number, cell in enumerate(cells):
            place = matches.get(number)
            if not cell.text or cell.text in given or is_first_cell(cell):
                continue
            if place is not None and self._released[place].is_answer:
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


def _names_anew(text: str, tried: list[str]) -> set[str]:
    """What it defines, unless it only repeats an answer that was run, or remarks on a value."""
    code = dedent(text[:MOST_SHOWN])
    if any(repeats(code, answer) for answer in tried):
        return set()
    return _names_in(code if parse(code) else _REMARK.sub(" ", code))


def _names_in(text: str) -> set[str]:
    """What it defines, whether it is code or prose with code in it."""
    text = text[:MOST_SHOWN]
    if parse(code := dedent(text)):
        return binds(code)
    return defined_names(text) | {a or b for a, b in _DEFINES.findall(text)}
