"""Which question may be answered by something that a student wrote, and we did not run.

Beside a blank answer, anything may be the answer. Beside one that was tried, only what defines a
name that the question needs: a wrong answer with a remark or a `print` near it is just wrong.
"""

import re
from functools import cached_property
from textwrap import dedent

from autograder.cells import Cell, defined_names, parse
from autograder.checks.assignment.programs import file_written_by
from autograder.files import Files
from autograder.model import Master

from .finding import Found
from .rebuilding import LOST
from .statements import binds, is_hollow, names_made, repeats
from .unrun import MOST_SHOWN, Unrun, unrun_writings

_DEFINES = re.compile(r"\b(?:def|class)\s+(\w+)|(?<![\w.])(\w+)[ \t]*=(?!=)")
# A number in the middle of a sentence, as in "I get total = 4950 since it stops early".
_REMARK = re.compile(r"=[ \t]*-?\d[\d.]*[,;]?[ \t]+(?!(?:if|for)\b)(?=[^\W\d])")


class Misplaced:
    """For one of an assignment's notebooks. `cells` are those that were graded, if any were."""

    def __init__(
        self, master: Master, name: str, cells: list[Cell], found: dict[str, Found], files: Files
    ) -> None:
        self._master, self._name, self._found, self._files = master, name, found, files
        self._released, self._cells = master.released[name].cells, cells

    @cached_property
    def _writings(self) -> list[Unrun]:
        return unrun_writings(self._master, self._name, self._cells, self._found, self._files)

    def answers_for(self, place: int) -> list[int]:
        """Of the cell with points at this place: itself, or the answers since the last test."""
        if self._released[place].is_answer:
            return [place]
        answers: list[int] = []
        for earlier, cell in reversed(list(enumerate(self._released[:place]))):
            if cell.has_points and answers:
                break
            if cell.is_answer and (cell.is_code or not cell.has_points):
                answers.append(earlier)
        return answers[::-1]

    def _is_blank(self, answer: int) -> bool:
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
        blank = not answers or any(map(self._is_blank, answers))
        needed = {*missing, *self._names_asked_for(place, answers)}
        wanted = needed if blank else set(missing)
        tried = [cell.source for cell in self._cells_of(answers)]
        files = [file_written_by(self._released[answer].source) for answer in answers]
        all_files = [file_written_by(cell.source) for cell in self._released]
        start, end = min([*answers, place]), self._end_of(place)

        def may_answer(writing: Unrun) -> bool:
            if writing.is_a_copy:
                return writing.place in answers
            if writing.where in files:  # which the cell wrote over
                return True
            if any(files) and writing.where.endswith(".py"):  # perhaps under a wrong name
                return blank and writing.where not in all_files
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
