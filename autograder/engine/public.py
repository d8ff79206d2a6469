"""What a student is told at once: their work, run as written, with nothing hidden in the run."""

from html import escape
from typing import NamedTuple

from autograder.cells import is_failure, parse
from autograder.checks.report.html import STYLE
from autograder.pages.panels import cell_html
from gamelib.svg import tag

from .runs import Ran, Run


class PublicResult(NamedTuple):
    passed: int
    total: int
    text: str  # one line
    html: str  # in which a student's text stays text

    @staticmethod
    def of_words(words: str) -> "PublicResult":
        """For work that was not run."""
        return PublicResult(0, 0, " ".join(words.split()), tag("p", escape(words)))

    @staticmethod
    def of_runs(runs: list[Run], notes: list[str]) -> "PublicResult":
        verdicts = [passed for run in runs for ran in run.ran for passed in _verdicts(ran, run)]
        passed, total = sum(verdicts), len(verdicts)
        words = f"{passed} of {total} public checks passed." if total else "No check is public."
        cells = [ran.cell for run in runs for ran in run.ran if _is_told(ran)]
        parts = [tag("p", escape(note)) for note in notes]
        parts += [cell_html(cell, None, {}) for cell in cells]
        return PublicResult(passed, total, words, STYLE + "".join(parts))


def _verdicts(ran: Ran, run: Run) -> list[bool]:
    cell = ran.cell
    if not cell.is_test:
        return []
    if run.checker and cell.grade_id in run.checker.results:
        return [check.passed for check in run.checker.results[cell.grade_id].checks]
    tree = parse(cell.source)
    is_all_hidden = tree is not None and not tree.body
    return [] if is_all_hidden else [not (ran.lost_points or any(map(is_failure, cell.outputs)))]


def _is_told(ran: Ran) -> bool:
    if ran.cell.is_report:
        return ran.cell.is_test
    return ran.lost_points or any(output["output_type"] == "error" for output in ran.cell.outputs)
