"""Bring an assignment and some work that is elsewhere into one folder, as marking does."""

import shutil
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.files import JUNK, walk

from .assignment.settings import HIDDEN, SETTINGS

MOST_FILES, MOST_BYTES = 2_000, 100 * 2**20  # the work may lie loose in a home folder
_OURS = ("*.ipynb", "test_*.py", "conftest.py", SETTINGS, HIDDEN, "autograder", "gamelib")
_NOT_WORK = (*JUNK, ".*", *_OURS)


@contextmanager
def working_folder(assignment: Path, work: Path) -> Iterator[Path]:
    """Where they are, if they are together. If not, a copy of both, so that neither is changed."""
    if assignment == work:
        yield assignment
        return
    with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary, assignment.name).resolve()
        _copy_the_assignment(assignment, folder)
        for path in _nearest_files(work, assignment):
            target = folder / path.relative_to(work)
            with suppress(OSError):  # it cannot be read, or a file of ours has its folder's name
                if not target.exists():
                    _copy(path, target)
        yield folder


def _copy_the_assignment(assignment: Path, folder: Path) -> None:
    for path in walk(assignment, []):
        target = folder / path.relative_to(assignment)
        if path.is_dir():  # a link
            _copy_the_assignment(path, target)
        elif path.is_file():
            _copy(path, target)


def _copy(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, target)
    target.chmod(path.stat().st_mode | 0o600)  # nbgrader leaves files read-only


def _nearest_files(work: Path, assignment: Path) -> Iterator[Path]:
    waiting, room, count = deque([work]), MOST_BYTES, 0
    while waiting and count < MOST_FILES:
        path = waiting.popleft()
        with suppress(OSError):
            if path.is_dir() and path != assignment and not path.is_symlink():
                waiting += (inner for inner in sorted(path.iterdir()) if _is_work(inner))
            elif path.is_file() and (size := path.stat().st_size) <= room:
                room, count = room - size, count + 1
                yield path
            elif path.is_file():
                print(f"{path} was left out: a submission may hold 100 MB.", file=sys.stderr)
    if waiting:
        print(f"Only the {MOST_FILES:,} nearest files of {work} are used.", file=sys.stderr)


def _is_work(path: Path) -> bool:
    return not any(fnmatch(path.name, pattern) for pattern in _NOT_WORK)
