"""An assignment's model answer, and the variants of it that test the checks."""

from pathlib import Path
from typing import Any, NamedTuple

from autograder.cells import read_notebook
from autograder.checks.assignment import HIDDEN, Assignment, read_toml
from autograder.checks.protocol import Namespace
from autograder.errors import KitError
from autograder.files import decode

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
        self.cells: Cells = {
            cell.grade_id: cell.source
            for path in sorted(folder.glob("*.ipynb"))
            for cell in read_notebook(str(path), path.read_bytes()).cells
            if cell.is_answer and cell.is_code
        }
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
                raise KitError(f"{place}: name a question of assignment.toml.")
        return [Bug(**table) for table in tables]

    def with_bug(self, bug: Bug, cells: Cells | None = None) -> Cells:
        cells = cells or self.cells
        if (count := sum(source.count(bug.old) for source in cells.values())) != 1:
            raise KitError(
                f"{self._bugs_file}: the old text of “{bug.name}” is in the model answer "
                f"{count} times. Make it match exactly once."
            )
        return {name: source.replace(bug.old, bug.new) for name, source in cells.items()}

    def alternative(self) -> Cells | None:
        """The second right answer, all in the first answer cell."""
        if not self._alternative_file.exists():
            return None
        whole = decode(self._alternative_file.read_bytes())
        return dict.fromkeys(self.cells, "") | {next(iter(self.cells)): whole}

    def load(self, given: Namespace, bug: str | None = None) -> Namespace:
        """Run the model answer among the `given` names, with the seeded bug of that name."""
        cells = self.with_bug({b.name: b for b in self.bugs}[bug]) if bug else self.cells
        names = dict(given)
        exec("\n".join(cells.values()), names)
        return names
