"""What a test cell starts under stock `nbgrader autograde`, to hold the suites.

The notebook runs with the course's own copy of `autograder.checks`, which may be from an earlier
kit. The judge uses that same copy, so that the two always speak alike, and the assignment's games.
"""

import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import autograder
from autograder.files import read_folder
from autograder.library import games_of, using_games
from autograder.migration.sources import migrated

_COPIED = (
    "autograder.checks",
    "autograder.cells",
    "autograder.files",
    "autograder.stored",
    "gamelib.",
)


def _source_folder(name: str) -> Path:
    configured = os.environ.get("AUTOGRADER_SOURCE")
    places = [Path(configured)] if configured else []
    for source in [*places, *(parent / "source" for parent in Path.cwd().parents)]:
        folder = source / name
        if any(folder.glob("test_*.py")) or any(folder.glob("hidden/test_*.py")):
            return folder
    sys.exit(f"The source of {name} was not found. Set AUTOGRADER_SOURCE to its parent.")


def _turn_to_the_courses_copy(source: Path) -> None:
    """Hidden suites also import `answers`, which no copy has. It keeps the modules of this kit."""
    import_module("autograder.course.answers")
    for name in [name for name in sys.modules if name.startswith(_COPIED)]:
        del sys.modules[name]
        package, _, module = name.rpartition(".")
        if package in ("autograder", "gamelib"):
            vars(sys.modules[package]).pop(module, None)
    autograder.__path__.insert(0, str(source / "autograder"))


def main(name: str, kit: str = "") -> None:
    """`kit` is "installed" if the notebook has this very kit, and not the course's copy."""
    sys.dont_write_bytecode = True
    with migrated(_source_folder(name).resolve()) as source:
        library = games_of(source)
        if kit != "installed":
            library = read_folder(source / "gamelib", []) | library
            _turn_to_the_courses_copy(source)
        with using_games(library), suppress(ConnectionError):
            import_module("autograder.checks.judge").judge(sys.stdin.read(), source)


if __name__ == "__main__":
    main(*sys.argv[1:])
