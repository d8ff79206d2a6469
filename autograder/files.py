"""Files as bytes: decoding, digests, whole writes, and zips."""

import codecs
import errno
import hashlib
import io
import json
import os
import re
import shutil
import sys
import time
import unicodedata
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import translate
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

Files = dict[str, bytes]  # by relative path, with forward slashes
Json = dict[str, Any]  # an object in a format that is someone else's

JUNK = ("__MACOSX", ".ipynb_checkpoints", "__pycache__", ".DS_Store", "._*", ".git", ".venv")

_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)")
_CODE = (".py", ".toml", ".ipynb", ".css", ".js", "README.txt", "requirements.txt")


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as windows", _as_windows)


def decode(data: bytes) -> str:
    """A file that a person saved. A byte that is not Unicode is Windows's, as Excel writes it."""
    return data.decode(json.detect_encoding(data), "as windows")


def digest(files: Files) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name!a} {len(content)} ".encode())
        total.update(content)
    return total.hexdigest()


def with_plain_newlines(files: Files) -> Files:
    """Code means the same with Windows's line endings. Data may not, and is left alone."""
    return {
        name: data.replace(b"\r\n", b"\n") if name.endswith(_CODE) and b"\0" not in data else data
        for name, data in files.items()
    }


def is_device(name: str) -> bool:
    """Whether Windows takes a file of this name, such as aux.py, for a device."""
    return bool(_DEVICE.match(name))


def storable(name: str) -> str:
    """The nearest name that this system can give a file. Windows drops a last dot or space."""
    if sys.platform != "win32":
        return name
    return "_" * is_device(name) + re.sub(r"[. ]$", "_", name)


def _on_disk(name: str) -> str:
    """Equal for two names that this system's usual disk takes for one."""
    return name if sys.platform == "linux" else unicodedata.normalize("NFC", name).casefold()


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(translate(os.path.normcase(pattern)) for pattern in patterns))


def walk(folder: Path, ignore: list[str]) -> Iterator[Path]:
    unwanted = _any_of(*ignore, *JUNK)

    def wanted(name: str) -> bool:
        return not unwanted.match(os.path.normcase(name))

    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if wanted(name)]
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (Path(parent, name) for name in names + links if wanted(name))


def read_folder(folder: Path, ignore: list[str]) -> Files:
    """The instructor's own files, links followed."""
    files: Files = {}
    for path in walk(folder, ignore):
        name = path.relative_to(folder).as_posix()
        if sys.platform == "darwin":  # Finder splits é in two, which other systems would not find
            name = unicodedata.normalize("NFC", name)
        if path.is_dir():
            files |= {f"{name}/{inner}": data for inner, data in read_folder(path, ignore).items()}
        else:
            files[name] = path.read_bytes()
    return files


def executables(folder: Path, names: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in names if (folder / name).stat().st_mode & 0o100)


def move(source: Path, target: Path) -> None:
    """Windows refuses while a file is open, as each new one briefly is for a virus scanner."""
    rename = source.rename if source.is_dir() else source.replace
    if sys.platform != "win32":
        rename(target)
        return
    for pause in (0.05, 0.2, 0.5, 1, 0):
        with suppress(PermissionError):
            rename(target)
            return
        time.sleep(pause)
    why = "Windows denied access. It may be open in another program, or read-only"
    raise PermissionError(errno.EACCES, why, str(target if target.exists() else source))


def remove_folder(folder: Path) -> None:
    """As much of it as can be. Windows keeps read-only files, which stock nbgrader writes."""
    for parent, _, names in os.walk(folder) if sys.platform == "win32" else ():
        for path in (Path(parent, name) for name in names):
            with suppress(OSError):
                path.chmod(0o644)
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """Where to write a file, so that it arrives whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"._{path.name}.partial")
    try:
        yield partial
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, content: bytes | str) -> None:
    """Write a whole file or none of it."""
    with _whole(path) as partial:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )


def save_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        save(path, content)


def write_files(folder: Path, files: Files, executable: Collection[str] = ()) -> None:
    for parent in {(folder / name).parent for name in files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        path.write_bytes(content)
        if name in executable:
            path.chmod(0o755)


def replace_folder(folder: Path, files: Files, executable: Collection[str] = ()) -> None:
    """Fill a folder anew. The old one stays until the new one is complete."""
    fresh, old = _spares(folder)
    fresh.mkdir(parents=True)
    write_files(fresh, files, executable)
    _swap_in(fresh, folder, old)


def copy_folder(source: Path, folder: Path) -> None:
    """Likewise, with a copy of `source`. Its links stay links."""
    fresh, old = _spares(folder)
    shutil.copytree(source, fresh, symlinks=True)
    _swap_in(fresh, folder, old)


def _spares(folder: Path) -> tuple[Path, Path]:
    fresh, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    for spare in (fresh, old):
        remove_folder(spare)
    return fresh, old


def _swap_in(fresh: Path, folder: Path, old: Path) -> None:
    if folder.exists():
        move(folder, old)
    move(fresh, folder)
    remove_folder(old)


def zipped(files: Mapping[str, bytes | Path], executable: tuple[str, ...] = ()) -> bytes:
    """The same files always give the same zip. Paths are read one at a time."""
    _write_zip(buffer := io.BytesIO(), files, executable)
    return buffer.getvalue()


def save_zip(path: Path, files: Mapping[str, bytes | Path]) -> None:
    """Likewise, for one that is too large to hold in memory."""
    with _whole(path) as partial:
        _write_zip(partial, files, ())


def _write_zip(
    target: Path | io.BytesIO, files: Mapping[str, bytes | Path], executable: tuple[str, ...]
) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.create_system = 3  # Unix, as the mode is
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            data = content.read_bytes() if isinstance(content, Path) else content
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)


def overlaid(under: Files, over: Files) -> Files:
    """Both sets of files. One of `under` goes if it has the name of a file or folder of `over`."""
    ways = {name: _way_to(_on_disk(name)) for name in over | under}
    files = {ways[name][-1] for name in over}
    taken = {step for name in over for step in ways[name]}
    return over | {
        name: content
        for name, content in under.items()
        if ways[name][-1] not in taken and files.isdisjoint(ways[name])
    }


@lru_cache(maxsize=1024)
def _way_to(name: str) -> tuple[str, ...]:
    """The folders that hold a file, and then the file."""
    path = PurePosixPath(name)
    return (*map(str, path.parents), str(path))
