"""When each person submitted, from a column of the roster."""

import re
from contextlib import suppress
from datetime import datetime

from autograder.course.timestamps import UnclearTime, one_of, readings

from .reading import Sheet

HEADINGS = ["Submitted at", "Submission time", "Submission date", "Date submitted"]
HEADINGS += ["Time submitted", "Submitted on", "Submitted", "Last modified (submission)"]

_NO_TIME = re.compile(r"(?i)[-–—.\s]*|#?n/a|na[nt]|none|never|not? .*|y(es)?|no?|true|false|[01]")

Times = dict[int, datetime | str]  # by row number: a time, or why it cannot be read


def time_column(sheet: Sheet) -> int | None:
    return next((at for heading in HEADINGS if (at := sheet.column(heading)) is not None), None)


def submission_times(sheet: Sheet, zone: str | None) -> Times:
    at = time_column(sheet)
    return {} if at is None else times_under(sheet, at, zone)


def times_under(sheet: Sheet, at: int, zone: str | None) -> Times:
    """A column of 3/4/2027 is read only if some row shows which part is the day."""
    texts = {n: row[at] for n, row in sheet.rows.items() if not _NO_TIME.fullmatch(row[at])}
    zones, orders = [zone] if zone else [], {True, False}
    for text in texts.values():
        with suppress(UnclearTime):
            orders &= readings(text, zones).keys()
    times: Times = {}
    for number, text in texts.items():
        try:
            times[number] = one_of(readings(text, zones), orders or {True, False})
        except UnclearTime as why:
            times[number] = f"{text[:60]!r}, under {sheet.header[at]}, {why}"
    return times
