"""What a marker was looking at: for each marked cell, a digest of the answer that it judges."""

import json
import re
from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from autograder.cells import ORIGIN, Cell, Notebook, read_notebook
from autograder.course.folder import Course
from autograder.errors import Unreadable
from autograder.files import digest
from autograder.marks import Status
from autograder.submissions.rebuilding import LOST

from .tables import Entry

_A_POINTER = 40  # a written answer of fewer words may only say "see my report"
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf")


class MarkersView:
    """The autograded notebook, which is what a marker sees. It is read only if need be."""

    def __init__(
        self,
        course: Course,
        name: str,
        student: str,
        notebook: str,
        masters: Callable[[], dict[str, Notebook]],
    ) -> None:
        self._course, self._name, self._student = course, name, student
        self._notebook, self._masters = notebook, masters

    @cached_property
    def _path(self) -> Path:
        return (
            self._course.folder("autograded", self._name, self._student) / f"{self._notebook}.ipynb"
        )

    @cached_property
    def _answers(self) -> dict[str, str]:
        master = self._masters().get(self._notebook)
        source = self._course.folder("source", self._name)
        return _answers_in(self._path, master, source) if master else {}

    def answer(self, cell: str) -> str | None:
        if not self._answers and self._path.parent.exists():
            return Status.NOT_SUBMITTED.value
        return self._answers.get(cell)

    def answers_tested_by(self, cell: str) -> list[str]:
        master = self._masters().get(self._notebook)
        return tested_answers(master).get(cell, []) if master else []

    def notebook(self) -> str:
        return digest({"": self._path.read_bytes()}) if self._path.exists() else ""

    def is_nbgraders(self) -> bool:
        """We leave the flag alone, so a run of ours that was cut short must not count as that."""
        return self._path.exists() and ORIGIN.encode() not in self._path.read_bytes()

    def may_be_other_work(self, entry: Entry | None, regraded_since: bool) -> bool:
        """Whether nbgrader has put another submission here since we last looked."""
        if entry is None:
            return regraded_since
        here = self._course.autograded_notebooks(self._name, self._student)
        files = self._course.submission(self._name, self._student).files
        return digest(here) != entry.notebooks and digest(files) != entry.files


def _answers_in(path: Path, master: Notebook, source: Path) -> dict[str, str]:
    """By grade id, from an autograded notebook of ours or nbgrader's, if there is one."""
    try:
        cells = read_notebook(path.name, path.read_bytes()).cells
    except (OSError, Unreadable):
        return {}
    beside = {
        p.relative_to(path.parent).as_posix(): p for p in path.parent.rglob("*") if p.is_file()
    }
    theirs = {name: file for name, file in beside.items() if not (source / name).exists()}
    written = {
        cell.grade_id: _answer_digest(cells, place, master, theirs)
        for place, cell in enumerate(cells)
        if cell.grade_id and (cell.is_answer or cell.is_task)
    }
    return written | {
        test: digest({name: written.get(name, "").encode() for name in tested})
        for test, tested in tested_answers(master).items()
    }


def _answer_digest(cells: list[Cell], place: int, master: Notebook, theirs: dict[str, Path]) -> str:
    """Of one answer or task, with the cells and the student's files that may be part of it."""
    cell, text = cells[place], cells[place].text
    blanks = {it.grade_id: it.text for it in master.cells}
    elsewhere = not cell.is_answer or text == blanks.get(cell.grade_id) or LOST in text
    parts = [cell] if cell.is_answer else []
    if elsewhere:
        parts += _unlabelled_after(cells, place)
    given = {it.text for it in master.cells}
    if cell.is_task and all(part.text in given for part in parts):  # so it is about the answers
        parts += [other for other in cells if other.is_answer]
    names_a_file = any(_is_part(name, text, False) for name in theirs)
    if not cell.is_code and len(text.split()) < _A_POINTER and not names_a_file:
        elsewhere = True
    content = json.dumps([(part.text, part.attachments) for part in parts])
    files = {
        name: path.read_bytes() for name, path in theirs.items() if _is_part(name, text, elsewhere)
    }
    return digest({"": content.encode()} | files)


def _is_part(file: str, answer: str, blank: bool) -> bool:
    """Whether an answer names this file or imports it. A blank one may be in any document."""
    name = file.rpartition("/")[2]
    module = name.endswith(".py") and re.search(
        rf"(import|from) .*\b{re.escape(name[:-3])}\b", answer
    )
    return bool(module) or name in unquote(answer) or (blank and name.lower().endswith(_DOCUMENTS))


def _unlabelled_after(cells: list[Cell], place: int) -> list[Cell]:
    return list(takewhile(lambda cell: not cell.grade_id, cells[place + 1 :]))


def tested_answers(master: Notebook) -> dict[str, list[str]]:
    """A test judges the answers since the test before it, or else the same as that one."""
    tested: dict[str, list[str]] = {}
    latest: list[str] = []
    fresh: list[str] = []
    for cell in master.cells:
        if cell.is_answer and cell.is_code:
            fresh.append(cell.grade_id)
        elif cell.is_test:
            latest, fresh = fresh or latest, []
            tested[cell.grade_id] = latest
    return tested
