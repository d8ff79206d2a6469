"""An assignment is a folder. Its notebook's headings give its questions.

A release lists them in `assignment.toml`. So may an author who sets nbgrader's metadata by hand.
"""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.cells import Notebook, read_notebook
from autograder.errors import KitError, Unreadable
from autograder.files import decode

from .forms import Form, released_forms
from .outline import BEGIN, headings, sections, written_in
from .parameters import DRAWING, Values, as_the_example, example_of, filled_text
from .written_forms import forms_in

FORMAT = 1
SETTINGS = "assignment.toml"
OUTLINE = "autograder/outline.toml"  # the list, for a release that stock nbgrader made
HIDDEN = "hidden"  # the folder that is never released

_KINDS = {
    int: "a whole number",
    float: "a number, 0 or more",
    bool: "true or false",
    str: "text in quotes",
    list: "a list of strings",
    dict: "a table",
}


@dataclass(frozen=True)
class Question:
    name: str
    title: str
    points: float
    provides: tuple[str, ...]  # what the student writes for it, such as "Game.left"


@dataclass(frozen=True)
class Assignment:
    folder: Path
    name: str
    title: str
    questions: dict[str, Question]
    modules: tuple[str, ...]  # the library modules that students are given
    reveals: tuple[str, ...]  # the assignments whose answers are in those modules
    view: str | None  # "module:function", which draws a scene
    seconds: float  # of processor time, for one call
    show_hidden: bool
    lock_cells: bool  # whether every cell but the answers is made read-only
    rules: dict[str, object]  # the `[rules]` table, whose meaning is the assignment's own
    forms: dict[str, Form]  # by question
    has_versions: bool  # one for each student, with its own parameters or `[rules]`

    @staticmethod
    def load(folder: Path) -> "Assignment":
        written, values = Assignment.as_written(folder), example_of(folder)
        title, questions = filled_text(written.title, values), retitled(written.questions, values)
        return replace(written, title=title, questions=questions)

    @staticmethod
    def as_written(folder: Path) -> "Assignment":
        """With no parameter filled in its titles."""
        path = folder / SETTINGS
        settings = _Table(_written_settings(folder), str(path))
        version = settings.take("format", int, FORMAT)
        if version != FORMAT:
            raise KitError(f"{path} has format {version}, and this kit reads {FORMAT}. Upgrade it.")
        questions = {
            name: _read_question(name, _Table(table, f"{path}, question {name}"))
            for name, table in settings.take("questions", dict, {}).items()
        }
        name = settings.take("name", str, folder.resolve().name)
        notebooks = {} if questions else notebooks_in(folder)
        examples = {file: as_the_example(book, folder) for file, book in notebooks.items()}
        forms = released_forms(folder) if questions else forms_in(examples)
        assignment = Assignment(
            folder=folder.resolve(),
            name=name,
            title=settings.take("title", str, _first_heading(notebooks) or name),
            questions=questions or _outlined_questions(folder, notebooks, forms),
            modules=tuple(settings.take("modules", list, [])),
            reveals=tuple(settings.take("reveals", list, [])),
            view=settings.take("view", str, "") or None,
            seconds=settings.take("seconds", float, 1),
            show_hidden=settings.take("show_hidden", bool, False),
            lock_cells=settings.take("lock_cells", bool, True),
            rules=settings.take("rules", dict, {}),
            forms=forms,
            has_versions=settings.take("vary_rules", bool, False) or (folder / DRAWING).exists(),
        )
        settings.finish()
        return assignment

    def suites(self, hidden: bool) -> list[Path]:
        folders = [self.folder, self.folder / HIDDEN] if hidden else [self.folder]
        return [path for folder in folders for path in sorted(folder.glob("test_*.py"))]

    def modules_of_suites(self) -> list[Path]:
        return _python_files(self.folder)

    def provided(self) -> dict[str, Question]:
        """The question in which a student writes each function, method and class."""
        pairs = [(name, q) for q in self.questions.values() for name in q.provides]
        return {name.partition(".")[0]: q for name, q in reversed(pairs)} | dict(pairs)


def retitled(questions: dict[str, Question], values: Values) -> dict[str, Question]:
    return {
        name: replace(it, title=filled_text(it.title, values)) for name, it in questions.items()
    }


