"""The kit's own files: where they are, and which students get. Only absence protects the rest."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

import gamelib

from .checks.assignment.settings import SETTINGS
from .errors import KitError
from .files import Files, digest, with_plain_newlines
from .library import MARKER, installed_gamelib, is_game

PACKAGES = ("gamelib", "autograder")

_GROUND = ["__init__", "errors", "files", "stored", "cells"]
_ALWAYS = ["guard", "timelimit", "browser_timer", "svg", "views", "views.svg"]
_ALWAYS += ["views.panel", "views.current", "views.still"]
# What has been split off a module that an assignment.toml may name.
_PARTS = {
    "gamelib.bounty.game": ["bounty.rules"],
    "gamelib.bounty.levels": ["bounty.rules"],
    "gamelib.tsuro.board": ["tsuro.geometry"],
    "gamelib.tsuro.notation": ["tsuro.geometry"],
    "gamelib.tsuro.referee": ["tsuro.fouls"],
    "gamelib.tsuro.tiles": ["tsuro.picture"],
    "gamelib.views.bounty": ["bounty.picture", "bounty.levels", "bounty.bounties", "bounty.rules"],
    "gamelib.views.case_builder": ["views.tsuro_flaws"],
    "gamelib.views.tsuro": ["tsuro.picture"],
    "gamelib.views.tsuro_board": ["views.tsuro_hand"],
}
_MARKER_TEXT = b"Copied here by `autograder release`, which replaces it each time. Format 2.\n"


def kit_files(modules: tuple[str, ...], games: Files | None = None) -> Files:
    """`games` are the assignment's own, if it has any."""
    autograder = package_folders()[1]
    checks = [
        path for kind in ("py", "css", "js") for path in autograder.glob(f"checks/**/*.{kind}")
    ]
    paths = [*(autograder / f"{name}.py" for name in _GROUND), *checks]
    files = {path.relative_to(autograder.parent).as_posix(): path.read_bytes() for path in paths}
    library = installed_gamelib()
    if games:
        library = {name: data for name, data in library.items() if not is_game(name)} | games
    library = {f"gamelib/{name}": data for name, data in library.items()}
    for module in modules:
        if not _files_of(module, library):
            raise KitError(
                f"`modules` names {module!r}, which is not a module of gamelib. "
                "To give students a module of your own, put its file in the assignment's folder."
            )
    parts = [*_ALWAYS, *(part for module in modules for part in _PARTS.get(module, ()))]
    for module in ["gamelib", *(f"gamelib.{part}" for part in parts), *modules]:
        files |= _files_of(module, library)
    for name in list(files):  # a package's own __init__ would import what is not given
        files.setdefault(f"{name.rpartition('/')[0]}/__init__.py", b"")
    files = with_plain_newlines(files)
    return files | {f"{package}/{MARKER}": _MARKER_TEXT for package in PACKAGES}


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
    for name in sorted(set(names or ()) - ours.keys()):
        raise KitError(f"{name!r} is not one of our assignments. Choose from: {', '.join(ours)}")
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
