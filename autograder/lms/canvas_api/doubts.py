"""What Canvas knows that may make our mark wrong. A pull holds such a mark back."""

from collections import defaultdict
from collections.abc import Iterator

from autograder.course.choices import Charger, late_charger
from autograder.course.copies import Copies
from autograder.course.folder import Course
from autograder.course.holds import Hold
from autograder.course.imports import Imports, Record
from autograder.course.timestamps import submission_time

from .remote import CanvasAssignment, attachments, moment

IN_CANVAS = "in Canvas"  # a kind of hold

_ENTRIES = {"online_upload": "files", "online_text_entry": "a text entry", "online_url": "a link"}


def canvas_doubts(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str]
) -> dict[str, Hold]:
    """By whoever handed the work in. `students` has our id for each of Canvas's."""
    copies, records = Copies(course, name), Imports(course, name).records
    submitters, we_charge = set(course.students(name)), late_charger(course) is not Charger.LMS
    is_dated = any(work.get("cached_due_date") for work in remote.submissions.values())

    def reasons(user: str, student: str) -> Iterator[str]:
        if (work := remote.submissions.get(user)) is None:
            yield "Canvas has not assigned this to them"
            return
        if work.get("excused"):
            yield "excused in Canvas"
        if not is_here(user, student, records.get(copies.source_for(student))):
            kind = _ENTRIES.get(work["submission_type"], "work")
            yield f"Canvas has {kind} from {moment(work['submitted_at'])} UTC, which we lack"
        if student not in submitters:
            return
        status = work.get("late_policy_status")
        if status == "missing" or (status and we_charge):
            yield f"their status in Canvas was set by hand, to “{status}”"
        if is_dated and we_charge and not work.get("cached_due_date"):
            yield "they have no due date in Canvas, though others do"
        if len({_file_ids(remote, member) for member in remote.with_partners(user)} - {()}) > 1:
            yield "members of their group have different submissions in Canvas"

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


def _file_ids(remote: CanvasAssignment, user: str) -> tuple[int, ...]:
    return tuple(sorted(file["id"] for file in attachments(remote.submissions[user])))
