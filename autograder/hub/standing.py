"""All that one student may see of one assignment. Nothing reaches them by any other way."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from autograder.course.folder import Course
from autograder.course.groups import team_of, work_in
from autograder.course.hand_ins import HandIn, Note, hand_ins_of
from autograder.engine.public import PublicResult
from autograder.errors import KitError
from autograder.gradebook.book import open_book
from autograder.gradebook.class_marks import class_marks
from autograder.gradebook.feedback import FeedbackWriter
from autograder.gradebook.tables import Entry
from autograder.marks import Mark, Status, figure

from .enrolling import Lookup
from .placing import as_imported, time_of_work
from .publication import Publication
from .queue import HandInQueue
from .storing import pages_of

BEING_REVIEWED = "Your mark is still being reviewed."
REPLACED = "Your latest hand-in does not count, as your instructor has replaced or removed it."
BUSY = "The course is busy. Try again in a moment."


class Refused(KitError):
    """Its words are for a student."""


class Receipt(NamedTuple):
    id: str
    time: datetime  # in UTC
    files: list[str]
    is_late: bool
    due: datetime | None


class Standing(NamedTuple):
    name: str
    title: str
    due: datetime | None  # their own, in UTC
    can_hand_in: bool
    receipts: list[Receipt]  # oldest first, their group's included
    place: int | None  # in the queue, from 1. None once the public result is there
    result: PublicResult | None  # of the latest
    attempts_left: int | None  # None unless the instructor allows early results
    mark: str | None  # in words. None until they may see it
    has_feedback: bool
    notice: str


class _FeedbackReader(FeedbackWriter):
    """It tells whose pages are behind, and writes none."""

    def _refresh(self, mark: Mark, entry: Entry | None) -> bool:
        return bool(entry and entry.page == self._digest(mark))


class StudentsView:
    """It is made for one request."""

    def __init__(
        self, course: Course, lookup: Lookup, name: str, publication: Publication, student: str
    ) -> None:
        self._course, self._name, self._publication = course, name, publication
        self._student, team = student, team_of(course, name, student)
        self.hand_ins = hand_ins_of(course, name, *team)
        self.latest = self.hand_ins[-1] if self.hand_ins else None
        deadlines, now = lookup.deadlines(name, team), datetime.now(UTC)
        self._due = deadlines.get(student)
        self.can_hand_in = not publication.marks or bool(self._due and now < self._due)
        # A partner who could still hand in would do so with this feedback in front of them.
        self._is_released = publication.marks and all(due <= now for due in deadlines.values())

    def receipt(self, hand_in: HandIn) -> Receipt:
        is_late = bool(self._due and hand_in.time > self._due)
        return Receipt(hand_in.id, hand_in.time, hand_in.file_names(), is_late, self._due)

    @property
    def is_replaced(self) -> bool:
        """Whether other work than their latest hand-in counts, or none, by a command's doing."""
        if not self.latest:
            return False
        time = time_of_work(self._course, self._name, self._student)
        is_newer = bool(time and time > self.latest.time)
        if time == self.latest.time or not (is_newer or self.latest.has(Note.PLACED)):
            return False
        work = work_in(self._course.folder("submitted", self._name, self._student))
        return not self.latest.holds(as_imported(work))

    def standing(self, queue: HandInQueue) -> Standing:
        result, (mark, notice) = self._public_result(), self._mark_and_notice()
        return Standing(
            self._name,
            self._publication.title,
            self._due,
            self.can_hand_in,
            list(map(self.receipt, self.hand_ins)),
            queue.place_of(self.latest) if self.latest and not result else None,
            result,
            self._attempts_left(),
            mark,
            mark is not None,
            f"{REPLACED} {notice}".strip() if self.is_replaced else notice,
        )

    def feedback(self) -> dict[str, bytes]:
        if not self._is_released:
            if not self._early:
                raise Refused(f"There is no feedback on {self._name} for you yet.")
            return self._early[1]
        try:
            with self._course.snapshot() as snapshot:  # a class at once would keep commands out
                pages = self._final_pages(snapshot, _FeedbackReader)
            pages = pages or self._final_pages(self._course, FeedbackWriter)
        except Refused:
            raise
        except KitError:
            raise Refused(BUSY) from None
        if not pages:
            raise Refused(BEING_REVIEWED)
        return pages

    def _final_pages(self, course: Course, writer: type[FeedbackWriter]) -> dict[str, bytes]:
        """There are none unless they show their mark as it is now."""
        with open_book(course, self._name) as book:
            marks, behind = writer(book).refresh([self._student])
            pages = pages_of(course, self._name, self._student)
        mark, notice = self._final(marks)
        if not mark:
            raise Refused(notice)
        return {} if self._student in behind else pages

    def _public_result(self) -> PublicResult | None:
        if not (self.latest and self.latest.has(Note.PUBLIC)):
            return None
        with self.latest.read(Note.PUBLIC) as note:
            return PublicResult(*(note[field] for field in PublicResult._fields))

    def _attempts_left(self) -> int | None:
        if self._publication.marks or not self._publication.attempts:
            return None
        spent = sum(hand_in.has(Note.EARLY) for hand_in in self.hand_ins)
        return max(0, self._publication.attempts - spent)

    @cached_property
    def _early(self) -> tuple[str, dict[str, bytes]] | None:
        """The mark and the pages that their latest hand-in spent an attempt on."""
        if not (self._publication.attempts and self.latest and self.latest.has(Note.EARLY)):
            return None
        with self.latest.read(Note.EARLY) as note:
            if not (own := note["students"].get(self._student)):
                return None
            return own["mark"], {name: page.encode() for name, page in own["pages"].items()}

    def _mark_and_notice(self) -> tuple[str | None, str]:
        if self._is_released:
            with suppress(KitError), self._course.snapshot() as snapshot:  # which needs no lock
                return self._final(class_marks(snapshot, self._name, self._student))
            return None, BEING_REVIEWED
        mark = self._early[0] if self._early else None
        if self._publication.marks:
            whose = "your due date" if self.can_hand_in else "every partner's due date"
            return mark, f"Your mark will be shown once {whose} has passed."
        if self._attempts_left() == 0 and not mark:
            return None, "You have no attempt left at the hidden checks. You can still hand in."
        return mark, ""

    def _final(self, marks: list[Mark]) -> tuple[str | None, str]:
        mark = next((mark for mark in marks if mark.student == self._student), None)
        if not self.latest and (
            not mark or (mark.status is Status.NOT_SUBMITTED and not mark.holds)
        ):
            return None, "You handed nothing in."
        if not mark or mark.score is None:
            return None, BEING_REVIEWED
        return f"{figure(mark.score)} / {mark.max_score:g}", ""
