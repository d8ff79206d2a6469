"""What an upload may be. One that is past a limit is refused whole, so no file is lost unseen."""

import io
import math
import re
import stat
import zipfile
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import translate
from pathlib import PurePosixPath

from autograder.cells import is_notebook
from autograder.files import JUNK, Files

MOST_MB, MOST_UNPACKED_MB, MOST_FILES, MOST_A_MINUTE = 25, 100, 1000, 10

_DAMAGED = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError)
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks the others without limit
_LISTED = b"PK\x01\x02"  # begins each line of a zip's table of contents
_JUNK = re.compile("|".join(map(translate, (*JUNK, "Icon\r"))))  # the last is macOS's
_PATH_BYTES = 240


class Denial(Exception):
    """An HTTP status, and words for whoever asked."""

    def __init__(self, status: int, words: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(words)
        self.status, self.headers = status, headers or {}


def too_large(what: str) -> Denial:
    return Denial(413, f"Nothing was handed in. {what} Remove what is not needed, and try again.")


def _too_many() -> Denial:
    return too_large(f"A hand-in may have {MOST_FILES:,} files.")


def _unusable(why: str) -> Denial:
    return Denial(400, f"Nothing was handed in. {why}")


class UploadRate:
    """Each person's uploads in the last minute. Those that it refuses do not count."""

    def __init__(self) -> None:
        self._times: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MOST_A_MINUTE))

    def count(self, who: str, now: float) -> None:
        times = self._times[who]
        if len(times) == MOST_A_MINUTE and (wait := math.ceil(times[0] + 60 - now)) > 0:
            words = f"Nothing was handed in. The limit is {MOST_A_MINUTE} uploads a minute."
            raise Denial(429, f"{words} Try again in {wait} s.", {"Retry-After": str(wait)})
        times.append(now)


def unzipped(data: bytes) -> list[tuple[str, bytes]]:
    if data.count(_LISTED) > 20 * MOST_FILES:  # even to list so many would take seconds
        raise _too_many()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [m for m in archive.infolist() if _is_work(_name_of(m))]
            if len(members) > MOST_FILES:
                raise _too_many()
            if sum(member.compress_size for member in members) > len(data):
                raise zipfile.BadZipFile  # they overlap, so the same bytes would be read often
            # A member can lie about its size, but no more is read than it claims.
            if sum(member.file_size for member in members) > MOST_UNPACKED_MB * 2**20:
                raise too_large(f"A hand-in may have {MOST_UNPACKED_MB} MB when it is unpacked.")
            return [(_name_of(member), _content(archive, member)) for member in members]
    except _DAMAGED:
        raise _unusable("That is not a whole zip file, or it needs a password.") from None


def _name_of(member: zipfile.ZipInfo) -> str:
    name = member.filename.replace("\\", "/")
    with suppress(UnicodeError):  # many programs write UTF-8 without saying so
        return name if member.flag_bits & 0x800 else name.encode("cp437").decode()
    return name


def _is_work(name: str) -> bool:
    """Only so much of a name is read as a path may have, since a zip can hold millions of parts."""
    is_junk = any(map(_JUNK.match, set(name[:_PATH_BYTES].split("/"))))
    return not (is_junk or name.endswith("/"))


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if stat.S_ISLNK(member.external_attr >> 16):
        raise _unusable(f"{_name_of(member)!r} is a link. Put a copy of the file in its place.")
    if member.compress_type not in _BOUNDED:
        raise _unusable("The zip is compressed in an unusual way. Make it with Deflate.")
    with archive.open(member) as file:
        return file.read(member.file_size + 1)


def checked_files(uploaded: Iterable[tuple[str, bytes]], assignment: str) -> Files:
    """By their paths inside the assignment's folder, whether or not that was zipped with them."""
    files: Files = {}
    for name, content in uploaded:
        if files.setdefault(_checked_path(name), content) != content:
            raise _unusable(f"Two different files are called {name!r}.")
        if len(files) > MOST_FILES:
            raise _too_many()
    if not files:
        raise _unusable("There was no file in the upload.")
    folders = {str(folder) for name in files for folder in PurePosixPath(name).parents}
    if both := folders & files.keys():
        raise _unusable(f"{min(both)!r} is both a file and a folder.")
    if not any(content.strip() for name, content in files.items() if _can_be_graded(name)):
        # It would take the place of their last hand-in, and earn nothing.
        raise _unusable(
            "The upload has no notebook or .py file with anything in it. A PDF cannot be graded, "
            "and a zip is opened only if it is the whole upload and is not inside another."
        )
    if all(name.startswith(f"{assignment}/") for name in files):
        return {name.partition("/")[2]: content for name, content in files.items()}
    return files


def _can_be_graded(name: str) -> bool:
    return is_notebook(name) or name.lower().endswith(".py")


def _checked_path(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or re.match("[A-Za-z]:", str(path)):
        raise _unusable(f"The path {name[:80]!r} leads out of the assignment's folder.")
    is_odd = not path.parts or re.search(r"[\x00-\x1f\ud800-\udfff]", name)
    if is_odd or len(name.encode()) > _PATH_BYTES:
        raise _unusable(f"The name {name[:80]!r} is too long, or no file can have it.")
    return str(path)
