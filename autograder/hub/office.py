"""All that a live course does, with no HTTP in it. Any thread may call any method."""

import threading
from collections import defaultdict
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from time import monotonic, sleep
from typing import Self

from filelock import FileLock, Timeout

from autograder.authoring.personal import release_to_newcomer, zip_of
from autograder.authoring.release import zip_path
from autograder.course.folder import MOST_SUBMISSION_BYTES, Course
from autograder.course.groups import team_of
from autograder.course.hand_ins import keep_hand_in
from autograder.engine.public import PublicResult
from autograder.errors import KitError
from autograder.files import Files

from .benches import reloaded
from .clerks import Clerks
from .enrolling import Lookup, claim, safe_id
from .overview import Overview, overview_of
from .placing import as_imported
from .publication import Publication, has_versions, is_released, publication_of, publish
from .standing import Receipt, Refused, Standing, StudentsView

__all__ = ["Office", "Overview", "PublicResult", "Publication", "Receipt", "Refused", "Standing"]

MOST_FILES = 1000  # in a hand-in
WARMING_SECONDS = 20  # that a late joiner may wait for the workers


class Office:
    """Inside a `with` block, it grades. No method waits for that."""

    def __init__(
        self, course: Course, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        self.course, self._lookup = course, Lookup(course)
        self._clerks = Clerks(course, workers, scheduler)
        self._turns: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._releasing, self._claiming = threading.Lock(), threading.Lock()
        self._unreleased: dict[str, dict[str, str]] = defaultdict(dict)  # why, for late joiners

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            file = self.course.root / ".autograder-service.lock"
            try:
                stack.enter_context(FileLock(file, timeout=0, thread_local=False))
            except Timeout:
                raise KitError("This course is being served already. Stop that first.") from None
            self._clerks.start()
            stack.callback(self._clerks.stop)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *details: object) -> None:
        self._close()

    def student_for(self, hub_name: str) -> str:
        """Their id in the course. Somebody new is enrolled as soon as the lock is free."""
        if not hub_name:
            raise Refused("The hub gave no name for you.")
        fits = self._lookup.students_called(hub_name)
        if len(fits) > 1:
            raise Refused(f"{hub_name} fits more than one student. Tell your instructor.")
        student = min(fits, default=safe_id(hub_name))
        with self._claiming:
            if claim(self.course, student, hub_name) != hub_name:
                raise Refused(
                    f"{hub_name} fits a student who has logged in under another name. Tell your "
                    "instructor, who can correct the roster or imports/hub-names.json."
                )
        if not fits:
            self._clerks.newcomers.add(hub_name)
        return student

    def assignments(self, student: str) -> list[Standing]:
        standings = []
        for name in self.course.assignments():
            with suppress(Refused):
                standings.append(self.standing(student, name))
        return standings

    def standing(self, student: str, name: str) -> Standing:
        return self._view(student, name).standing(self._clerks.queue)

    def handout(self, student: str, name: str) -> bytes:
        """The release's zip, or their own version's."""
        self._publication(name)
        versioned = has_versions(self.course, name)
        path = zip_of(self.course, name, student) if versioned else zip_path(self.course, name)
        if versioned and not path.exists():
            self._release_to(student, name)
        try:
            return path.read_bytes()
        except FileNotFoundError:
            raise Refused(f"{name} cannot be fetched now. Tell your instructor.") from None

    def hand_in(self, student: str, name: str, files: Files) -> Receipt:
        now = datetime.now(UTC)
        self._publication(name)
        files = _acceptable(files)
        with self._turns[name, team_of(self.course, name, student)[0]]:
            view = self._view(student, name)
            if view.latest and view.latest.holds(files) and not view.is_replaced:
                return view.receipt(view.latest)
            if not view.can_hand_in:
                raise Refused(f"The marks of {name} have been released, so it takes no more work.")
            if view.latest:  # it must be the latest, even if the clock has been put back
                now = max(now, view.latest.time + timedelta.resolution)
            hand_in = keep_hand_in(self.course, name, student, files, now)
            self._clerks.add(hand_in)
        return view.receipt(hand_in)

    def feedback(self, student: str, name: str) -> dict[str, bytes]:
        """HTML, by the name of each notebook."""
        return self._view(student, name).feedback()

    def overviews(self) -> list[Overview]:
        """Of each assignment that has been released, published or not."""
        course, views = self._current_course(), []
        with course.snapshot() as snapshot:
            for name in (name for name in course.assignments() if is_released(course, name)):
                tickets = self._clerks.queue.tickets(name)
                faults = [
                    str(self._clerks.benches.fault_of(name) or ""),
                    *(f"{it.hand_in.student} waits: {it.fault}" for it in tickets if it.fault),
                    *self._unreleased[name].values(),
                ]
                waiting = {ticket.hand_in.student for ticket in tickets}
                fault = " ".join(list(filter(None, faults))[:5])
                views.append(overview_of(snapshot, name, waiting, fault))
        return views

    def publish(
        self,
        name: str,
        marks: bool | None = None,
        attempts: int | None = None,
        withdraw: bool = False,
    ) -> None:
        publish(self._current_course(), name, marks, attempts, withdraw)
        self._clerks.warm(name)

    def _current_course(self) -> Course:
        with suppress(KitError):  # a slip in the configuration must not stop hand-ins
            self.course = reloaded(self.course)
        return self.course

    def _publication(self, name: str) -> Publication:
        with suppress(KitError):  # the overview tells of a damaged one
            if name in self.course.assignments() and (found := publication_of(self.course, name)):
                return found
        raise Refused("There is no such assignment.")

    def _view(self, student: str, name: str) -> StudentsView:
        course = self._current_course()
        return StudentsView(course, self._lookup, name, self._publication(name), student)

    def _release_to(self, student: str, name: str) -> None:
        clerks, until = self._clerks, monotonic() + WARMING_SECONDS
        clerks.warm(name)
        while not ((bench := clerks.benches.of(name)) and bench.is_current()):
            if clerks.benches.fault_of(name) or monotonic() > until:
                raise Refused(f"Your version of {name} is not ready. Try again in a minute.")
            sleep(0.05)
        try:
            with self._releasing:
                release_to_newcomer(bench.course, bench.master, student, bench.pool)
            self._unreleased[name].pop(student, None)
        except KitError as error:  # whose words may hold an answer
            self._unreleased[name][student] = f"{student} could not be given a version. {error}"
            raise Refused(
                f"Your version of {name} is not ready. Try again, and then tell your instructor."
            ) from None


def _acceptable(files: Files) -> Files:
    if len(files) > MOST_FILES or sum(map(len, files.values())) > MOST_SUBMISSION_BYTES:
        raise Refused(f"A hand-in may have {MOST_FILES:,} files and 100 MB. Nothing was handed in.")
    if not (files := as_imported(files)):
        raise Refused("There are no files in it, so nothing was handed in.")
    if any(len(part.encode()) > 240 for name in files for part in name.split("/")):
        raise Refused("A file's name is too long. Rename it, and hand in again.")
    return files
