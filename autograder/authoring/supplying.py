"""Put the kit's own files into a source folder, for a release."""

from pathlib import Path

from autograder.checks import release_notes
from autograder.checks.assignment import Assignment
from autograder.checks.release_notes import ReleaseNotes
from autograder.checks.suite import Suite
from autograder.errors import KitError
from autograder.files import replace_folder
from autograder.kit import MARKER, PACKAGES, kit_files

from .requirements import as_we_require


def instructions(assignment: Assignment, notebook: str) -> bytes:
    return f"""\
{assignment.title}

You need Python 3.11 or later. In this folder, run:

    python -m pip install -r requirements.txt
    python -m jupyterlab {notebook}

The same checks also run in a terminal:

    python -m autograder.checks {notebook}

Hand in {notebook} and nothing else.
""".encode()


def supply_kit(folder: Path) -> None:
    """Put the students' modules in a source folder, where stock nbgrader also finds them."""
    assignment = Assignment.load(folder)
    before = ReleaseNotes.load(folder) or ReleaseNotes({}, {})
    notes = before._replace(hidden=Suite(assignment, hidden=True).hidden_counts())
    kit = kit_files(assignment.modules) | {release_notes.FILE: notes.to_bytes()}
    for package in PACKAGES:
        files = {
            n.partition("/")[2]: data for n, data in kit.items() if n.startswith(f"{package}/")
        }
        if (folder / package).exists() and not (folder / package / MARKER).exists():
            raise KitError(f"{folder / package} is needed for the kit's own files. Rename yours.")
        replace_folder(folder / package, files)
    notebook = min(folder.glob("*.ipynb")).name
    needs = as_we_require("anywidget ipywidgets jupyterlab pytest")
    extras = {"requirements.txt": needs.encode(), "README.txt": instructions(assignment, notebook)}
    for name, content in extras.items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
