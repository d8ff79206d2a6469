"""Write what students get: a folder for nbgrader's exchange, and a zip."""

from pathlib import Path

import tomlkit

from autograder.cells import Cell
from autograder.checks.assignment.programs import file_written_by
from autograder.checks.assignment.settings import SETTINGS
from autograder.course.folder import Course
from autograder.course.requirements import FILE, as_we_require, needed_to_start, requirements
from autograder.course.rules import as_jupyter_saves
from autograder.course.versions import folder_of_zips
from autograder.files import Files, decode, remove_folder, replace_folder, save, zipped
from autograder.gradebook.members import note_marks
from autograder.gradebook.registering import register
from autograder.kit import for_students
from autograder.model import Master
from autograder.submissions.first_cell import first_cell, with_first_cell

from .outlines import outline_of

_HAND_IN = "Hand in {} and nothing else."


def _instructions(title: str, notebook: str) -> bytes:
    return f"""\
{title}

You need Python 3.11 or later. In this folder, run:

    python -m pip install -r requirements.txt
    python -m jupyterlab {notebook}

The same checks also run in a terminal:

    python -m autograder.checks {notebook}

{_HAND_IN.format(notebook)}
""".encode()


def _what_to_hand_in(master: Master) -> str:
    notebooks, edited = sorted(f"{name}.ipynb" for name in master.released), sorted(master.editable)
    answers = (cell for book in master.released.values() for cell in book.cells if cell.is_answer)
    written = [file_written_by(cell.source) for cell in answers]
    if not (written and all(written)):
        return _HAND_IN.format(", ".join(notebooks + edited))
    files = list(dict.fromkeys(filter(None, written + edited)))
    return f"Hand in either {' and '.join(notebooks + edited)}, or else {' and '.join(files)}."


def companions(title: str, notebook: str) -> Files:
    """What students get beside a notebook, unless the author has written their own."""
    needs = as_we_require("anywidget ipywidgets jupyterlab pytest")
    return {"requirements.txt": needs.encode(), "README.txt": _instructions(title, notebook)}


def opening_cell(master: Master) -> Cell:
    return first_cell(master.name, needed_to_start(master))


def released_files(master: Master) -> Files:
    books = master.released
    if master.has_suites:
        books = {name: with_first_cell(book, opening_cell(master)) for name, book in books.items()}
    notebooks = {f"{name}.ipynb": as_jupyter_saves(notebook) for name, notebook in books.items()}
    data = {name: content for name, content in master.data.items() if name not in master.withheld}
    if master.has_suites:
        data = companions(master.title, min(notebooks)) | data | for_students(master.kit)
        # The source folder's README is written once, and the answers may have changed since.
        usual = _HAND_IN.format(min(notebooks)).encode()
        data["README.txt"] = data["README.txt"].replace(usual, _what_to_hand_in(master).encode())
        settings = tomlkit.loads(decode(master.source.get(SETTINGS, b""))).unwrap()
        settings.pop("vary_rules", None)  # a student has just one version
        data[SETTINGS] = tomlkit.dumps(settings | outline_of(master)).encode()
    if needs := requirements(master, data.get(FILE, b"")):
        data[FILE] = needs
    return data | notebooks


def release_zip(master: Master) -> bytes:
    inside = {f"{master.name}/{name}": content for name, content in released_files(master).items()}
    return zipped(inside, tuple(f"{master.name}/{name}" for name in master.executable))


def zip_path(course: Course, name: str) -> Path:
    return course.folder("release", name).with_name(f"{name}.zip")


def write_release(course: Course, master: Master) -> None:
    files = released_files(master)
    with course.lock(), course.gradebook() as gradebook:
        note_marks(course, master.name, course.students(master.name))  # and their points
        register(gradebook, master)
        replace_folder(course.folder("release", master.name), files, master.executable)
        save(zip_path(course, master.name), release_zip(master))
        zips = folder_of_zips(course, master.name)  # from when each student had their own
        if zips.name not in course.assignments():
            remove_folder(zips)
