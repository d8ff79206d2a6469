"""The feedback that goes up with a sheet of marks."""

import zipfile
from pathlib import Path

from autograder.course.copies import source_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.course.imports import Imports
from autograder.marks import Mark
from autograder.sheets.roster import Person

from .systems import SYSTEMS


def zip_beside(output: Path) -> Path:
    return output.with_name(f"{output.stem}-feedback.zip")


def remove_earlier_zip(output: Path) -> None:
    """It was for other marks than the sheet is about to hold. A zip that is not ours stays."""
    if zipfile.is_zipfile(path := zip_beside(output)):
        with zipfile.ZipFile(path) as archive:
            ours = all("feedback-" in n and n.endswith(".html") for n in archive.namelist())
        if ours:
            path.unlink()


def feedback_handles(
    course: Course,
    name: str,
    system: str,
    marks: list[Mark],
    rows: dict[str, Person],
    notes: list[str],
) -> dict[str, str]:
    """Whose feedback to send, and what the system calls them, if we know."""
    imports = Imports(course, name)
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
        notes.append(
            f"Members' marks are not all alike in: {', '.join(unlike)}. The group would see "
            "a page in the zip, so there is none. Send each member their own, from feedback/."
        )
    return handles


def feedback_files(
    course: Course,
    name: str,
    system: str,
    handles: dict[str, str],
    stale: set[str],
    notes: list[str],
) -> dict[str, Path]:
    """The pages, under the names by which the system knows whose they are."""
    naming = SYSTEMS[system].feedback_name
    if naming is None:
        return {}
    files: dict[str, Path] = {}
    unsent = []
    for student, handle in handles.items():
        pages = sorted(course.folder("feedback", name, student).glob("*.html"))
        if handle and pages and student not in stale:
            files |= {naming(handle, f"feedback-{page.name}"): page for page in pages}
        else:
            unsent.append(student)
    if unsent:
        notes.append(
            f"No feedback in the zip for: {', '.join(unsent)}. It needs their import from "
            f"{SYSTEMS[system].title}, and then: autograder grade {name}"
        )
    return files
