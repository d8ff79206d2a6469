"""What a student is shown of a run.

Once a hidden test has run, anything that the process gives may repeat what it was handed, by way
of a variable, a library or a file. So marks come from that run, and all that is shown from one that
had no hidden tests. That second run is made only for what has not been seen in such a run before.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from autograder.cells import Cell, Output
from autograder.checks.report.html import question_html
from autograder.checks.report.text import question_text
from autograder.checks.results import QuestionResult
from autograder.files import Files
from autograder.runtime import outputs
from autograder.runtime.folders import Written, written_in
from autograder.submissions.hidden_tests import FAILED, failed_in_public, keeping_for_staff
from autograder.submissions.rebuilding import Sources

from .retelling import quotes_the_code, quoting_only, retold
from .runner import Runner
from .runs import Ran, Run
from .scoring import ends_on_false, score_of

Seen = set[bytes]  # digests of what runs without hidden tests have given, for any student

_DEPENDS = "This test did not pass. Its output is left out, since it depends on hidden tests."


def _digest(*parts: object) -> bytes:
    return sha256(ascii(parts).encode()).digest()


def _digests_of(files: Files) -> Seen:
    return {_digest(name, sha256(data).digest()) for name, data in files.items()}


class Shown(NamedTuple):
    run: Run
    results: dict[str, QuestionResult]

    @staticmethod
    def whole(run: Run) -> "Shown":
        return Shown(run, run.checker.results if run.checker else {})


def for_the_student(
    runs: dict[str, Run], sources: dict[str, Sources], written: Written, runner: Runner, seen: Seen
) -> tuple[dict[str, Shown], Written]:
    """Each notebook, and the files that they wrote. `seen` is added to."""
    showings: dict[str, _Showing] = {}
    exposed: list[_Showing] = []  # from the first notebook that ran a hidden test
    left = None  # the folder, before any had run
    for name, run in runs.items():
        showings[name] = _Showing(run, sources[name], after_hidden_tests=bool(exposed))
        if showings[name].is_exposed:
            exposed.append(showings[name])
        else:
            left = run.files

    has_new_files = bool(written.past_the_limit) or not seen >= _digests_of(written.kept)
    if len(exposed) == 1 and not has_new_files:
        exposed[0].try_new_questions(runner, left, seen)
    for showing, cells in _second_runs(exposed, has_new_files, seen):
        again = showing.without_hidden_tests(cells)
        runner.again(again, showing.marked, showing.sources, left)
        showing.take(again, seen)
        left = again.files

    given = runner.outset.files
    if exposed and has_new_files:
        assert left
        written = written_in(left, given)
        seen |= _digests_of(written.kept)
    return {name: showing.shown(given) for name, showing in showings.items()}, written


def _second_runs(
    exposed: list["_Showing"], has_new_files: bool, seen: Seen
) -> list[tuple["_Showing", int]]:
    """Which notebooks run again, and how many cells of each: all, up to the last new thing."""
    whole = [(showing, len(showing.marked.given)) for showing in exposed]
    if has_new_files:
        return whole
    for last in reversed(range(len(exposed))):
        if cells := exposed[last].cells_to_run_again(seen):
            return [*whole[:last], (exposed[last], cells)]
    return []


class _Showing:
    """Of one notebook. Its cells are exposed from the first hidden test that ran in its folder."""

    def __init__(self, marked: Run, sources: Sources, after_hidden_tests: bool) -> None:
        self.marked, self.sources = marked, sources
        self._results = dict(marked.checker.results) if marked.checker else {}
        self._hides_checks = bool(marked.checker and not marked.checker.assignment.show_hidden)
        self._ran = list(marked.ran)
        hiding = (n for n, ran in enumerate(marked.ran) if self._runs_hidden_code(ran.cell))
        self._first = 0 if after_hidden_tests else next(hiding, len(marked.ran))
        self.is_exposed = self._first < len(marked.ran)

    def _released(self, cell: Cell) -> Cell:
        if cell.origin is None or not (cell.is_locked and cell.is_code):
            return cell
        return replace(cell, source=self.sources.released.cells[cell.origin].source)

    def _runs_hidden_code(self, cell: Cell) -> bool:
        if cell.is_report and self._hides_checks:
            asked = [self._results[cell.grade_id]] if cell.is_test else self._results.values()
            if any(check.hidden for result in asked for check in result.checks):
                return True
        return self._released(cell).source != cell.source

    def _shows_outputs(self, cell: Cell) -> bool:
        released = self._released(cell).source
        return not cell.is_report and (cell.source == released or failed_in_public(cell, released))

    def _told_by(self, ran: Ran, results: dict[str, QuestionResult]) -> Iterator[bytes]:
        cell, messages = ran.cell, [mishap.message for mishap in ran.mishaps]
        if cell.is_report and cell.grade_id in results:
            yield from map(_digest, filter(quotes_the_code, results[cell.grade_id].checks))
        elif (cell.outputs or messages) and self._shows_outputs(cell):
            which = cell.source if cell.origin is None else cell.origin
            yield _digest(which, cell.outputs, messages)

    def _is_new(self, ran: Ran, seen: Seen) -> bool:
        """Whether it shows something which is neither seen nor saved by the student."""
        return not seen.issuperset(self._told_by(ran, self._results)) and not self._was_saved(ran)

    def cells_to_run_again(self, seen: Seen) -> int:
        """Up to the last that is new."""
        places = reversed(range(self._first, len(self._ran)))
        return next((n + 1 for n in places if self._is_new(self._ran[n], seen)), 0)

    def try_new_questions(self, runner: Runner, left: Path | None, seen: Seen) -> None:
        """Leave out the questions whose failures have been seen, as most soon have.

        Which those are depends on who was graded before. So this run only adds to `seen`, and if
        it does not bear out the marked run, the whole second run follows.
        """
        cells = self.cells_to_run_again(seen)
        ran = self._ran[self._first : cells]
        new = [each.cell for each in ran if self._is_new(each, seen)]
        failed = [r.cell for r in ran if r.cell.is_report and any(self._told_by(r, self._results))]
        if all(cell.is_report for cell in new) and len(new) < len(failed):
            again = self.without_hidden_tests(cells)
            runner.again(again, self.marked, self.sources, left, {cell.grade_id for cell in new})
            for each in again.ran:
                seen.update(self._told_by(each, again.checker.results if again.checker else {}))

    def _was_saved(self, ran: Ran) -> bool:
        saved = (cell for cell in self.sources.submitted.cells if cell.source == ran.cell.source)
        plain = not (ran.mishaps or ran.cell.is_report)
        return plain and any(_as_we_keep(cell.outputs) == ran.cell.outputs for cell in saved)

    def without_hidden_tests(self, cells: int) -> Run:
        given = [self._released(cell) for cell in self.marked.given[:cells]]
        return Run(given, self.marked.forgiving, [])

    def take(self, again: Run, seen: Seen) -> None:
        """Replace what each exposed cell shows with what it gave in the second run."""
        results = again.checker.results if again.checker else {}
        for place, ran in list(enumerate(again.ran))[self._first :]:
            marked = self.marked.ran[place]
            name = marked.cell.grade_id
            seen.update(self._told_by(ran, results))
            if marked.cell.is_report and name in self._results:
                self._results[name] = retold(self._results[name], results.get(name))
            elif self._shows_outputs(marked.cell):
                shown = ran.cell.outputs
                if marked.cell.is_test and (ran.cell.is_report or _differ(marked.cell, ran.cell)):
                    shown = _verdict(marked, _DEPENDS)
                cell = replace(marked.cell, outputs=shown)
                self._ran[place] = marked._replace(cell=cell, mishaps=ran.mishaps)

    def shown(self, files: Files) -> Shown:
        """As its student may see it. `files` are those that they handed in or were given."""
        modules = [data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")]
        own_code = "\n".join([*(self._released(c).source for c in self.marked.given), *modules])
        ran = [
            each._replace(cell=keeping_for_staff(self._cell(each, own_code), marked.cell))
            for each, marked in zip(self._ran, self.marked.ran, strict=True)
        ]
        return Shown(replace(self.marked, ran=ran), self._results)

    def _cell(self, ran: Ran, own_code: str) -> Cell:
        cell, checker = ran.cell, self.marked.checker
        if checker and cell.is_report and cell.grade_id in self._results:
            told = self._results[cell.grade_id]
            told = quoting_only(own_code, told) if self._hides_checks else told
            if told != checker.results[cell.grade_id]:
                html = question_html(told, checker.assignment)
                report = {"text/html": html, "text/plain": question_text(told, checker.assignment)}
                cell = replace(cell, outputs=[outputs.display(report), *cell.outputs[1:]])
        elif not (cell.is_report or self._shows_outputs(cell)):
            cell = replace(cell, outputs=_verdict(ran, FAILED))
        return self._released(cell)


def _differ(marked: Cell, again: Cell) -> bool:
    if ends_on_false(marked.outputs) != ends_on_false(again.outputs):
        return True
    return score_of(marked.outputs, marked.points) != score_of(again.outputs, again.points)


def _verdict(ran: Ran, failure: str) -> list[Output]:
    """Outputs that say no more than the mark does."""
    if not ran.lost_points:
        return []
    if ran.score:
        return [outputs.result({"text/plain": repr(ran.score)})]
    return [outputs.error("AssertionError", failure)]


def _as_we_keep(saved: list[Output]) -> list[Output] | None:
    def joined(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: joined(each) for key, each in value.items()}
        return "".join(value) if isinstance(value, list) else value

    with suppress(TypeError, LookupError, AttributeError, RecursionError):
        return outputs.harmless(list(map(joined, saved)))
    return None
