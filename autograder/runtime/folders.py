"""A worker's own folders: where a notebook runs, and what is kept of the files that it writes."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from autograder.files import Files, move, remove_folder

MOST_KEPT_BYTES, MOST_KEPT_FILES = 50 * 2**20, 1_000


class Folders:
    def __init__(self, root: Path, work: str) -> None:
        self.root, self.work = root, root / work
        self.home, self.temporary, self.shared_memory = root / "home", root / "tmp", root / "shm"
        self.kit, self.private = root / "kit", root / "private"
        self.writable = [self.work, self.home, self.temporary, self.shared_memory]

    def create(self) -> None:
        self.root.chmod(0o711)  # student code may run as another user
        self.private.mkdir(0o700)
        for folder in self.writable:
            folder.mkdir(0o700, parents=True)

    def empty(self) -> None:
        """Whatever was done to them. The folders themselves stay, since Landlock knows them."""
        for folder in self.writable:
            folder.chmod(0o700)
            if os.listdir(folder):
                self.discard(self.set_aside(folder))

    def set_aside(self, folder: Path) -> Path:
        """Move a folder's contents to where student code cannot reach them."""
        folder.chmod(0o700)
        aside = Path(tempfile.mkdtemp(dir=self.root))
        for entry in folder.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                entry.chmod(entry.stat().st_mode | 0o700)
            move(entry, aside / entry.name)
        return aside

    @staticmethod
    def discard(folder: Path) -> None:
        with suppress(RecursionError):
            remove_folder(folder)

    def is_full(self) -> bool:
        return shutil.disk_usage(self.root).free < 2**20


def copy_contents(source: Path, target: Path) -> None:
    """With their modes and times. A link stays a link, and a pipe or socket is left out."""

    def unusable(folder: str, names: list[str]) -> list[str]:
        paths = {name: Path(folder, name) for name in names}
        return [
            name
            for name, path in paths.items()
            if not path.is_symlink()
            and not ((path.is_file() or path.is_dir()) and os.access(path, os.R_OK))
        ]

    shutil.copytree(source, target, symlinks=True, ignore=unusable, dirs_exist_ok=True)


def _ordinary_files(folder: Path) -> Iterator[tuple[str, Path, int]]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for path in (Path(parent, name) for name in sorted(names)):
            with suppress(OSError):
                if stat.S_ISREG((status := path.lstat()).st_mode):
                    yield path.relative_to(folder).as_posix(), path, status.st_size


class Written(NamedTuple):
    kept: Files
    past_the_limit: list[str]


def written_in(folder: Path, given: Files) -> Written:
    """The files that differ from those given."""
    written, room = Written({}, []), MOST_KEPT_BYTES
    for name, path, size in _ordinary_files(folder):
        if name.endswith(".ipynb"):
            continue
        with suppress(OSError):
            if name in given and size == len(given[name]) and path.read_bytes() == given[name]:
                continue
            if size > room or len(written.kept) == MOST_KEPT_FILES:
                written.past_the_limit.append(name)
            else:
                written.kept[name] = path.read_bytes()
                room -= size
    return written
