"""Bring a course's copy of one of our assignments up to date: all of it, or none."""

import json
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import unified_diff
from itertools import count
from pathlib import Path

from autograder.cells import read_notebook
from autograder.checks.assignment.settings import SETTINGS
from autograder.course.folder import Course, released_assignment
from autograder.course.versions import folder_of_zips, record_of
from autograder.errors import KitError
from autograder.files import Files, decode, move, read_folder, remove_folder, save
from autograder.kit import PACKAGES
from autograder.library import KEPT, installed_games, keep_games

from .editions import RECORD, Edition, earlier_versions, essence, record_version
from .merging import differences, merged
from .release import zip_path
from .supplying import supply_kit

_SUPPLIED = {"README.txt", "requirements.txt"}
_LEFT_BY_RUNNING = {"language_info", "widgets"}


@dataclass
class Upgrade:
    """What upgrading would do. It is safe only if there are no `edits`."""

    theirs: Files
    ours: Files
    is_ours: bool = True  # and not the instructor's own, under the same name
    is_behind: bool = True
    edits: list[str] = field(default_factory=list)  # those that cannot be carried over
    write: Files = field(default_factory=dict)
    remove: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # the instructor's own files and settings
    new_settings: list[str] = field(default_factory=list)

    def diff(self) -> Iterator[str]:
        """From the course's files to ours. If it is safe, just what upgrading would do."""
        target = self.ours if self.edits else self.write
        for name in sorted([*target, *self.remove]):
            old, new = (
                decode(essence(name, files.get(name, b""))).splitlines()
                for files in (self.theirs, target)
            )
            yield from unified_diff(old, new, f"yours/{name}", f"ours/{name}", lineterm="")


def plan_upgrade(folder: Path, shipped: Path) -> Upgrade:
    theirs = read_folder(folder, [*PACKAGES, KEPT, ".*_cache", ".hypothesis"])
    theirs.pop(RECORD, None)
    plan = Upgrade(theirs, read_folder(shipped, []))
    copy, today = Edition.of(theirs), Edition.of(plan.ours)
    versions = [*(v for v in earlier_versions(folder, shipped.name) if v != today), today]
    known = {pair for version in versions for pair in version.fingerprints.items()}
    untouched = {name for name, mark in copy.fingerprints.items() if (name, mark) in known}
    if not untouched:
        return Upgrade(theirs, plan.ours, is_ours=False)

    origins = _likeliest(copy, versions)
    given = set.intersection(*(set(version.fingerprints) for version in origins))
    reserved = given | today.fingerprints.keys()
    others = sorted(copy.fingerprints.keys() - untouched)
    plan.edits += [f"{name} is not as we shipped it" for name in others if name in reserved]
    plan.edits += [f"{name} was deleted" for name in sorted({*given, SETTINGS} - theirs.keys())]
    plan.kept += [name for name in others if name not in reserved | _SUPPLIED]
    plan.remove += sorted(untouched - plan.ours.keys())
    for name, mark in today.fingerprints.items():
        if name not in theirs:
            plan.write[name] = plan.ours[name]
        elif name in untouched and copy.fingerprints[name] != mark:
            plan.write[name] = _with_their_kernel(name, theirs[name], plan.ours[name])
    if SETTINGS in theirs:
        _plan_settings(plan, copy.settings, origins, today.settings)
    plan.edits += [
        f"{name} is reached through a link"  # and writing there would change another folder
        for name in [*plan.write, *plan.remove]
        if (folder / name).resolve() != folder.resolve() / name
    ]
    changes = bool(plan.write or plan.remove)
    stale = any(copy.fingerprints[name] != today.fingerprints.get(name) for name in untouched)
    plan.is_behind = stale or origins != [today] if plan.edits else changes
    return plan


def _likeliest(copy: Edition, versions: list[Edition]) -> list[Edition]:
    """Those from which it takes the fewest changes of files to come to this copy."""
    gaps = [len(v.fingerprints.items() ^ copy.fingerprints.items()) for v in versions]
    return [version for version, gap in zip(versions, gaps, strict=True) if gap == min(gaps)]


def _plan_settings(plan: Upgrade, theirs: str, origins: list[Edition], ours: str) -> None:
    try:
        tomllib.loads(theirs)
    except ValueError as error:
        plan.edits.append(f"{SETTINGS} is not TOML: {error}")
        return
    bases = [version.settings for version in reversed(origins)]
    base = min(bases, key=lambda base: (len(differences(base, theirs)), base != theirs))
    text, clashes = merged(base, theirs, ours)
    plan.edits += [f"your `{key}` in {SETTINGS} clashes with ours" for key in clashes]
    plan.kept += differences(base, theirs)
    plan.new_settings += differences(theirs, text)
    if text != theirs:
        plan.write[SETTINGS] = text.encode()


def _with_their_kernel(name: str, theirs: bytes, ours: bytes) -> bytes:
    """And with whatever else they set for the notebook as a whole."""
    if not name.endswith(".ipynb"):
        return ours
    notebook, chosen = json.loads(ours), read_notebook(name, theirs).metadata
    notebook["metadata"] |= {key: it for key, it in chosen.items() if key not in _LEFT_BY_RUNNING}
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def is_released(course: Course, name: str) -> bool:
    """Any one sign is enough, since `release/` may be tidied away, or be on another machine."""
    common = course.folder("release", name), zip_path(course, name)
    personal = folder_of_zips(course, name), record_of(course, name)
    if any(path.exists() for path in (*common, *personal)):
        return True
    with course.gradebook() as gradebook, suppress(KitError):
        return bool(released_assignment(gradebook, name))
    return bool(course.students(name))


def carry_out(plan: Upgrade, folder: Path) -> Path:
    """Upgrade a copy of the folder, and swap the two. Return where the old one is kept."""
    folder = folder.resolve()
    fresh, backup = _beside(folder, "upgrading"), _next_backup(folder)
    try:
        shutil.copytree(folder, fresh, symlinks=True)
        for name in plan.remove:
            (fresh / name).unlink()
        for name, content in plan.write.items():
            save(fresh / name, content)
        record_version(fresh, plan.ours)
        keep_games(fresh, installed_games())
        supply_kit(fresh)  # which also finds a check of theirs that no longer loads
        move(folder, _beside(folder, "replaced"))
        move(fresh, folder)
    finally:
        settle(folder)
    return backup


def settle(folder: Path) -> None:
    """Wherever an upgrade stopped, leave a whole assignment in the folder."""
    folder = folder.resolve()
    if (old := _beside(folder, "replaced")).exists():
        move(old, _next_backup(folder) if folder.exists() else folder)
    remove_folder(_beside(folder, "upgrading"))


def _next_backup(folder: Path) -> Path:
    places = (_beside(folder, f"before-upgrade-{number}") for number in count(1))
    return next(place for place in places if not place.exists())


def _beside(folder: Path, purpose: str) -> Path:
    """With a dot, neither we nor nbgrader take it for an assignment."""
    return folder.with_name(f".{folder.name}.{purpose}")
