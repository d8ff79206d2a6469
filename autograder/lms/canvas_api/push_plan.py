"""What a push would send, and whom it leaves out. It changes nothing in Canvas."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from autograder.course.choices import Charger, late_charger
from autograder.course.copies import Copies
from autograder.course.deadlines import deadlines_of
from autograder.course.folder import Course
from autograder.course.holds import stored_holds
from autograder.course.imports import Imports
from autograder.course.late import has_late_policy
from autograder.course.people import People
from autograder.course.timestamps import submission_time
from autograder.errors import KitError
from autograder.files import Files, Json, digest
from autograder.marks import Mark, figure
from autograder.sheets.reading import Sheet
from autograder.sheets.roster import Roster

from ..exporting import report_on
from ..placing import ExportReport, place
from ..systems.canvas import columns
from .doubts import IN_CANVAS, canvas_doubts
from .remote import CanvasAssignment, CanvasLink, moment


@dataclass
class CanvasParcel:
    """For one student."""

    user: str
    who: str
    score: float | None  # None for a comment alone
    files: Files
    heading: str

    @property
    def comment(self) -> str:
        """It names its files, so Canvas itself can tell us whether they were sent."""
        return f"{self.heading} (ref. {digest(self.files)[:8]})"

    def lacks_score(self, work: Json) -> bool:
        is_for_older_work = work.get("grade_matches_current_submission") is False
        return self.score is not None and (score_in(work) != self.score or is_for_older_work)

    def lacks_comment(self, work: Json) -> bool:
        comments = sorted(work["submission_comments"], key=lambda comment: comment["id"])
        start = f"{self.heading} (ref. "
        ours = [it["comment"] for it in comments if it["comment"].startswith(start)]
        return bool(self.files) and ours[-1:] != [self.comment]

    def is_due(self, work: Json) -> bool:
        return self.lacks_score(work) or self.lacks_comment(work)


def score_in(work: Json) -> float | None:
    """Before Canvas's own deduction for lateness."""
    return None if work.get("entered_score") is None else round(work["entered_score"], 2)


def sharing_a_mark(remote: CanvasAssignment, user: str) -> list[str]:
    """Those to whom Canvas gives a mark that is sent for this one."""
    if remote.settings.get("grade_group_students_individually"):
        return [user]
    partners = remote.with_partners(user)
    return [other for other in partners if not remote.submissions[other].get("excused")]


def require_plain_points(remote: CanvasAssignment) -> None:
    settings, title = remote.settings, remote.title
    if settings.get("moderated_grading"):
        raise KitError(f"“{title}” has moderated grading, which push cannot do. Nothing was sent.")
    if settings["grading_type"] not in ("points", "percent") or not settings["points_possible"]:
        raise KitError(
            f"“{title}” is graded as {settings['grading_type']}, out of "
            f"{figure(settings['points_possible'] or 0)}. Nothing was sent. In Canvas, give it "
            "points above 0, and display its grade as points or a percentage."
        )


def plan_marks(
    course: Course,
    link: CanvasLink,
    name: str,
    remote: CanvasAssignment,
    marks: list[Mark],
    stale: Collection[str],
    overwrite: Collection[str],
) -> tuple[list[CanvasParcel], ExportReport]:
    """`stale` are those whose feedback does not show their mark."""
    report, roster = report_on(course, name, marks), _roster(course, remote)
    final, ids = [mark for mark in marks if mark.score is not None], roster.sheet.under("ID")
    most, imports = remote.settings["points_possible"], Imports(course, name)
    placed = place(final, roster, columns(roster.sheet)[-1], most, imports, report)
    given = {ids[row]: (mark, float(text)) for row, (mark, text) in placed.items()}
    deadlines = deadlines_of(course, name, [mark.student for mark in marks])
    students = {user: mark.student for user, (mark, _) in given.items()}
    unpulled = _unpulled(course, name, remote, students, link)
    deducts, charger = remote.deducts_for_lateness(), late_charger(course)
    we_charge = charger is Charger.KIT or has_late_policy(course)

    def obstacle(user: str, mark: Mark, score: float) -> str:
        if (work := remote.submissions.get(user)) is None:
            return "Canvas has not assigned this to them"
        if work.get("excused"):
            return "excused in Canvas"
        if mark.student in unpulled:
            return f"Canvas has newer work or a new status; run autograder pull {name}"
        if charger is not Charger.LMS and work.get("cached_due_date") != link.dates.get(user):
            return f"their due date has changed in Canvas; run autograder pull {name}"
        if deducts and work["late"]:
            if we_charge or mark.late_penalty or (mark.late and mark.late.slip_days):
                return (
                    "lateness is counted here, and Canvas would deduct too; turn its late policy "
                    f"off, or run autograder export {name} --late-by lms"
                )
            if not work.get("late_policy_status") and _is_by(work, deadlines.get(mark.student)):
                return "on time here, but Canvas would deduct; give them their extension there too"
        if deducts and not we_charge and not work.get("late_policy_status"):
            time = submission_time(course, name, mark.student)
            if _is_later_than_canvas_knows(work, time, deadlines.get(mark.student)):
                return (
                    "Canvas is to deduct, and does not know how late it was; set its status there"
                )
        theirs = score_in(work)
        if theirs not in (score, *link.ours.get(user, [None])) and mark.student not in overwrite:
            report.notes.append(f"{mark.who} has {figure(theirs)} in Canvas, and {score:g} here.")
            return "someone changed their mark in Canvas; to replace it, add --overwrite STUDENT"
        return ""

    obstacles = {user: obstacle(user, *it) for user, it in given.items()}
    scores = {user: score for user, (_, score) in given.items() if not obstacles[user]}
    parcels, heading = [], f"Feedback on {name}"
    for user, (mark, score) in given.items():
        if obstacles[user]:
            report.left_out[obstacles[user]].append(mark.who)
        elif unlike := {scores.get(other) for other in sharing_a_mark(remote, user)} - {score}:
            why = "one of whom gets no mark now" if None in unlike else "whose marks differ"
            report.left_out[
                f"Canvas would give it to their whole group, {why}; to send it alone, tick "
                "“Assign grades to each student individually” there"
            ].append(mark.who)
        else:
            pages = {} if mark.student in stale else _pages(course, name, mark.student)
            if not pages:
                report.notes.append(f"No feedback for {mark.who}. Run: autograder grade {name}")
            parcels.append(CanvasParcel(user, mark.who, score, pages, heading))
    sent = {parcel.user for parcel in parcels}
    if outdated := [
        remote.users[user]["name"]
        for user in sorted(remote.users.keys() & remote.submissions.keys() - sent)
        if score_in(remote.submissions[user]) in set(link.ours.get(user, [])) - {None}
    ]:
        report.notes.append(f"Canvas keeps the mark of an earlier push for: {', '.join(outdated)}.")
    if charger is Charger.LMS and not deducts:
        report.notes.append("Lateness is left to Canvas, whose late policy is off.")
    now = datetime.now(UTC).replace(tzinfo=None)
    if early := sum(until > now for until in deadlines.values()):
        report.notes.append(f"{early} student(s) have time left, and feedback may help them.")
    return parcels, report


