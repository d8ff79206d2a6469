"""Any number of pairs as one assignment, in which each is a question."""

import json

from autograder.authoring.courses import configure
from autograder.course.folder import Course
from autograder.files import write_files
from tests.helpers import asserts, cell, notebook

from .pairs import HERE

NAME = "batch"
BOOK = f"{NAME}.ipynb"
GIVEN = {path.name: path.read_bytes() for path in (HERE / "given").glob("*.*")}
TEST_CELL = "from autograder.checks import check\ncheck({!r})"

_NOTE_NAMES = "_kept = {*globals(), '_kept'}"
_FORGET_NAMES = "list(map(globals().pop, set(globals()) - _kept)).clear()"


class Batch:
    """The source notebook holds each pair's model answer, and `handed_in` its own answer."""

    def __init__(self, pairs, root, test_cell=TEST_CELL):
        self.pairs, self.root, self.test_cell = pairs, root, test_cell
        self.suites = {f"test_{pair.name}.py": pair.suite.encode() for pair in pairs}
        self.answers = {f"{pair.name}.py": pair.answer.encode() for pair in pairs}
        self.handed_in = self._notebook(pair.answer for pair in pairs)

    def write_course(self):
        (self.root / "course").mkdir(parents=True)
        configure(self.root / "course")
        course = Course(self.root / "course")
        model = self._notebook(pair.model for pair in self.pairs)
        own = {BOOK: model, "assignment.toml": self._settings()}
        write_files(course.folder("source", NAME), GIVEN | self.suites | own)
        return course

    def _notebook(self, answers):
        cells = [cell(_NOTE_NAMES)]
        for pair, answer in zip(self.pairs, answers, strict=True):
            cells += [
                cell(f"{_FORGET_NAMES}\n{answer}", f"{pair.name}-answer", solution=True),
                asserts(pair.name, self.test_cell.format(pair.name), 1),
            ]
        return notebook(*cells)

    def _settings(self):
        lines = ["format = 1", f'name = "{NAME}"', 'title = "Batch"']
        for pair in self.pairs:
            lines += [f"[questions.{pair.name}]", f'title = "{pair.name}"', "points = 1"]
            lines += [f"provides = {json.dumps(pair.provides)}"]
        return "\n".join(lines).encode()
