"""What a student is told of a question's checks, from a run that no hidden check has touched."""

import re
from collections.abc import Container
from dataclasses import replace

from autograder.checks.calls.protocol import Report
from autograder.checks.fixture.link import Link
from autograder.checks.results import CheckResult, QuestionResult
from autograder.checks.suites.checker import Checker

_UNTOLD = "It failed only after hidden checks had run. Does your code keep anything between calls?"
_QUOTED = re.compile(r"in <?(\w+)>?, line \d{1,4}: (.*)")
_AS_MARKED = ("rule", "on_its_word", "weight", "gate")
_NO_REPORT = Report({}, 0, False)


def quotes_the_code(check: CheckResult) -> bool:
    """Whether its student is shown anything that their code gave in it."""
    return check.shows_its_case or (not check.hidden and (not check.passed or bool(check.notes)))


class Reteller(Checker):
    """Runs again only those checks, and of random play only the case that is shown."""

    def __init__(self, marked: Checker, link: Link, only: Container[str]) -> None:
        """If `only` names any questions, the others are left out."""
        super().__init__(marked.suite, replace(link, plays_to_retell=marked.link.failed_plays))
        self._marked, self._wanted = marked.results, only or marked.results

    def check(self, name: str) -> Report:
        checks = self._marked[name].checks if name in self._wanted else []
        settled = {check.id: check for check in checks if not quotes_the_code(check)}
        if len(settled) < len(checks) and name not in (check.id for check in checks):
            self.results[name] = self.suite.run(name, self.link, self._marked, settled)
        return _NO_REPORT

    def summary(self) -> Report:
        return _NO_REPORT


def retold(marked: QuestionResult, again: QuestionResult | None) -> QuestionResult:
    """The verdicts are those that were marked. Only the words come from the second run."""
    words = {check.id: check for check in again.checks} if again else {}

    def told(check: CheckResult) -> CheckResult:
        if not quotes_the_code(check) or check.id == marked.name:  # or its own cell failed
            return check
        if (other := words.get(check.id)) and other.passed == check.passed:
            return replace(other, on_its_word=check.on_its_word)
        message = "" if check.passed else _UNTOLD
        bare = CheckResult(check.id, check.title, check.hidden, check.status, message)
        marking = {name: getattr(check, name) for name in _AS_MARKED}
        return replace(bare, **marking)

    return replace(marked, checks=list(map(told, marked.checks)))


def quoting_only(own_code: str, result: QuestionResult) -> QuestionResult:
    """A hidden check tells the line at which it stopped. That must be one that the student has."""

    def is_theirs(line: str) -> bool:
        quoted = _QUOTED.fullmatch(line)
        if not quoted:
            return False
        function, code = quoted.groups()
        return code in own_code and (f"<{function}>" in line[:20] or function in own_code)

    def told(check: CheckResult) -> CheckResult:
        if check.hidden and check.lines and not is_theirs(check.lines[-1]):
            return replace(check, lines=[])
        return check

    return replace(result, checks=list(map(told, result.checks)))
