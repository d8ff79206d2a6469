"""Run a notebook as written. Only if that loses points, try it again with repairs."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell, Output, is_failure
from autograder.checks.calls.protocol import Ending, Mishap, Obstacle
from autograder.checks.suites.checker import Checker
from autograder.runtime import outputs
from autograder.runtime.restarting import RestartingSession
from autograder.submissions.copying_up import copy_up
from autograder.submissions.rebuilding import Repaired, Sources
from autograder.submissions.repairs import REPAIRS

from .scoring import score_of

MOST_COPIES_UP = 8
_ONLY_A_CHECK = re.compile(r"from autograder.checks import check\s+check\(['\"][\w-]+['\"]\)\s*")
SKIPPABLE = (Ending.HALTED, Ending.STOPPED, Ending.IMPORT)

log = logging.getLogger(__name__)


class Ran(NamedTuple):
    """One cell, and what happened when it ran."""

    cell: Cell
    mishaps: list[Mishap]
    obstacles: list[Obstacle]
    missing: list[str]  # the names that it needed and did not find
    score: float | None = None  # of a test cell
    excess: float | None = None  # a result that is more than its points

    @property
    def lost_points(self) -> bool:
        return self.score is not None and self.score < self.cell.points


@dataclass
class Run:
    """One pass through a notebook, from its first cell to its last."""

    given: list[Cell]  # before they ran
    forgiving: bool
    repairs: list[str]
    ran: list[Ran] = field(default_factory=list)
    checker: Checker | None = None
    files: Path | None = None  # as it left them
    gained: bool = False  # points, over the run of the notebook as written

    @property
    def scores(self) -> dict[str, float]:
        return {r.cell.grade_id: r.score for r in self.ran if r.score is not None}

    @property
    def answered_forms(self) -> set[str]:
        """The questions whose choice, number or short answer was well formed."""
        if not self.checker:
            return set()
        results = [it for it in self.checker.results.values() if it.name in self.scores]
        forms = (result for result in results if result.name in self.checker.assignment.forms)
        return {it.name for it in forms if all(c.passed or c.hidden for c in it.checks)}

    @property
    def suspects(self) -> list[Ran]:
        """The cells up to the last that lost points. What came later cannot be the cause."""
        last = max((n for n, ran in enumerate(self.ran) if ran.lost_points), default=-1)
        return self.ran[: last + 1]

    def stops(self, sources: Sources) -> list[str]:
        """A note on each statement that was stopped, or in a forgiving run, skipped."""
        rest = "The cell went on without it." if self.forgiving else "The cell ended there."
        return [
            f"in {sources.name_of(ran.cell)}, line {m.line} was stopped. "
            f"{m.message}{'' if m.message.endswith(('.', '?')) else '.'} {rest}"
            for ran in self.ran
            for m in ran.mishaps
            if not ran.cell.is_test and m.ending in SKIPPABLE
        ]


def run_cells(
    run: Run, session: RestartingSession, halted: dict[str, list[Mishap]], ignored_stderr: str
) -> None:
    """`halted` has the statements known to hang or crash, by their cell's text. It is added to."""
    count = 0
    theirs = "\n".join(cell.source for cell in run.given if cell.is_code and not cell.is_locked)
    idle = run.checker and not re.search(r"\bcheck\b", theirs)  # so nobody uses the import
    for cell in run.given:
        shown: list[Output] = []
        mishaps: list[Mishap] = []
        if cell.is_code:
            count, source = count + 1, cell.source
            if cell.text and not cell.is_skipped and not (idle and _ONLY_A_CHECK.fullmatch(source)):
                known = halted.get(source)
                shown, mishaps, _ = session.run_cell(source, cell.is_test, run.forgiving, known)
                halted[source] = [m for m in mishaps if m.ending is Ending.HALTED and m.statement]
            shown = [output for output in shown if not _is_ignored(output, ignored_stderr)]
            failed_at = mishaps[-1].line if mishaps and cell.is_test else None
            cell = replace(cell, execution_count=count, outputs=shown, failed_at=failed_at)
            cell = _checked(cell, run.checker) if run.checker else cell
        marks = score_of(cell.outputs, cell.points) if cell.is_test else (None, None)
        missing = [mishap.missing for mishap in mishaps if mishap.missing] + session.missing
        run.ran.append(Ran(cell, mishaps, list(dict.fromkeys(session.obstacles)), missing, *marks))
        session.obstacles.clear()
        session.missing.clear()


def _is_ignored(output: Output, pattern: str) -> bool:
    return bool(pattern and output.get("name") == "stderr" and re.search(pattern, output["text"]))


def _checked(cell: Cell, checker: Checker) -> Cell:
    """Do what `check` or `summary` would. In the student's process, they do nothing."""
    if cell.is_test and cell.grade_id in checker.assignment.questions:
        if not any(map(is_failure, cell.outputs)):  # as at an assert above the check
            report = checker.check(cell.grade_id)
            score = outputs.result({"text/plain": repr(report.score)})
            return replace(cell, outputs=[outputs.display(report.bundle), score], is_report=True)
        checker.forfeit(cell.grade_id)
    elif cell.grade_id and not cell.is_answer and cell.text == "summary()":
        return replace(cell, outputs=[outputs.display(checker.summary().bundle)], is_report=True)
    return cell


def best_run(first: Run, notebook: Sources, carry_out: Callable[[Run], None]) -> Run:
    """A repair is kept only if no cell's mark falls. One that does nothing may help the next."""
    carry_out(first)
    best = latest = first

    def trials() -> Iterator[Run | None]:
        yield _forgiving(latest)
        for repair in REPAIRS:
            yield _changed(latest, repair(latest.given, notebook))
        yield None if best.forgiving else _forgiving(latest)
        tried: set[tuple[str, str]] = set()
        for _ in range(MOST_COPIES_UP):
            needs = [(n, name) for n, ran in enumerate(latest.suspects) for name in ran.missing]
            yield _changed(latest, copy_up(latest.given, notebook, needs, tried))

    answered: set[str] = set()  # or each repair would be another guess at a choice
    for trial in trials():
        if not best.suspects:
            break
        if trial:
            log.debug("Running again (forgiving: %s), with %r", trial.forgiving, trial.repairs)
            carry_out(trial)
            old, new = latest.scores, trial.scores
            answered |= latest.answered_forms
            none_falls = all(new[name] >= score for name, score in old.items())
            if none_falls and all(new[name] == old[name] for name in answered):
                only_skips = latest is best and trial.given is best.given
                latest, best = trial, trial if new != best.scores or only_skips else best
    best.gained = best.scores != first.scores
    return best


def _forgiving(run: Run) -> Run | None:
    mishaps = (m for ran in run.suspects if not ran.cell.is_test for m in ran.mishaps)
    wanted = not run.forgiving and any(mishap.ending in SKIPPABLE for mishap in mishaps)
    return Run(run.given, True, run.repairs) if wanted else None


def _changed(run: Run, repaired: Repaired | None) -> Run | None:
    return repaired and Run(repaired.cells, run.forgiving, run.repairs + repaired.repairs)
