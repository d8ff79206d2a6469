"""Which cell of a grade sheet each mark goes in, and on what scale."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.course.imports import Imports
from autograder.course.people import squashed
from autograder.errors import KitError
from autograder.marks import Mark
from autograder.sheets.names import folder_name, shares_a_name, student_id
from autograder.sheets.reading import ID_ROLES, Sheet, readings_of
from autograder.sheets.roster import NoMatch, Person, Roster
from autograder.sheets.writing import number

from .owners import find_person
from .systems import SYSTEMS
from .systems.common import Column

Placed = dict[int, tuple[Mark, str]]  # by row of the sheet: whose it is, and what to write


@dataclass
class ExportReport:
    given: int = 0
    column: str = "score"
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    feedback: Path | None = None
    next_step: str = ""


def maximum(sheet: Sheet, column: Column, stated: float | None) -> float:
    readings = {value for value in readings_of(column.most) if value > 0}
    where = f"In {sheet.path}, the maximum of “{sheet.header[column.at]}”"
    if stated and readings and stated not in readings:
        raise KitError(f"{where} is {column.most}, not {stated:g}. Leave out --out-of.")
    if stated or len(readings) == 1:
        return stated or readings.pop()
    if readings:
        why = f"is {column.most}, which could mean {' or '.join(map(number, sorted(readings)))}"
    elif column.most:
        why = f"is {column.most!r}, which is not a number above 0"
    else:
        why = "is not given"
    raise KitError(f"{where} {why}. Nothing was written. Say what it is, with --out-of.")


def choose_column(sheet: Sheet, system: str, titles: list[str], heading: str | None) -> Column:
    columns = SYSTEMS[system].columns(sheet)
    if heading:
        fits = [
            c for c in columns if squashed(heading) in map(squashed, (c.title, sheet.header[c.at]))
        ]
    else:
        fits = [c for c in columns if not c.title or squashed(c.title) in map(squashed, titles)]
    if len(fits) != 1:
        known = "; ".join(column.title or "Grade" for column in fits or columns)
        raise KitError(
            f"Say which column of {sheet.path} to fill, with --column. It has: {known}."
            if known
            else f"{sheet.path} has no column for marks. Make one in the LMS, and export again."
        )
    return fits[0]


def _person(roster: Roster, mark: Mark, imports: Imports, keys: list[str]) -> Person:
    record = imports.records.get(mark.student)
    if record and record.system in SYSTEMS:
        by_key = roster.with_id(record.key, SYSTEMS[record.system].roles)
        if by_key or mark.student == record.key:  # a system's own number is no other kind of id
            return find_person(roster, record.system, record.key, record.name, keys)
    name = f"{mark.first_name} {mark.last_name}".strip() or mark.student
    key = mark.student
    if not roster.with_id(key):  # their folder's name may be their id with an apostrophe replaced
        odd = [(p, it) for p in roster.people for it in p.ids.values() if folder_name(it) != it]
        names = {it: student_id(roster, p) if it == p.id else folder_name(it) for p, it in odd}
        spelt = {value for value, folder in names.items() if folder == key}
        key = spelt.pop() if len(spelt) == 1 else key
    person = roster.find(key, name, tuple(ID_ROLES), by_name=name == mark.student)
    if name != mark.student and not shares_a_name(name, person):
        raise NoMatch("the row with their id has another name")
    return person


def place(
    marks: list[Mark],
    roster: Roster,
    column: Column,
    most: float,
    imports: Imports,
    report: ExportReport,
) -> Placed:
    keys = [record.key for record in imports.records.values() if roster.with_id(record.key)]
    claims = defaultdict(list)
    for mark in marks:
        try:
            claims[_person(roster, mark, imports, keys).row].append(mark)
        except NoMatch:
            report.left_out["no one row of the sheet is theirs"].append(mark.who)
    ours = marks[0].max_score if marks else 0
    scale = most / ours if ours else 1
    if scale != 1:
        report.notes.append(f"The column is out of {most:g}, so marks were scaled from {ours:g}.")
    given, replaced, above = {}, [], []
    changeable = roster.sheet.under("Grade can be changed")
    for row, (mark, *rivals) in claims.items():
        old, new = roster.sheet.rows[row][column.at], (mark.score or 0) * scale
        if rivals:
            report.left_out["they fit the same row"] += [m.who for m in [mark, *rivals]]
        elif squashed(changeable.get(row, "")) == "no":
            report.left_out["the sheet says that it cannot be changed"].append(mark.who)
        elif squashed(old) in ("ex", "excused", "exempt", "na"):
            report.left_out[f"the sheet says {old}"].append(mark.who)
        else:
            given[row] = mark, number(new)
            was = readings_of(old)
            if was and round(new, 2) not in was:
                replaced.append(mark.who)
            if round(new, 2) > most:
                above.append(mark.who)
    if replaced:
        report.notes.append(f"This replaces other marks in the sheet for: {', '.join(replaced)}.")
    if above:
        report.notes.append(
            f"Above the maximum, which the LMS may skip or cap: {', '.join(above)}."
        )
    return given
