"""The course's time zone. Due dates and submission times must be read in the same one."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from autograder.errors import KitError
from autograder.files import save

from .folder import Course

FORMAT, FILE = 1, "autograder.json"


def to_utc(moment: datetime, zone: str | None) -> datetime:
    """A time as nbgrader stores it. One with no offset is in `zone`, or else this machine's."""
    if zone and not moment.tzinfo:
        try:
            moment = moment.replace(tzinfo=ZoneInfo(zone))
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise KitError(
                f"{zone!r} is not a time zone. Use a name such as Europe/London."
            ) from None
    return moment.astimezone(UTC).replace(tzinfo=None)


def to_local(moment: datetime, zone: str | None) -> datetime:
    """A time that nbgrader stores, as the clocks of `zone` show it."""
    return moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone) if zone else None)


def shown(moment: datetime, zone: str | None) -> str:
    """A time that nbgrader stores, for people to read."""
    return f"{to_local(moment, zone):%Y-%m-%d %H:%M:%S %Z}".replace(":00 ", " ")


def course_zone(course: Course) -> str | None:
    """None is this machine's."""
    path = course.root / FILE
    if not path.exists():
        return None
    try:
        match json.loads(path.read_bytes()):
            case {"format": int(version)} if version > FORMAT:
                raise KitError(f"{path} was written by a newer kit. Upgrade this one.")
            case {"format": int(), "timezone": str(zone)}:
                return zone
    except (ValueError, RecursionError):
        pass
    raise KitError(f"{path} is damaged. Delete it, and give --timezone again.")


def choose_zone(course: Course, given: str | None) -> str | None:
    """The zone given, or else the last that was. None is this machine's."""
    zone = given or course_zone(course)
    to_utc(datetime.now(), zone)  # which refuses a wrong one
    return zone


def remember_zone(course: Course, zone: str | None) -> None:
    if zone and zone != course_zone(course):
        save(course.root / FILE, json.dumps({"format": FORMAT, "timezone": zone}))


def zone_name(zone: str | None) -> str:
    return zone or f"this machine's zone, {datetime.now().astimezone().tzname()}"
