"""What a student is told of a question, and that as plain text."""

from collections import Counter
from collections.abc import Sequence
from textwrap import indent

from autograder.checks.assignment.settings import Assignment
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult

from .exhibits import exhibits_text

LOOKS_LIKE = "It fails in just the same way as this common mistake:"
MARKS = dict(zip(CheckStatus, "✓✗⊘○", strict=True))


def visible(checks: Sequence[CheckResult], assignment: Assignment) -> list[CheckResult]:
    return [check for check in checks if assignment.show_hidden or not check.hidden]


def shown_failures(
    checks: Sequence[CheckResult], assignment: Assignment
) -> list[list[CheckResult]]:
    """Those that are told in full, with errors first. One error that stops several is told once."""
    groups: dict[object, list[CheckResult]] = {}
    for check in sorted(checks, key=lambda check: not check.lines):
        told = check.status is CheckStatus.FAILED or check.lines
        if told and (check.shows_its_case or visible([check], assignment)):
            same = check.lines or not (check.expected or check.steps) or check.advice
            key = (check.lines[-1:] or [check.message])[0], check.advice
            groups.setdefault(key if same else check.id, []).append(check)
    return list(groups.values())


def unfinished(checks: Sequence[CheckResult]) -> list[tuple[str, list[CheckResult]]]:
    """The checks that wait for other work, under a heading for each reason."""
    groups: dict[tuple[CheckStatus, str], list[CheckResult]] = {}
    for check in checks:
        if not (check.passed or check.status is CheckStatus.FAILED or check.lines):
            groups.setdefault((check.status, check.advice or check.message), []).append(check)
    return [
        (f"{MARKS[status]} {len(group)} {status}. {message}", group)
        for (status, message), group in groups.items()
    ]


def hidden_lines(result: QuestionResult, assignment: Assignment) -> list[str]:
    """How many hidden checks passed, and the rule of each that did not, but not its case."""
    hidden = [check for check in result.checks if check.hidden and not assignment.show_hidden]
    lines = [f"Hidden checks: {sum(c.passed for c in hidden)} of {len(hidden)} passed."]
    for check in hidden:
        if check.status is CheckStatus.FAILED or check.lines:  # an error's text may quote the case
            where = f" Your code stopped {check.lines[-1]}" if check.lines else ""
            lines.append(f"{MARKS[check.status]} {check.rule}{where}")
    return list(dict.fromkeys(lines)) if hidden else []


def notes(result: QuestionResult) -> list[str]:
    lines = [note for check in result.checks for note in check.notes]
    if result.has_an_untested_gate:
        lines.append("A hidden check tests a rule. If it fails, the whole question earns nothing.")
    for gate in result.shut_gates:
        if gate.status is CheckStatus.FAILED:
            lines.append(f"The question earns nothing unless this holds: {gate.rule or gate.title}")
    return list(dict.fromkeys(lines))


def points(*results: QuestionResult) -> str:
    if not any(result.tested_shares for result in results):
        return "checked at marking"
    earned, tested = sum(r.score for r in results), sum(r.tested_points for r in results)
    return f"{round(earned, 2):g} / {round(tested, 2):g} points"


def at_marking(*results: QuestionResult) -> str:
    later = round(sum(r.points - r.tested_points for r in results), 2)
    if not any(result.tested_shares for result in results):
        return f"worth {later:g} {'point' if later == 1 else 'points'}"
    return f"{later:g} more are decided at marking" if later else ""


def why_fractions(*results: QuestionResult) -> str:
    """Where points such as 44.9 come from, which could look like an error."""
    is_begun = any(r.score for r in results)
    if not (is_begun and any(r.score % 1 or r.tested_points % 1 for r in results)):
        return ""
    if len(results) > 1:
        return (
            "A question's points are shared among its checks, hidden ones included, "
            "so they need not be whole numbers."
        )
    (result,) = results
    total, most = f"{result.shares:g}", f"{result.points:g}"
    has_hidden = result.untested or any(check.hidden for check in result.checks)
    checks = "checks, hidden ones included," if has_hidden else "checks"
    return (
        f"The question's {checks} have {total} shares of its {most} points: "
        f"{most} × {result.earned_shares:g} ÷ {total} gives {result.score:g}."
    )


def counts(checks: Sequence[CheckResult]) -> str:
    tally = Counter(check.status for check in checks)
    return ", ".join(f"{tally[status]} {status}" for status in CheckStatus if tally[status])


def heading(group: Sequence[CheckResult]) -> str:
    check = group[0]
    blocked = "Blocked: " if check.status is CheckStatus.BLOCKED else ""
    more = f" (and {len(group) - 1} more, in the same way)" if group[1:] else ""
    small = " The smallest case that we found:" if check.shows_its_case else ""
    return f"{MARKS[check.status]} {blocked}{check.title}{more}{small}"


def explanations(check: CheckResult) -> list[str]:
    like, hint = check.looks_like, check.hint.replace("`", "")
    lines = [check.advice, like and f"{LOOKS_LIKE} {like}.", hint and f"Hint: {hint}"]
    return list(filter(None, lines))


def failure_text(*group: CheckResult) -> str:
    check = group[0]
    calls = [f"{step.call}  {step.outcome}".rstrip() for step in check.steps if step.call]
    lines = [check.message, *check.lines, *explanations(check), *(f"> {call}" for call in calls)]
    lines += exhibits_text(check.exhibits)
    lines += [f"It printed: {check.printed.strip()[:200]!r}"] * bool(check.printed)
    return heading(group) + "\n" + indent("\n".join(filter(None, lines)), "    ")


def question_text(result: QuestionResult, assignment: Assignment) -> str:
    checks = visible(result.checks, assignment)
    head = f"{result.title}: {points(result)}" + f" ({counts(result.checks)})" * bool(checks)
    lines = ["; ".join(filter(None, [head, at_marking(result)]))]
    lines += [failure_text(*group) for group in shown_failures(result.checks, assignment)]
    lines += [words for words, _ in unfinished(checks)]
    return "\n".join([*lines, *notes(result), *hidden_lines(result, assignment)])


def summary_text(results: Sequence[QuestionResult]) -> str:
    lines = [f"{result.title}: {points(result)}" for result in results]
    total = "; ".join(filter(None, [f"So far: {points(*results)}", at_marking(*results)]))
    return "\n".join([*lines, *filter(None, [why_fractions(*results)]), total])
