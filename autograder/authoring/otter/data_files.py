"""Choose the files that go with a master notebook. Its folder also holds solutions."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch
from os.path import normpath
from pathlib import Path

from autograder.cells import Cell, is_notebook
from autograder.checks.assignment.outline import BEGIN, END
from autograder.checks.assignment.settings import HIDDEN, SETTINGS
from autograder.errors import KitError
from autograder.files import Files, Json, read_folder
from autograder.kit import PACKAGES

_RESERVED = ("test_*.py", "conftest.py", SETTINGS, *(f"{it}/*" for it in (HIDDEN, *PACKAGES)))
_FILE_NAME = re.compile(r"""(?<=["'`(])[\w./ -]{1,200}\.\w{1,8}(?=["'`)])""")
_READS = re.compile(r"\b(read\w*|load\w*|genfromtxt|imread)\(|\bopen\([^,]*(, *.rb?.)?\)")


def data_files(folder: Path, settings: Json, cells: list[Cell], notes: list[str]) -> Files:
    """Those that the settings list, and those that the notebook plainly only reads."""
    files = dict(_listed(folder, settings, "files", notes))
    secret = dict(_listed(folder, settings, "autograder_files", notes))
    for name in sorted(secret.keys() - files.keys()):
        notes.append(f"{name} is now {HIDDEN}/{name}. Correct its path in the checks that use it.")
    everything = "\n".join(cell.source for cell in cells)
    for written in sorted(set(_FILE_NAME.findall(everything))):
        name = Path(normpath(written)).as_posix()
        if name in files or name in secret or not (folder / name).is_file():
            continue
        if _is_inside(name) and _is_data(name) and _is_an_input(written, cells):
            notes.append(f"Students get {name}: the notebook reads it, though it is not in files.")
            files[name] = (folder / name).read_bytes()
        else:
            notes.append(f"{name} is left out. If students need it, copy it in.")
    return files | {f"{HIDDEN}/{name}": it for name, it in secret.items() if name not in files}


def _listed(
    folder: Path, settings: Json, key: str, notes: list[str]
) -> Iterator[tuple[str, bytes]]:
    listed = settings.get(key) or []
    if not isinstance(listed, list):
        raise KitError(f"Its setting `{key}` must be a list.")
    for name in (Path(normpath(str(each))).as_posix() for each in listed):
        path = folder / name
        if not (_is_inside(name) and path.exists()):
            notes.append(f"{name} is left out, since it is not in the notebook's folder.")
            continue
        inside = read_folder(path, []) if path.is_dir() else {"": path.read_bytes()}
        for inner, data in inside.items():
            file = Path(name, inner).as_posix()
            if _is_data(file):
                yield file, data
            else:
                notes.append(f"{file} is left out, since such a name means something else here.")


def _is_inside(name: str) -> bool:
    return not Path(name).anchor and name.partition("/")[0] not in (".", "..")


def _is_data(name: str) -> bool:
    return not (is_notebook(name) or any(fnmatch(name, pattern) for pattern in _RESERVED))


def _is_an_input(name: str, cells: list[Cell]) -> bool:
    """Students are told of it, and nothing in the notebook could have written it."""
    given = "\n".join(re.sub(rf"(?s){BEGIN}.*?{END}", "", cell.source) for cell in cells)
    code = [line for cell in cells if cell.is_code for line in cell.source.split("\n")]
    if uses := [line for line in code if name in line]:
        return Path(name).name in given and all(map(_READS.search, uses))
    return bool(re.search(rf"""(!\[[^\]]*\]\(|src=["']){re.escape(name)}""", given))
