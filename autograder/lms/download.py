"""Read a download, zipped or not, into memory and within limits. No path in it is ever used."""

import io
import math
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import IO

from autograder.cells import is_notebook
from autograder.errors import KitError
from autograder.files import JUNK, Files, walk
from autograder.submissions import checkpoints

MOST_FILES, MOST_BYTES, MOST_FILE_BYTES, MOST_NESTING = 100_000, 2 * 2**30, 200 * 2**20, 3

_DAMAGED = (zipfile.BadZipFile, zlib.error, RuntimeError, NotImplementedError, EOFError, ValueError)


class Download:
    """A zip inside is opened as if it were a folder of that name."""

    def __init__(self, path: Path, fetched: Files | None = None) -> None:
        """With `fetched`, the files are those, and `path` only names where they came from."""
        self.path = path
        self.files: Files = {}
        self.refused: list[tuple[str, str]] = []
        self._checkpoints: Files = {}
        self._count = self._bytes = 0
        if fetched is None:
            self._read(path)
        for name, content in sorted((fetched or {}).items()):
            self._allow([(name, len(content))])
            self._add(name, content, 1)
        self.refused += self._fuller_checkpoints()

    def _read(self, path: Path) -> None:
        if path.is_dir():
            paths = sorted([*walk(path, []), *_checkpoints_in(path)])
            self._allow([(str(file), os.lstat(file).st_size) for file in paths])
            for file in paths:
                name = file.relative_to(path).as_posix()
                if file.is_symlink() or not file.is_file():
                    self.refused.append((name, "it is not an ordinary file"))
                else:
                    self._add(name, file.read_bytes(), 1)
            return
        if is_notebook(path.name):
            self._allow([(path.name, path.stat().st_size)])
            self._add(path.name, path.read_bytes(), 1)
            return
        try:
            with path.open("rb") as source:
                self._unzip(source, "", 1)
        except _DAMAGED:
            raise KitError(
                f"{path} is not a whole zip file. Download it again, or give a folder."
                if path.suffix.lower() == ".zip"
                else f"{path} is not a zip, a folder or a notebook. A class list goes in --roster."
            ) from None

    def _allow(self, sizes: list[tuple[str, int]]) -> None:
        self._count += len(sizes)
        self._bytes += sum(size for _, size in sizes)
        largest, size = max(sizes, key=lambda pair: pair[1], default=("", 0))
        megabytes = f"{math.ceil(size / 2**20):,} MB"
        if size > MOST_FILE_BYTES:
            why = f"{largest} has {megabytes}, and one file may have 200 MB"
        elif self._bytes > MOST_BYTES:
            why = f"it unpacks to more than 2 GB, of which {largest} has {megabytes}"
        elif self._count > MOST_FILES:
            why = f"it has more than {MOST_FILES:,} files"
        else:
            return
        raise KitError(
            f"The download is past a limit: {why}. Nothing was written. "
            "Remove what is too large, or import it in parts."
        )

    def _unzip(self, source: IO[bytes], prefix: str, depth: int) -> None:
        with zipfile.ZipFile(source) as archive:
            # A member can lie about its size, but zipfile reads no more than it claims.
            self._allow([(prefix + _name_of(m), m.file_size) for m in archive.infolist()])
            for member in archive.infolist():
                name = _name_of(member)
                parts = [part for part in name.split("/") if part not in ("", ".")]
                is_junk = any(fnmatch(part, junk) for part in parts for junk in JUNK)
                if name.endswith("/") or (is_junk and not checkpoints.is_checkpoint(name)):
                    continue
                if ".." in parts or re.match(r"/|[A-Za-z]:", name) or not parts:
                    self.refused.append((prefix + name, "its path leads out of the download"))
                elif stat.S_ISLNK(member.external_attr >> 16):
                    self.refused.append((prefix + name, "it is a link"))
                else:
                    try:
                        with archive.open(member) as file:
                            content = file.read(member.file_size + 1)
                    except (*_DAMAGED, OSError):
                        self.refused.append((prefix + name, "it is damaged, or needs a password"))
                    else:
                        self._add(prefix + "/".join(parts), content, depth)

    def _add(self, name: str, content: bytes, depth: int) -> None:
        name = unicodedata.normalize("NFC", name.encode(errors="replace").decode())
        if checkpoints.is_checkpoint(name):
            self._checkpoints[name] = content
        elif name.lower().endswith(".zip") and depth >= MOST_NESTING:
            self.refused.append((name, f"zips are opened only {MOST_NESTING} deep"))
        elif name.lower().endswith(".zip"):
            try:
                self._unzip(io.BytesIO(content), f"{name}/", depth + 1)
            except _DAMAGED:
                self.files[name] = content  # so that its owner shows as unreadable, not as missing
        elif self.files.setdefault(name, content) != content:
            self.refused.append((name, "the download holds two different files of this name"))

    def _fuller_checkpoints(self) -> list[tuple[str, str]]:
        """No checkpoint is imported, but a person must hear of one that has the only answer."""
        notebooks = defaultdict(list)
        for name in filter(is_notebook, self.files):
            notebooks[PurePosixPath(name).parent].append(self.files[name])
        return [
            (name, "it is a checkpoint, with an answer that the notebook itself lacks")
            for name, content in self._checkpoints.items()
            if checkpoints.answers_more(content, notebooks[PurePosixPath(name).parent.parent])
        ]


def _checkpoints_in(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.glob(f"**/{checkpoints.FOLDER}/*")
        if checkpoints.is_checkpoint(path.relative_to(folder).as_posix())
        and not path.parent.is_symlink()
    ]


def _name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & 0x800:  # many programs write UTF-8 without saying so
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return name.replace("\\", "/")
