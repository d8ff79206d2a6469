"""From the gradebook to a plain CSV, or into the instructor's own grade sheet."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.checks.assignment import Assignment
from autograder.course.copies import source_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.errors import KitError
from autograder.files import digest, save, zipped
from autograder.gradebook.class_marks import cautions, class_marks
from autograder.marks import Mark, Status, how_to_confirm

from .owners import find_person, folder_name, shares_a_name, student_id
from .records import SYSTEMS, Imports, flagged_late
from .roster import NoMatch, Person, Roster
from .sheets import ID_ROLES, Sheet, as_csv, inert, number, read_sheet, readings_of, squashed
from .system import Column


@dataclass
class ExportReport:
    given: int = 0
    column: str = "score"
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    feedback: Path | None = None


def export_marks(
    course: Course,
    name: str,
    system: str,
    output: Path,
    sheet_path: Path | None = None,
    heading: str | None = None,
    out_of: float | None = None,
    by_question: bool = False,
) -> ExportReport:
    if out_of is not None and not out_of > 0:  # as nan is not
        raise KitError("--out-of must be a number above 0.")
    if output.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise KitError(f"Marks are written as CSV. Use --output {output.with_suffix('.csv')}")
    marks, imports, report = class_marks(course, name), Imports(course, name), ExportReport()
    for mark in marks:
        if mark.score is None:
            report.left_out[mark.status].append(mark.student)
    final = [mark for mark in marks if mark.score is not None]
    report.notes += imports.doubts(marks) + cautions(name, marks)
    if any(mark.status.is_stale for mark in marks):
        report.notes.append(how_to_confirm(name))
    if Status.REVIEW in report.left_out:
        report.notes.append(f"To see why a mark needs review: autograder status {name}")
    if charged := [f"{m.student} (−{m.late_penalty:g})" for m in final if m.late_penalty]:
        report.notes.append(f"Late penalties were taken from: {', '.join(charged)}.")
    if charged and course.app.config.Term.keys() & {"slip_days", "extra_slip_days"}:
        report.notes.append("These marks use no slip days. Only autograder totals does.")
    if adjusted := [f"{m.student} ({m.adjustment.points:+g})" for m in final if m.adjustment]:
        report.notes.append(f"Adjusted alone: {', '.join(adjusted)}.")
    if any(mark.status.is_about_group for mark in marks):
        report.notes.append(f"To see how a group's members differ: autograder status {name}")
    flagged = flagged_late(course, name)
    if late := ", ".join(mark.student for mark in final if mark.student in flagged):
        report.notes.append(f"Marked late by the LMS, with no time, so not penalised here: {late}.")
    if system == "csv":
        if sheet_path or heading or out_of:
            raise KitError(
                "--sheet, --column and --out-of are for an LMS. Say which, as in --to canvas."
            )
        save(output, b"\xef\xbb\xbf" + as_csv(_table(marks, by_question)))  # for Excel
        report.given = len(final)
        return report
    if by_question:
        raise KitError("--by-question is for the plain CSV. Leave out --to.")
    sheet_path = imports.sheet_to_use(sheet_path)
    if sheet_path is None:
        raise KitError(
            f"Download the grade sheet from {SYSTEMS[system].title}, and give it as --sheet."
        )
    if output.exists() and output.samefile(sheet_path):
        raise KitError("--output would replace your own sheet. Choose another name.")
    roster = Roster(read_sheet(sheet_path))
    _require_own_worksheet(roster, system, imports, name)
    titles = (
        [name, Assignment.load(course.source(name)).title] if course.has_suites(name) else [name]
    )
    column = _choose_column(roster.sheet, system, titles, heading)
    most = _maximum(roster.sheet, column, out_of)
    column = column._replace(
        most=f"{most:.6f}".removesuffix("0000") if most in readings_of(column.most) else ""
    )
    given = _place(final, roster, column, most, imports, report)
    filled = {row: text for row, (_, text) in given.items()}
    save(output, as_csv(SYSTEMS[system].fill(roster.sheet, column, filled), system == "blackboard"))
    report.given, report.column = len(given), roster.sheet.header[column.at]
    if system == "moodle":
        _note_worksheet(course, imports, sheet_path, report)
        if any(inert(text) != text for text in roster.sheet.under("Feedback comments").values()):
            report.notes.append(
                "A comment that starts as a formula does has been given a ' in front. To leave "
                "Moodle's comments as they are, remove that column from the worksheet."
            )
    rows = {student: roster.by_row[row] for row, (student, _) in given.items()}
    handles = _handles(course, name, system, marks, rows, imports, report)
    _zip_feedback(course, name, system, handles, output, report)
    return report


def _table(marks: list[Mark], by_question: bool) -> list[list[str]]:
    def text(value: object) -> str:
        if isinstance(value, int | float):
            return number(value)
        return "; ".join(value) if isinstance(value, list) else str(value or "")

    questions = list(dict.fromkeys(q for mark in marks for q in mark.questions)) * by_question
    width = Mark._fields.index("questions")
    rows = [
        [*mark[:width], *(None if mark.score is None else mark.questions.get(q) for q in questions)]
        for mark in marks
    ]
    return [[*Mark._fields[:width], *questions], *(list(map(text, row)) for row in rows)]


def _maximum(sheet: Sheet, column: Column, stated: float | None) -> float:
    readings = {value for value in readings_of(column.most) if value > 0}
    where = f"In {sheet.path}, the maximum of “{sheet.header[column.at]}”"
    if stated and readings and stated not in readings:
        raise KitError(f"{where} is {column.most}, not {stated:g}. Leave out --out-of.")
    if stated or len(readings) == 1:
        return stated or readings.pop()
    if readings:
        why = f"is {column.most}, which could mean {' or '.join(map(number, sorted(readings)))}"
    else:
        why = (
            f"is {column.most!r}, which is not a number above 0" if column.most else "is not given"
        )
    raise KitError(f"{where} {why}. Nothing was written. Say what it is, with --out-of.")


def _note_worksheet(course: Course, imports: Imports, path: Path, report: ExportReport) -> None:
    with course.lock():
        imports = Imports(course, imports.folder.name)
        if imports.filled == (filled := digest({"": path.read_bytes()})):
            report.notes.append(
                "Marks were exported into this worksheet before. If you uploaded those, Moodle "
                "will skip these as stale. Download a new worksheet, and give it as --sheet."
            )
        imports.filled = filled
        imports.save()


def _require_own_worksheet(roster: Roster, system: str, imports: Imports, name: str) -> None:
    """Moodle numbers people anew for each assignment, which is all that tells two sheets apart."""
    keys = [record.key for record in imports.records.values() if record.system == system]
    if system == "moodle" and keys and not all(map(str.isdecimal, keys)):  # groups have none
        people = Roster(read_sheet(imports.sheet)).people if imports.sheet.exists() else []
        keys = [person.ids["participant"] for person in people if "participant" in person.ids]
    if system == "moodle" and keys and not any(roster.with_id(k, ("participant",)) for k in keys):
        raise KitError(
            f"{roster.sheet.path} has none of the participant numbers that were imported, so it is "
            f"not the worksheet of {name}. Download that, and give it as --sheet."
        )


def _choose_column(sheet: Sheet, system: str, titles: list[str], heading: str | None) -> Column:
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


def _place(
    marks: list[Mark],
    roster: Roster,
    column: Column,
    most: float,
    imports: Imports,
    report: ExportReport,
) -> dict[int, tuple[str, str]]:
    """For each row of the sheet that gets a mark: whose it is, and what to write."""
    keys = [record.key for record in imports.records.values() if roster.with_id(record.key)]
    claims = defaultdict(list)
    for mark in marks:
        try:
            claims[_person(roster, mark, imports, keys).row].append(mark)
        except NoMatch:
            report.left_out["no one row of the sheet is theirs"].append(mark.student)
    ours = marks[0].max_score if marks else 0
    scale = most / ours if ours else 1
    if scale != 1:
        report.notes.append(f"The column is out of {most:g}, so marks were scaled from {ours:g}.")
    given, replaced, above = {}, [], []
    changeable = roster.sheet.under("Grade can be changed")
    for row, (mark, *rivals) in claims.items():
        old, new = roster.sheet.rows[row][column.at], (mark.score or 0) * scale
        if rivals:
            report.left_out["they fit the same row"] += [m.student for m in [mark, *rivals]]
        elif squashed(changeable.get(row, "")) == "no":
            report.left_out["the sheet says that it cannot be changed"].append(mark.student)
        elif squashed(old) in ("ex", "excused", "exempt", "na"):
            report.left_out[f"the sheet says {old}"].append(mark.student)
        else:
            given[row] = mark.student, number(new)
            replaced += [mark.student] * (
                bool(was := readings_of(old)) and round(new, 2) not in was
            )
            above += [mark.student] * (round(new, 2) > most)
    people = {person.row: person for person in roster.people}
    report.notes += roster.cautions({student: people[row] for row, (student, _) in given.items()})
    if replaced:
        report.notes.append(f"This replaces other marks in the sheet for: {', '.join(replaced)}.")
    if above:
        report.notes.append(
            f"Above the maximum, which the LMS may skip or cap: {', '.join(above)}."
        )
    return given


def _handles(
    course: Course,
    name: str,
    system: str,
    marks: list[Mark],
    rows: dict[str, Person],
    imports: Imports,
    report: ExportReport,
) -> dict[str, str]:
    """Whose feedback to send, and what the system calls them, if we know."""
    known = {s: record.handle for s, record in imports.records.items() if record.system == system}
    handles = {student: known.get(student, "") for student in rows}
    own = {mark.student: (mark.score, mark.late_penalty, mark.adjustment) for mark in marks}
    unlike = []
    for group, members in members_of(groups_of(course, name)).items():
        together, marked = known.get(source_of(group)), [s for s in members if s in rows]
        alike = marked == members and len({own[student] for student in members}) == 1
        if marked and not alike and (together or system == "canvas"):
            unlike.append(group)  # the system would show one member's page to all
            handles = {s: handle for s, handle in handles.items() if s not in members}
        elif marked and together:
            handles = {s: h for s, h in handles.items() if s not in members} | {marked[0]: together}
        elif system == "moodle":
            handles |= {student: rows[student].ids.get("participant", "") for student in marked}
    if unlike and SYSTEMS[system].feedback_name:
        _refresh_feedback(course, name, list(rows))
        report.notes.append(
            f"Members' marks are not all alike in: {', '.join(unlike)}. The group would see "
            "a page in the zip, so there is none. Send each member their own, from feedback/."
        )
    if unlike and system == "canvas":
        report.notes.append(
            "Before you upload, tick “Assign grades to each student individually” in Canvas, or "
            "it may give one member's mark to all."
        )
    return handles


def _refresh_feedback(course: Course, name: str, students: list[str]) -> set[str]:
    from autograder.gradebook.grading import refresh_feedback  # slow, and a plain CSV has none

    return refresh_feedback(course, name, students)


def _zip_feedback(
    course: Course,
    name: str,
    system: str,
    handles: dict[str, str],
    output: Path,
    report: ExportReport,
) -> None:
    naming = SYSTEMS[system].feedback_name
    if naming is None or not handles:
        return
    stale = _refresh_feedback(course, name, list(handles))
    files: dict[str, Path] = {}
    unsent = []
    for student, handle in handles.items():
        pages = sorted(course.folder("feedback", name, student).glob("*.html"))
        if handle and pages and student not in stale:
            files |= {naming(handle, f"feedback-{page.name}"): page for page in pages}
        else:
            unsent.append(student)
    if unsent:
        report.notes.append(
            f"No feedback in the zip for: {', '.join(unsent)}. It needs their import from "
            f"{SYSTEMS[system].title}, and then: autograder grade {name}"
        )
    if files:
        report.feedback = output.with_name(f"{output.stem}-feedback.zip")
        save(report.feedback, zipped(files))