def _known_as(course: Course) -> dict[str, str]:
    """Our id for each of Canvas's that a pull or an import gave to just one student."""
    theirs = {s.id: s.ids.get("id", "") for s in People(course).everyone.values()}
    counts = Counter(theirs.values())
    return {user: student for student, user in theirs.items() if counts[user] == 1}


def _roster(course: Course, remote: CanvasAssignment) -> Roster:
    """With our own ids too, since work that did not come from Canvas bears no other."""
    listed = Roster(sheet := remote.sheet())
    ours = {user: s for user, s in _known_as(course).items() if not listed.with_id(s)}
    users = sheet.under("ID")
    rows = {row: [*cells, ours.get(users[row], "")] for row, cells in sheet.rows.items()}
    return Roster(Sheet(sheet.path, [*sheet.header, "LMS ID"], rows))


def _unpulled(
    course: Course, name: str, remote: CanvasAssignment, students: dict[str, str], link: CanvasLink
) -> set[str]:
    """A doubt that a pull has stored either holds the mark back or has been accepted."""
    known, copies, unpulled = stored_holds(course, name, IN_CANVAS), Copies(course, name), set()
    for source, doubt in canvas_doubts(course, name, remote, students, link).items():
        seen = known[source].reason.split("; ") if source in known else []
        if not set(doubt.reason.split("; ")) <= set(seen):
            unpulled |= {s for s in students.values() if copies.source_for(s) == source}
    return unpulled


def _is_by(work: Json, deadline: datetime | None) -> bool:
    submitted = moment(work["submitted_at"])
    return bool(submitted and deadline and submitted <= deadline)


def _is_later_than_canvas_knows(
    work: Json, time: datetime | None, deadline: datetime | None
) -> bool:
    """As is late work that was handed in elsewhere."""
    due, submitted = moment(work.get("cached_due_date")), moment(work["submitted_at"])
    return bool(time and due and time > max(due, deadline or due, submitted or due))


def _pages(course: Course, name: str, student: str) -> Files:
    pages = sorted(course.folder("feedback", name, student).glob("*.html"))
    return {f"feedback-{page.name}": page.read_bytes() for page in pages}


def plan_hand_out(
    course: Course, name: str, remote: CanvasAssignment, zip_of: Callable[[str], Path]
) -> tuple[list[CanvasParcel], ExportReport]:
    """Each student's own version. They are known by the id that a pull or an import gave them."""
    parcels, report, people = [], ExportReport(), People(course)
    ours = _known_as(course)
    for user in sorted(remote.users.keys() & remote.submissions.keys()):
        if (student := ours.get(user)) and zip_of(student).exists():
            files = {f"{name}.zip": zip_of(student).read_bytes()}
            parcels.append(
                CanvasParcel(user, people.label(student), None, files, f"Your own {name}")
            )
        else:
            why = f"they have no zip of their own; pull {name}, and then release it"
            report.left_out[why].append(remote.users[user]["name"])
    return parcels, report
