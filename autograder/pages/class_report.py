"""One page on a class: the spread of marks, what to teach again, and who needs attention."""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.checks.assignment import Assignment
from autograder.checks.report_html import failure_html
from autograder.checks.results import CheckResult, Checks, CheckStatus, Step
from autograder.marks import Mark, NotebookMarks, Status, how_to_confirm

from .render import page

MOST_GROUPS = 20

Signature = tuple[str, frozenset[str]]  # a question, and which of its checks fail
Seeded = dict[Signature, dict[str, set[Signature]]]
Rates = dict[str, dict[tuple[str, str, bool], Counter[str]]]  # by question, then id, title, hidden


class SeededBug(NamedTuple):
    name: str
    question: str
    checks: Checks  # as they end on the model answer with this bug


@dataclass
class Group:
    """Students who fail exactly the same checks of a question."""

    question: str
    bugs: list[str]
    failures: int
    example: CheckResult
    students: list[str] = field(default_factory=list)


def _signatures(checks: Checks) -> set[Signature]:
    failed = {
        q: frozenset(c.id for c in cs if c.status is CheckStatus.FAILED) for q, cs in checks.items()
    }
    return {(question, ids) for question, ids in failed.items() if ids}


def _seeded(bugs: Iterable[SeededBug]) -> Seeded:
    """For each signature, the seeded bugs that give it, each with all that it goes on to break."""
    known: Seeded = defaultdict(dict)
    for name, question, checks in bugs:
        signatures = _signatures(checks)
        for signature in (s for s in signatures if s[0] == question):
            known[signature][name] = signatures - {signature}
    return known


def _count_checks(rates: Rates, checks: Checks) -> None:
    for question, results in checks.items():
        for check in results:
            rates[question][check.id, check.title, check.hidden][check.status] += 1


def _count_cells(rates: Rates, by_notebook: dict[str, NotebookMarks]) -> None:
    """An ordinary assignment has no checks, so each of its marked cells stands for one."""
    for notebook, graded in by_notebook.items():
        for cell, mark in graded.cells.items():
            status = CheckStatus.PASSED if (mark.score or 0) >= mark.points else CheckStatus.FAILED
            rates[notebook][cell, cell, False]["unmarked" if mark.score is None else status] += 1


def _join_groups(
    groups: dict[Signature, Group], student: str, checks: Checks, seeded: Seeded
) -> None:
    """Put a student in a group for each failure that does not merely follow from another."""
    theirs = _signatures(checks)
    knock_on = {s for sig in theirs for rest in seeded.get(sig, {}).values() for s in rest}
    for signature in sorted(theirs - knock_on, key=lambda s: s[0]):
        if signature not in groups:
            question, ids = signature
            example = next(check for check in checks[question] if check.id in ids)
            groups[signature] = Group(question, list(seeded.get(signature, ())), len(ids), example)
        groups[signature].students.append(student)


def _example(
    result: CheckResult, assignment: Assignment, anonymous: bool, marks: list[Mark]
) -> str:
    if not anonymous:
        return failure_html([result], assignment)
    # A student's own code, messages and results can hold their name, or their friend's.
    result.lines, result.message = (
        [],
        result.message.partition(":")[0] if result.lines else result.message,
    )
    result.advice, result.printed, result.exhibits = "", "", []
    result.steps = [
        s._replace(outcome=f"raised {s.raised}") if s.raised else s for s in result.steps
    ]
    people = [part for m in marks for part in (m.student, m.email, m.first_name, m.last_name)]
    names = sorted(
        {re.escape(part) for part in people if len(part) > 2 and not part.isdecimal()}, key=len
    )
    anyone = re.compile(rf"(?i)(?<![a-z])({'|'.join(reversed(names)) or '(?!)'})(?![a-z])")

    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scrubbed(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(map(scrubbed, value))
        return anyone.sub("…", value) if isinstance(value, str) else value

    result.message, result.actual = scrubbed(result.message), scrubbed(result.actual)
    result.steps = [Step(*scrubbed(tuple(step))) for step in result.steps]
    return failure_html([result], assignment)


def _spread(marks: list[Mark]) -> dict[str, object]:
    scores = [mark.score_so_far for mark in marks if mark.score_so_far is not None]
    if not scores:
        return {}
    top = marks[0].max_score or 1
    tally = Counter(min(9, int(10 * score / top)) for score in scores)
    return {
        "bars": [(top * tenth / 10, tally[tenth]) for tenth in range(10)],
        "tallest": max(tally.values()),
        "count": len(scores),
        "median": statistics.median(scores),
        "mean": statistics.mean(scores),
        "top": top,
        "provisional": sum(m.score is None and m.score_so_far is not None for m in marks),
    }


def class_report(
    name: str,
    marks: list[Mark],
    assignment: Assignment | None,
    checks: Iterable[tuple[str, Checks]],
    cells: Iterable[dict[str, NotebookMarks]],
    bugs: Iterable[SeededBug],
    anonymous: bool,
) -> str:
    """From each student's `checks`, or where there are no suites, from their `cells`."""
    rates: Rates = defaultdict(lambda: defaultdict(Counter))
    groups: dict[Signature, Group] = {}
    seeded = _seeded(bugs)
    for student, theirs in checks:
        _count_checks(rates, theirs)
        _join_groups(groups, student, theirs, seeded)
    for by_notebook in cells:
        _count_cells(rates, by_notebook)
    largest = sorted(groups.values(), key=lambda group: -len(group.students))
    attention = defaultdict(list)
    for line in marks:
        if line.status is not Status.GRADED:
            attention[line.status].append(line)
    ordered = sorted(attention.items(), key=lambda it: (it[0] is Status.NOT_SUBMITTED, len(it[1])))
    shown = largest[:MOST_GROUPS]
    examples = [_example(g.example, assignment, anonymous, marks) for g in shown if assignment]
    return page(
        "report", name=name, questions=assignment.questions if assignment else {}, rates=rates,
        spread=_spread(marks), groups=list(zip(shown, examples, strict=True)),
        more_groups=len(largest[MOST_GROUPS:]), anonymous=anonymous, passed=CheckStatus.PASSED,
        attention=ordered, advice=how_to_confirm(name),
    )  # fmt: skip
