"""An assignment is a folder, whose questions are in its notebook or in its `assignment.toml`."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.cells import Notebook, read_notebook
from autograder.errors import KitError, Unreadable
from autograder.files import decode

from .outline import checked_in, headings, sections, written_in

FORMAT = 1
SETTINGS = "assignment.toml"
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
    rules: dict[str, object]  # the `[rules]` table, whose meaning is the assignment's own

    @staticmethod
    def load(folder: Path) -> "Assignment":
        path = folder / SETTINGS
        settings = _Table(
            read_toml(path) if path.exists() or not is_assignment(folder) else {}, str(path)
        )
        if (version := settings.take("format", int, FORMAT)) != FORMAT:
            raise KitError(f"{path} has format {version}, and this kit reads {FORMAT}. Upgrade it.")
        questions = {
            name: _read_question(name, _Table(table, f"{path}, question {name}"))
            for name, table in settings.take("questions", dict, {}).items()
        }
        name = settings.take("name", str, folder.resolve().name)
        notebooks = {} if questions else notebooks_in(folder)
        titles = (h.title for book in notebooks.values() for c in book.cells for h in headings(c))
        assignment = Assignment(
            folder=folder.resolve(),
            name=name,
            title=settings.take("title", str, next(titles, name)),
            questions=questions or _outlined_questions(folder, notebooks),
            modules=tuple(settings.take("modules", list, [])),
            reveals=tuple(settings.take("reveals", list, [])),
            view=settings.take("view", str, "") or None,
            seconds=settings.take("seconds", float, 1),
            show_hidden=settings.take("show_hidden", bool, False),
            rules=settings.take("rules", dict, {}),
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


def is_assignment(folder: Path) -> bool:
    """Whether it uses our checks. If not, it may be an ordinary nbgrader assignment."""
    uses = (
        b"from autograder.checks import" in path.read_bytes() for path in folder.glob("*.ipynb")
    )
    return (folder / SETTINGS).exists() or any(uses)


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


def _outlined_questions(folder: Path, notebooks: dict[str, Notebook]) -> dict[str, Question]:
    """A question provides what its answer defines and a suite names. The rest are its helpers."""
    suites = " ".join(decode(path.read_bytes()) for path in _python_files(folder))
    named, questions = {"__init__", *re.findall(r"\w+", suites)}, {}
    for file, notebook in notebooks.items():
        for section in sections(file, notebook):
            written = (it for place in section.answers for it in written_in(notebook.cells[place]))
            provides = tuple(it for it in dict.fromkeys(written) if it.split(".")[-1] in named)
            for name in filter(None, (checked_in(notebook.cells[n]) for n in section.checks)):
                if name in questions:
                    raise KitError(
                        f"check({name!r}) stands twice, the second time in {file}. Give each "
                        "question a name of its own, and keep copies of the notebook elsewhere."
                    )
                questions[name] = Question(name, section.title, section.points, provides)
    if not questions:
        raise KitError(f'No notebook in {folder} has a test cell, such as: check("mean")')
    return questions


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
