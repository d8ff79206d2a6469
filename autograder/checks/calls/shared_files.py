"""A check and the student's code each have a working folder. Keep the two in step, file by file."""

import os
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.checks.assignment.settings import HIDDEN

from .standins import Refusal

MOST_BYTES, MOST_FILES = 20_000_000, 1_000
_FOLDER = "/"  # in place of a file's contents, which are in base 64
_NOT_SHARED = (HIDDEN, "autograder", "gamelib", "__pycache__")

Changes = dict[str, str | None]  # by relative path. None where there is nothing


def is_shared(name: str) -> bool:
    """Code is not, nor is anything of a suite's or of a tool's."""
    path = PurePosixPath(name.lower())
    odd = path.is_absolute() or any(letter in name for letter in "\\:\0") or not path.parts
    own = any(part.startswith(".") or part in _NOT_SHARED for part in path.parts)
    return not (odd or own or path.suffix in (".py", ".pyc", ".ipynb"))


class SharedFiles:
    def __init__(self, folder: str) -> None:
        self._folder = os.path.join(folder, "")
        self._originals: Changes = {}
        self._last_seen: Changes = {}

    def name_of(self, path: str) -> str | None:
        name = path.removeprefix(self._folder).replace(os.sep, "/")
        return name if path.startswith(self._folder) and is_shared(name) else None

    def names(self, inside: str = "") -> Iterator[str]:
        """Of the files that are there, with each folder before what is in it."""
        with suppress(OSError), os.scandir(self._folder + inside) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if is_shared(name := inside + entry.name) and not entry.is_symlink():
                    yield name
                    yield from self.names(f"{name}/") if entry.is_dir() else ()

    def read_all(self, names: list[str]) -> Changes:
        """Those that fit the limits."""
        found, room = {}, MOST_BYTES
        for name in names[:MOST_FILES]:
            with suppress(OSError):
                if (size := os.path.getsize(self._folder + name)) <= room:
                    found[name], room = self._read(name), room - size
        return found

    def will_change(self, path: str) -> None:
        if (name := self.name_of(path)) and name not in self._originals:
            with suppress(OSError):
                self._originals[name] = self._last_seen[name] = self._read(name)

    def changes(self) -> Changes:
        if not self._last_seen:
            return {}
        now = self.read_all(list(self._last_seen)) | self._gone()
        changed = {name: now[name] for name in now if now[name] != self._last_seen[name]}
        if len(now) < len(self._last_seen):
            raise Refusal(f"A check can share {MOST_FILES:,} files, and {MOST_BYTES:,} bytes.")
        self._last_seen = now
        return changed

    def _gone(self) -> Changes:
        return {name: None for name in self._last_seen if not os.path.exists(self._folder + name)}

    def apply(self, changes: Changes) -> None:
        for name in filter(is_shared, changes):
            self.will_change(os.path.normpath(self._folder + name))
            self._last_seen[name] = changes[name]
        self._write({name: changes[name] for name in filter(is_shared, changes)})

    def undo(self) -> None:
        self._write(self._originals)
        self._originals, self._last_seen = {}, {}

    def _read(self, name: str) -> str | None:
        path = Path(self._folder + name)
        if path.is_file():
            return b64encode(path.read_bytes()).decode()
        return _FOLDER if path.is_dir() else None

    def _write(self, changes: Changes) -> None:
        for name in sorted(changes, reverse=True):  # what is in a folder goes before it does
            path, wanted = Path(self._folder + name), changes[name]
            if self._read(name) == wanted:
                continue
            if wanted is None:
                with suppress(OSError):  # a folder may hold something that is not ours to remove
                    path.rmdir() if path.is_dir() else path.unlink()
            elif wanted == _FOLDER:
                path.mkdir(parents=True, exist_ok=True)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b64decode(wanted))
