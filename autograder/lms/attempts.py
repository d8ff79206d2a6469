"""A student's attempts: which one counts, and keeping the others."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path

from autograder.cells import is_notebook
from autograder.course.groups import work_in
from autograder.course.holds import LATE, UNREAD, UNTIMED
from autograder.course.imports import PLAIN, Imports, Record
from autograder.course.timestamps import UnclearTime, stamp, submitted_in
from autograder.files import (
    Files,
    copy_folder,
    digest,
    read_folder,
    replace_folder,
    save_if_changed,
    storable,
)

from .systems import SYSTEMS
from .systems.common import Piece

ONLY_LATE = "the LMS says that it is late, but not by how much; import it with a sheet of times"
_NO_TIME = "it has no time, and may be late; import it again with a sheet of times as --roster"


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

    @property
    def counts(self) -> bool:
        return self not in (Recency.OLDER, Recency.SEEN)


@dataclass
class Attempt:
    record: Record
    time: datetime | None  # in UTC
    files: Files
    clock: datetime | None = None  # the time as it was written
    doubt: str = ""  # the kind of hold that its time calls for
    doubt_reason: str = ""
    is_on_time: bool = False  # by the roster's word alone
    stamped: datetime | None = None  # what its timestamp.txt says, whoever wrote that

    @property
    def has_notebook(self) -> bool:
        return any(map(is_notebook, self.files))


def attempts_in(
    system: str,
    pieces: list[Piece],
    contents: Files,
    zone: str | None,
    late: bool | None,
    listed: datetime | str | None,
) -> list[Attempt]:
    """A student's attempts, oldest first.

    `late` and `listed` are what the roster says, if anything. Its time is that of the latest
    attempt, and a text in place of a time says why it cannot be read.
    """
    by_attempt = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.path):
        by_attempt[piece.time or datetime.min, piece.order].append(piece)
    *earlier, latest = (by_attempt[when] for when in sorted(by_attempt))
    attempts = [_attempt(system, theirs, contents, zone, late, None) for theirs in earlier]
    return [*attempts, _attempt(system, latest, contents, zone, late, listed)]


def _attempt(
    system: str,
    pieces: list[Piece],
    contents: Files,
    zone: str | None,
    late: bool | None,
    listed: datetime | str | None,
) -> Attempt:
    main = next((piece for piece in pieces if ".ipynb" in piece.file), pieces[0])
    clock = listed if isinstance(listed, datetime) else main.time
    unread = listed if isinstance(listed, str) else ""
    try:
        time = submitted_in(clock, zone) if clock else None
    except UnclearTime as why:
        time, unread = None, f"{clock} {why}"
    files = _unpacked(pieces, contents)
    if system != PLAIN and "timestamp.txt" in files:  # the time is not the student's to say
        files["timestamp.txt.submitted"] = files.pop("timestamp.txt")
    order = _seconds(main.time) or main.order or _seconds(clock)
    flagged = not time and (late or any(piece.late for piece in pieces))
    record = Record(system, main.key, main.name, main.handle, order, flagged, digest(files))
    if time:
        return Attempt(record, time, files | {"timestamp.txt": stamp(time)}, clock)
    attempt = Attempt(record, None, files)
    if unread:
        attempt.doubt = UNREAD
        attempt.doubt_reason = f"{unread}; import it with a time like 2027-03-04 21:15 +01:00"
    elif flagged:
        attempt.doubt, attempt.doubt_reason = LATE, ONLY_LATE
    elif late is False:
        attempt.is_on_time = True
    elif system != "canvas" and not files.get("timestamp.txt", b"").strip():
        attempt.doubt, attempt.doubt_reason = UNTIMED, _NO_TIME  # Canvas flags all late work
    return attempt


def _seconds(clock: datetime | None) -> float:
    """Only to put one system's times in order, so their zone does not matter."""
    return clock.replace(tzinfo=UTC).timestamp() if clock else 0


def _unpacked(pieces: list[Piece], contents: Files) -> Files:
    """The files under safe names, out of any zip or folder that merely wraps a notebook."""
    names = {p.path: re.sub(r"(?i)^[^/]*\.zip/", "", p.file) for p in pieces}
    kind = ".ipynb" if any(map(is_notebook, names.values())) else ".py"
    folders = {name.rpartition("/")[0] for name in names.values() if name.endswith(kind)}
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


def compare(
    folder: Path,
    student: str,
    attempt: Attempt,
    imports: Imports,
    force: bool,
    had: datetime | None,
) -> Recency:
    """`had` is the time of the work in `folder`."""
    before, latest = imports.records.get(student), attempt.record
    by_time = None
    if had and attempt.stamped:
        by_time = Recency.OLDER if attempt.stamped < had else Recency.NEWER
    if before is None or not folder.exists():  # though nbgrader may have collected some
        return Recency.OLDER if by_time is Recency.OLDER and not force else Recency.NEW
    ordered = before.system == latest.system and before.order and latest.order
    # An LMS knows nothing of what was collected or handed in since. But it may correct a time.
    is_overtaken = by_time is Recency.OLDER and not (ordered and latest.order < before.order)
    if is_overtaken and not force and not _still_holds(folder, before):
        return Recency.OLDER
    # An order that the system itself gives is surer than one from a roster's times.
    by_system = ordered and latest.system != PLAIN and SYSTEMS[latest.system].orders_attempts
    if before.digest == latest.digest and not (by_system and before.order != latest.order):
        return Recency.UNCHANGED
    if force:
        return Recency.FORCED
    if by_time and not by_system:
        return by_time
    if ordered:
        return Recency.OLDER if latest.order < before.order else Recency.NEWER
    return Recency.SEEN if imports.earlier(student, latest.digest).exists() else Recency.UNSEEN


def _still_holds(folder: Path, record: Record) -> bool:
    work = {name: data for name, data in work_in(folder).items() if name != "timestamp.txt"}
    return record.digest in (digest(work), digest(read_folder(folder, [])))  # a plain one is whole


def store(
    folder: Path, student: str, attempts: list[Attempt], recency: Recency, imports: Imports
) -> None:
    latest, before = attempts[-1], imports.records.get(student)
    passed_over = not recency.counts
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
            if kept.exists():
                kept = imports.earlier(student, digest(present))
            copy_folder(folder, kept)
        replace_folder(folder, latest.files)
    imports.records[student] = latest.record
