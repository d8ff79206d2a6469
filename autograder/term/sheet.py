"""The totals as a sheet, with all that is needed to check one by hand."""

import math
from codecs import BOM_UTF8
from fractions import Fraction

from autograder.course.time_zone import shown
from autograder.sheets.writing import as_csv

from .gathering import Account, TermResult

WORKING = ["mark", "late penalty", "days late", "slip days", "counted", "out of", "weight", "note"]


def rounded(value: Fraction | float | None, places: int = 2) -> str:
    """A half goes up, as it does by hand."""
    if value is None:
        return ""
    units = math.floor(Fraction(str(value)) * 10**places + Fraction(1, 2))
    return f"{units / 10**places:.{places}f}".rstrip("0").rstrip(".")


def working(account: Account, name: str) -> list[str]:
    """The cells of WORKING. While a total is empty, so is all that its other marks could change."""
    mark, line = account.marks.get(name), account.total.lines[name]
    final = mark if mark and mark.score is not None else None
    settled = account.total.percent is not None
    task, notes = account.tasks[name], [line.note]
    if final and final.adjustment:
        notes.append(f"adjusted by {final.adjustment.points:+g}")
    if task.due and task.extension:
        notes.append(f"their own deadline is {shown(task.due + task.extension, account.zone)}")
    return [
        rounded(final.score if final else None),
        rounded(final.late_penalty or None if final else None),
        rounded(task.days_late or None),
        rounded(task.slip_days or None),
        rounded(line.counted if settled else None),
        rounded(task.out_of or None, 4),
        rounded(line.weight if settled else None, 4),
        "; ".join(filter(None, notes)),
    ]


def totals_csv(term: TermResult, so_far: bool) -> bytes:
    return BOM_UTF8 + as_csv(totals_table(term, so_far))  # for Excel


def totals_table(term: TermResult, so_far: bool) -> list[list[str]]:
    categories, names = [c.name for c in term.scheme.categories], term.scheme.assignments
    header = ["student", "first_name", "last_name", "email", "total so far" if so_far else "total"]
    header += ["why empty", "slip days left", *(f"{category} %" for category in categories)]
    rows = [[*header, *(f"{name} {column}" for name in names for column in WORKING)]]
    for account in term.accounts:
        total = account.total
        left = None if total.percent is None else total.slip_days_left
        row = [*account.person, rounded(total.percent), "; ".join(total.why_empty), rounded(left)]
        row += [rounded(total.categories.get(category)) for category in categories]
        rows.append([*row, *(cell for name in names for cell in working(account, name))])
    return rows
