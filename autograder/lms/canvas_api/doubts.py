"""What Canvas knows that may make our mark wrong. A pull holds such a mark back."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from autograder.course.choices import Charger, late_charger
from autograder.course.copies import Copies
from autograder.course.deadlines import deadlines_of
from autograder.course.folder import Course, find_assignment
from autograder.course.holds import Hold
from autograder.course.imports import Imports, Record
from autograder.course.timestamps import submission_time

from .remote import CanvasAssignment, CanvasLink, attachments, moment

IN_CANVAS = "in Canvas"  # a kind of hold

_ENTRIES = {"online_upload": "files", "online_text_entry": "a text entry", "online_url": "a link"}


def canvas_doubts(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str], link: CanvasLink
) -> dict[str, Hold]:
    """By whoever handed the work in. `students` has our id for each of Canvas's."""
    copies, records = Copies(course, name), Imports(course, name).records
    submitters, we_charge = set(course.students(name)), late_charger(course) is not Charger.LMS
    is_dated = any(work.get("cached_due_date") for work in remote.submissions.values())
    follows_canvas = str(due_here(course, name)) == link.due
    deadlines = deadlines_of(course, name, students.values()) if follows_canvas else {}
    uploads = {
        file["id"]
        for work in remote.submissions.values()
        for attempt in [work, *work.get("submission_history", [])]
        for file in attachments(attempt)
    }

    def reasons(user: str, student: str) -> Iterator[str]:
        if (work := remote.submissions.get(user)) is None:
            yield "Canvas has not assigned this to them"
            return
        if work.get("excused"):
            yield "excused in Canvas"
        record = records.get(copies.source_for(student))
        if not is_here(user, student, record):
            kind = _ENTRIES.get(work["submission_type"], "work")
            yield f"Canvas has {kind} from {moment(work['submitted_at'])} UTC, which we lack"
        if student not in submitters:
            return
        if record and record.system == "canvas" and record.order not in uploads:
            yield "Canvas does not have the work that is here, which may be another assignment's"
        status = work.get("late_policy_status")
        if status == "missing" or (status and we_charge):
            yield f"their status in Canvas was set by hand, to “{status}”"
        if we_charge and not work.get("cached_due_date"):
            time = submission_time(course, name, student)
            if is_dated:
                yield "they have no due date in Canvas, though others do"
            elif time and time > deadlines.get(student, time):
                yield "they are late by a due date that Canvas no longer has"
        yield from _about_group(remote, user)

    def is_here(user: str, student: str, record: Record | None) -> bool:
        if not (theirs := moment(remote.submissions[user]["submitted_at"])):
            return True
        if ours := submission_time(course, name, student):
            return ours >= theirs
        newest = max(_file_ids(remote, user), default=None)  # a download has ids, and no times
        return bool(student in submitters and record and record.order == newest)

    found: dict[str, list[str]] = defaultdict(list)
    for user, student in sorted(students.items()):
        source = copies.source_for(student)
        whose = f"{student}: " * (source != student)
        found[source] += [whose + reason for reason in reasons(user, student)]
    return {source: Hold("; ".join(theirs)) for source, theirs in found.items() if theirs}


def due_here(course: Course, name: str) -> datetime | None:
    with course.gradebook() as gradebook:
        assignment = find_assignment(gradebook, name)
        return assignment.duedate if assignment else None


def _about_group(remote: CanvasAssignment, user: str) -> Iterator[str]:
    """Whoever moves to another group takes their copy of the old one's submission along."""
    members = remote.with_partners(user)
    theirs = {_file_ids(remote, member) for member in members}
    if len(handed_in := theirs - {()}) > 1:
        yield "members of their group have different submissions in Canvas"
    elif handed_in and () in theirs:
        outsiders = remote.submissions.keys() - set(members)
        if any(_file_ids(remote, other) in handed_in for other in outsiders):
            yield "their group's submission is also that of someone outside it"


def _file_ids(remote: CanvasAssignment, user: str) -> tuple[int, ...]:
    return tuple(sorted(file["id"] for file in attachments(remote.submissions[user])))
