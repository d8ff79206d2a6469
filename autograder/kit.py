"""The kit's own files: where they are, and which students get. Only absence protects the rest."""

from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import gamelib

from .checks.assignment.settings import SETTINGS
from .errors import KitError
from .files import Files, digest, with_plain_newlines
from .import_graph import imports_of, reached, source_file
from .library import MACHINERY, MARKER, installed_gamelib, is_game

PACKAGES = ("gamelib", "autograder")

_GROUND = ["__init__", "errors", "files", "stored", "cells"]  # what `checks` is built on
_FOR_CHECKS = ["gamelib", *(f"gamelib.{name}" for name in MACHINERY)]
# What an assignment that uses gamelib may build a board of its own from.
_FOR_BOARDS = ["gamelib.views", "gamelib.views.panel", "gamelib.views.current"]
# These hold no answer, so they go with whatever imports them. Any other must be in `modules`.
_HOLD_NO_ANSWER = (
    "gamelib.views.*",
    "gamelib.*.picture",
    "gamelib.jsonstream",
    "gamelib.bounty.bounties",
    "gamelib.bounty.levels",
    "gamelib.bounty.rules",
    "gamelib.tsuro.fouls",
    "gamelib.tsuro.geometry",
    "gamelib.tsuro.numbering",
)
# Where a student's notebook, terminal or pytest enters the checks.
_ENTRANCES = [f"autograder.checks{name}" for name in ("", ".__main__", ".opening", ".plugin")]
_MARKER_TEXT = b"Copied here by `autograder release`, which replaces it each time. Format 2.\n"


def kit_files(modules: tuple[str, ...], games: Files | None = None) -> Files:
    """What runs beside a student's code at grading. `games` are the assignment's own, if any."""
    autograder = package_folders()[1]
    paths = [autograder / f"{name}.py" for name in _GROUND]
    for kind in ("py", "css", "js"):
        paths += autograder.glob(f"checks/**/*.{kind}")
    files = {path.relative_to(autograder.parent).as_posix(): path.read_bytes() for path in paths}
    library = _library(games)
    for module in _given_modules(modules, library, bool(games)):
        files |= _files_of(module, library)
    for name in list(files):  # a package's own __init__ would import what is not given
        files.setdefault(f"{name.rpartition('/')[0]}/__init__.py", b"")
    files = with_plain_newlines(files)
    return files | {f"{package}/{MARKER}": _MARKER_TEXT for package in PACKAGES}


def for_students(kit: Files) -> Files:
    """Without the modules that only a grader imports."""
    used = reached(_ENTRANCES, lambda module: imports_of(module, kit, in_functions=True))
    needed = {source_file(module, kit) for module in used}

    def is_unused(name: str) -> bool:
        is_module = name.endswith(".py") and not name.endswith("/__init__.py")
        return name.startswith("autograder/") and is_module and name not in needed

    return {name: data for name, data in kit.items() if not is_unused(name)}


def require_whole_modules(modules: tuple[str, ...], games: Files) -> None:
    """Refuse a module that could not be imported, for want of one that students are not given."""
    library = _library(games)
    given = _given_modules(modules, library, bool(games))
    for module in sorted(given):
        if missing := sorted(imports_of(module, library) - given):
            raise KitError(
                f"Students would get {module}, which imports {', '.join(missing)}. That may hold "
                f"answers, so it is not given unless `modules` names it, in {SETTINGS}."
            )


def _library(games: Files | None) -> Files:
    library = installed_gamelib()
    if games:
        library = {name: data for name, data in library.items() if not is_game(name)} | games
    return {f"gamelib/{name}": data for name, data in library.items()}


def _given_modules(modules: tuple[str, ...], library: Files, uses_games: bool) -> set[str]:
    for module in modules:
        if not source_file(module, library):
            raise KitError(
                f"`modules` names {module!r}, which is not a module of gamelib. "
                "To give students a module of your own, put its file in the assignment's folder."
            )

    def harmless_imports(module: str) -> set[str]:
        return {
            imported
            for imported in imports_of(module, library)
            if any(fnmatchcase(imported, pattern) for pattern in _HOLD_NO_ANSWER)
        }

    wanted = [*modules, *_FOR_BOARDS] if uses_games or modules else []
    return reached([*_FOR_CHECKS, *wanted], harmless_imports)


def _files_of(module: str, library: Files) -> Files:
    """A package's __init__, or a module with its styles and scripts."""
    stem = module.replace(".", "/")
    own = (f"{stem}.", f"{stem}/__init__.py")
    return {name: data for name, data in library.items() if name.startswith(own)}


def package_folders() -> list[Path]:
    return [Path(file).resolve().parent for file in (gamelib.__file__, __file__)]


def shipped_notebooks() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = package_folders()[1]
    return (
        package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    )


def shipped_assignments(names: Collection[str] | None = None) -> list[Path]:
    """Those with these names, or all."""
    folders = sorted(path.parent for path in shipped_notebooks().glob(f"*/{SETTINGS}"))
    ours = {folder.name: folder for folder in folders}
    for name in names or ():
        if name not in ours:
            known = ", ".join(ours)
            raise KitError(f"{name!r} is not one of our assignments. Choose from: {known}")
    return [folder for name, folder in ours.items() if names is None or name in names]


def answers_in_the_kit() -> list[Path]:
    """The reference and the model answers. In a checkout, the notebooks are beside the packages."""
    packages = package_folders()
    notebooks = packages[0].parent / "notebooks"
    return [*packages, notebooks] if (notebooks / "bounty").is_dir() else packages


@cache
def code_digest() -> str:
    """Changes whenever the kit does, and with it perhaps the marks."""
    return digest({
        path.relative_to(folder.parent).as_posix(): path.read_bytes().replace(b"\r\n", b"\n")
        for folder in package_folders()
        for path in folder.rglob("*.py")
        if "notebooks" not in path.relative_to(folder).parts
    })  # fmt: skip
