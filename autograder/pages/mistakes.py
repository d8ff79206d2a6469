"""Sort the students who lost points on a question by what went wrong."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from autograder.cells import Cell, is_failure
from autograder.checks.assignment.settings import Question
from autograder.checks.results import CheckResult, Checks, CheckStatus
from autograder.runtime.outputs import is_decisive

from .rubrics import Remarks

NOT_ATTEMPTED = "Not attempted"
_BALANCING = re.compile("Other points|To stay within the question's points")  # the desk's own lines

Failed = frozenset[str]  # the ids of a question's checks
Failures = dict[str, Failed]  # by question


class SeededBug(NamedTuple):
    name: str
    question: str
    failures: Failures  # of the model answer with this bug


@dataclass
class Mistake:
    title: str
    students: list[str] = field(default_factory=list)
    example: CheckResult | None = None
    bugs: list[str] = field(default_factory=list)  # which fail exactly the same checks


def failures_in(checks: Checks) -> Failures:
    failed = {
        question: frozenset(check.id for check in results if check.status is CheckStatus.FAILED)
        for question, results in checks.items()
    }
    return {question: ids for question, ids in failed.items() if ids}


class CheckTally:
    """How a class's checks ended. It keeps one example of each failure, and not everyone's."""

    def __init__(self, questions: dict[str, Question], bugs: list[SeededBug]) -> None:
        self._questions = questions
        self._seeded: dict[tuple[str, Failed | None], list[SeededBug]] = defaultdict(list)
        for bug in bugs:
            self._seeded[bug.question, bug.failures.get(bug.question)].append(bug)
        # By question; then by a check's id, title and secrecy; then by status.
        self.outcomes: dict[str, dict[tuple[str, str, bool], dict[str, list[str]]]] = {}
        self._failed: dict[tuple[str, str], Failed] = {}  # these two by question and student
        self._excuses: dict[tuple[str, str], str] = {}
        self._examples: dict[tuple[str, Failed], dict[str, CheckResult]] = {}

    def add(self, student: str, checks: Checks) -> None:
        failures = failures_in(checks)
        follows = self._knock_on_failures(failures)
        for question, results in checks.items():
            outcomes = self.outcomes.setdefault(question, {})
            for check in results:
                by_status = outcomes.setdefault((check.id, check.title, check.hidden), {})
                by_status.setdefault(check.status, []).append(student)
            failed = failures.get(question, frozenset())
            statuses = {check.status for check in results}
            if failed and (question, failed) in follows:
                title = self._questions[follows[question, failed]].title
                self._excuses[question, student] = f"Follows from a mistake in “{title}”"
            elif failed:
                self._failed[question, student] = failed
                self._examples.setdefault(
                    (question, failed), {check.id: check for check in results if check.id in failed}
                )
            elif CheckStatus.NOT_ATTEMPTED in statuses:
                whole = CheckStatus.PASSED not in statuses
                self._excuses[question, student] = NOT_ATTEMPTED if whole else "Not finished"
            elif CheckStatus.BLOCKED in statuses:
                self._excuses[question, student] = "Blocked by their work on another question"

    def _knock_on_failures(self, failures: Failures) -> dict[tuple[str, Failed], str]:
        """The question to blame for each failure that a matching seeded bug causes elsewhere."""
        follows = {}
        for question, failed in failures.items():
            for bug in self._seeded.get((question, failed), ()):
                for other, failed_there in bug.failures.items():
                    if other != question:
                        follows[other, failed_there] = question
        return follows

    def most_failed(self, question: str) -> tuple[str, list[str]]:
        """A check's title and who fails it, which several mistakes may have in common."""
        checks = self.outcomes.get(question, {}).items()
        failing = [(title, who.get(CheckStatus.FAILED, [])) for (_, title, _), who in checks]
        return max(failing, key=lambda pair: len(pair[1]), default=("", []))

    def mistakes(self, question: str, students: list[str]) -> Iterator[Mistake]:
        """Group these students by their mistake. Each is in one group at most."""
        alike, excused = defaultdict(list), defaultdict(list)
        for student in students:
            if failed := self._failed.get((question, student)):
                alike[failed].append(student)
            elif excuse := self._excuses.get((question, student)):
                excused[excuse].append(student)
        yield from (Mistake(excuse, who) for excuse, who in excused.items())
        for failed in [each for each in alike if (question, each) in self._seeded]:
            bugs = [bug.name for bug in self._seeded[question, failed]]
            example = next(iter(self._examples[question, failed].values()))
            title = f"Fails: {example.title}" if len(bugs) > 1 else bugs[0]
            yield Mistake(title, alike.pop(failed), example, bugs)
        while alike:  # the rest go by the check that most of them fail
            counts = Counter[str]()
            for failed, who in alike.items():
                counts.update(dict.fromkeys(self._examples[question, failed], len(who)))
            ((commonest, _),) = counts.most_common(1)
            sharing = [failed for failed in alike if commonest in failed]
            example = self._examples[question, sharing[0]][commonest]
            who = [student for failed in sharing for student in alike.pop(failed)]
            yield Mistake(f"Fails: {example.title}", who, example)


def stopped_by(test: Cell) -> str:
    """What went wrong in an ordinary test cell. An error's message may be the student's own."""
    failure = next(filter(is_failure, test.outputs), None)
    if failure is None:
        return _ended_on(test)
    error = failure.get("ename")
    if error == "NotImplementedError":
        return NOT_ATTEMPTED
    lines = dict(enumerate(test.source.split("\n"), start=1))
    line = lines.get(test.failed_at or 0, "").strip()
    what = str(error or "Wrote to stderr")
    if not line:
        return what
    return f"Fails: {line}" if error == "AssertionError" else f"{what}: {line}"


def _ended_on(test: Cell) -> str:
    """A test that loses points with no error ends on a number, or else on False."""
    result = next(filter(is_decisive, test.outputs), {}).get("data", {})
    text = "".join(result.get("text/plain", ""))
    if "False" in text:
        return "Ended on False"
    return "Earned no points" if text in ("0", "0.0") else "Earned part of the points"


def rubric_mistakes(comments: dict[str, str], losers: list[str]) -> Iterator[Mistake]:
    """From each student's comment: the items that cost points, and those that others earned."""
    given = {
        student: [line for line in Remarks.of(text).lines if not _BALANCING.fullmatch(line[1])]
        for student, text in comments.items()
    }
    for item in dict.fromkeys(line for lines in given.values() for line in lines):
        points, words = item
        if float(points.replace("−", "-")) > 0:
            title = f"Did not earn: {words} ({points})"
            who = [s for s in losers if given.get(s) and item not in given[s]]
        else:
            title = f"{words} ({points})"
            who = [s for s in losers if item in given.get(s, ())]
        if who:
            yield Mistake(title, who)
