"""When work was handed in, as nbgrader, the LMSs and people write it.

A time that has two meanings is not read. nbgrader writes the zone's abbreviation in
`timestamp.txt`, and then itself reads BST or PDT as UTC, so we read that file too.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from autograder.files import Files, decode

from .folder import Course
from .time_zone import course_zone, is_zone, to_local, to_utc, zone_name

FILE = "timestamp.txt"

_HALF = r"(?i:\s*[ap]\.?m\b\.?)"
_DOTTED = re.compile(r"(?<![\d.:/+-])(\d\d?)[.h](\d\d)(?![\d./-])")  # 4.30 pm, 16h30
_ZONED = re.compile(
    rf"(?P<clock>\d:\d\d(:\d\d([.,]\d+)?)?{_HALF}?)( o'clock)?\s*\(?"
    r"(?P<name>[A-Za-z]+(/[\w+-]+)+|(?i:utc|gmt)|Z\b|[A-Z][A-Za-z]?[A-Z]{2,3}\b)?\s*"
    r"((?P<sign>[+-])(?P<hours>\d\d?)(:?(?P<minutes>[0-5]\d))?\b( [A-Z]{3,4}\b| \(.*)?)?\)?"
)
_NUMERIC = re.compile(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-]\d{2,4}")


class UnclearTime(ValueError):
    """Its words follow the time itself, as in "is not a date with a time"."""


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


def readings(text: str, zones: Sequence[str]) -> dict[bool, datetime]:
    """By whether the day comes first. An abbreviation is first looked for in these `zones`."""
    text = " ".join(text.replace("−", "-").split())
    if not re.search(r"\d:\d\d", text):
        text = _DOTTED.sub(r"\1:\2", text)
    found = {}
    if match := _ZONED.search(text):
        bare = f"{text[: match.end('clock')]} {text[match.end() :]}"
        for day_first in (True, False):
            if clock := _clock(bare, day_first):
                found[day_first] = clock.replace(tzinfo=_zone(match, clock, zones))
    if not found:
        raise UnclearTime("is not a date with a time that can be read")
    return found


def one_of(found: dict[bool, datetime], orders: set[bool]) -> datetime:
    """`orders` holds whether the day may come first, and whether it may not."""
    fits = {found[order] for order in orders & found.keys()}
    if len(fits) != 1:
        raise UnclearTime("could have either its day or its month first")
    return fits.pop()


def submitted_in(moment: datetime, zone: str | None) -> datetime:
    """In UTC. When clocks change, they skip some times or show them twice."""
    first, second = (to_utc(moment.replace(fold=fold), zone) for fold in (0, 1))
    skipped = not moment.tzinfo and to_local(first, zone).replace(tzinfo=None) != moment
    if first != second or skipped:
        raise UnclearTime(f"is in the hour when the clocks changed in {zone_name(zone)}")
    return first


def _clock(text: str, day_first: bool) -> datetime | None:
    numeric = _NUMERIC.search(text)
    with suppress(ValueError, OverflowError):
        one, other = (
            parser.parse(text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_none)
            for default in (datetime(2001, 1, 1), datetime(2002, 2, 2))
        )
        # dateutil fills in what is missing, and swaps a day and a month that do not fit.
        swapped = numeric and one.day != int(numeric[1 if day_first else 2])
        if one == other and not swapped and 1970 <= one.year < 9000:
            return one
    return None


def _none(name: str | None, offset: int | None) -> None:
    if name or offset is not None:
        raise ValueError("a zone in a form that we do not know")


def _zone(match: re.Match[str], clock: datetime, zones: Sequence[str]) -> timezone | None:
    name = match["name"]
    if match["sign"]:
        if int(match["hours"]) > 14:
            raise UnclearTime("has an offset that no zone has")
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    if not name:
        return None
    if name.upper() in ("UTC", "GMT", "Z"):
        return timezone(timedelta())
    if "/" in name and is_zone(name):
        return timezone(clock - submitted_in(clock, name))
    return timezone(_abbreviated(name, clock, zones))


def _abbreviated(name: str, clock: datetime, zones: Sequence[str]) -> timedelta:
    """IST is Irish in a course in Dublin. Otherwise, all that used it then must agree."""
    seasons = [clock.replace(month=month, day=1) for month in (1, 7)]
    for zone in zones:
        if offsets := _offsets(name, [clock], [zone]):
            break
        if _offsets(name, seasons, [zone]):
            raise UnclearTime(f"says {name}, which {zone} did not use on that day")
    else:
        offsets = _offsets(name, [clock], _all_zones())
    if len(offsets) != 1:
        raise UnclearTime(
            f"says {name}, which is the name of {'several zones' if offsets else 'no zone'}"
        )
    return offsets.pop()


def _offsets(name: str, clocks: list[datetime], zones: Sequence[str]) -> set[timedelta]:
    moments = (
        clock.replace(tzinfo=_info(zone), fold=fold)
        for zone in zones
        for clock in clocks
        for fold in (0, 1)
    )
    return {moment.utcoffset() or timedelta() for moment in moments if moment.tzname() == name}


_info = cache(ZoneInfo)  # which itself keeps only a few


@cache
def _all_zones() -> list[str]:
    return sorted(available_timezones())
