"""Files as bytes: decoding, digests, whole writes, and zips."""

import codecs
import hashlib
import io
import json
import os
import shutil
import zipfile
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

Files = dict[str, bytes]  # by relative path, with forward slashes
Json = dict[str, Any]  # an object in a format that is someone else's

JUNK = ("__MACOSX", ".ipynb_checkpoints", "__pycache__", ".DS_Store", "._*", ".git", ".venv")


def _as_windows(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("as windows", _as_windows)


def decode(data: bytes) -> str:
    """A file that a person saved. A byte that is not Unicode is Windows's, as Excel writes it."""
    return data.decode(json.detect_encoding(data), "as windows")


def digest(files: Files) -> str:
    total = hashlib.sha256()
    for name, content in sorted(files.items()):
        total.update(f"{name!a} {len(content)} ".encode() + content)
    return total.hexdigest()


def walk(folder: Path, ignore: list[str]) -> Iterator[Path]:
    patterns = [*ignore, *JUNK]

    def wanted(name: str) -> bool:
        return not any(fnmatch(name, pattern) for pattern in patterns)

    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if wanted(name)]
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (Path(parent, name) for name in names + links if wanted(name))


def read_folder(folder: Path, ignore: list[str]) -> Files:
    """The instructor's own files, links followed."""
    files: Files = {}
    for path in walk(folder, ignore):
        name = path.relative_to(folder).as_posix()
        if path.is_dir():
            files |= {f"{name}/{inner}": data for inner, data in read_folder(path, ignore).items()}
        else:
            files[name] = path.read_bytes()
    return files


def executables(folder: Path, names: Iterable[str]) -> frozenset[str]:
    return frozenset(name for name in names if (folder / name).stat().st_mode & 0o100)


def save(path: Path, content: bytes | str) -> None:
    """Write a whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"._{path.name}.partial")
    try:
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def save_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        save(path, content)


def write_files(folder: Path, files: Files, executable: Collection[str] = ()) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if name in executable:
            path.chmod(0o755)


def replace_folder(folder: Path, files: Files, executable: Collection[str] = ()) -> None:
    """Fill a folder anew. The old one stays until the new one is complete."""
    fresh, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    for spare in (fresh, old):
        shutil.rmtree(spare, ignore_errors=True)
    fresh.mkdir(parents=True)
    write_files(fresh, files, executable)
    if folder.exists():
        folder.rename(old)
    fresh.rename(folder)
    shutil.rmtree(old, ignore_errors=True)


def zipped(files: Files, executable: tuple[str, ...] = ()) -> bytes:
    """The same files always give the same zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def overlaid(under: Files, over: Files) -> Files:
    """Both sets of files. One of `under` goes if it has the name of a file or folder of `over`."""
    folders = {str(parent) for name in over for parent in PurePosixPath(name).parents}
    return over | {
        name: data
        for name, data in under.items()
        if name not in folders and not over.keys() & {name, *map(str, PurePosixPath(name).parents)}
    }
