"""Run one notebook's cells, and when its process dies, bring another to the same point."""

import time
from collections.abc import Callable, Collection
from typing import Any

from autograder.checks.assignment import KitError
from autograder.checks.handle import failure

from .session import HUNG, Died, Ran, Session

DEATHS_A_CELL = 3
_TO_THE_END = 100_000


class Runner:
    def __init__(self, start: Callable[[], Session], seconds: float, wall_seconds: float) -> None:
        self._start, self._seconds, self._wall_seconds = start, seconds, wall_seconds
        self._deadline = time.monotonic() + wall_seconds
        self._history: list[tuple[str, bool, Collection[int]]] = []
        self._session: Session | None = None

    def session(self) -> Session:
        if time.monotonic() > self._deadline:
            raise RuntimeError(f"it had not finished after {self._wall_seconds:.0f} seconds")
        if self._session is None:
            self._session = self._start()
            try:
                for source, test, skip in self._history:
                    self._session.run_cell(source, self._seconds, test, skip)
            except Died as death:
                raise RuntimeError(f"a cell ran once, but not a second time. {death}") from None
        return self._session

    def run_cell(self, source: str, test: bool) -> Ran:
        """A statement that ends the process fails a test cell. In any other cell it is skipped."""
        skip: list[int] = []
        notes: list[str] = []
        while True:
            session = self.session()
            try:
                ran = session.run_cell(source, self._seconds, test, skip)
            except Died as death:
                self.close()
                notes.append(f"line {death.line or 1} was stopped. {death}")
                skip.append(death.statement)
                if test or not death.statement or len(skip) == DEATHS_A_CELL:
                    if death.statement:
                        self._history.append((source, test, range(skip[0], _TO_THE_END)))
                    error = {"ename": "Stopped", "evalue": str(death), "traceback": notes[-1:]}
                    return Ran([{"output_type": "error", **error}], notes, skip, 10**9)
            else:
                skip += ran.stopped
                self._history.append(
                    (source, test, range(skip[0], _TO_THE_END) if test and skip else skip)
                )
                return ran._replace(notes=notes + ran.notes)

    def serve(self, request: bytes, seconds: float) -> dict[str, Any]:
        try:
            session = self.session()
            answer = session.serve(request, seconds)
            if "MemoryError" in str(answer["error"]):  # the memory may never come back
                self.close()
            return answer
        except Died as death:
            self.close()
            return failure(str(death), hung=str(death) == HUNG)
        except Exception as error:  # or the suite would take our fault for the student's
            raise KitError(str(error)) from error

    def close(self) -> None:
        session, self._session = self._session, None
        if session:
            session.close()
