"""What a student is shown of a run.

Once a hidden test has run, anything that the process gives may repeat what it was handed, by way
of a variable, a library or a file. So marks come from that run, and all that is shown from one that
had no hidden tests. That second run is made only for what has not been seen in such a run before.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from autograder.cells import Cell, Notebook, Output
from autograder.checks.report.html import question_html
from autograder.checks.report.text import question_text
from autograder.checks.results import QuestionResult
from autograder.files import Files
from autograder.runtime import outputs
from autograder.runtime.folders import written_in
from autograder.submissions.hidden_tests import FAILED, failed_in_public, keeping_for_staff
from autograder.submissions.repairs import Sources

from .retelling import quotes_the_code, quoting_only, retold
from .runs import Outset, Ran, Run
from .scoring import ends_on_false, score_of

Written = tuple[Files, list[str]]  # and the names of any that are past the limit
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
    runs: dict[str, Run],
    sources: dict[str, Sources],
    outset: Outset,
    written: Written,
    seen: Seen,
    run_again: Callable[[Run, Run, Notebook, Outset], None],
) -> tuple[dict[str, Shown], Written]:
    """Each notebook, and the files that they wrote. `seen` is added to."""
    showings: dict[str, _Showing] = {}
    exposed: list[str] = []
    for name, run in runs.items():
        showings[name] = _Showing(run, sources[name], bool(exposed))
        if showings[name].is_exposed:
            exposed.append(name)
        else:
            outset = outset._replace(left=run.files)
    kept, too_much = written
    for_files = bool(exposed) and (bool(too_much) or not seen >= _digests_of(kept))
    wanted = {name: showings[name].cells_to_run_again(seen) for name in exposed}
    while not for_files and exposed and not wanted[exposed[-1]]:
        exposed.pop()
    for name in exposed:
        whole = for_files or name != exposed[-1]
        again = showings[name].second_run(None if whole else wanted[name])
        run_again(again, runs[name], sources[name].master, outset)
        showings[name].take(again, seen)
        outset = outset._replace(left=again.files)
    if for_files and outset.left:
        written = written_in(outset.left, outset.files)
        seen |= _digests_of(written[0])
    shown = {name: Shown(it.run(outset.files), it.results) for name, it in showings.items()}
    return shown, written


class _Showing:
    """Of one notebook. `is_exposed` if an earlier one, in the same folder, ran a hidden test."""

    def __init__(self, marked: Run, sources: Sources, is_exposed: bool) -> None:
        self.marked, self._sources = marked, sources
        self.results = dict(marked.checker.results) if marked.checker else {}
        hiding = (n for n, ran in enumerate(marked.ran) if self._runs_hidden_code(ran.cell))
        self._first = 0 if is_exposed else next(hiding, len(marked.ran))
        self.is_exposed = self._first < len(marked.ran)
        self._ran = list(marked.ran)

    def _released(self, cell: Cell) -> Cell:
        if cell.origin is None or not (cell.is_locked and cell.is_code):
            return cell
        return replace(cell, source=self._sources.released.cells[cell.origin].source)

    def _hides_checks(self) -> bool:
        return bool(self.marked.checker and not self.marked.checker.assignment.show_hidden)

    def _runs_hidden_code(self, cell: Cell) -> bool:
        if cell.is_report and self._hides_checks():
            asked = [self.results[cell.grade_id]] if cell.is_test else self.results.values()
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
            yield _digest(
                cell.source if cell.origin is None else cell.origin, cell.outputs, messages
            )

    def cells_to_run_again(self, seen: Seen) -> int:
        """Up to the last that shows something which is neither seen nor saved by the student."""
        for place in reversed(range(self._first, len(self._ran))):
            ran = self._ran[place]
            if not seen.issuperset(self._told_by(ran, self.results)) and not self._was_saved(ran):
                return place + 1
        return 0

    def _was_saved(self, ran: Ran) -> bool:
        saved = (cell for cell in self._sources.submitted.cells if cell.source == ran.cell.source)
        plain = not (ran.mishaps or ran.cell.is_report)
        return plain and any(_as_we_keep(cell.outputs) == ran.cell.outputs for cell in saved)

    def second_run(self, cells: int | None) -> Run:
        given = [self._released(cell) for cell in self.marked.given[:cells]]
        return Run(given, self.marked.forgiving, [])

    def take(self, again: Run, seen: Seen) -> None:
        results = again.checker.results if again.checker else {}
        for place, ran in list(enumerate(again.ran))[self._first :]:
            marked = self.marked.ran[place]
            name = marked.cell.grade_id
            seen.update(self._told_by(ran, results))
            if marked.cell.is_report and name in self.results:
                self.results[name] = retold(self.results[name], results.get(name))
            elif self._shows_outputs(marked.cell):
                shown = ran.cell.outputs
                if marked.cell.is_test and (ran.cell.is_report or _differ(marked.cell, ran.cell)):
                    shown = _verdict(marked, _DEPENDS)
                cell = replace(marked.cell, outputs=shown)
                self._ran[place] = marked._replace(cell=cell, mishaps=ran.mishaps)

    def run(self, files: Files) -> Run:
        """As its student may see it. `files` are those that they handed in or were given."""
        modules = [data.decode(errors="replace") for n, data in files.items() if n.endswith(".py")]
        own_code = "\n".join([*(self._released(c).source for c in self.marked.given), *modules])
        ran = [
            each._replace(cell=keeping_for_staff(self._cell(each, own_code), marked.cell))
            for each, marked in zip(self._ran, self.marked.ran, strict=True)
        ]
        return replace(self.marked, ran=ran)

    def _cell(self, ran: Ran, own_code: str) -> Cell:
        cell, checker = ran.cell, self.marked.checker
        if checker and cell.is_report and cell.grade_id in self.results:
            told = self.results[cell.grade_id]
            told = quoting_only(own_code, told) if self._hides_checks() else told
            if told != checker.results[cell.grade_id]:
                html = question_html(told, checker.assignment)
                report = {"text/html": html, "text/plain": question_text(told, checker.assignment)}
                cell = replace(cell, outputs=[outputs.display(report), *cell.outputs[1:]])
        elif not (cell.is_report or self._shows_outputs(cell)):
            cell = replace(cell, outputs=_verdict(ran, FAILED))
        return self._released(cell)


def _differ(marked: Cell, again: Cell) -> bool:
    first, second = (
        (score_of(c.outputs, c.points), ends_on_false(c.outputs)) for c in (marked, again)
    )
    return first != second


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
