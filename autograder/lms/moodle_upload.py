"""The ways in which Moodle would skip our marks, or give them to the wrong assignment."""

from pathlib import Path

from autograder.course.folder import Course
from autograder.course.imports import Imports
from autograder.errors import KitError
from autograder.files import digest
from autograder.sheets.reading import Sheet, read_sheet, readings_of
from autograder.sheets.roster import Roster

from .placing import ExportReport, Placed
from .systems.common import Column


def require_own_worksheet(roster: Roster, imports: Imports, name: str) -> None:
    """Moodle numbers people anew for each assignment, which is all that tells two sheets apart."""
    keys = [record.key for record in imports.records.values() if record.system == "moodle"]
    if not all(map(str.isdecimal, keys)):  # groups have none
        people = Roster(read_sheet(imports.sheet)).people if imports.sheet.exists() else []
        keys = [person.ids["participant"] for person in people if "participant" in person.ids]
    if keys and not any(roster.with_id(k, ("participant",)) for k in keys):
        raise KitError(
            f"{roster.sheet.path} has none of the participant numbers that were imported, so it is "
            f"not the worksheet of {name}. Download that, and give it as --sheet."
        )


def note_reused_worksheet(course: Course, name: str, sheet: Sheet, report: ExportReport) -> None:
    filled = digest({"": sheet.path.read_bytes()})
    with course.lock():
        imports = Imports(course, name)
        if imports.filled == filled:
            report.notes.append(
                "Marks or zips were made for Moodle from this worksheet before. If you uploaded "
                "those, Moodle will skip these as stale. Download a new worksheet, and give it as "
                "--sheet."
            )
        imports.filled = filled
        imports.save()


def note_skipped_marks(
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
