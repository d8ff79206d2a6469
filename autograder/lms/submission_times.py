"""When each person submitted, from a column of the roster."""

import re
from datetime import datetime

from dateutil import parser

from autograder.errors import KitError

from .sheets import Sheet

HEADINGS = ["Submitted at", "Submission time", "Submission date", "Date submitted"]
HEADINGS += ["Time submitted", "Submitted on", "Submitted", "Last modified (submission)"]


def submission_times(sheet: Sheet) -> dict[int, datetime]:
    """By row number. A column of 3/4/2027 is read only if some row shows which part is the day."""
    at = next((at for heading in HEADINGS if (at := sheet.column(heading)) is not None), None)
    if at is None:
        return {}
    texts = {
        number: row[at] for number, row in sheet.rows.items() if re.search(r"\d\D+\d", row[at])
    }
    readings = {number: _readings(text) for number, text in texts.items()}

    def refuse(number: int, why: str) -> KitError:
        return KitError(
            f"{sheet.path}, row {number}: {texts[number]!r}, under {sheet.header[at]}, {why}. "
            "Write it like 2027-03-04 21:15, or remove the column."
        )

    orders = {True, False}  # whether the day comes first
    for number, found in readings.items():
        if not found:
            raise refuse(number, "is not a date with a time that can be read")
        if not (orders := orders & found.keys()):
            raise refuse(number, "has its day and month in another order than the rows above")
    for number, found in readings.items():
        if len({found[order] for order in orders}) > 1:
            raise refuse(number, "could have either its day or its month first")
    return {number: found[min(orders)] for number, found in readings.items()}


def _readings(text: str) -> dict[bool, datetime]:
    """By whether the day comes first."""
    text = re.sub(
        r"\b(GMT|UTC) ?(?=[+-]\d)|\(.*\)$", "", text
    )  # dateutil would turn that sign round
    numeric = re.search(r"(?<![\d./-])(\d\d?)[./-](\d\d?)[./-]\d{2,4}", text)
    found = {}
    for day_first in (True, False) if re.search(r"\d:\d\d", text) else ():
        try:
            one, other = (
                parser.parse(
                    text, default=default, dayfirst=day_first and bool(numeric), tzinfos=_zone
                )
                for default in (datetime(2001, 1, 1), datetime(2002, 2, 2))
            )
        except (ValueError, OverflowError):
            continue
        # dateutil fills in what is missing, and swaps a day and a month that do not fit.
        if one == other and not (numeric and one.day != int(numeric[1 if day_first else 2])):
            found[day_first] = one
    return found


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} is the name of more than one zone")
    return offset
