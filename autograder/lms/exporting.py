"""From the gradebook to a plain CSV, or into the instructor's own grade sheet."""

from codecs import BOM_UTF8
from pathlib import Path

from autograder.checks.assignment.settings import Assignment
from autograder.course.choices import Charger, late_charger
from autograder.course.folder import Course
from autograder.course.imports import Imports, flagged_late
from autograder.course.time_zone import course_zone
from autograder.errors import KitError
from autograder.files import save, save_zip
from autograder.gradebook.book import open_book
from autograder.gradebook.feedback import FeedbackWriter, marks_with_feedback, refresh_tied
from autograder.marks import Mark, Status, how_to_confirm
from autograder.sheets.reading import read_sheet
from autograder.sheets.roster import Roster
from autograder.sheets.writing import as_csv, number

from .canvas_groups import without_unlike_groups
from .feedback_zip import feedback_files, feedback_handles, remove_earlier_zip, zip_beside
from .moodle_status import follow_worksheet
from .moodle_upload import note_reused_worksheet, note_skipped_marks, require_own_worksheet
from .placing import ExportReport, choose_column, maximum, place
from .systems import SYSTEMS


def export_csv(course: Course, name: str, output: Path, by_question: bool = False) -> ExportReport:
    marks = marks_with_feedback(course, name)
    report = report_on(course, name, marks)
    report.given = sum(mark.score is not None for mark in marks)
    fields = Mark._fields[: Mark._fields.index("questions")]
    questions = []
    if by_question:
        questions = list(dict.fromkeys(question for mark in marks for question in mark.questions))
    rows = [[*fields, *questions]]
    for mark in marks:
        scores = {} if mark.score is None else mark.questions
        values = [*mark[: len(fields)], *map(scores.get, questions)]
        rows.append([_as_text(value) for value in values])
    remove_earlier_zip(output)
    save(output, BOM_UTF8 + as_csv(rows))  # for Excel
    return report


def _as_text(value: object) -> str:
    if isinstance(value, int | float):
        return number(value)
    return "; ".join(value) if isinstance(value, list) else str(value or "")


def export_sheet(
    course: Course,
    name: str,
    system: str,
    output: Path,
    sheet_path: Path | None,
    heading: str | None,
    out_of: float | None,
) -> ExportReport:
    imports = Imports(course, name)
    roster = _grade_sheet(imports.sheet_to_use(sheet_path), system, output)
    sheet = roster.sheet
    if system == "moodle":
        require_own_worksheet(roster, imports, name)
    column = choose_column(sheet, system, _titles(course, name), heading)
    most = maximum(sheet, column, out_of)
    with course.lock():  # the sheet may move a deadline, and so a mark
        news = follow_worksheet(course, name, roster, course_zone(course), imported=None)

    with open_book(course, name) as book:
        marks, stale = FeedbackWriter(book).refresh()
        final = [mark for mark in marks if mark.score is not None]
        refresh_tied(book, {mark.student for mark in final})
    report = report_on(course, name, marks)
    report.notes += news
    given = place(final, roster, column, most, imports, report)
    if system == "canvas":
        given = without_unlike_groups(course, name, given, report)
    _require_one_penalty(course, name, system, [mark for mark, _ in given.values()])

    people = {mark.student: roster.by_row[row] for row, (mark, _) in given.items()}
    handles = feedback_handles(course, name, system, marks, people, report.notes)
    pages = feedback_files(course, name, system, handles, stale, report.notes)

    filled = SYSTEMS[system].fill(sheet, column, {row: text for row, (_, text) in given.items()})
    remove_earlier_zip(output)
    save(output, as_csv(filled, quote_all=system == "blackboard"))
    report.given, report.column = len(given), sheet.header[column.at]
    if pages:
        report.feedback = zip_beside(output)
        save_zip(report.feedback, pages)
    if system == "moodle":
        note_reused_worksheet(course, name, sheet, report)
        note_skipped_marks(sheet, column, given, output, report)
    return report


def _grade_sheet(path: Path | None, system: str, output: Path) -> Roster:
    if path is None:
        raise KitError(
            f"Download the grade sheet from {SYSTEMS[system].title}, and give it as --sheet."
        )
    if output.exists() and output.samefile(path):
        raise KitError("--output would replace your own sheet. Choose another name.")
    return Roster(read_sheet(path))


def _titles(course: Course, name: str) -> list[str]:
    if course.has_suites(name):
        return [name, Assignment.load(course.source(name)).title]
    return [name]


def report_on(course: Course, name: str, marks: list[Mark]) -> ExportReport:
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
        report.notes.append(f"These marks include an adjustment: {', '.join(adjusted)}.")
    if any(mark.status.is_about_group for mark in marks):
        report.notes.append(f"To see how a group's members differ: autograder status {name}")
    flagged = set() if late_charger(course) is Charger.LMS else flagged_late(course, name)
    if late := ", ".join(mark.who for mark in final if mark.student in flagged):
        report.notes.append(f"Marked late by the LMS, with no time, so not penalised here: {late}.")
    return report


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
