"""Start a new assignment."""

import re
from importlib.util import find_spec
from pathlib import Path

from autograder.cells import imported_by, read_notebook
from autograder.checks.assignment.settings import HIDDEN
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import is_device, read_folder, replace_folder
from autograder.kit import shipped_notebooks

from .courses import configure


def new_assignment(course: Course, name: str, template: str = "plain") -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", name):
        raise KitError("Choose a name of letters, digits, - and _ that starts with a letter.")
    if is_device(name):
        raise KitError(f"Windows cannot open a folder called {name}. Choose another name.")
    folder = course.folder("source", name)
    if folder.exists():
        raise KitError(f"{folder} exists already. Choose another name.")
    configure(course.root)
    suite = f"test_{name.replace('-', '_').lower()}"

    def renamed(text: str) -> str:
        return re.sub(r"(test_)?NAME", lambda found: suite if found[1] else name, text)

    files = read_folder(shipped_notebooks() / "templates" / template, [])
    replace_folder(folder, {renamed(n): renamed(it.decode()).encode() for n, it in files.items()})
    (folder / HIDDEN).mkdir(exist_ok=True)
    return folder


def missing_packages(notebook: Path) -> list[str]:
    cells = read_notebook(notebook.name, notebook.read_bytes()).cells
    modules = {m.partition(".")[0] for c in cells if c.is_code for m in imported_by(c.source)}
    return sorted(module for module in modules if not find_spec(module))
