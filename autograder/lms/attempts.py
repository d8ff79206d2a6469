"""A student's attempts: which one counts, and keeping the others."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from autograder.cells import is_notebook
from autograder.course.time_zone import to_utc
from autograder.files import Files, digest, read_folder, replace_folder, save_if_changed, storable

from .records import SYSTEMS, Imports, Record
from .system import Piece


class Recency(StrEnum):
    """How a download's latest attempt compares with the one that counts."""

    NEW = "new"
    UNCHANGED = "unchanged"
    NEWER = "resubmitted"
    OLDER = "older than the one that counts"
    # These two are for downloads with no times, where only the order of importing is known.
    UNSEEN = "resubmitted, time unknown"
    SEEN = "NOT TAKEN: replaced by an earlier import"
    FORCED = "taken by --force"


@dataclass
class Attempt:
    record: Record
    time: datetime | None  # in UTC
    files: Files

    @property
    def has_notebook(self) -> bool:
        return any(map(is_notebook, self.files))


def attempts_in(
    system: str,
    pieces: list[Piece],
    contents: Files,
    zone: str | None,
    late: bool,
    listed: datetime | None = None,
) -> list[Attempt]:
    """A student's attempts, oldest first. `listed` is the roster's time for the latest."""
    groups = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.path):
        groups[piece.time or datetime.min, piece.order].append(piece)
    attempts = []
    for when, group in sorted(groups.items()):
        main = next((piece for piece in group if ".ipynb" in piece.file), group[0])
        local = (listed if when == max(groups) else None) or main.time
        time = to_utc(local, zone) if local else None
        files = _unpacked(group, contents)
        if system != "plain":  # the time is the system's to say, not the student's
            files = {n + ".submitted" * (n == "timestamp.txt"): data for n, data in files.items()}
        order = main.time.replace(tzinfo=UTC).timestamp() if main.time else main.order
        order = order or (local.replace(tzinfo=UTC).timestamp() if local else 0)
        flag = not time and (late or any(piece.late for piece in group))
        record = Record(system, main.key, main.name, main.handle, order, flag, digest(files))
        stamp = {"timestamp.txt": f"{time} UTC".encode()} if time else {}
        attempts.append(Attempt(record, time, files | stamp))
    return attempts


def _unpacked(pieces: list[Piece], contents: Files) -> Files:
    """The files under safe names, out of any zip or folder that merely wraps a notebook."""
    names = {p.path: re.sub(r"(?i)^[^/]*\.zip/", "", p.file) for p in pieces}
    folders = {name.rpartition("/")[0] for name in names.values() if name.endswith(".ipynb")}
    wrapper = f"{folders.pop()}/" if len(folders) == 1 else ""
    files: Files = {}
    taken: set[str] = set()  # in small letters, as some disks do not tell the difference
    for path, name in sorted(names.items(), key=lambda pair: -pair[1].count("/")):
        parts = name.removeprefix(wrapper).split("/")[-10:]
        parts = [storable(re.sub(r'[<>:"|?*\x00-\x1f]|^\.*$', "_", part)[-60:]) for part in parts]
        while "/".join(parts).casefold() in taken:
            parts[-1] = f"_{parts[-1]}"
        taken |= {"/".join(parts[:end]).casefold() for end in range(1, len(parts) + 1)}
        files["/".join(parts)] = contents[path]
    return files


def compare(folder: Path, student: str, latest: Record, imports: Imports, force: bool) -> Recency:
    before = imports.records.get(student)
    if before is None or not folder.exists():
        return Recency.NEW
    ordered = before.system == latest.system and before.order and latest.order
    timed = latest.system in SYSTEMS and SYSTEMS[latest.system].orders_attempts
    if before.digest == latest.digest and not (ordered and timed and before.order != latest.order):
        return Recency.UNCHANGED
    if force:
        return Recency.FORCED
    if ordered:
        return Recency.OLDER if latest.order < before.order else Recency.NEWER
    return Recency.SEEN if imports.earlier(student, latest.digest).exists() else Recency.UNSEEN


def store(
    folder: Path, student: str, attempts: list[Attempt], recency: Recency, imports: Imports
) -> None:
    latest, before = attempts[-1], imports.records.get(student)
    passed_over = recency in (Recency.OLDER, Recency.SEEN)
    staying = before.digest if before and (passed_over or recency is Recency.UNCHANGED) else None
    for attempt in attempts if passed_over else attempts[:-1]:
        kept = imports.earlier(student, attempt.record.digest)
        if attempt.record.digest != staying and not kept.exists():
            replace_folder(kept, attempt.files)
    if passed_over:
        return
    if recency is Recency.UNCHANGED:  # what the instructor has corrected stays so
        if latest.time:
            save_if_changed(folder / "timestamp.txt", latest.files["timestamp.txt"])
        elif before:  # nor is a time forgotten that an earlier roster gave
            return
    else:
        if folder.exists() and (present := read_folder(folder, [])) != latest.files:
            kept = imports.earlier(student, before.digest if before else digest(present))
            kept = imports.earlier(student, digest(present)) if kept.exists() else kept
            shutil.copytree(folder, kept, symlinks=True, dirs_exist_ok=True)
        replace_folder(folder, latest.files)
    imports.records[student] = latest.record
