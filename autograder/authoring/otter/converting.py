"""From a master notebook to the files of an assignment, and a list of what has changed."""

from dataclasses import replace
from pathlib import Path

from autograder.cells import Cell, Notebook, read_notebook
from autograder.checks.assignment.outline import checked_in, names_defined, sections
from autograder.checks.assignment.settings import HIDDEN, SETTINGS
from autograder.course.rules import as_jupyter_saves
from autograder.errors import KitError, Unreadable
from autograder.files import Files, Json, decode

from .data_files import data_files
from .questions import loose_cells, question_cells
from .reading import QuestionBlock, read_blocks, read_settings
from .suites import Suites

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_LIMIT = b"seconds = 10  # for one call. otter has no limit, so this is a generous one\n"


def converted(master: Path, name: str, suite: str) -> tuple[Files, list[str]]:
    notes: list[str] = []
    try:
        return _files(master, name, suite, notes), notes
    except (KitError, Unreadable) as error:
        raise KitError(f"{master} cannot be converted. {error}") from None


def _files(master: Path, name: str, suite: str, notes: list[str]) -> Files:
    notebook = read_notebook(master.name, master.read_bytes())
    if (language := str(notebook.kernelspec.get("language", "python"))).lower() != "python":
        raise KitError(f"It is in {language}, and checks are for Python.")
    settings, parts = read_blocks(notebook.cells, notes)
    if not any(isinstance(part, QuestionBlock) for part in parts):
        raise KitError("It has no raw cell that says # BEGIN QUESTION. Give otter's master.")
    settings = _from_config_file(master.parent, settings) | settings
    tests = settings.get("tests")
    are_functions = isinstance(tests, dict) and not tests.get("ok_format", True)

    # A name that only a test defines is not the notebook's.
    placed = [
        it for part in parts for it in (part.cells if isinstance(part, QuestionBlock) else [part])
    ]
    suites = Suites([each.cell for each in placed])
    cells = [Cell("code", "from autograder.checks import check")]
    for part in parts:
        if isinstance(part, QuestionBlock):
            cells += question_cells(part, suites, are_functions, notes)
        else:
            cells += loose_cells(part, notes)
    if not any(map(checked_in, cells)):
        raise KitError("None of its questions is marked by tests, and at least one must be.")
    if any("check" in names_defined(cell) for cell in cells[1:]):
        notes.append("The notebook defines check, which each test cell replaces. Rename it.")
    cells.append(Cell("code", "from autograder.checks import summary\n\nsummary()"))
    cells = [replace(cell, id=f"c{number}") for number, cell in enumerate(cells, start=1)]
    ours = Notebook(cells, {"kernelspec": _KERNEL})
    sections(f"{name}.ipynb", ours)

    files = data_files(master.parent, settings, cells, notes)
    files |= {f"{name}.ipynb": as_jupyter_saves(ours), SETTINGS: _LIMIT}
    for hidden, path in ((False, f"{suite}.py"), (True, f"{HIDDEN}/{suite}_hidden.py")):
        if text := suites.text(hidden):
            files[path] = text.encode()
    if unused := _unused(settings):
        notes.append(f"These settings are left out: {', '.join(unused)}.")
    if any("seed" in key for key in unused):
        notes.append("Grading sets no seed of otter's. Students get any that your cells set.")
    return files


def _from_config_file(folder: Path, settings: Json) -> Json:
    if not (name := settings.get("config_file")):
        return {}
    if not (folder / str(name)).is_file():
        raise KitError(f"Its config_file, {name}, is not there.")
    return read_settings(decode((folder / str(name)).read_bytes()), str(name))


def _unused(settings: Json) -> list[str]:
    names = []
    for key, value in settings.items():
        names += [f"{key}.{inner}" for inner in value] if isinstance(value, dict) else [key]
    used = ("files", "autograder_files", "config_file", "tests.ok_format")
    return [name for name in names if name not in used]
