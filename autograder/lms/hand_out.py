"""Each student's own file, in the form in which it can be handed out before they have submitted.

Only Moodle takes such files in bulk. For the rest there is a list, for a mail merge.
"""

from codecs import BOM_UTF8
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.imports import Imports
from autograder.course.people import People
from autograder.files import digest, zipped
from autograder.sheets.enrolment import course_roster, enrol
from autograder.sheets.roster import Roster
from autograder.sheets.writing import as_csv

from .importing import remember_sheet
from .systems import moodle


def take_roster(course: Course, name: str, path: Path) -> Roster:
    """As an import would, so that neither it nor the export needs the sheet again."""
    with course.lock():
        roster, imports = course_roster(course, name, path), Imports(course, name)
        enrol(course, name, roster.people, roster.is_whole)
        remember_sheet(imports, roster.sheet)
        if moodle.is_worksheet(roster.sheet):  # uploading the zips will make it stale
            imports.filled = digest({"": path.read_bytes()})
            imports.save()
    return roster


def moodle_participants(course: Course, name: str) -> dict[str, str]:
    """By student. Only Moodle's own worksheet will do: another Identifier may be anyone's."""
    roster = course_roster(course, name, Imports(course, name).sheet_to_use(None), is_new=False)
    if not moodle.is_worksheet(roster.sheet):
        return {}
    listed = (person for person in roster.by_row.values() if "participant" in person.ids)
    return {person.student: person.ids["participant"] for person in listed}


def moodle_bundle(name: str, zips: dict[str, Path]) -> bytes:
    """`zips` are by participant. All get one name, so that a later upload replaces the file."""
    return zipped({moodle.feedback_name(who, f"{name}.zip"): path for who, path in zips.items()})


def mailing_list(people: People, copies: dict[str, tuple[str, Path]]) -> bytes:
    """From each student's version and file."""
    rows = [["id", "name", "email", "version", "file"]]
    for student, (code, path) in copies.items():
        person = people.everyone[student]
        rows.append([student, person.name, person.ids.get("email", ""), code, str(path.absolute())])
    return BOM_UTF8 + as_csv(rows)  # for Excel
