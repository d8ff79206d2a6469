"""A student's folder for one assignment: unpacking into it, and packing what is in it."""

import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from .service import NotDone

FEEDBACK = "feedback"
# The digests of the release's large files, as `sha256sum` writes them. The grader has those files,
# and a data set could take every hand-in past the limit.
_GIVEN, _LARGE = ".given.sha256", 2**20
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
        new = Path(scratch, folder.name)
        if lines := [_digest_line(path, new) for path in _work(new, new) if _is_data(path)]:
            (new / _GIVEN).write_bytes(b"\n".join(lines))
        _move_missing(new, folder)


def _is_data(path: Path) -> bool:
    return path.suffix not in (".ipynb", ".py") and path.stat().st_size > _LARGE


def _digest_line(path: Path, top: Path) -> bytes:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return os.fsencode(f"{digest}  {path.relative_to(top).as_posix()}")


def _move_missing(new: Path, place: Path) -> None:
    if not os.path.lexists(place):
        new.rename(place)
    elif new.is_dir() and place.is_dir():
        for path in list(new.iterdir()):
            _move_missing(path, place / path.name)


def pack(folder: Path) -> bytes:
    if not is_fetched(folder):
        raise NotDone(f"Nothing was handed in, since there is no work in {folder}.")
    given = (folder / _GIVEN).read_bytes().splitlines() if (folder / _GIVEN).is_file() else []
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in _work(folder, folder):
            if not (_is_data(path) and _digest_line(path, folder) in given):
                archive.write(path, path.relative_to(folder))
    return buffer.getvalue()


def _work(folder: Path, top: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        is_ours = path in (top / FEEDBACK, top / _GIVEN)
        if is_ours or any(fnmatch(path.name, name) for name in _NEVER_WORK):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or _is_software(path)):
            yield from _work(path, top)


def _is_software(folder: Path) -> bool:
    """The release's copy of the checks or the games, or a virtual environment."""
    is_the_kits = folder.name in ("autograder", "gamelib") and (folder / "GENERATED.txt").exists()
    return is_the_kits or (folder / "pyvenv.cfg").exists()
