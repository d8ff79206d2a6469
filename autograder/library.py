"""The games of `gamelib`, as an assignment had them when it was released.

Suites draw their cases and their expected values from the games, so a newer kit's would move marks.
Each assignment that uses them therefore keeps its own copy, which only `upgrade` replaces.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import gamelib

from .checks.assignment.settings import HIDDEN
from .files import Files, read_folder, replace_folder, walk, with_plain_newlines, write_files

KEPT = "gamelib-as-released"  # in the hidden folder, since it holds the reference
MARKER = "GENERATED.txt"
# What the checks themselves are built on. It goes with them, and is no part of any game.
MACHINERY = ("guard", "timelimit", "browser_timer", "svg")

_CODE = (".py", ".ipynb", ".toml")
_NOTE = b"The games that this assignment's checks use, whichever kit is installed. Keep it.\n"
_in_use: list[Files] = []


def is_game(name: str) -> bool:
    """Of a file or a module, named from inside `gamelib`."""
    return name.partition(".")[0] not in ("__init__", "py", *MACHINERY)


def installed_gamelib() -> Files:
    return with_plain_newlines(read_folder(Path(gamelib.__file__).parent, ["*.pyc"]))


def installed_games() -> Files:
    return {name: data for name, data in installed_gamelib().items() if is_game(name)}


def games_of(source: Path) -> Files:
    """Those that the assignment in this folder is marked with. None, if it does not use them."""
    if kept := read_folder(source / HIDDEN / KEPT, [MARKER, "*.pyc"]):
        return with_plain_newlines(kept)
    return installed_games() if b"gamelib" in own_code(source) else {}


def own_code(source: Path) -> bytes:
    """The instructor's code and settings, as one text to search."""
    paths = walk(source, ["gamelib", "autograder"])
    return b"\n".join(path.read_bytes() for path in paths if path.suffix in _CODE)


def keep_games(source: Path, games: Files) -> None:
    folder = source / HIDDEN / KEPT
    if games and with_plain_newlines(read_folder(folder, [MARKER, "*.pyc"])) != games:
        replace_folder(folder, games | {MARKER: _NOTE})


@contextmanager
def using_games(games: Files) -> Iterator[None]:
    """Inside the block, this process imports these games in place of the installed ones."""
    if not games or games == (_in_use[-1] if _in_use else installed_games()):
        yield
        return
    with TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True) as folder:
        write_files(Path(folder), games)
        before = _exchange_games({})
        gamelib.__path__.insert(0, folder)
        _in_use.append(games)
        try:
            yield
        finally:
            _in_use.pop()
            gamelib.__path__.remove(folder)
            _exchange_games(before)


def _exchange_games(modules: dict[str, ModuleType]) -> dict[str, ModuleType]:
    """Put these in place of the games that are loaded, and return those."""
    inside = [name.removeprefix("gamelib.") for name in sys.modules if name.startswith("gamelib.")]
    loaded = {name: sys.modules.pop(f"gamelib.{name}") for name in inside if is_game(name)}
    for name in loaded:
        vars(gamelib).pop(name, None)
    for name, module in modules.items():
        sys.modules[f"gamelib.{name}"] = module
        if "." not in name:
            setattr(gamelib, name, module)
    return loaded
