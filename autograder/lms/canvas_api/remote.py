"""Which assignment of Canvas's is ours, and what Canvas says of it now."""

import re
from collections import Counter
from datetime import datetime
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.time_zone import to_utc
from autograder.errors import KitError
from autograder.files import Json
from autograder.sheets.reading import Sheet
from autograder.sheets.writing import number
from autograder.stored import store, stored

from .connection import CanvasConnection, Declined, origin_of

FORMAT = 1

_ADVICE = "Delete it, and pull with the address again."


def address(url: str) -> tuple[str, str, str]:
    """The origin, course and assignment in what a browser shows, SpeedGrader's page included."""
    ids = re.search(r"/courses/([\d~]+)/(?:assignments/|.*[?&]assignment_id=)([\d~]+)", url)
    if not (ids and origin_of(url)):
        raise KitError(
            "Give the address of the assignment's page in Canvas, with https, such as "
            "https://canvas.example.edu/courses/12/assignments/345"
        )
    return origin_of(url), ids[1], ids[2]


class CanvasLink:
    """What the course remembers. It holds no token."""

    def __init__(self, course: Course, name: str, url: str | None = None, force: bool = False):
        self._file = course.root / "imports" / name / "canvas-link.json"
        with stored(self._file, FORMAT, _ADVICE) as file:
            self.url, self.due = str(file.get("url", "")), str(file.get("due", ""))
            self.dates = dict(file.get("dates", {}))  # each student's due date at the last pull
            self.has_groups = bool(file.get("has_groups"))  # whether ours came from Canvas
            # By Canvas's id, the marks there that are ours to replace. None is no mark.
            self.ours = {user: list(marks) for user, marks in file.get("ours", {}).items()}
        given = "{}/courses/{}/assignments/{}".format(*address(url.strip())) if url else self.url
        if not given:
            raise KitError(f"Say where {name} is in Canvas, once: autograder pull {name} URL")
        if given != self.url:
            if self.url and not force:
                raise KitError(f"{name} was pulled from {self.url}. To change that, add --force.")
            if not force and (other := self._assignment_at(given)):
                raise KitError(f"{other} is pulled from {given}. If {name} is too, add --force.")
            self.url, self.ours = given, {}

    def _assignment_at(self, url: str) -> str:
        for path in sorted(self._file.parents[1].glob(f"*/{self._file.name}")):
            with stored(path, FORMAT, _ADVICE) as file:
                if file.get("url") == url:
                    return path.parent.name
        return ""

    def save(self) -> None:
        fields = {"url": self.url, "due": self.due, "dates": self.dates, "ours": self.ours}
        store(self._file, FORMAT, fields | {"has_groups": self.has_groups})


def moment(text: str | None) -> datetime | None:
    """In UTC, as the gradebook has its times."""
    return to_utc(datetime.fromisoformat(text), "UTC") if text else None


def attachments(attempt: Json) -> list[Json]:
    """The student's own. A link has one too, which is Canvas's picture of the page."""
    return attempt.get("attachments", []) if attempt["submission_type"] == "online_upload" else []


class CanvasAssignment:
    """People are known here by Canvas's id, as text."""

    def __init__(self, url: str) -> None:
        origin, course, assignment = address(url)
        self.canvas, self._course = CanvasConnection(origin), f"courses/{course}"
        self.path = f"{self._course}/assignments/{assignment}"
        self.settings: Json = self.canvas.call("GET", self.path)
        self.title = self.settings["name"]
        if not self.settings["published"]:
            raise KitError(f"“{self.title}” is not published in Canvas. Publish it first.")
        if self.settings.get("anonymous_grading"):
            raise KitError(f"“{self.title}” is graded anonymously, so its work has no names.")
        only = {"enrollment_type[]": "student", "include[]": "email"}  # so no Test Student
        self.users = {str(u["id"]): u for u in self.canvas.every(f"{self._course}/users", only)}
        self.submissions = self.read_submissions()
        self.groups = self._read_groups()

    def read_submissions(self) -> dict[str, Json]:
        """Canvas has one for everyone who is assigned the work, even before they hand it in."""
        more = {"include[]": ["submission_history", "submission_comments", "user"]}
        return {str(s["user_id"]): s for s in self.canvas.every(f"{self.path}/submissions", more)}

    def _read_groups(self) -> dict[str, str]:
        if not (category := self.settings.get("group_category_id")):
            return {}
        listed = self.canvas.every(f"group_categories/{category}/groups")
        groups: dict[str, str] = {}
        namesakes = Counter(group["name"].casefold() for group in listed)
        for group in listed:
            name = group["name"] + f" ({group['id']})" * (namesakes[group["name"].casefold()] > 1)
            groups |= {str(u["id"]): name for u in self.canvas.every(f"groups/{group['id']}/users")}
        return groups

    def with_partners(self, user: str) -> list[str]:
        if user not in self.groups:
            return [user]
        return [other for other in self.submissions if self.groups.get(other) == self.groups[user]]

    def deducts_for_lateness(self) -> bool:
        try:
            policy = self.canvas.call("GET", f"{self._course}/late_policy")["late_policy"]
        except Declined as error:
            if error.status == 404:  # the course has never had one
                return False
            raise
        return bool(policy["late_submission_deduction_enabled"])

    def sheet(self, with_marks: bool = False) -> Sheet:
        """The class as the gradebook's own export has it, with each submission's time."""
        header = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Email"]
        header += ["Submitted at", f"{self.title} ({self.settings['id']})"]
        rows = [["Points Possible", *[""] * 6, number(self.settings["points_possible"] or 0)]]
        for key, user in self.users.items():
            work = self.submissions.get(key, {})
            time, score = moment(work.get("submitted_at")), work.get("entered_score")
            mark = "EX" if work.get("excused") else "" if score is None else number(score)
            ids = [user.get("sis_user_id") or "", user.get("login_id") or ""]
            person = [user["sortable_name"], key, *ids, "", user.get("email") or ""]
            rows.append([*person, f"{time} UTC" if time else "", mark if with_marks else ""])
        return Sheet(Path("Canvas's class list"), header, dict(enumerate(rows, start=2)))
