"""Results as HTML."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from autograder.checks.assignment.settings import Assignment
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult
from gamelib.svg import tag

from .exhibits import exhibits_html
from .replay import OWN_KEYS, replay_html
from .text import (
    MARKS,
    at_marking,
    counts,
    explanations,
    heading,
    hidden_lines,
    notes,
    points,
    shown_failures,
    unfinished,
    visible,
    why_fractions,
)

STYLE = tag("style", (Path(__file__).parent / "report.css").read_text(encoding="utf-8"))
_SQUARES = {status: tag("i", class_=status.name.lower()) for status in CheckStatus}


def question_html(result: QuestionResult, assignment: Assignment, apart: bool = False) -> str:
    """With `apart`, checks that fail in the same way are each shown."""
    checks = visible(result.checks, assignment)
    passes = [check for check in checks if check.passed]
    head = [points(result), _bar(result), counts(result.checks), at_marking(result)]
    spans = (tag("span", part) for part in head if part)
    parts = [_row(tag("b", escape(result.title)), *spans, kind="gk-head")]
    groups = shown_failures(result.checks, assignment)
    for number, group in enumerate([[c] for g in groups for c in g] if apart else groups):
        parts.append(failure_html(group, assignment, not number or group[0].shows_its_case))
    parts += [_list(words, group, "waiting") for words, group in unfinished(checks)]
    lost_on_hidden = any(check.hidden and not check.passed for check in result.checks)
    hidden = hidden_lines(result, assignment)
    if lost_on_hidden:
        parts.append(_note(hidden, "gk-note failed"))
    if passes:
        words = f"{len(passes)} passed"
        if hidden:
            words = f"Public checks: {len(passes)} of {len(checks)} passed."
        if result.complete:
            parts.append(_list(f"{MARKS[CheckStatus.PASSED]} {words}", passes, "passed"))
        else:
            parts.append(_list(words, passes, "partly"))
    parts.append(_note(notes(result)))
    if not lost_on_hidden:
        parts.append(_note(hidden))
    return boxed(*parts, _aside(why_fractions(result)))


def summary_html(results: Sequence[QuestionResult], assignment: Assignment) -> str:
    rows = [_row(tag("span", escape(r.title)), tag("span", points(r)), _bar(r)) for r in results]
    label = tag("b", "Total from the checks")  # final feedback shows it too
    total = _row(label, tag("b", points(*results)), tag("span", at_marking(*results)))
    return boxed(tag("div", *rows, total, class_="gk-totals"), _aside(why_fractions(*results)))


def _aside(words: str) -> str:
    return tag("p", tag("small", escape(words))) if words else ""


def boxed(*parts: str) -> str:
    return STYLE + tag("div", *parts, class_="gk-report")


def failure_html(group: Sequence[CheckResult], assignment: Assignment, opened: bool = True) -> str:
    check = group[0]
    parts = [_summary(tag("b", escape(heading(group)))), tag("p", _text(check.message))]
    if check.lines:
        parts.append(tag("pre", escape("\n".join(check.lines))))
    parts += [tag("p", _text(line)) for line in explanations(check)]
    parts += [replay_html(check.steps, assignment), exhibits_html(check.exhibits)]
    if check.printed:
        parts += [tag("b", "Your code printed"), tag("pre", escape(check.printed))]
    return tag("details", *parts, class_="failed", open="" if opened else None)


def _row(*parts: str, kind: str = "gk-row") -> str:
    """With spaces, since a notebook that is not trusted drops our styles."""
    return tag("div", " ".join(parts), class_=kind)


def _summary(heading: str) -> str:
    return tag("summary", heading, **OWN_KEYS)


def _text(words: str) -> str:
    """With its line breaks, even where our styles are dropped."""
    return escape(words).replace("\n", "<br>")


def _note(lines: Sequence[str], kind: str = "gk-note") -> str:
    return tag("div", *(tag("div", _text(line)) for line in lines), class_=kind) if lines else ""


def _bar(result: QuestionResult) -> str:
    """A square for each check that ran, hidden or not. They are green only if all passed."""
    squares = (_SQUARES[check.status] for check in result.checks)
    kind = "gk-bar" if result.complete else "gk-bar partly"
    return tag("span", *squares, class_=kind, aria_hidden="true")


def _list(heading: str, checks: Sequence[CheckResult], kind: str) -> str:
    titles = (tag("li", escape(check.title)) for check in checks)
    return tag("details", _summary(_text(heading)), tag("ul", *titles), class_=kind)
