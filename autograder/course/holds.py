"""Why a mark is held back for how the work arrived, whatever it scores.

Hold the course's lock to change anything here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from autograder.stored import store, stored

from .clock_times import hanging_on_the_due_date
from .copies import Copies
from .deadlines import deadlines_of
from .folder import Course
from .groups import team_of
from .hand_ins import Note, latest_hand_ins
from .late import has_late_policy
from .people import People
from .timestamps import UnclearTime, read_stamp, stamp_of
from .unplaced import waiting

FORMAT = 1

# These kinds lapse once the work has a time.
UNREAD = "unread time"
LATE = "late"  # by the LMS's word. It counts only under a late policy
UNTIMED = "untimed"  # it may be late. It counts under a late policy, if imported past the deadline

ABSENT = "absent"  # the LMS has work of theirs, and we have none. It lapses once we do

_ON_ITS_WAY = "a newer hand-in is not in submitted/ yet; autograder serve will put it there"
_UNSURE_DUE = "the due date may have been meant in another zone; give it again with autograder due"


class Hold(NamedTuple):
    reason: str
    work: str = ""  # such as a digest. A hold that was settled returns if this changes
    imported: str = ""  # when, in UTC, for work that has no time: it was handed in by then

    def is_among(self, holds: Iterable["Hold"]) -> bool:
        return any((self.reason, self.work) == (hold.reason, hold.work) for hold in holds)

    def may_be_past(self, deadline: datetime | None) -> bool:
        if deadline is None:
            return False
        return not self.imported or datetime.fromisoformat(self.imported) > deadline


class _Holds:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.file: Path = course.root / "imports" / name / "holds.json"
        with stored(self.file, FORMAT, "Delete it, and import again.") as file:
            self.by_kind = {
                kind: {source: Hold(*hold) for source, hold in holds.items()}
                for kind, holds in file.get("holds", {}).items()
            }
            self.settled = {
                student: [Hold(*hold) for hold in holds]
                for student, holds in file.get("settled", {}).items()
            }

    def save(self) -> None:
        holds = {kind: holds for kind, holds in self.by_kind.items() if holds}
        if holds or self.settled or self.file.exists():
            store(self.file, FORMAT, {"holds": holds, "settled": self.settled})

    def open(self, among: Collection[str] | None = None) -> dict[str, list[Hold]]:
        """By student. Whoever has a copy of a group's work has that work's holds."""
        copies, found = Copies(self.course, self.name), self._for_strays()
        kinds = [kind for kind in self.by_kind if self._counts(kind)]
        submitters = self.course.students(self.name, among)
        deadlines = deadlines_of(self.course, self.name, submitters) if UNTIMED in kinds else {}
        for student in self.by_kind.get(ABSENT, {}).keys() - set(submitters):
            found[student].append(self.by_kind[ABSENT][student])
        for student in submitters:
            source = copies.source_for(student)
            stamp = stamp_of(self.course, self.name, student)
            try:
                lapsed = (UNREAD, LATE, UNTIMED) if read_stamp(self.course, stamp) else ()
            except UnclearTime as why:
                found[student].append(Hold(f"{why}; correct it, or run autograder timezone"))
                lapsed = ()
            for kind in kinds:
                hold = None if kind in lapsed else self.by_kind[kind].get(source)
                if hold and (kind != UNTIMED or hold.may_be_past(deadlines.get(student))):
                    found[student].append(hold)
        for hand_in in latest_hand_ins(self.course, self.name, among).values():
            if not hand_in.has(Note.PLACED):
                for student in team_of(self.course, self.name, hand_in.student):
                    found[student].append(Hold(_ON_ITS_WAY, hand_in.id))
        if has_late_policy(self.course):
            for student in hanging_on_the_due_date(self.course, self.name):
                found[student].append(Hold(_UNSURE_DUE))
        unsettled = {
            s: [h for h in found[s] if not h.is_among(self.settled.get(s, ()))]
            for s in found
            if among is None or s in among
        }
        return {s: holds for s, holds in sorted(unsettled.items()) if holds}

    def _counts(self, kind: str) -> bool:
        if kind in (LATE, UNTIMED):
            return has_late_policy(self.course)
        return kind != ABSENT

    def _for_strays(self) -> defaultdict[str, list[Hold]]:
        found: defaultdict[str, list[Hold]] = defaultdict(list)
        if not (strays := waiting(self.course, self.name)):
            return found
        absent = People(self.course).everyone.keys() - set(self.course.students(self.name))
        for stray in strays:
            reason = (
                f"{stray.file} could not be placed, and may be theirs; import it under their id, "
                f"or run autograder dismiss {self.name}"
            )
            suggested = {*stray.named, *stray.hinted}
            owners = absent | suggested if stray.is_work else absent & suggested
            for student in owners:
                found[student].append(Hold(reason, stray.digest))
        return found


def holds_of(
    course: Course, name: str, among: Collection[str] | None = None
) -> dict[str, list[str]]:
    """The reasons that are not settled, by student. Such a student may have no submission."""
    found = _Holds(course, name).open(among)
    return {s: [hold.reason for hold in found[s]] for s in found}


def stored_holds(course: Course, name: str, kind: str) -> dict[str, Hold]:
    """As `set_holds` left them, though they may have lapsed or been settled."""
    return _Holds(course, name).by_kind.get(kind, {})


def set_holds(
    course: Course, name: str, kind: str, holds: dict[str, Hold], among: Iterable[str] | None = None
) -> None:
    """Replace the holds of one kind, such as "draft": everyone's, or only those `among` these.

    A key is whoever handed the work in: a student's id, or `copies.source_of` a group.
    """
    book = _Holds(course, name)
    before = book.by_kind.get(kind, {})
    replaced = set(before if among is None else among)
    book.by_kind[kind] = {s: hold for s, hold in before.items() if s not in replaced} | holds
    book.save()


def settle_holds(course: Course, name: str, student: str) -> list[str]:
    """Let this student's mark stand, even if the same work is imported again. Give the reasons."""
    book = _Holds(course, name)
    if holds := book.open([student]).get(student, []):
        book.settled.setdefault(student, []).extend(holds)
        book.save()
    return [hold.reason for hold in holds]
