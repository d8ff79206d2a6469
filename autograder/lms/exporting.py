"""From the gradebook to a plain CSV, or into the instructor's own grade sheet."""

from pathlib import Path

from autograder.checks.assignment.settings import Assignment
from autograder.course.choices import Charger, late_charger
from autograder.course.folder import Course
from autograder.course.imports import Imports, flagged_late
from autograder.course.time_zone import course_zone
from autograder.errors import KitError
from autograder.files import digest, save, zipped
from autograder.gradebook.feedback import marks_with_feedback
from autograder.marks import Mark, Status, how_to_confirm
from autograder.sheets.reading import Sheet, read_sheet, readings_of
from autograder.sheets.roster import Roster
from autograder.sheets.writing import as_csv, number

from .canvas_groups import would_spread
from .feedback_zip import feedback_files, feedback_handles, remove_earlier_zip, zip_beside
from .moodle_status import follow_worksheet
from .placing import ExportReport, Placed, choose_column, maximum, place, require_own_worksheet
from .systems import SYSTEMS
from .systems.common import Column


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
    require_own_worksheet(roster, system, imports, name)
    titles = (
        [name, Assignment.load(course.source(name)).title] if course.has_suites(name) else [name]
    )
    column = choose_column(sheet, system, titles, heading)
    most = maximum(sheet, column, out_of)
    with course.lock():
        news = follow_worksheet(course, name, roster, course_zone(course), imported=None)
    marks = marks_with_feedback(course, name)
    report = _report_on(course, name, marks)
    report.notes += news
    final = [mark for mark in marks if mark.score is not None]
    given = place(final, roster, column, most, imports, report)
    if system == "canvas":
        given = _without_unlike_groups(course, name, given, report)
    rows = {mark.student: roster.by_row[row] for row, (mark, _) in given.items()}
    _require_one_penalty(course, name, system, [mark for mark, _ in given.values()])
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
            report.left_out[mark.status].append(mark.who)
    final = [mark for mark in marks if mark.score is not None]
    report.notes += Imports(course, name).doubts(marks)
    if any(mark.status.is_stale for mark in marks):
        report.notes.append(how_to_confirm(name))
    if Status.REVIEW in report.left_out:
        report.notes.append(f"To see why a mark needs review: autograder status {name}")
    if charged := [f"{m.who} (−{m.late_penalty:g})" for m in final if m.late_penalty]:
        report.notes.append(f"Late penalties were taken from: {', '.join(charged)}.")
    if adjusted := [f"{m.who} ({m.adjustment.points:+g})" for m in final if m.adjustment]:
        report.notes.append(f"Adjusted alone: {', '.join(adjusted)}.")
    if any(mark.status.is_about_group for mark in marks):
        report.notes.append(f"To see how a group's members differ: autograder status {name}")
    flagged = set() if late_charger(course) is Charger.LMS else flagged_late(course, name)
    if late := ", ".join(mark.who for mark in final if mark.student in flagged):
        report.notes.append(f"Marked late by the LMS, with no time, so not penalised here: {late}.")
    return report


def _without_unlike_groups(
    course: Course, name: str, given: Placed, report: ExportReport
) -> Placed:
    unlike = would_spread(course, name, {mark.student: text for mark, text in given.values()})
    if left_out := [mark.who for mark, _ in given.values() if mark.student in unlike]:
        report.left_out["their group's marks are not all alike"] = left_out
        report.notes.append(
            "Canvas may give one member's mark to the whole group. Tick “Assign grades to each "
            "student individually” there, and then export with --individually."
        )
    return {row: (mark, text) for row, (mark, text) in given.items() if mark.student not in unlike}


def _require_one_penalty(course: Course, name: str, system: str, marks: list[Mark]) -> None:
    charged = sum(bool(m.late_penalty or (m.late and m.late.slip_days)) for m in marks)
    if charged and late_charger(course) is None:
        title = SYSTEMS[system].title
        raise KitError(
            f"Lateness is already counted in {charged} of the marks for {name}, and {title} may "
            "take its own penalty too. Nothing was written. Say who charges for lateness, once for "
            f"the course: add --late-by kit if {title}'s late policy is off, or --late-by lms "
            "if it is on."
        )


def _refresh_feedback(course: Course, name: str, marks: list[Mark]) -> set[str]:
    """Give those whose pages could not be brought up to date."""
    from autograder.gradebook.feedback import refresh_feedback  # it is slow to load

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
    sheet: Sheet, column: Column, given: Placed, output: Path, report: ExportReport
) -> None:
    zeros = [
        mark.who
        for row, (mark, text) in given.items()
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
