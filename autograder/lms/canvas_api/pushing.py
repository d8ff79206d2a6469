"""Send a push's parcels, and read them back."""

from collections.abc import Callable

from autograder.files import Json
from autograder.marks import figure
from autograder.sheets.writing import number

from .connection import Declined
from .push_plan import CanvasParcel, score_in, sharing_a_mark
from .remote import CanvasAssignment, CanvasLink

_WATCHED = ("submitted_at", "excused", "late", "late_policy_status")


def send(
    remote: CanvasAssignment,
    link: CanvasLink,
    parcels: list[CanvasParcel],
    advance: Callable[[], object],
) -> tuple[dict[str, str], list[str]]:
    """Say who lacks theirs and why, and give notes on the rest. Hold the course's lock."""
    reasons = {}
    due = [parcel for parcel in parcels if parcel.is_due(remote.submissions[parcel.user])]
    for parcel in due:
        try:
            _send_one(remote, link, parcel)
        except Declined as why:
            reasons[parcel.user] = str(why)
        advance()
    now = remote.read_submissions() if due else remote.submissions
    failures, notes, hidden = {}, [], 0
    for parcel in parcels:
        work = now.get(parcel.user)
        if work is None or parcel.is_due(work):
            shown = figure(score_in(work or {}))
            lack = ", and not the file" * bool(work and parcel.lacks_comment(work))
            read_back = f"Read back, Canvas has {shown}{lack}."
            failures[parcel.who] = reasons.get(parcel.user, read_back)
        elif parcel.score is not None:
            link.ours[parcel.user] = [parcel.score]
            hidden += not work.get("posted_at")
            if work.get("points_deducted"):
                notes.append(f"Canvas took {work['points_deducted']:g} from {parcel.who} as late.")
    link.save()
    if hidden:
        notes.append(f"{hidden} mark(s) are hidden from students until you post them in Canvas.")
    return failures, notes


def _send_one(remote: CanvasAssignment, link: CanvasLink, parcel: CanvasParcel) -> None:
    canvas, path = remote.canvas, f"{remote.path}/submissions/{parcel.user}"
    work = canvas.call("GET", path, params={"include[]": "submission_comments"})
    change: Json = {}
    if parcel.lacks_comment(work):
        ids = [canvas.upload(f"{path}/comments/files", *file) for file in parcel.files.items()]
        comment = {"text_comment": parcel.comment, "file_ids": ids, "attempt": work.get("attempt")}
        change["comment"] = comment | {"group_comment": False}
    if parcel.score is not None:
        reached = sharing_a_mark(remote, parcel.user)
        for user in reached:
            _require_as_shown(remote, user, parcel.score)
        if parcel.lacks_score(work):
            change["submission"] = {"posted_grade": number(parcel.score)}
            # Noted first: if the reply is lost, either mark is still known to be ours to replace.
            link.ours |= {u: [score_in(remote.submissions[u]), parcel.score] for u in reached}
            link.save()
    if change:
        stored = canvas.call("PUT", path, json=change)
        if "submission" in change and score_in(stored) == parcel.score:
            # The push may yet be cut short, and whoever then puts the old mark back means it.
            link.ours |= {user: [parcel.score] for user in reached}
            link.save()


def _require_as_shown(remote: CanvasAssignment, user: str, score: float) -> None:
    """The question may have waited for an hour, and a large class takes minutes."""
    shown = remote.submissions[user]
    now = remote.canvas.call("GET", f"{remote.path}/submissions/{user}")
    is_changed = any((now.get(it) or None) != (shown.get(it) or None) for it in _WATCHED)
    if is_changed or score_in(now) not in (score_in(shown), score):
        raise Declined("It changed in Canvas during this push, so nothing was sent.")
