"""What a marker is shown of each student's work. Two answers are identical if all of that is."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.parameters import Values
from autograder.course.folder import Course
from autograder.course.versions import Versions
from autograder.errors import KitError, Unreadable
from autograder.files import Files, digest, walk
from autograder.gradebook.questions import Markable
from autograder.model import Master, Progress
from autograder.stored import store, stored
from autograder.submissions.blanks import NOT_THEIRS
from autograder.submissions.first_cell import is_first_cell
from autograder.submissions.hidden_tests import as_marked
from autograder.submissions.rebuilding import LOST

from .seats import FOLDER

FORMAT = 1


class Answer(NamedTuple):
    cells: list[Cell]
    files: Files  # all of the student's own, since any may be part of it
    values: Values  # of their version. With others, the same words may deserve another mark
    is_blank: bool  # which it is in any version

    @property
    def key(self) -> str:
        if self.values and self.is_blank:
            return "blank"
        shown = [
            (c.kind, c.text, c.attachments, [o | {"execution_count": 0} for o in c.outputs])
            for c in self.cells
        ]
        return digest(self.files | {"": json.dumps([*shown, *self.values.items()]).encode()})[:20]


class Work:
    """One autograded notebook, ours or nbgrader's, and the student's files beside it."""

    def __init__(self, master: Master, path: Path) -> None:
        self.master = master
        given = [*master.notebooks[path.stem].cells, *master.released[path.stem].cells]
        locked = {cell.grade_id for cell in given if cell.is_locked and master.has_suites}
        self.cells = [  # stock nbgrader keeps a student's metadata, which could claim to be ours
            replace(cell, is_report=None)
            if cell.is_report and cell.grade_id not in locked
            else cell
            for cell in map(as_marked, read_notebook(path.name, path.read_bytes()).cells)
        ]
        self._blanks = {cell.grade_id: cell.text for cell in given}
        self._given = {cell.text for cell in given}
        beside = {file.relative_to(path.parent).as_posix(): file for file in walk(path.parent, [])}
        ours = master.data.keys() - set(master.editable) | master.kit.keys() | set(NOT_THEIRS)
        self.files = {
            n: f.read_bytes() for n, f in beside.items() if n not in ours and f.suffix != ".ipynb"
        }

    def answer(self, question: Markable) -> Answer:
        """With any cells that the student added just below, or anywhere if it may be elsewhere.

        A task may be about any of the answers.
        """
        places, elsewhere = set(), False
        for place, cell in enumerate(self.cells):
            if cell.grade_id in question.answers:
                below = takewhile(lambda other: not other.grade_id, self.cells[place + 1 :])
                places |= {n for n, c in enumerate(below, place + 1) if self._is_own(c)}
                elsewhere |= cell.text == self._blanks[cell.grade_id] or LOST in cell.text
            if cell.grade_id in [*question.answers, question.cell] and not cell.is_task:
                places.add(place)
        if elsewhere and question.by_hand:
            places |= {place for place, cell in enumerate(self.cells) if self._is_own(cell)}
        if any(cell.is_task and cell.grade_id == question.cell for cell in self.cells):
            places |= {place for place, cell in enumerate(self.cells) if cell.is_answer}
        cells, version = [self.cells[place] for place in sorted(places)], self.master.version
        is_untouched = all(c.grade_id and c.text == self._blanks.get(c.grade_id) for c in cells)
        has_files = any(data != self.master.data.get(name) for name, data in self.files.items())
        is_blank = question.by_hand and is_untouched and not has_files
        return Answer(cells, self.files, version.values if version else {}, is_blank)

    def _is_own(self, cell: Cell) -> bool:
        is_given = cell.grade_id or cell.text in self._given or is_first_cell(cell)
        return bool(cell.text) and not is_given


class Index:
    """The key of every answer. It is kept on disk, since a large class takes seconds to read."""

    def __init__(self, course: Course, master: Master, questions: list[Markable]) -> None:
        self._course, self._master, self._questions = course, master, questions
        self._versions = Versions(course, master)
        self._file = course.root / FOLDER / f".{master.name}-answers.json"
        self._version = master.code_digest + master.source_digest
        self._known: dict[str, tuple[int, dict[str, str]]] = {}  # a file's time, and its keys
        self._paths: dict[tuple[str, str], str] = {}
        with suppress(OSError, KitError), stored(self._file, FORMAT, "") as file:  # only a cache
            self._known = file.get(self._version, {})

    def path(self, student: str, notebook: str) -> str:
        if (student, notebook) not in self._paths:
            folder = self._course.folder("autograded", self._master.name, student)
            self._paths[student, notebook] = str(folder / f"{notebook}.ipynb")
        return self._paths[student, notebook]

    def work(self, student: str, notebook: str) -> Work:
        return Work(self._versions.as_graded(student), Path(self.path(student, notebook)))

    def keys(
        self, question: Markable, students: Iterable[str], progress: Progress | None = None
    ) -> dict[str, str]:
        """For those who have an autograded notebook."""
        keys, changed = {}, False
        for student in students:
            with suppress(FileNotFoundError, Unreadable):
                time = os.stat(path := self.path(student, question.notebook)).st_mtime_ns
                if path not in self._known or self._known[path][0] != time:
                    work, changed = self.work(student, question.notebook), True
                    here = [q for q in self._questions if q.notebook == question.notebook]
                    self._known[path] = time, {q.name: work.answer(q).key for q in here}
                keys[student] = self._known[path][1][question.name]
            if progress:
                progress.advance()
        if changed:
            store(self._file, FORMAT, {self._version: self._known})
        return keys
