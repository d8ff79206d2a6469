"""An assignment's model answer, and the variants of it that test the checks."""

import ast
import re
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from autograder.cells import parse
from autograder.checks.assignment.parameters import as_the_example, example_of, filled_code
from autograder.checks.assignment.programs import (
    cut_into_cells,
    file_written_by,
    only_definitions,
    program_in,
)
from autograder.checks.assignment.settings import HIDDEN, Assignment, read_toml
from autograder.checks.calls.protocol import Namespace
from autograder.checks.process.direct import Direct
from autograder.errors import KitError
from autograder.files import decode

from .rules import require_released_rules, rewording
from .source import read_source

__all__ = ["Answers"]

Cells = dict[str, str]  # the source of each answer cell, by grade id


class Bug(NamedTuple):
    name: str
    question: str
    old: str
    new: str


class Answers:
    def __init__(self, folder: Path) -> None:
        self.assignment = Assignment.load(folder)
        require_released_rules(self.assignment.folder)
        books = (as_the_example(read_source(p), folder) for p in sorted(folder.glob("*.ipynb")))
        code = [cell for book in books for cell in book.cells if cell.is_code]
        self.cells: Cells = {cell.grade_id: cell.source for cell in code if cell.is_answer}
        self._given = [cell for cell in code if not (cell.is_answer or cell.is_test)]
        self._reworded = rewording(folder)
        self._filled = partial(filled_code, values=example_of(folder))
        self._bugs_file = folder / HIDDEN / "bugs.toml"
        self._alternative_file = folder / HIDDEN / "alternative.py"

    @property
    def bugs(self) -> list[Bug]:
        tables: Any = read_toml(self._bugs_file).get("bug", []) if self._bugs_file.exists() else []
        for number, table in enumerate(tables, start=1):
            place = f"{self._bugs_file}, bug {number}"
            if set(table) != set(Bug._fields) or not all(type(v) is str for v in table.values()):
                raise KitError(f"{place}: give it the strings name, question, old and new.")
            if table["question"] not in self.assignment.questions:
                raise KitError(f"{place}: name one of the assignment's questions.")
        return [
            Bug(
                self._reworded(it["name"]),
                it["question"],
                *map(self._filled, [it["old"], it["new"]]),
            )
            for it in tables
        ]

    def with_bug(self, bug: Bug, cells: Cells | None = None) -> Cells:
        cells = cells or self.cells
        if (count := sum(source.count(bug.old) for source in cells.values())) != 1:
            raise KitError(
                f"{self._bugs_file}: the old text of “{bug.name}” is in the model answer "
                f"{count} times. Make it match exactly once."
            )
        return {name: source.replace(bug.old, bug.new) for name, source in cells.items()}

    def alternative(self) -> Cells | None:
        """The second right answer, all in the first answer cell but for its programs."""
        if not self._alternative_file.exists():
            return None
        whole = self._filled(self._reworded(decode(self._alternative_file.read_bytes())))
        programs = {program_in(piece): piece for piece in cut_into_cells(whole)}
        cells = dict.fromkeys(self.cells, "")
        for name, source in self.cells.items():
            if (program := program_in(source)) and program in programs:
                cells[name], whole = programs[program], whole.replace(programs[program], "")
        first = min(cells, key=lambda name: bool(program_in(self.cells[name])))
        return cells | {first: whole + cells[first]}

    def model(self, bug: str | None = None) -> Direct:
        """The model answer, with the seeded bug of that name, as `play_against` takes it."""
        needed = set(re.findall(r"\w+", "\n".join(self.cells.values())))
        given: Namespace = {"__name__": "model"}
        trees = (parse(cell.source) for cell in self._given)
        for node in (node for tree in trees if tree for node in tree.body):
            if isinstance(node, ast.Import | ast.ImportFrom):  # not the boards, which are slow
                node = copy(node)
                node.names = [a for a in node.names if (a.asname or a.name).split(".")[0] in needed]
                wanted = bool(node.names)
            else:
                wanted = isinstance(node, ast.Assign | ast.FunctionDef | ast.ClassDef)
            if wanted:
                exec(ast.unparse(node), given)
        # Ours remember methods by the name of their class, which a student's may share.
        given["keeps_methods"] = lambda cls: cls
        given["method_of"] = lambda cls: lambda function: setattr(cls, function.__name__, function)
        return Direct(self.load(given, bug))

    def load(self, given: Namespace, bug: str | None = None) -> Namespace:
        """Run the model answer among the `given` names, with the seeded bug of that name."""
        cells = self.with_bug({b.name: b for b in self.bugs}[bug]) if bug else self.cells
        names = dict(given)
        exec("\n".join(map(_without_talking, cells.values())), names)
        return names


def _without_talking(source: str) -> str:
    if file_written_by(source):
        return ""
    tree = parse(source) if program_in(source) else None
    return ast.unparse(only_definitions(tree)) if tree else source
