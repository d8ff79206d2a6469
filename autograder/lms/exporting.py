"""From the gradebook to a plain CSV, or into the instructor's own grade sheet."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.checks.assignment import Assignment
from autograder.course.folder import Course
from autograder.course.late_charger import Charger, late_charger
from autograder.errors import KitError
from autograder.files import digest, save, zipped
from autograder.gradebook.feedback import marks_with_feedback
from autograder.marks import Mark, Status, how_to_confirm

from .feedback_zip import feedback_files, feedback_handles, remove_earlier_zip, zip_beside
from .owners import find_person, folder_name, shares_a_name, student_id
from .records import SYSTEMS, Imports, flagged_late
from .roster import NoMatch, Person, Roster
from .sheets import ID_ROLES, Sheet, as_csv, number, read_sheet, readings_of, squashed
from .system import Column


@dataclass
class ExportReport:
    given: int = 0
    column: str = "score"
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)
    feedback: Path | None = None
    next_step: str = ""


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
    if system == "csv":
        if sheet_path or heading or out_of:
            raise KitError(
                "--sheet, --column and --out-of are for an LMS. Say which, as in --to canvas."
            )
        return _export_csv(course, name, output, by_question)
    if by_question:
        raise KitError("--by-question is for the plain CSV. Leave out --to.")
    course.source(name)
    sheet_path = Imports(course, name).sheet_to_use(sheet_path)
    if sheet_path is None:
        raise KitError(
            f"Download the grade sheet from {SYSTEMS[system].title}, and give it as --sheet."
        )
    if output.exists() and output.samefile(sheet_path):
        raise KitError("--output would replace your own sheet. Choose another name.")
    roster = Roster(read_sheet(sheet_path))
    return _export_sheet(course, name, system, output, roster, heading, out_of)


def _export_csv(course: Course, name: str, output: Path, by_question: bool) -> ExportReport:
    marks = marks_with_feedback(course, name)
    report = _report_on(course, name, marks)
    report.given = sum(mark.score is not None for mark in marks)
    remove_earlier_zip(output)
    save(output, b"\xef\xbb\xbf" + as_csv(_table(marks, by_question)))  # for Excel
    return report


def _export_sheet(
    course: Course,
    name: str,
    system: str,
    output: Path,
    roster: Roster,
    heading: str | None,
    out_of: float | None,
) -> ExportReport:
    sheet, imports = roster.sheet, Imports(course, name)
    _require_own_worksheet(roster, system, imports, name)
    titles = (
        [name, Assignment.load(course.source(name)).title] if course.has_suites(name) else [name]
    )
    column = _choose_column(sheet, system, titles, heading)
    most = _maximum(sheet, column, out_of)
    marks = marks_with_feedback(course, name)
    report = _report_on(course, name, marks)
    final = [mark for mark in marks if mark.score is not None]
    given = _place(final, roster, column, most, imports, report)
    rows = {student: roster.by_row[row] for row, (student, _) in given.items()}
    _require_one_penalty(course, name, system, [mark for mark in final if mark.student in rows])
    stale = _refresh_feedback(course, name, marks)
    handles = feedback_handles(course, name, system, marks, rows, report.notes)
    pages = feedback_files(course, name, system, handles, stale, report.notes)
    filled = SYSTEMS[system].fill(sheet, column, {row: text for row, (_, text) in given.items()})
    remove_earlier_zip(output)
    save(output, as_csv(filled, system == "blackboard"))
    report.given, report.column = len(given), sheet.header[column.at]
    if pages:
        report.feedback = zip_beside(output)
        save(report.feedback, zipped(pages))
    if system == "moodle":
        _note_worksheet(course, imports, sheet.path, report)
        _note_moodles_skips(sheet, column, given, output, report)
    return report


def _report_on(course: Course, name: str, marks: list[Mark]) -> ExportReport:
    """What is to be said of the marks, wherever they go."""
    report = ExportReport()
    for mark in marks:
        if mark.score is None:
            report.left_out[mark.status].append(mark.student)
    final = [mark for mark in marks if mark.score is not None]
    report.notes += Imports(course, name).doubts(marks)
    if any(mark.status.is_stale for mark in marks):
        report.notes.append(how_to_confirm(name))
    if Status.REVIEW in report.left_out:
        report.notes.append(f"To see why a mark needs review: autograder status {name}")
    if charged := [f"{m.student} (−{m.late_penalty:g})" for m in final if m.late_penalty]:
        report.notes.append(f"Late penalties were taken from: {', '.join(charged)}.")
    if adjusted := [f"{m.student} ({m.adjustment.points:+g})" for m in final if m.adjustment]:
        report.notes.append(f"Adjusted alone: {', '.join(adjusted)}.")
    if any(mark.status.is_about_group for mark in marks):
        report.notes.append(f"To see how a group's members differ: autograder status {name}")
    flagged = set() if late_charger(course) is Charger.LMS else flagged_late(course, name)
    if late := ", ".join(mark.student for mark in final if mark.student in flagged):
        report.notes.append(f"Marked late by the LMS, with no time, so not penalised here: {late}.")
    return report


def _require_one_penalty(course: Course, name: str, system: str, marks: list[Mark]) -> None:
    charged = sum(bool(mark.late_penalty) for mark in marks)
    if charged and late_charger(course) is None:
        title = SYSTEMS[system].title
        raise KitError(
            f"A late penalty was taken from {charged} of the marks for {name}, and {title} may "
            "take its own as well. Nothing was written. Say who charges for lateness, once for "
            f"the course: add --late-by kit if {title}'s late policy is off, or --late-by lms "
            "if it is on."
        )


def _refresh_feedback(course: Course, name: str, marks: list[Mark]) -> set[str]:
    """Give those whose pages could not be brought up to date."""
    from autograder.gradebook.grading import refresh_feedback  # it is slow to load

    return refresh_feedback(course, name, [m.student for m in marks if m.score is not None])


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


def _note_moodles_skips(
    sheet: Sheet,
    column: Column,
    given: dict[int, tuple[str, str]],
    output: Path,
    report: ExportReport,
) -> None:
    zeros = [
        student
        for row, (student, text) in given.items()
        if text == "0" and 0 not in readings_of(sheet.rows[row][column.at])
    ]
    if zeros:
        report.notes.append(
            "Versions of Moodle that allow several markers skip a grade of 0. After the upload, "
            f"enter 0 there if it is missing for: {', '.join(zeros)}."
        )
    if report.feedback:
        report.next_step = (
            f"Upload {output} first, and {report.feedback} after it. "
            "The other way round, Moodle skips the marks as stale."
        )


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
