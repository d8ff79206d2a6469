"""Keep names out of a page that a class may see."""

import re
from dataclasses import replace
from typing import Any

from autograder.checks.results import CheckResult, Step
from autograder.marks import Mark


class Anonymiser:
    def __init__(self, marks: list[Mark]) -> None:
        people = [part for m in marks for part in (m.student, m.email, m.first_name, m.last_name)]
        names = {re.escape(part) for part in people if len(part) > 2 and not part.isdecimal()}
        longest_first = "|".join(sorted(names, key=len, reverse=True)) or "(?!)"
        self._anyone = re.compile(rf"(?i)(?<![a-z])({longest_first})(?![a-z])")

    def scrubbed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.scrubbed(item) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(map(self.scrubbed, value))
        return self._anyone.sub("…", value) if isinstance(value, str) else value

    def example(self, check: CheckResult) -> CheckResult:
        """A student's own code, messages and results can hold their name, or their friend's."""
        message = check.message.partition(":")[0] if check.lines else check.message
        steps = (s._replace(outcome=f"raised {s.raised}") if s.raised else s for s in check.steps)
        return replace(
            check, lines=[], advice="", printed="", exhibits=[],
            message=self.scrubbed(message), actual=self.scrubbed(check.actual),
            steps=[Step(*self.scrubbed(tuple(step))) for step in steps],
        )  # fmt: skip
