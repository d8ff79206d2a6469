"""Make a notebook work beside its zip, or beside its unpacked folder.

A released notebook's first cell reads this file from either, and calls `open_assignment`. So it
imports nothing of ours, loads in an old Python, and must go on taking the same arguments.
"""

import hashlib
import importlib.util
import json
import os
import re
import sys
import tempfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

NOTEBOOK_FOLDER = "AUTOGRADER_NOTEBOOK_FOLDER"  # set once we work in another
_OLDEST_PYTHON = (3, 11)
_STAMP = "autograder/checks/__init__.py"  # every release has it, and its date is the folder's
_YEAR_2001 = 10**9

Members = dict[str, tuple[bytes, bool]]  # each file's content, and whether it is a program


class _Problem(Exception):
    """One line that tells a student what to do."""


def open_assignment(
    name: str, needs: dict[str, str], homes: list[Path], places: list[Path], fetch: str
) -> str:
    """Work in the newest copy of an assignment. Return what the student must do first, if anything.

    `homes` are where the notebook may be, the likeliest first. `places` are the zips and folders
    in them that may hold the assignment. `fetch` is the line for when none does.
    """
    if sys.version_info < _OLDEST_PYTHON:
        return "This notebook needs Python 3.11 or later. Choose a newer Python as its kernel."
    try:
        source, folder = _newest(name, homes, places, fetch)
        _require(needs)
        _enter(folder.resolve(), homes[0].resolve())
    except _Problem as problem:
        return str(problem)
    if source != folder:
        print(f"Using {source.name}. Your code reads and writes files in {folder}")
    elif folder != homes[0]:
        print(f"Your code reads and writes files in {folder}")
    return ""


def _newest(name: str, homes: list[Path], places: list[Path], fetch: str) -> tuple[Path, Path]:
    """The zip or folder that came last, and the folder that has its files."""
    folders = [place for place in [*homes, *places] if _holds(place, name)]
    zips = [place for place in places if place.suffix.lower() == ".zip" and place.is_file()]
    zips.sort(key=lambda path: (len(path.name), path.name), reverse=True)  # "a (2)" wins a tie
    for place in sorted([*folders, *zips], key=_arrival, reverse=True):
        if place in folders:
            return place, place
        if members := _read(place, name):
            same = (folder for folder in folders if _has_all(folder, members))
            return place, next(same, None) or _unpack(name, place, members, homes[0])
    raise _Problem(fetch)


def _holds(folder: Path, name: str) -> bool:
    if not os.path.isfile(folder / _STAMP):
        return False
    with suppress(OSError):
        data = (folder / "assignment.toml").read_bytes()
        text = data.decode(json.detect_encoding(data), "replace")
        if stated := re.search(r"""(?m)^name\s*=\s*["'](.*?)["']""", text):
            return stated[1] == name
    return True


def _arrival(place: Path) -> float:
    """A release has no date in it, and some programs date its unpacked files 1980."""
    status = (place / _STAMP if place.is_dir() else place).stat()
    return status.st_mtime if status.st_mtime > _YEAR_2001 else status.st_ctime


def _read(path: Path, name: str) -> Members:
    """Nothing, if it is some other zip. Blank notebooks are left out, lest one be worked in."""
    is_ours = bool(re.match(rf"(?i){re.escape(name)}([ ._(-][^a-z]*)?\.zip$", path.name))
    try:
        with zipfile.ZipFile(path) as archive:
            is_ours = f"{name}/{_STAMP}" in archive.namelist()
            return {
                file: (archive.read(member), bool(member.external_attr >> 16 & 0o100))
                for member in (archive.infolist() if is_ours else ())
                if (file := member.filename.removeprefix(f"{name}/")) != member.filename
                and not (member.is_dir() or file.endswith(".ipynb") or _leads_out(file))
            }
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        if not is_ours:
            return {}
        raise _Problem(
            f"{path.name} is incomplete or damaged. "
            "Delete it, download it again, and run the first cell again."
        ) from None


def _leads_out(file: str) -> bool:
    return bool(Path(file).anchor) or ".." in Path(file).parts


def _has_all(folder: Path, members: Members) -> bool:
    with suppress(OSError):
        return all((folder / file).read_bytes() == data for file, (data, _) in members.items())
    return False


def _unpack(name: str, archive: Path, members: Members, home: Path) -> Path:
    """Each release gets a folder of its own, so no file is ever written over."""
    version = hashlib.sha256(repr(sorted(members.items())).encode()).hexdigest()[:6]
    own, arrival = f"{name}-files-{version}", _arrival(archive)
    with suppress(OSError):
        return _fill(Path.cwd() if Path.cwd().name == own else home / own, members, arrival)
    with suppress(OSError):
        return _fill(Path(tempfile.mkdtemp(), own), members, arrival)
    raise _Problem(
        f"There is no room to open {archive.name}. Free some space, and run the first cell again."
    )


def _fill(folder: Path, members: Members, arrival: float) -> Path:
    for file in sorted(members, key=_STAMP.__eq__):  # a folder counts only once it is whole
        if not (path := folder / file).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            data, is_program = members[file]
            (partial := path.with_name(f"._{os.getpid()}.partial")).write_bytes(data)
            if is_program:
                partial.chmod(0o755)
            os.utime(partial, (arrival - 5, arrival - 5))  # a copy never outranks its zip
            partial.replace(path)
    return folder


def _require(needs: dict[str, str]) -> None:
    importlib.invalidate_caches()
    if missing := [it for module, it in needs.items() if not importlib.util.find_spec(module)]:
        raise _Problem(
            f"Run  %pip install {' '.join(missing)}  in a new cell, then run the first cell again."
        )


def _enter(folder: Path, home: Path) -> None:
    loaded = (getattr(sys.modules.get(it), "__file__", None) for it in ("autograder", "gamelib"))
    if any(file and Path(file).resolve().parents[1] != folder for file in loaded):
        raise _Problem("Other checks are loaded. Restart the kernel, and run the first cell again.")
    os.chdir(folder)
    if folder != home:
        os.environ[NOTEBOOK_FOLDER] = str(home)
    if str(home) not in sys.path:
        sys.path.append(str(home))  # for the student's own modules
    if sys.path[0] != str(folder):
        sys.path.insert(0, str(folder))  # ahead of an installed kit
