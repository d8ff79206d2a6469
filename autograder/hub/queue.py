"""The hand-ins that wait, and whose turn it is. All of it can be worked out again from the disk."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import NamedTuple

from autograder.course.hand_ins import HandIn, Note
from autograder.model import Job, Result

from .benches import Bench

Whose = tuple[str, str]  # an assignment and a student


class Marked(NamedTuple):
    """Results that have yet to be stored: one for each member of the student's group."""

    bench: Bench
    results: list[tuple[Job, Result]]


@dataclass
class Ticket:
    hand_in: HandIn
    has_public_result: bool
    is_placed: bool
    marked: Marked | None = None
    fault: str = ""
    not_before: float = 0  # after a fault

    @property
    def whose(self) -> Whose:
        return self.hand_in.name, self.hand_in.student

    @property
    def is_due(self) -> bool:
        return self.not_before <= monotonic()

    def put_off(self, fault: object, seconds: float = 5) -> None:
        self.fault, self.not_before = str(fault), monotonic() + seconds


class HandInQueue:
    """A student has a place for each assignment's latest hand-in, and one worker in all."""

    def __init__(self) -> None:
        self._tickets: dict[Whose, Ticket] = {}  # in the order of their turns
        self._running: dict[str, str] = {}  # the assignment, by student
        self._changed = threading.Condition()

    def add(self, hand_in: HandIn) -> None:
        ticket = Ticket(hand_in, hand_in.has(Note.PUBLIC), hand_in.has(Note.PLACED))
        with self._changed:
            before = self._tickets.get(ticket.whose)
            if before and (before.has_public_result or hand_in.student in self._running):
                del self._tickets[ticket.whose]  # they have had a turn, so they go to the back
            self._tickets[ticket.whose] = ticket
            self._changed.notify()

    def remove(self, ticket: Ticket) -> None:
        with self._changed:
            if self._tickets.get(ticket.whose) is ticket:
                del self._tickets[ticket.whose]

    def tickets(self, name: str | None = None) -> list[Ticket]:
        with self._changed:
            return [it for it in self._tickets.values() if name in (None, it.hand_in.name)]

    def place_of(self, hand_in: HandIn) -> int:
        """Among those that wait for a public result, from 1."""
        waiting = [it.hand_in for it in self.tickets(hand_in.name) if not it.has_public_result]
        return waiting.index(hand_in) + 1 if hand_in in waiting else 1

    def take(self, room_for: Callable[[str], int]) -> Ticket | None:
        """The next to run, or None after a short wait. Every public run goes before any grading.

        `room_for` says how many of an assignment's may run at once.
        """
        with self._changed:
            running = list(self._running.values())
            names = {name for name, _ in self._tickets}
            with_room = {name for name in names if running.count(name) < room_for(name)}
            ready = (
                it
                for (name, student), it in self._tickets.items()
                if name in with_room and student not in self._running and it.is_due
                if not it.has_public_result or (it.is_placed and not it.marked)
            )
            if ticket := min(ready, key=lambda it: it.has_public_result, default=None):
                self._running[ticket.hand_in.student] = ticket.hand_in.name
            else:
                self._changed.wait(1)
            return ticket

    def give_back(self, ticket: Ticket) -> None:
        with self._changed:
            del self._running[ticket.hand_in.student]

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
