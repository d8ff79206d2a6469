"""From one student's marks to their total. It is exact, and is rounded only in the sheet."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

from autograder.course.deadlines import deadline
from autograder.course.scheme import Scheme
from autograder.course.time_zone import shown


class Task(NamedTuple):
    """One student's part in one assignment."""

    out_of: float
    due: datetime | None  # the class's
    extension: timedelta = timedelta()
    score: float | None = None  # their final mark. None with no work
    days_late: int = 0  # past the extension
    slip_days: int = 0
    unsettled: str = ""  # why the mark is not final
    left_out: str = ""  # why it counts for nobody yet


@dataclass
class Line:
    """The working for one assignment."""

    note: str = ""
    counted: float | None = None
    weight: Fraction = Fraction(0)  # its percentage of the total


class Total(NamedTuple):
    percent: Fraction | None
    why_empty: list[str]
    lines: dict[str, Line]
    categories: dict[str, Fraction]  # the percentage earned in each that counts
    slip_days_left: int


def total_of(
    student: str, tasks: dict[str, Task], scheme: Scheme, now: datetime, zone: str | None = "UTC"
) -> Total:
    lines, why_empty, left = {}, [], scheme.budget(student)
    for name, task in sorted(tasks.items(), key=lambda pair: (pair[1].due or now.max, pair[0])):
        line = lines[name] = Line()
        left -= task.slip_days
        if task.left_out or name in scheme.excused.get(student, ()):
            line.note = task.left_out or "excused"
        elif task.score is not None:
            line.counted = task.score
        elif why := task.unsettled or _may_yet_come(task, left, now, zone):
            line.note = why
            why_empty.append(f"{name}: {why}")
        else:
            line.note, line.counted = "missing", 0
    ratios = {
        name: Fraction(str(line.counted)) / Fraction(str(tasks[name].out_of))
        for name, line in lines.items()
        if line.counted is not None
    }
    if why_empty or not ratios:
        return Total(None, why_empty or ["no assignment counts for them"], lines, {}, left)
    counting = [
        category for category in scheme.categories if category.shares.keys() & ratios.keys()
    ]
    whole, earned = sum(category.weight for category in counting), {}
    for category in counting:
        shares = {name: share for name, share in category.shares.items() if name in ratios}
        kept = _best(shares, ratios, max(1, len(shares) - category.drop))
        earned[category.name] = 100 * _mean(kept, ratios)
        for name in shares:
            if name in kept:
                lines[name].weight = 100 * category.weight / whole * kept[name] / sum(kept.values())
            else:
                lines[name].note = "; ".join(filter(None, [lines[name].note, "dropped"]))
    percent = sum((lines[name].weight * ratio for name, ratio in ratios.items()), Fraction(0))
    return Total(percent, [], lines, earned, left)


def _may_yet_come(task: Task, slip_days: int, now: datetime, zone: str | None) -> str:
    if task.due is None:
        return "not submitted, and there is no due date"
    last = deadline(task.due, task.extension, zone, slip_days)
    if now > last:
        return ""
    how = " with slip days" if slip_days else ""
    return f"not submitted, and they have until {shown(last, zone)}{how}"


def _mean(shares: dict[str, Fraction], ratios: dict[str, Fraction]) -> Fraction:
    return Fraction(sum(s * ratios[name] for name, s in shares.items())) / sum(shares.values())


def _best(
    shares: dict[str, Fraction], ratios: dict[str, Fraction], keep: int
) -> dict[str, Fraction]:
    """Those with the highest mean. With unequal shares they need not be the highest marks.

    Dinkelbach's method: keep those that pull hardest above the mean, until that stops raising it.
    """
    kept = dict(list(shares.items())[:keep])
    while True:
        mean = _mean(kept, ratios)
        pulls = {name: share * (ratios[name] - mean) for name, share in shares.items()}
        kept = {n: shares[n] for n in sorted(pulls, key=pulls.__getitem__, reverse=True)[:keep]}
        if _mean(kept, ratios) == mean:
            return kept
