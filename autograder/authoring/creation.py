"""Start a new assignment."""

import re
from importlib.util import find_spec
from pathlib import Path

from autograder.cells import imported_by, read_notebook
from autograder.checks.assignment.settings import HIDDEN
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import Files, is_device, read_folder, replace_folder
from autograder.kit import shipped_notebooks

from .courses import configure
from .otter.converting import converted


def new_assignment(course: Course, name: str, template: str = "plain") -> Path:
    folder = _free_folder(course, name)

    def renamed(text: str) -> str:
        return re.sub(r"(test_)?NAME", lambda found: _suite(name) if found[1] else name, text)

    files = read_folder(shipped_notebooks() / "templates" / template, [])
    _fill(course, folder, {renamed(n): renamed(it.decode()).encode() for n, it in files.items()})
    return folder


def from_otter(course: Course, name: str, master: Path) -> tuple[Path, list[str]]:
    """The new folder, and all that could not be carried over as it was."""
    folder = _free_folder(course, name)
    files, notes = converted(master, name, _suite(name))
    _fill(course, folder, files)
    return folder, notes


def _free_folder(course: Course, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", name):
        raise KitError("Choose a name of letters, digits, - and _ that starts with a letter.")
    if is_device(name):
        raise KitError(f"Windows cannot open a folder called {name}. Choose another name.")
    folder = course.folder("source", name)
    if folder.exists():
        raise KitError(f"{folder} exists already. Choose another name.")
    return folder


def _suite(name: str) -> str:
    return f"test_{name.replace('-', '_').lower()}"


def _fill(course: Course, folder: Path, files: Files) -> None:
    configure(course.root)
    replace_folder(folder, files)
    (folder / HIDDEN).mkdir(exist_ok=True)


def missing_packages(notebook: Path) -> list[str]:
    cells = read_notebook(notebook.name, notebook.read_bytes()).cells
    modules = {m.partition(".")[0] for c in cells if c.is_code for m in imported_by(c.source)}
    beside = {path.stem for path in notebook.parent.iterdir()}
    return sorted(module for module in modules - beside if not find_spec(module))
