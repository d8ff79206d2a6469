"""Put the kit's own files into a source folder, for a release."""

from pathlib import Path

from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.suites.diagnosis import asked_for
from autograder.checks.suites.suite import Suite
from autograder.course.rules import save_rules
from autograder.errors import KitError
from autograder.files import replace_folder
from autograder.kit import PACKAGES, kit_files, require_whole_modules
from autograder.library import MARKER, games_of, keep_games, using_games

from .helpers import helpers_of, needs_of
from .outlines import save_outline
from .release import companions


def is_supplied(folder: Path) -> bool:
    return any((folder / package).exists() for package in PACKAGES)


def supply_kit(folder: Path) -> None:
    """Put the students' modules in a source folder, where stock nbgrader also finds them."""
    save_rules(folder)
    assignment = Assignment.load(folder)
    before = ReleaseNotes.load(folder) or ReleaseNotes({}, {})
    games = games_of(folder)
    require_whole_modules(assignment.modules, games)
    with using_games(games):
        suite = Suite(assignment, hidden=True)
    notes = before._replace(
        hidden=suite.hidden_weights(), names=suite.names_asked_for, helpers=helpers_of(assignment)
    )
    asked = list(asked_for(assignment, notes))
    notes = notes._replace(needs=needs_of(assignment, asked))
    kit = kit_files(assignment.modules, games) | {release_notes.FILE: notes.to_bytes()}
    keep_games(folder, games)
    for package in PACKAGES:
        files = {
            n.partition("/")[2]: data for n, data in kit.items() if n.startswith(f"{package}/")
        }
        if (folder / package).exists() and not (folder / package / MARKER).exists():
            raise KitError(f"{folder / package} is needed for the kit's own files. Rename yours.")
        replace_folder(folder / package, files)
    for name, content in companions(assignment.title, min(folder.glob("*.ipynb")).name).items():
        if not (folder / name).exists():
            (folder / name).write_bytes(content)
    (folder / HIDDEN).mkdir(exist_ok=True)  # git keeps no empty folder, and it marks a source
    save_outline(folder)
