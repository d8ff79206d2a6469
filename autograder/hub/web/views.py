"""What each route gives. A view runs in a thread, and only for someone whom the gate let in."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import quote

from tornado.httputil import HTTPFile, HTTPInputError, parse_body_arguments

from autograder.course.folder import Course
from autograder.course.groups import groups_of
from autograder.course.people import People
from autograder.course.time_zone import course_zone, shown
from autograder.files import Json
from autograder.hub.enrolling import Lookup
from autograder.hub.office import Office, Overview, Receipt, Standing
from autograder.hub.publication import publication_of
from autograder.pages.render import page

from .quota import QUOTA_MB, check_quota
from .replies import WebReply, as_json, as_page, as_zip, redirect, sandboxed
from .uploads import MOST_MB, Denial, checked_files, unzipped


class Visit(NamedTuple):
    course: Course
    office: Office
    prefix: str
    hub_name: str
    student: str  # their id in the course. It is empty on a teacher's route
    xsrf: str
    body: bytes
    content_type: str

    def url(self, *parts: str) -> str:
        return self.prefix + "/".join(quote(part, safe="") for part in parts)

    def page(self, template: str, **values: Any) -> WebReply:
        common = {"course_id": course_id(self.course), "when": _clock(self.course)}
        return as_page(
            template, who=self.hub_name, url=self.url, xsrf=self.xsrf, **common, **values
        )

    def form(self) -> tuple[dict[str, str], list[HTTPFile]]:
        fields: dict[str, list[bytes]] = {}
        files: dict[str, list[HTTPFile]] = {}
        try:
            parse_body_arguments(self.content_type, self.body, fields, files)
        except HTTPInputError:
            words = "Nothing was done, since the form could not be read. It takes up to 99 files."
            raise Denial(400, f"{words} Put any more in one zip.") from None
        texts = {name: values[-1].decode(errors="replace") for name, values in fields.items()}
        return texts, files.get("files", [])


def course_id(course: Course) -> str:
    return str(course.folders.course_id or course.root.name)


def _clock(course: Course) -> Callable[[datetime], str]:
    zone = course_zone(course)
    return lambda time: shown(time.astimezone(UTC).replace(tzinfo=None), zone)


def assignments(visit: Visit) -> WebReply:
    listed = [
        _standing_json(visit, standing) for standing in visit.office.assignments(visit.student)
    ]
    return as_json({"course_id": course_id(visit.course), "assignments": listed})


def assignment(visit: Visit, name: str) -> WebReply:
    return as_json(_standing_json(visit, visit.office.standing(visit.student, name)))


def handout(visit: Visit, name: str) -> WebReply:
    return as_zip(name, visit.office.handout(visit.student, name))


def hand_in(visit: Visit, name: str) -> WebReply:
    return as_json(_receipt_json(_take(visit, name, unzipped(visit.body))), 201)


def _take(visit: Visit, name: str, uploaded: list[tuple[str, bytes]]) -> Receipt:
    files = checked_files(uploaded, name)
    check_quota(visit.course, name, visit.student, files)
    return visit.office.hand_in(visit.student, name, files)


def feedback(visit: Visit, name: str) -> WebReply:
    pages = visit.office.feedback(visit.student, name)
    receipts = visit.office.standing(visit.student, name).receipts
    texts = {notebook: html.decode(errors="replace") for notebook, html in pages.items()}
    return as_json({"pages": texts, "receipt": receipts[-1].id if receipts else None})


def _standing_json(visit: Visit, standing: Standing) -> Json:
    result = standing.result
    return standing._asdict() | {
        "due": standing.due and standing.due.isoformat(),
        "receipts": [_receipt_json(receipt) for receipt in standing.receipts],
        "result": result and {"passed": result.passed, "total": result.total, "text": result.text},
        "page": visit.url(standing.name),
    }


def _receipt_json(receipt: Receipt) -> Json:
    times = {"time": receipt.time.isoformat(), "due": receipt.due and receipt.due.isoformat()}
    return receipt._asdict() | times


def assignments_page(visit: Visit) -> WebReply:
    return visit.page("hub_assignments", standings=visit.office.assignments(visit.student))


def assignment_page(visit: Visit, name: str) -> WebReply:
    standing = visit.office.standing(visit.student, name)
    return visit.page("hub_assignment", standing=standing, most_mb=MOST_MB, quota_mb=QUOTA_MB)


def result_page(visit: Visit, name: str) -> WebReply:
    result = visit.office.standing(visit.student, name).result
    if not result:
        raise Denial(404, "There is no result yet.")
    return sandboxed(page("hub_result", result=result).encode(errors="replace"))


def feedback_list(visit: Visit, name: str) -> WebReply:
    notebooks = sorted(visit.office.feedback(visit.student, name))
    if len(notebooks) == 1:
        return redirect(visit.url(name, "feedback", notebooks[0]))
    return visit.page("hub_feedback", name=name, notebooks=notebooks)


def feedback_page(visit: Visit, name: str, notebook: str) -> WebReply:
    pages = visit.office.feedback(visit.student, name)
    if notebook not in pages:
        raise Denial(404, "There is no feedback on a notebook of that name.")
    return sandboxed(pages[notebook])


def hand_in_form(visit: Visit, name: str) -> WebReply:
    """A zip by itself is the work. One among other files is a part of it."""
    if not visit.content_type.startswith("multipart/form-data"):  # others are slow to parse
        raise Denial(400, "Nothing was handed in. There was no file in the upload.")
    uploaded = [(file.filename, file.body) for file in visit.form()[1]]
    if len(uploaded) == 1 and uploaded[0][0].lower().endswith(".zip"):
        uploaded = unzipped(uploaded[0][1])
    _take(visit, name, uploaded)
    return redirect(visit.url(name))


def course_page(visit: Visit) -> WebReply:
    return visit.page("hub_course", overviews=visit.office.overviews())


def class_page(visit: Visit, name: str) -> WebReply:
    return visit.page("hub_class", overview=_overview(visit, name))


def release_page(visit: Visit, name: str) -> WebReply:
    """Asks first, since feedback that has been read cannot be taken back."""
    overview, people = _overview(visit, name), People(visit.course)
    if not overview.publication or overview.publication.marks:
        return redirect(visit.url(name))
    everyone = people.everyone.keys() | groups_of(visit.course, name).keys()
    deadlines, now = Lookup(visit.course).deadlines(name, everyone), datetime.now(UTC)
    time_left = sorted((due, people.label(s)) for s, due in deadlines.items() if now < due)
    still_open = {who for _, who in time_left}
    shut_out = [who for who in overview.not_handed_in if who not in still_open]
    return visit.page("hub_release", overview=overview, time_left=time_left, shut_out=shut_out)


def _overview(visit: Visit, name: str) -> Overview:
    overview = next((it for it in visit.office.overviews() if it.name == name), None)
    if not overview:
        raise Denial(404, "No assignment of that name has been released.")
    return overview


def publish(visit: Visit, name: str) -> WebReply:
    match visit.form()[0]:
        case {"action": "publish"}:
            visit.office.publish(name)
        case {"action": "withdraw"}:
            visit.office.publish(name, withdraw=True)
        case _ if not (name in visit.course.assignments() and publication_of(visit.course, name)):
            # From a page that was left open. Each action below would publish it again.
            raise Denial(409, f"Nothing was changed, since {name} is not published.")
        case {"action": "release-marks" | "hide-marks" as action}:
            visit.office.publish(name, marks=action == "release-marks")
        case {"action": "allow", "attempts": attempts} if re.fullmatch("[0-9]{1,4}", attempts):
            visit.office.publish(name, attempts=int(attempts))
        case _:
            raise Denial(400, "Nothing was changed. Choose an action, or from 0 to 9999 attempts.")
    return redirect(visit.url(name))