def _written_settings(folder: Path) -> dict[str, object]:
    path = folder / SETTINGS
    settings = read_toml(path) if path.exists() or not is_assignment(folder) else {}
    if (folder / OUTLINE).exists() and not _a_notebook_says(folder, BEGIN):
        return read_toml(folder / OUTLINE) | settings
    return settings


def _a_notebook_says(folder: Path, words: str) -> bool:
    return any(words.encode() in path.read_bytes() for path in folder.glob("*.ipynb"))


def is_assignment(folder: Path) -> bool:
    """Whether it uses our checks. If not, it may be an ordinary nbgrader assignment."""
    return (folder / SETTINGS).exists() or _a_notebook_says(folder, "from autograder.checks import")


def is_outlined(folder: Path) -> bool:
    """Whether its notebook's headings give its questions."""
    path = folder / SETTINGS
    return not read_toml(path).get("questions") if path.exists() else is_assignment(folder)


def notebooks_in(folder: Path) -> dict[str, Notebook]:
    try:
        paths = sorted(folder.glob("*.ipynb"))
        return {path.name: read_notebook(path.name, path.read_bytes()) for path in paths}
    except Unreadable as error:
        raise KitError(f"{error}. Correct it, in {folder}.") from None


def _python_files(folder: Path) -> list[Path]:
    return [*folder.glob("*.py"), *folder.glob(f"{HIDDEN}/*.py")]


def _first_heading(notebooks: dict[str, Notebook]) -> str:
    cells = (cell for notebook in notebooks.values() for cell in notebook.cells)
    return next((heading.title for cell in cells for heading in headings(cell)), "")


def _outlined_questions(
    folder: Path, notebooks: dict[str, Notebook], forms: dict[str, Form]
) -> dict[str, Question]:
    """A question provides what its answer defines and a suite names. The rest are its helpers."""
    suites = " ".join(decode(path.read_bytes()) for path in _python_files(folder))
    questions = {}
    for file, notebook in notebooks.items():
        for section in sections(file, notebook):
            name = section.question
            if name is None:
                continue
            if name in questions:
                raise KitError(
                    f"check({name!r}) stands twice, the second time in {file}. Give each "
                    "question a name of its own, and keep copies of the notebook elsewhere."
                )
            written = (it for place in section.answers for it in written_in(notebook.cells[place]))
            provides = tuple(it for it in dict.fromkeys(written) if _is_named(it, suites))
            if name in forms:
                provides = (forms[name].name,)
            questions[name] = Question(name, section.title, section.points, provides)
    if not questions:
        raise KitError(f'No notebook in {folder} has a test cell, such as: check("mean")')
    return questions


def _is_named(name: str, suites: str) -> bool:
    """A method is named after a dot or a quote. Elsewhere, its name is only a word in a hint."""
    owner, _, last = name.rpartition(".")
    before = "[.'\"]" if owner else r"\W"
    return last == "__init__" or bool(re.search(rf"{last}\b(?<={before}{last})", suites))


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(decode(path.read_bytes()))
    except FileNotFoundError:
        raise KitError(f"There is no {path}. Work in the assignment's own folder.") from None
    except ValueError as error:
        raise KitError(f"{path} is not TOML: {error}. Correct it and try again.") from None


def _read_question(name: str, table: "_Table") -> Question:
    title, points = table.take("title", str), table.take("points", float)
    question = Question(name, title, points, tuple(table.take("provides", list)))
    table.finish()
    return question


class _Table:
    """Typed settings, with an error for one that is missing, mistyped or unknown."""

    def __init__(self, values: object, place: str) -> None:
        if not isinstance(values, dict):
            raise KitError(f"{place} must be a table of settings.")
        self.values, self.place = dict(values), place

    def take(self, key: str, kind: type, default: object = None) -> Any:
        value: Any = self.values.pop(key, default)
        if kind is float:
            fits = type(value) in (int, float) and 0 <= value < float("inf")
        else:
            fits = type(value) is kind
        if fits and isinstance(value, list):
            fits = all(type(item) is str for item in value)
        if not fits:
            raise KitError(f"{self.place}: set `{key}` to {_KINDS[kind]}.")
        return value

    def finish(self) -> None:
        for key in self.values:
            raise KitError(f"{self.place}: `{key}` is not a setting. Check its spelling.")
