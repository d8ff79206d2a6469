"""The one way to run a notebook: in a session that is brought back to the same point if it dies."""

import logging
import time
from collections.abc import Callable

from autograder.checks.assignment import limits
from autograder.checks.calls.protocol import (
    Call,
    Cause,
    CellDone,
    Ending,
    Mishap,
    Obstacle,
    Operation,
    Reply,
    RunCell,
    Start,
    no_reply,
)
from autograder.checks.process.magics import wraps_python
from autograder.errors import KitError
from gamelib.guard import TOO_SLOW
from gamelib.timelimit import Endless

from . import outputs
from .session import Died, Hung, Killed, Session

DEATHS_A_CELL = 3

log = logging.getLogger(__name__)


class RestartingSession:
    def __init__(self, start: Callable[[], Session], seconds: float, cells: int) -> None:
        self._start, self._seconds = start, seconds
        self._wall_seconds = limits.for_a_notebook(seconds, cells)
        self._deadline = time.monotonic() + self._wall_seconds
        self._history: list[RunCell] = []
        self._session: Session | None = None
        self.obstacles: list[Obstacle] = []  # these two grow until their reader empties them
        self.missing: list[str] = []  # the names that checks needed and did not find
        self._is_spoilt = False  # by a check, so the next needs a new process
        self.killed = False  # from outside, at any time
        self.lost_a_child = False  # in the same way. It is known once this is closed
        self.fault: KitError | None = None  # of ours, which a caller may have swallowed

    def current(self) -> Session:
        if time.monotonic() > self._deadline:
            raise RuntimeError(f"it had not finished after {self._wall_seconds:.0f} seconds")
        if self._session is None:
            self._session, self._is_spoilt = self._start(), False
            try:
                for cell in self._history:
                    self._session.run_cell(cell)
            except Died as seen:
                death = self._close_after(seen)
                raise RuntimeError(f"a cell ran once, but not a second time. {death}") from None
            self._session.obstacles = self.obstacles
        return self._session

    def run_cell(
        self, source: str, test: bool, forgiving: bool = False, halted: list[Mishap] | None = None
    ) -> CellDone:
        """`halted` are statements known to hang or crash, which a forgiving run leaves out."""
        forgiving = forgiving and not test
        # Without its magic, a cell has other statements than those that were counted.
        halted = list(halted or ()) if forgiving and not wraps_python(source) else []
        while True:
            cell = RunCell(source, self._seconds, test, [m.statement for m in halted], forgiving)
            done, alive = self._try_cell(cell)
            stops = [m for m in done.mishaps if m.ending is Ending.HALTED]
            if alive or not forgiving or not stops[-1].statement or len(halted) >= DEATHS_A_CELL:
                break
            halted += stops
        # Remember as much of the cell as can safely be run again.
        if not stops or (alive and forgiving):
            self._history.append(cell._replace(skip=cell.skip + [m.statement for m in stops]))
        elif stops[-1].statement:
            self._history.append(cell._replace(stop_at=stops[-1].statement))
        if any(mishap.message == TOO_SLOW for mishap in halted + stops):
            self._was_slow("a statement", self._seconds)
        skipped = [outputs.error("Stopped", f"Line {m.line}: {m.message}") for m in halted]
        return CellDone(skipped + done.outputs, halted + done.mishaps, False)

    def _try_cell(self, cell: RunCell) -> tuple[CellDone, bool]:
        """What it gave, and whether its process lives on."""
        session = self.current()
        try:
            done = _made_harmless(session.run_cell(cell))
            if not (done.exhausted and done.mishaps and done.mishaps[-1].ending is Ending.HALTED):
                return done, True
        except Died as seen:
            (statement, line), death = session.reached, self._close_after(seen)
            log.debug("The process ended at line %d of a cell. %s", line, death)
            mishap = Mishap(statement, line or 1, Ending.HALTED, str(death), None, [])
            error = outputs.error("Stopped", f"Line {mishap.line}: {death}")
            done = CellDone([error], [mishap], False)
        self.close()
        return done, False

    def call(self, call: Call) -> Reply:
        if self._is_spoilt and call.operation is not Operation.EXAMINE and _ends_a_check(call):
            self.close()
        if call.operation is Operation.FINISH and self._session is None:
            return no_reply("There is nothing to finish.")
        try:
            reply = self._try_call(call)
        except Exception as error:  # or the suite would take our fault for the student's
            self.fault = self.fault or KitError(str(error))
            raise self.fault from error
        if reply.error and "MemoryError" in reply.error.kinds:  # the memory may never come back
            self.close()
        self._is_spoilt |= reply.spoilt
        if _is_slow(call, reply):
            self._was_slow("a call from a check", call.seconds)
        if reply.error and reply.error.missing:
            self.missing.append(reply.error.missing)
        return reply

    def _try_call(self, call: Call) -> Reply:
        try:
            return self.current().call(call)
        except Died as death:
            return no_reply(str(self._close_after(death)), isinstance(death, Hung))

    def _was_slow(self, what: str, seconds: float) -> None:
        detail = f"{what} had not finished after {limits.with_room(seconds):g} s"
        self.obstacles.append(Obstacle(Cause.TIME, detail))

    def _close_after(self, death: Died) -> Died:
        session, self._session = self._session, None
        death = session.close_after(death) if session else death
        self.killed |= isinstance(death, Killed)
        self.lost_a_child |= bool(session and session.lost_a_child)
        return death

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()
            self.lost_a_child |= session.lost_a_child


def _made_harmless(done: CellDone) -> CellDone:
    try:
        return done._replace(outputs=outputs.harmless(done.outputs))
    except (TypeError, LookupError, AttributeError):  # no sound process sends such outputs
        raise Died from None


def _is_slow(call: Call, reply: Reply) -> bool:
    """Whether a call that decides a check ran out of time, with no endless loop seen."""
    if call.operation in (Operation.PLAY, Operation.EXAMINE, Operation.FINISH) or not reply.error:
        return False
    return reply.error.hung and Endless.__name__ not in reply.error.kinds


def _ends_a_check(call: Call) -> bool:
    return call.start is Start.AFRESH or call.operation is Operation.FINISH
