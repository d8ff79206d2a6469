"""Run a notebook as written. Only if that loses points, try it again with repairs."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from autograder.checks.examiner import Examiner
from autograder.checks.protocol import Ending, Mishap, Trouble
from autograder.submissions import mending
from autograder.submissions.cells import (
    Cell,
    grade_id,
    is_answer,
    is_locked,
    is_test,
    marking,
    ours,
)

from . import outputs
from .runner import Runner
from .scoring import score_of

MOST_COPIES_UP = 8
_ONLY_A_CHECK = re.compile(r"from autograder.checks import check\s+check\(['\"][\w-]+['\"]\)\s*")
SKIPPABLE = (Ending.HALTED, Ending.STOPPED, Ending.IMPORT)


class Ran(NamedTuple):
    """One cell, and what happened when it ran."""

    cell: Cell
    mishaps: list[Mishap]
    troubles: list[Trouble]
    missing: list[str]  # the names that it needed and did not find
    score: float | None = None  # of a test cell
    excess: float | None = None  # a result that is more than its points

    @property
    def lost_points(self) -> bool:
        return self.score is not None and self.score < marking(self.cell)["points"]


@dataclass
class Attempt:
    given: list[Cell]  # before they ran
    forgiving: bool
    repairs: list[str]
    ran: list[Ran] = field(default_factory=list)
    examiner: Examiner | None = None
    files: Path | None = None  # as it left them

    @property
    def scores(self) -> dict[str, float]:
        return {grade_id(r.cell) or "": r.score for r in self.ran if r.score is not None}

    @property
    def suspects(self) -> list[Ran]:
        """The cells up to the last that lost points. What came later cannot be the cause."""
        last = max((n for n, ran in enumerate(self.ran) if ran.lost_points), default=-1)
        return self.ran[: last + 1]

    @property
    def stops(self) -> list[str]:
        """A note on each statement that was stopped, or in a forgiving run, skipped."""
        rest = "The cell went on without it." if self.forgiving else "The cell ended there."
        return [
            f"in {mending.name_of(ran.cell)}, line {m.line} was stopped. "
            f"{m.message}{'' if m.message.endswith(('.', '?')) else '.'} {rest}"
            for ran in self.ran
            for m in ran.mishaps
            if not is_test(ran.cell) and m.ending in SKIPPABLE
        ]


def run_cells(
    attempt: Attempt, runner: Runner, halted: dict[str, list[Mishap]], ignored_stderr: str
) -> None:
    """`halted` has the statements known to hang or crash, by their cell's text. It is added to."""
    count = 0
    theirs = "\n".join(
        c["source"] for c in attempt.given if c["cell_type"] == "code" and not is_locked(c)
    )
    idle = attempt.examiner and not re.search(r"\bcheck\b", theirs)  # so nobody uses the import
    for given in attempt.given:
        cell = given | {"metadata": given["metadata"] | {"autograder": dict(ours(given))}}
        mishaps: list[Mishap] = []
        source, test = cell["source"], is_test(cell)
        if cell["cell_type"] == "code":
            cell["execution_count"] = count = count + 1
            cell["outputs"] = []
            skipped = "skip-execution" in cell["metadata"].get("tags", ())
            if source.strip() and not skipped and not (idle and _ONLY_A_CHECK.fullmatch(source)):
                cell["outputs"], mishaps, _ = runner.run_cell(
                    source, test, attempt.forgiving, halted.get(source)
                )
                halted[source] = [m for m in mishaps if m.ending is Ending.HALTED and m.statement]
            if ignored_stderr:
                cell["outputs"] = [
                    o
                    for o in cell["outputs"]
                    if not (o.get("name") == "stderr" and re.search(ignored_stderr, o["text"]))
                ]
            if mishaps and test:
                ours(cell)["failed_at"] = mishaps[-1].line
            if attempt.examiner:
                _examine(cell, attempt.examiner)
        marks = score_of(cell["outputs"], float(marking(cell)["points"])) if test else (None, None)
        missing = [mishap.missing for mishap in mishaps if mishap.missing] + runner.missing
        attempt.ran.append(
            Ran(cell, mishaps, list(dict.fromkeys(runner.troubles)), missing, *marks)
        )
        runner.troubles.clear()
        runner.missing.clear()


def _examine(cell: Cell, examiner: Examiner) -> None:
    """Do what `check` or `summary` would. In the student's process, they do nothing."""
    name = grade_id(cell)
    if is_test(cell) and name in examiner.assignment.questions:
        if not any(map(outputs.is_failure, cell["outputs"])):  # as at an assert above the check
            verdict = examiner.check(name)
            score = outputs.result({"text/plain": repr(verdict.score)})
            cell["outputs"], ours(cell)["report"] = [outputs.display(verdict.bundle), score], True
        else:
            examiner.forfeit(name)
    elif name and not is_answer(cell) and cell["source"].strip() == "summary()":
        cell["outputs"], ours(cell)["report"] = [outputs.display(examiner.summary().bundle)], True


def best_attempt(
    first: Attempt, notebook: mending.Sources, run: Callable[[Attempt], None]
) -> Attempt:
    """A repair is kept only if no cell's mark falls. One that does nothing may help the next."""
    run(first)
    best = latest = first

    def trials() -> Iterator[Attempt | None]:
        yield _forgiving(latest)
        for mend in mending.MENDS:
            yield _changed(latest, mend(latest.given, notebook))
        yield None if best.forgiving else _forgiving(latest)
        tried: set[tuple[str, str]] = set()
        for _ in range(MOST_COPIES_UP):
            needs = [(n, name) for n, ran in enumerate(latest.suspects) for name in ran.missing]
            yield _changed(latest, mending.copy_up(latest.given, notebook, needs, tried))

    for trial in trials():
        if not best.suspects:
            break
        if trial:
            run(trial)
            old, new = latest.scores, trial.scores
            if all(new[name] >= score for name, score in old.items()):
                only_skips = latest is best and trial.given is best.given
                latest, best = trial, trial if new != best.scores or only_skips else best
    return best


def _forgiving(attempt: Attempt) -> Attempt | None:
    mishaps = (m for ran in attempt.suspects if not is_test(ran.cell) for m in ran.mishaps)
    wanted = not attempt.forgiving and any(mishap.ending in SKIPPABLE for mishap in mishaps)
    return Attempt(attempt.given, True, attempt.repairs) if wanted else None


def _changed(attempt: Attempt, mended: mending.Mended | None) -> Attempt | None:
    return mended and Attempt(mended.cells, attempt.forgiving, attempt.repairs + mended.repairs)
