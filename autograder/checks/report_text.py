"""Results as plain text, for terminals and for nbgrader's Validate."""

from collections import Counter
from collections.abc import Sequence

from .assignment import Assignment
from .results import CheckResult, CheckStatus, QuestionResult

MARKS = {
    CheckStatus.PASSED: "✓",
    CheckStatus.FAILED: "✗",
    CheckStatus.BLOCKED: "⊘",
    CheckStatus.NOT_ATTEMPTED: "○",
}


def visible(result: QuestionResult, assignment: Assignment) -> list[CheckResult]:
    return [check for check in result.checks if assignment.show_hidden or not check.hidden]


def hidden_line(result: QuestionResult, assignment: Assignment) -> str:
    """All that a student is told about the hidden checks."""
    hidden = [check for check in result.checks if check.hidden and not assignment.show_hidden]
    passed = sum(check.passed for check in hidden)
    own = [check.lines[-1] for check in hidden if check.lines]  # the error's text may quote a case
    where = f" In one, your code stopped {own[0]}" if own else ""
    return f"Hidden checks: {passed} of {len(hidden)} passed.{where}" if hidden else ""


def points(result: QuestionResult) -> str:
    return f"{result.score:g} / {result.points:g} points"


def counts(checks: Sequence[CheckResult]) -> str:
    tally = Counter(check.status for check in checks)
    return ", ".join(f"{tally[status]} {status}" for status in CheckStatus if tally[status])


def unfinished(checks: Sequence[CheckResult]) -> list[tuple[str, list[CheckResult]]]:
    """The checks that wait for code to be written, under a heading for each reason."""
    groups: dict[tuple[CheckStatus, str], list[CheckResult]] = {}
    for check in checks:
        if check.status in (CheckStatus.BLOCKED, CheckStatus.NOT_ATTEMPTED) and not check.lines:
            groups.setdefault((check.status, check.message), []).append(check)
    return [
        (f"{MARKS[status]} {len(group)} {status}. {message}", group)
        for (status, message), group in groups.items()
    ]


def failure_text(check: CheckResult) -> str:
    lines = [f"{step.call}  {step.outcome}".rstrip() for step in check.steps if step.call]
    lines += [check.message, *check.lines]
    if check.expected is not None:
        lines += [f"Expected: {check.expected}", f"Actual:   {check.actual}"]
    lines.append(check.hint and f"Hint: {check.hint}")
    return "\n".join([f"{MARKS[check.status]} {check.title}", *(f"    {s}" for s in lines if s)])


def question_text(result: QuestionResult, assignment: Assignment) -> str:
    checks = visible(result, assignment)
    lines = [f"{result.title}: {points(result)} ({counts(checks)})"]
    lines += [failure_text(c) for c in checks if c.status is CheckStatus.FAILED or c.lines]
    lines += [heading for heading, _ in unfinished(checks)]
    return "\n".join(filter(None, [*lines, hidden_line(result, assignment)]))


def summary_text(results: Sequence[QuestionResult]) -> str:
    earned, possible = sum(r.score for r in results), sum(r.points for r in results)
    lines = [f"{result.title}: {points(result)}" for result in results]
    return "\n".join([*lines, f"So far: {earned:g} / {possible:g} points"])
