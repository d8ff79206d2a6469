"""The threads that take a hand-in from the queue to the gradebook.

Runners make results, with no lock. One clerk takes the course's lock for a moment at a time, to
place hand-ins and store results. One keeper starts and stops the workers.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from time import monotonic, time

from autograder.course.choices import chosen_confining
from autograder.course.folder import Course
from autograder.course.groups import team_of
from autograder.course.hand_ins import HandIn, Note, latest_hand_ins
from autograder.engine.grader import try_in_public
from autograder.engine.pools import cores
from autograder.engine.public import PublicResult
from autograder.errors import KitError
from autograder.marks import Status
from autograder.model import Job

from .benches import MOST_WARM, Bench, Benches, reloaded
from .enrolling import enrol_newcomers
from .publication import is_released, publication_file, publication_of
from .queue import HandInQueue, Marked, Ticket
from .storing import place_all, store_all

MOST_IN_A_BATCH = 40
MOST_ON_A_CLUSTER = 64  # runs at once
LEAST_PAUSE = 0.15  # seconds without the lock. A command that waits asks for it every 0.05
MOST_PAUSE = 3

_NOT_RUN = "The public checks could not be run here. Your hand-in is kept, and will be graded."

log = logging.getLogger(__name__)


class Clerks:
    def __init__(self, course: Course, workers: int | None, scheduler: str | None) -> None:
        self.queue, self.benches = HandInQueue(), Benches(course, workers, scheduler)
        self.newcomers: set[str] = set()  # the hub's names of those who have yet to be enrolled
        self._course, self._is_local = course, not scheduler
        self._runners = MOST_ON_A_CLUSTER if scheduler else (workers or cores()) + 1
        self._used: dict[str, float] = {}  # when a student last needed each assignment's workers
        self._stopping, self._for_keeper, self._for_clerk = (threading.Event() for _ in range(3))
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        course = self._course
        waiting = (it for n in course.assignments() for it in latest_hand_ins(course, n).values())
        for hand_in in sorted(waiting):
            if not (hand_in.has(Note.GRADED) and hand_in.has(Note.PUBLIC)):
                self.queue.add(hand_in)
        if self._is_local and not chosen_confining(course).may_be_unconfined:
            released = [name for name in course.assignments() if is_released(course, name)]
            for name in [*self._wanted(), *released][:1]:
                self.benches.require_confinement(name)
        for step in [self._keep, self._clerk, *[self._run] * self._runners]:
            self._threads.append(threading.Thread(target=self._repeat, args=[step], daemon=True))
            self._threads[-1].start()

    def stop(self) -> None:
        for event in (self._stopping, self._for_keeper, self._for_clerk):
            event.set()
        self.queue.wake()
        for thread in self._threads[:2]:
            thread.join()
        self.benches.keep_only((), {ticket.hand_in.name for ticket in self.queue.tickets()})
        for thread in self._threads:
            thread.join()
        self._use_the_lock(2)  # so that commands find all that was acknowledged

    def add(self, hand_in: HandIn) -> None:
        self.queue.add(hand_in)
        self._for_clerk.set()
        self.warm(hand_in.name)

    def warm(self, name: str) -> None:
        self._used[name] = time()
        if not self.benches.of(name):
            self._for_keeper.set()

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                step()
            except Exception:
                log.exception("A step of grading failed, and will be tried again")
                self._stopping.wait(2)

    def _wanted(self) -> list[str]:
        """Those with work waiting, and the open ones that were last used or published."""
        course, order = self._course, {}
        for name in course.assignments():
            with suppress(KitError, OSError):
                if publication := publication_of(course, name):
                    published = publication_file(course, name).stat().st_mtime
                    order[name] = not publication.marks, max(published, self._used.get(name, 0))
        recent = sorted(order, key=order.__getitem__, reverse=True)[:MOST_WARM]
        return list(dict.fromkeys([*(it.hand_in.name for it in self.queue.tickets()), *recent]))

    def _keep(self) -> None:
        self._for_keeper.clear()
        self.benches.keep_only(wanted := self._wanted())
        for name in wanted:
            if not self._stopping.is_set():
                self.benches.keep(name)
                self.queue.wake()
        if not self._stopping.is_set():
            self._for_keeper.wait(1)

    def _room_for(self, name: str) -> int:
        """One more than its workers, so that none is idle while its next job is read."""
        bench = self.benches.of(name)
        return bench.pool.workers + 1 if bench and not bench.is_outdated else 0

    def _run(self) -> None:
        if not (ticket := self.queue.take(self._room_for)):
            return
        bench = self.benches.of(ticket.hand_in.name)
        try:
            if not (bench and bench.is_current()):
                self._for_keeper.set()
            elif ticket.has_public_result:
                self._grade(bench, ticket)
            else:
                self._try_in_public(bench, ticket)
        except Exception as error:
            if bench and not bench.is_outdated:  # or else it was stopped, and is run again at once
                log.warning("The hand-in %s was put off: %r", ticket.hand_in.path, error)
                ticket.put_off(error)
                bench.try_again()
        finally:
            self.queue.give_back(ticket)

    def _try_in_public(self, bench: Bench, ticket: Ticket) -> None:
        hand_in = ticket.hand_in
        job = bench.on_their_version(Job(hand_in.student, hand_in.files()))
        result = PublicResult.of_words(_NOT_RUN)  # an error's own words may quote a suite
        for _ in range(2):
            future = bench.pool.submit(try_in_public, job)
            if not (error := future.exception()):
                result = future.result()
                break
            log.warning("The public run of %s failed: %r", hand_in.path, error)
            bench.try_again()
        if not bench.is_outdated:
            hand_in.write(Note.PUBLIC, result._asdict())
            ticket.has_public_result, ticket.fault = True, ""

    def _grade(self, bench: Bench, ticket: Ticket) -> None:
        course, (name, student) = bench.course, ticket.whose
        team = team_of(course, name, student)
        members = [s for s in team if course.folder("submitted", name, s).is_dir()]
        jobs = {s: bench.on_their_version(course.submission(name, s)) for s in members}
        results = [(jobs[result.student], result) for result in bench.pool.grade(jobs.values())]
        if any(result.status is Status.ERROR for _, result in results):
            bench.try_again()
        if not bench.is_outdated:
            ticket.marked = Marked(bench, results)
            self._for_clerk.set()

    def _clerk(self) -> None:
        if not self._stopping.is_set():
            self._for_clerk.wait(0.5)
        self._for_clerk.clear()
        began = monotonic()
        if self._use_the_lock(0):
            self._let_a_batch_gather(min(MOST_PAUSE, 8 * (monotonic() - began)))

    def _let_a_batch_gather(self, seconds: float) -> None:
        """Part of a batch's cost is the same however few are in it."""
        until = monotonic() + seconds
        while not self._stopping.wait(LEAST_PAUSE) and monotonic() < until:
            tickets = self.queue.tickets()
            if sum(bool(it.marked) for it in tickets) >= min(MOST_IN_A_BATCH, len(tickets) or 1):
                return

    def _use_the_lock(self, seconds: float) -> bool:
        """For one batch of each step. Say whether there was work, and the lock was free."""
        due = [ticket for ticket in self.queue.tickets() if ticket.is_due]
        unplaced = _batch([ticket for ticket in due if not ticket.is_placed], 5 * MOST_IN_A_BATCH)
        marked = _batch([ticket for ticket in due if ticket.marked], MOST_IN_A_BATCH)
        if not (unplaced or marked or self.newcomers):
            return False
        with ExitStack() as stack:
            try:
                stack.enter_context(self._course.lock(seconds))
            except KitError:
                return False
            for step, tickets in ((self._place, unplaced), (self._store, marked)):
                try:
                    step(tickets)
                except Exception as error:
                    log.warning("%d hand-in(s) were put off: %r", len(tickets), error)
                    for ticket in tickets:
                        ticket.put_off(error)
            if newcomers := set(self.newcomers):
                enrol_newcomers(self._course, newcomers)
                self.newcomers -= newcomers
        self.queue.wake()
        return True

    def _place(self, tickets: list[Ticket]) -> None:
        if tickets:
            self._course = reloaded(self._course)
            place_all(self._course, tickets[0].hand_in.name, tickets)

    def _store(self, tickets: list[Ticket]) -> None:
        if not (tickets and tickets[0].marked):
            return
        bench = tickets[0].marked.bench
        batch = [ticket for ticket in tickets if ticket.marked and ticket.marked.bench is bench]
        for ticket in store_all(bench, batch):
            self.queue.remove(ticket)
        for ticket in batch:
            ticket.marked = None


def _batch(tickets: list[Ticket], most: int) -> list[Ticket]:
    """Of the first one's assignment. One that has met a fault goes alone, as it may be why."""
    if not tickets or tickets[0].fault:
        return tickets[:1]
    name = tickets[0].hand_in.name
    return [it for it in tickets if it.hand_in.name == name and not it.fault][:most]
