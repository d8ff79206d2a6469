"""Give a source folder what an earlier kit kept to itself: the games, and a judge.

Files are only added, and only where no digest of the source looks, so no mark becomes stale.
"""

import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.checks.assignment.settings import HIDDEN, is_assignment
from autograder.files import Files, save
from autograder.library import KEPT, MARKER, keep_games, own_code

_RELEASES = Path(__file__).with_name("releases")
_JUDGE = "autograder/checks/judge.py"
_DROPPED_MODULE = re.compile(rb"gamelib\.views(\.| import [\w, ]*\b)(svg|bounty|tsuro)\b")


def is_old(source: Path) -> bool:
    return _lacks_a_judge(source) or bool(_release_whose_games_it_lacks(source))


def migrate(source: Path) -> None:
    if release := _release_whose_games_it_lacks(source):
        keep_games(source, _games(release))
    if _lacks_a_judge(source):
        # Today's checks in place of that copy's would give some work other marks.
        save(source / _JUDGE, (_RELEASES / "first_judge.txt").read_bytes())


@contextmanager
def migrated(source: Path) -> Iterator[Path]:
    """For those who may not write to the course: the folder, or a migrated copy if it is old."""
    if not is_old(source):
        yield source
        return
    with TemporaryDirectory(prefix="autograder-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, source.name)
        shutil.copytree(source, copy, ignore_dangling_symlinks=True)
        for part in [copy, *copy.rglob("*")]:  # the course may be read-only
            part.chmod(part.stat().st_mode | 0o200)
        migrate(copy)
        yield copy


def _is_from_the_first_release(source: Path) -> bool:
    return (source / "autograder/checks/handle.py").exists()


def _lacks_a_judge(source: Path) -> bool:
    return _is_from_the_first_release(source) and not (source / _JUDGE).exists()


def _release_whose_games_it_lacks(source: Path) -> str | None:
    """Each is known by what it put in the folder, or else by the modules that the folder names."""
    if not is_assignment(source) or any((source / HIDDEN / KEPT).glob("*")):
        return None
    code = own_code(source)
    if b"gamelib" not in code:
        return None
    if _is_from_the_first_release(source):
        return "d3bc7bb"
    marker = source / "autograder" / MARKER
    has_an_old_copy = marker.exists() and b"Format" not in marker.read_bytes()
    return "e3ee948" if has_an_old_copy or _DROPPED_MODULE.search(code) else None


def _games(release: str) -> Files:
    with zipfile.ZipFile(_RELEASES / f"{release}.zip") as archive:
        games = {name: archive.read(name) for name in archive.namelist()}
    # Every student had this module, and today's kit gives out only what something imports.
    games["views/__init__.py"] += b"\nfrom . import svg\n"
    return games
