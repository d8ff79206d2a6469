"""Put the kit's own files into a source folder, for a release."""

from dataclasses import replace
from pathlib import Path

from autograder.checks.assignment.forms import for_a_release
from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.checks.suites.diagnosis import asked_for
from autograder.checks.suites.suite import Suite
from autograder.course.rules import save_rules
from autograder.errors import KitError
from autograder.files import Files, replace_folder
from autograder.kit import PACKAGES, kit_files, require_whole_modules
from autograder.library import MARKER, games_of, keep_games, using_games
from autograder.model import Master

from .helpers import helpers_of, needs_of
from .outlines import save_outline
from .release import companions


def is_supplied(folder: Path) -> bool:
    return any((folder / package).exists() for package in PACKAGES)


def supply_kit(folder: Path) -> None:
    """Put the students' modules in a source folder, where stock nbgrader also finds them."""
    save_rules(folder)
    assignment = Assignment.as_written(folder)
    games = games_of(folder)
    require_whole_modules(assignment.modules, games)
    kit = kit_files(assignment.modules, games) | _notes_of(assignment, games)
    kit |= for_a_release(assignment.forms)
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


def with_release_notes(master: Master, folder: Path) -> Master:
    """A folder that was never released has none, and yet its zip must be as a release's will be."""
    if not master.has_suites or release_notes.FILE in master.kit:
        return master
    return replace(master, kit=master.kit | _notes_of(Assignment.load(folder), master.games))


def _require_form_checks(assignment: Assignment) -> None:
    suites = [path for path in assignment.suites(True) if b"form_checks(" in path.read_bytes()]
    for folder in (assignment.folder, assignment.folder / HIDDEN) if assignment.forms else ():
        if not any(path.parent == folder for path in suites):
            raise KitError(
                f"{next(iter(assignment.forms))!r} has a form, so put these lines in a test_*.py "
                f"of {folder}:\nfrom autograder.checks import form_checks\n"
                "test_forms = form_checks(__file__)"
            )


def _notes_of(assignment: Assignment, games: Files) -> Files:
    _require_form_checks(assignment)
    before = ReleaseNotes.load(assignment.folder) or ReleaseNotes({}, {})
    with using_games(games):
        suite = Suite(assignment, hidden=True)
    notes = before._replace(
        hidden=suite.hidden_weights(), names=suite.names_asked_for, helpers=helpers_of(assignment)
    )
    asked = list(asked_for(assignment, notes))
    notes = notes._replace(needs=needs_of(assignment, asked), gated=suite.with_a_hidden_gate())
    return {release_notes.FILE: notes.to_bytes()}
