"""The course's one time zone, in which times are read and shown, and days are counted."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TypeGuard
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.errors import KitError
from autograder.stored import store, stored

from .folder import Course

FORMAT, FILE = 1, "autograder.json"


def is_zone(name: object) -> TypeGuard[str]:
    try:
        return isinstance(name, str) and bool(ZoneInfo(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return False


def checked(zone: str) -> str:
    if not is_zone(zone):
        raise KitError(f"{zone!r} is not a time zone. Use a name such as Europe/London.")
    return zone


def to_utc(moment: datetime, zone: str | None) -> datetime:
    """A time as nbgrader stores it. One with no offset is in `zone`, or else this machine's."""
    if zone and not moment.tzinfo:
        moment = moment.replace(tzinfo=ZoneInfo(zone))
    return moment.astimezone(UTC).replace(tzinfo=None)


def to_local(moment: datetime, zone: str | None) -> datetime:
    """A time that nbgrader stores, as the clocks of `zone` show it."""
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone) if zone else None)


def shown(moment: datetime, zone: str | None) -> str:
    """A time that nbgrader stores, for people to read."""
    return f"{to_local(moment, zone):%Y-%m-%d %H:%M:%S %Z}".replace(":00 ", " ")


def course_zone(course: Course) -> str | None:
    """The one that we were given, or else one in nbgrader's settings. None is this machine's."""
    config = course.app.config
    settings = (config.get(part, {}).get("timezone") for part in ("NbGraderAPI", "Exchange"))
    return given_zone(course.root) or next((z for z in settings if is_zone(z) and z != "UTC"), None)


def given_zone(root: Path) -> str | None:
    with stored(root / FILE, FORMAT, "Delete it, and run: autograder timezone ZONE") as file:
        return checked(file["timezone"]) if file else None


def choose_zone(course: Course, given: str | None) -> str | None:
    """For the times of one command."""
    return checked(given) if given else course_zone(course)


def store_zone(course: Course, zone: str) -> None:
    """This reads no time again: `clock_times.set_zone` does both."""
    store(course.root / FILE, FORMAT, {"timezone": zone})


def zone_name(zone: str | None) -> str:
    return zone or f"this machine's zone, {datetime.now().astimezone().tzname()}"
