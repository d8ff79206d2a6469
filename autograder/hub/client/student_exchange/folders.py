"""A student's folder for one assignment: unpacking into it, and packing what is in it."""

import io
import os
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from .service import Declined

FEEDBACK = "feedback"
_NEVER_WORK = [".ipynb_checkpoints", "__pycache__", "*.pyc", ".git", ".*_cache", ".hypothesis"]


def is_fetched(folder: Path) -> bool:
    """A group's member may have feedback on work that they never fetched."""
    return any(path.name != FEEDBACK for path in folder.glob("*"))


def unpack(archive: bytes, folder: Path) -> None:
    """Add the files that the folder lacks. One that is there is never touched."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Unpacked aside first, so that a damaged zip or a full disk leaves no half of an assignment.
    with TemporaryDirectory(dir=folder.parent, prefix=".fetching-") as scratch:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            for member in files.infolist():
                path = files.extract(member, scratch)  # which keeps it inside
                if member.external_attr >> 16 & 0o100:
                    os.chmod(path, os.stat(path).st_mode | 0o100)
        _move_missing(Path(scratch, folder.name), folder)


def _move_missing(new: Path, place: Path) -> None:
    if not os.path.lexists(place):
        new.rename(place)
    elif new.is_dir() and place.is_dir():
        for path in list(new.iterdir()):
            _move_missing(path, place / path.name)


def pack(folder: Path) -> bytes:
    if not is_fetched(folder):
        raise Declined(f"Nothing was handed in, since there is no work in {folder}.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in _work(folder, folder):
            archive.write(path, path.relative_to(folder))
    return buffer.getvalue()


def _work(folder: Path, top: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path == top / FEEDBACK or any(fnmatch(path.name, name) for name in _NEVER_WORK):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or _is_software(path)):
            yield from _work(path, top)


def _is_software(folder: Path) -> bool:
    """The release's copy of the checks or the games, or a virtual environment."""
    is_the_kits = folder.name in ("autograder", "gamelib") and (folder / "GENERATED.txt").exists()
    return is_the_kits or (folder / "pyvenv.cfg").exists()
