"""One page on a class: the spread of marks, what to teach again, and who needs attention."""

import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from autograder.checks.assignment import Assignment
from autograder.checks.report import failure_html
from autograder.checks.results import CheckResult, Step
from autograder.engine.pools import LocalPool

from .answers import Answers
from .course import Course
from .gradebook import Book, Sheet
from .history import Stale, how_to_confirm
from .marks import NOT_SUBMITTED, Mark, class_marks
from .master import load_master, with_engine
from .pages import page
from .proofs import bug_results

MOST_GROUPS = 20
_RAISED = re.compile(r"(?s)^(raised \w+).*")

Checks = dict[str, list[dict[str, Any]]]
Signature = tuple[str, frozenset[str]]  # a question, and which of its checks fail
Seeded = dict[Signature, dict[str, set[Signature]]]
Rates = dict[str, dict[tuple[str, str, bool], Counter[str]]]  # by question, then id, title, hidden


@dataclass
class Group:
    """Students who fail exactly the same checks of a question."""

    question: str
    bugs: list[str]
    failures: int
    example: dict[str, Any]
    students: list[str] = field(default_factory=list)


def _signatures(checks: Checks) -> set[Signature]:
    failed = {
        q: frozenset(c["id"] for c in cs if c["status"] == "failed") for q, cs in checks.items()
    }
    return {(question, ids) for question, ids in failed.items() if ids}


def _seeded(course: Course, name: str) -> Seeded:
    """For each signature, the seeded bugs that give it, each with all that it goes on to break."""
    master, answers = with_engine(load_master(course, name), None)[0], Answers(course.source(name))
    with LocalPool(master) as pool:
        results = bug_results(master, answers, pool)
    known: Seeded = defaultdict(dict)
    for bug in answers.bugs:
        signatures = _signatures(results[bug.name].checks)
        for signature in (s for s in signatures if s[0] == bug.question):
            known[signature][bug.name] = signatures - {signature}
    return known


def _count_checks(rates: Rates, checks: Checks) -> None:
    for question, results in checks.items():
        for check in results:
            rates[question][check["id"], check["title"], check["hidden"]][check["status"]] += 1


def _count_cells(rates: Rates, sheets: dict[str, Sheet]) -> None:
    """An ordinary assignment has no checks, so each of its marked cells stands for one."""
    for notebook, sheet in sheets.items():
        for cell, mark in sheet.marks.items():
            status = "passed" if (mark.score or 0) >= mark.points else "failed"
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
            example = next(check for check in checks[question] if check["id"] in ids)
            groups[signature] = Group(question, list(seeded.get(signature, ())), len(ids), example)
        groups[signature].students.append(student)


def _example(
    check: dict[str, Any], assignment: Assignment, anonymous: bool, marks: list[Mark]
) -> str:
    result = CheckResult.from_json(check)
    if not anonymous:
        return failure_html(result, assignment)
    # A student's own code, messages and results can hold their name, or their friend's.
    result.lines, result.message = [], result.message.partition(":")[0]
    result.steps = [
        step._replace(outcome=_RAISED.sub(r"\1", step.outcome)) for step in result.steps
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
    return failure_html(result, assignment)


def _spread(marks: list[Mark]) -> dict[str, Any]:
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


def class_report(course: Course, name: str, anonymous: bool = False) -> str:
    marks = class_marks(course, name)
    counted = {mark.student for mark in marks if mark.score_so_far is not None}
    assignment = Assignment.load(course.source(name)) if course.has_suites(name) else None
    seeded = _seeded(course, name) if assignment and counted else {}
    rates: Rates = defaultdict(lambda: defaultdict(Counter))
    groups: dict[Signature, Group] = {}
    with course.lock(), course.gradebook() as gradebook:
        book = Book(course, gradebook, name)
        if assignment:
            for student, checks in book.checks():
                if student in counted:
                    _count_checks(rates, checks)
                    _join_groups(groups, student, checks, seeded)
        else:
            for student in counted:
                _count_cells(rates, book.sheets(student))
    largest = sorted(groups.values(), key=lambda group: -len(group.students))
    attention = defaultdict(list)
    for line in marks:
        if line.status != "graded":
            attention[line.status].append(line)
    return page(
        "report",
        name=name,
        titles={q.name: q.title for q in assignment.questions.values()} if assignment else {},
        spread=_spread(marks),
        groups=[
            (g, _example(g.example, assignment, anonymous, marks))
            for g in largest[:MOST_GROUPS]
            if assignment
        ],
        more_groups=len(largest[MOST_GROUPS:]),
        rates=rates,
        attention=sorted(
            attention.items(), key=lambda item: (item[0] == NOT_SUBMITTED, len(item[1]))
        ),
        anonymous=anonymous,
        advice=dict.fromkeys(Stale, how_to_confirm(name)),
    )
