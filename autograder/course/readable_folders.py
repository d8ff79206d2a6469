"""The folders that an instructor lets confined notebooks read, and those that never may be."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autograder.errors import KitError
from autograder.files import digest
from autograder.kit import answers_in_the_kit

from .folder import CONFIG, Course

SETTING = "c.Autograder.readable_folders"
_STEPS = ("source", "source_with_tests", "release", "submitted", "autograded", "feedback")
_OURS = ("imports", "reports", "logs", "gradescope", "explore", ".git")
_SIGNS = (b"BEGIN SOLUTION", b"BEGIN HIDDEN TESTS")


def secrets_of(course: Course) -> list[Path]:
    """Where the course keeps solutions, marks and students' work."""
    steps = [course.root / getattr(course.folders, f"{step}_directory") for step in _STEPS]
    linked = [course.folder("source", name) for name in course.assignments()]
    exchange = course.app.config.Exchange.get("root", "/usr/local/share/nbgrader/exchange")
    gradebook = course.root / course.db_url.removeprefix("sqlite:///")
    paths = [*steps, *linked, *(course.root / name for name in _OURS), Path(exchange), gradebook]
    return list(dict.fromkeys(path.resolve() for path in paths))


def _named(course: Course) -> dict[str | Path, Path]:
    named = course.app.config.Autograder.get("readable_folders", [])
    named = [named] if isinstance(named, str | Path) else named
    if not isinstance(named, list | tuple) or not all(isinstance(n, str | Path) for n in named):
        raise KitError(f'In {CONFIG}, set {SETTING} to a list of folders, such as ["/srv/data"].')
    return {name: (course.root / Path(name).expanduser()).resolve() for name in named}


def named_folders(course: Course) -> tuple[str, ...]:
    """For `state_of`. They have not been searched for secrets, so give them to no student code."""
    return tuple(map(str, _named(course).values()))


def readable_folders(course: Course) -> list[Path]:
    folders = _named(course)
    for name, folder in folders.items():
        if not folder.exists():
            raise KitError(f"{SETTING} names {name}, but there is no {folder}. Correct {CONFIG}.")
        for secret in _secrets_in(folder, course):
            raise KitError(
                f"{SETTING} names {name}, which would show students' code solutions or marks: "
                f"{secret}. Move the data to a folder of its own, and name that."
            )
    return list(folders.values())


def _secrets_in(folder: Path, course: Course) -> Iterator[Path]:
    for secret in [*secrets_of(course), *answers_in_the_kit()]:
        if secret.is_relative_to(folder) or folder.is_relative_to(secret):
            yield secret
    for path in files_in(folder):  # another course, last year's, or a copy
        if path.name in ("gradebook.db", "bugs.toml") or path.name.endswith("-marks.csv"):
            yield path
        elif path.suffix in (".ipynb", ".py"):
            with suppress(OSError):
                if any(sign in path.read_bytes() for sign in _SIGNS):
                    yield path


def files_in(folder: Path) -> Iterator[Path]:
    """Links are not followed, since confinement judges what they lead to."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    yield from (p for p in [folder, *paths] if p.is_file() and not p.is_symlink())


def state_of(folders: tuple[str, ...]) -> list[tuple[str, int, int]]:
    """Changes when the data in these folders does, and with it perhaps the marks."""
    paths = sorted(path for folder in folders for path in files_in(Path(folder)))
    return [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def surroundings_digest(course: Course, name: str) -> str:
    """Of the readable folders, and the settings that can move a mark. It needs no nbconvert."""
    config = course.app.config
    editable = config.Autograde.get("exclude_overwriting", {})
    parts = (
        state_of(named_folders(course)),
        [config[step].get("timeout") for step in ("Execute", "ExecutePreprocessor")],
        [config.IgnorePattern.get(option) for option in ("enabled", "pattern")],
        editable.get(name) if isinstance(editable, dict) else editable,
    )
    return digest({name: ascii(parts).encode()})
