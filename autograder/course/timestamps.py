"""When work was handed in, from nbgrader's `timestamp.txt`.

nbgrader writes the zone's abbreviation there, and then itself reads BST or PDT as UTC.
"""

import re
from datetime import datetime
from pathlib import Path

from autograder.files import Files, decode

from .folder import Course
from .reading_times import UnclearTime, one_of, readings
from .time_zone import course_zone, is_zone, to_utc

FILE = "timestamp.txt"


def stamp(moment: datetime) -> bytes:
    return f"{moment} UTC".encode()


def read_stamp(course: Course, content: bytes) -> datetime | None:
    """In UTC, as is one that names no zone. It may raise `UnclearTime`."""
    if not (text := decode(content).strip()):
        return None
    exchange = course.app.config.get("Exchange", {})
    zones = [zone for zone in (exchange.get("timezone"), course_zone(course)) if is_zone(zone)]
    first = re.search("%[dm]", exchange.get("timestamp_format", ""))
    try:
        orders = {first[0] == "%d"} if first else {True, False}
        return to_utc(one_of(readings(text, zones), orders), "UTC")
    except UnclearTime as why:
        raise UnclearTime(f"{FILE} holds {text[:40]!r}, which {why}") from None


def submitted_at(course: Course, files: Files) -> datetime | None:
    """None if there is no time. So too if it is unclear, and then `holds_of` holds the mark."""
    try:
        return read_stamp(course, files.get(FILE, b""))
    except UnclearTime:
        return None


def _stamp_in(folder: Path) -> bytes:
    path = folder / FILE
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def stamp_of(course: Course, name: str, student: str) -> bytes:
    return _stamp_in(course.folder("submitted", name, student))


def time_in(course: Course, folder: Path) -> datetime | None:
    return submitted_at(course, {FILE: _stamp_in(folder)})


def submission_time(course: Course, name: str, student: str) -> datetime | None:
    return time_in(course, course.folder("submitted", name, student))
