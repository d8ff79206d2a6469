"""Results as HTML."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from html import escape
from pathlib import Path

from gamelib.svg import tag

from .assignment import Assignment
from .replay_html import OWN_KEYS, replay_html
from .report_text import MARKS, counts, hidden_line, points, unfinished, visible
from .results import CheckResult, CheckStatus, QuestionResult

STYLE = tag("style", (Path(__file__).parent / "report.css").read_text(encoding="utf-8"))


def question_html(result: QuestionResult, assignment: Assignment) -> str:
    checks = visible(result, assignment)
    failures = [check for check in checks if check.status is CheckStatus.FAILED or check.lines]
    passes = [check for check in checks if check.passed]
    head = [tag("b", escape(result.title)), tag("span", points(result)), _bar(checks)]
    parts = [tag("div", *head, tag("span", counts(checks)), class_="gk-head")]
    parts += [failure_html(check, assignment, check is failures[0]) for check in failures]
    parts += [_list(heading, group, "waiting") for heading, group in unfinished(checks)]
    if passes:
        parts.append(_list(f"{MARKS[CheckStatus.PASSED]} {len(passes)} passed", passes, "passed"))
    if line := hidden_line(result, assignment):
        parts.append(tag("div", escape(line), class_="gk-note"))
    return boxed(*parts)


def summary_html(results: Sequence[QuestionResult], assignment: Assignment) -> str:
    rows = [
        tag("span", escape(r.title)) + tag("span", points(r)) + _bar(visible(r, assignment))
        for r in results
    ]
    earned, possible = sum(r.score for r in results), sum(r.points for r in results)
    total = tag("b", "So far") + tag("b", f"{earned:g} / {possible:g} points")
    return boxed(tag("div", *rows, total, class_="gk-totals"))


def boxed(*parts: str) -> str:
    return STYLE + tag("div", *parts, class_="gk-report")


def failure_html(check: CheckResult, assignment: Assignment, opened: bool = True) -> str:
    blocked = "Blocked: " if check.status is CheckStatus.BLOCKED else ""
    parts = [_summary(tag("b", escape(f"{MARKS[check.status]} {blocked}{check.title}")))]
    if check.message:
        parts.append(tag("p", escape(check.message)))
    if check.lines:
        parts.append(tag("pre", escape("\n".join(check.lines))))
    if check.expected is not None and check.actual is not None:
        expected, actual = _differences(check.expected, check.actual)
        pair = tag("b", "Expected"), tag("code", expected), tag("b", "Actual"), tag("code", actual)
        parts.append(tag("div", *pair, class_="gk-pair"))
    if check.hint:
        parts.append(tag("p", tag("b", "Hint: "), escape(check.hint)))
    parts.append(replay_html(check.steps, assignment))
    if check.printed:
        parts += [tag("b", "Your code printed"), tag("pre", escape(check.printed))]
    return tag("details", *parts, class_="failed", open="" if opened else None)


def _summary(heading: str) -> str:
    return tag("summary", heading, **OWN_KEYS)


def _bar(checks: Sequence[CheckResult]) -> str:
    squares = (tag("i", class_=check.status.name.lower()) for check in checks)
    return tag("span", *squares, class_="gk-bar", aria_hidden="true")


def _list(heading: str, checks: Sequence[CheckResult], kind: str) -> str:
    titles = (tag("li", escape(check.title)) for check in checks)
    return tag("details", _summary(escape(heading)), tag("ul", *titles), class_=kind)


def _differences(first: str, second: str) -> tuple[str, str]:
    """Both texts, escaped, with the words that differ marked."""
    a, b = (re.findall(r"-?\w+|\W", text) for text in (first, second))
    left = right = ""
    for change, i, j, k, m in SequenceMatcher(None, a, b, autojunk=False).get_opcodes():
        ours, theirs = escape("".join(a[i:j])), escape("".join(b[k:m]))
        left += tag("mark", ours) if ours and change != "equal" else ours
        right += tag("mark", theirs) if theirs and change != "equal" else theirs
    return left, right
