"""The library files that an assignment's students are given. Only absence protects the rest."""

from pathlib import Path

from autograder.checks.assignment import Assignment, KitError
from autograder.engine.job import Files, package_folders

PACKAGES = ("gamelib", "autograder")
MARKER = "GENERATED.txt"

_ALWAYS = ["guard", "timelimit", "svg", "views", "views.svg", "views.panel"]
# What has been split off a module that an assignment.toml may name.
_PARTS = {
    "gamelib.tsuro.board": ["tsuro.geometry"],
    "gamelib.tsuro.notation": ["tsuro.geometry"],
    "gamelib.tsuro.tiles": ["tsuro.picture"],
    "gamelib.views.bounty": ["bounty.picture", "bounty.levels", "bounty.bounties"],
    "gamelib.views.tsuro": ["tsuro.picture"],
}
_MARKER_TEXT = b"Copied here by `autograder release`, which replaces this folder each time.\n"

REQUIREMENTS = b"""\
anywidget>=0.9
ipywidgets>=8.1
jupyterlab>=4.2
pytest>=8.4,<10
"""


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


def kit_files(modules: tuple[str, ...]) -> Files:
    gamelib, autograder = package_folders()
    checks = [path for path in (autograder / "checks").iterdir() if path.suffix in (".py", ".css")]
    paths = [gamelib / "__init__.py", autograder / "__init__.py", *checks]
    parts = [*_ALWAYS, *(part for module in modules for part in _PARTS.get(module, ()))]
    for module in [*(f"gamelib.{part}" for part in parts), *modules]:
        paths += _files_of(module, gamelib)
    files = {path.relative_to(gamelib.parent).as_posix(): path.read_bytes() for path in paths}
    for name in list(files):  # a package's own __init__ would import what is not given
        files.setdefault(f"{name.rpartition('/')[0]}/__init__.py", b"")
    return files | {f"{package}/{MARKER}": _MARKER_TEXT for package in PACKAGES}


def _files_of(module: str, gamelib: Path) -> list[Path]:
    package, *parts = module.split(".")
    path = gamelib.joinpath(*parts)
    if package == "gamelib" and all(part.isidentifier() for part in parts):
        if path.is_dir():
            return [path / "__init__.py"]
        if path.with_suffix(".py").exists():
            return sorted(path.parent.glob(f"{path.name}.*"))
    raise KitError(
        f"`modules` names {module!r}, which is not a module of gamelib. "
        "To give students a module of your own, put its file in the assignment's folder."
    )
