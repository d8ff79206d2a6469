"""Carries out all the runs of one submission, and keeps the files that each leaves."""

import tempfile
from collections.abc import Callable, Container
from pathlib import Path

from autograder.cells import Cell
from autograder.checks.calls.protocol import Mishap
from autograder.checks.fixture.link import Link, by_turns
from autograder.checks.suites.checker import Checker
from autograder.checks.suites.suite import Suite
from autograder.errors import KitError
from autograder.runtime.restarting import RestartingSession
from autograder.runtime.sandbox import Outset, Sandbox
from autograder.submissions.rebuilding import Sources

from .retelling import Reteller
from .runs import Run, best_run, run_cells
from .scoring import ends_on_false


def link_to(session: RestartingSession, suite: Suite | None) -> Link:
    seconds = suite.assignment.seconds if suite else 1
    return Link(by_turns(session.call), seconds, patience=None)


class Runner:
    def __init__(
        self,
        sandbox: Sandbox,
        suite: Suite | None,
        outset: Outset,
        must_be_true: Callable[[str, str], bool] | None,
    ) -> None:
        """`must_be_true` is asked about a notebook's test that has ended on False.

        It is None for the model answer, from which that is learnt.
        """
        self._sandbox, self._suite, self._must_be_true = sandbox, suite, must_be_true
        self._ignored_stderr = sandbox.master.settings.ignored_stderr
        self._folders_left: list[Path] = []
        self.outset = outset
        self.protections: dict[str, bool] = {}
        self.lost_a_child = False  # to a kill from outside, in any run so far
        self.was_killed = False  # or lost points once it had lost a child

    def best(self, cells: list[Cell], sources: Sources, left: Path | None) -> Run:
        """The run that is marked. `left` is the folder as the notebook before left it."""
        halted: dict[str, list[Mishap]] = {}
        first = Run(cells, False, [])
        return best_run(first, sources, lambda run: self._mark(run, sources, left, halted))

    def as_written(self, cells: list[Cell], sources: Sources, left: Path | None) -> Run:
        """One run, with no repair."""
        self._mark(run := Run(cells, False, []), sources, left, {})
        return run

    def again(
        self, run: Run, marked: Run, sources: Sources, left: Path | None, only: Container[str] = ()
    ) -> None:
        """With no hidden test, for what its student is shown. No mark comes of it."""
        with self._sandbox.running(sources.master, self.outset._replace(left=left)) as session:
            if marked.checker:
                run.checker = Reteller(marked.checker, link_to(session, self._suite), only)
            run_cells(run, session, {}, self._ignored_stderr)
        self._keep_files(run)

    def close(self) -> None:
        for folder in self._folders_left:
            self._sandbox.folders.discard(folder)

    def _mark(
        self, run: Run, sources: Sources, left: Path | None, halted: dict[str, list[Mishap]]
    ) -> None:
        with self._sandbox.running(sources.master, self.outset._replace(left=left)) as session:
            self.protections = session.current().protections
            if self._suite:
                run.checker = Checker(self._suite, link_to(session, self._suite))
            run_cells(run, session, halted, self._ignored_stderr)
            if run.suspects and self._sandbox.folders.is_full():
                raise KitError(f"The disk of {tempfile.gettempdir()} is full. Make room on it.")
        self.lost_a_child |= session.lost_a_child
        if session.killed or (self.lost_a_child and run.suspects):
            self.was_killed = True
        self._keep_files(run)
        self._fail_false_tests(run, sources.name)

    def _keep_files(self, run: Run) -> None:
        folders = self._sandbox.folders
        run.files = folders.set_aside(folders.work)
        self._folders_left.append(run.files)

    def _fail_false_tests(self, run: Run, notebook: str) -> None:
        """A test may lack its `assert`. But False is right if the model answer gives it."""
        if not self._must_be_true:
            return
        for place, ran in enumerate(run.ran):
            is_false = ran.cell.is_test and ends_on_false(ran.cell.outputs)
            if is_false and self._must_be_true(notebook, ran.cell.grade_id):
                run.ran[place] = ran._replace(score=0.0)
