"""What running a suite gives. Every report is drawn from these."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

Scene = dict[str, Any]


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    BLOCKED = "blocked"  # by the work of another question
    NOT_ATTEMPTED = "not attempted"


class Step(NamedTuple):
    call: str
    outcome: str
    actual: Scene | None
    expected: Scene | None


@dataclass
class CheckResult:
    id: str
    title: str
    hidden: bool
    status: Status
    message: str = ""
    expected: str | None = None
    actual: str | None = None
    hint: str = ""
    printed: str = ""
    lines: list[str] = field(default_factory=list)  # of the student's own traceback
    steps: list[Step] = field(default_factory=list)
    on_its_word: bool = False  # it passed by asking the student's own object to compare itself

    def to_json(self) -> dict[str, Any]:
        """What is stored of a check. A failure's calls after the first become one step."""
        if self.status is Status.PASSED:
            names = ("id", "title", "hidden", "status", *["on_its_word"] * self.on_its_word)
            return {name: getattr(self, name) for name in names}
        calls = "; ".join(step.call for step in self.steps[1:])
        rest = [step._replace(call=calls) for step in self.steps[1:][-1:]]
        return vars(self) | {"steps": self.steps[:1] + rest, "printed": ""}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "CheckResult":
        check = CheckResult(**stored)
        check.status = Status(check.status)
        check.steps = [Step(*_with_tuples(step)) for step in check.steps]
        return check


def _with_tuples(value: Any) -> Any:
    """JSON has turned a scene's tuples into lists, which cannot go in a set."""
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


@dataclass
class QuestionResult:
    name: str
    title: str
    points: float
    checks: list[CheckResult]

    @property
    def passed(self) -> int:
        return sum(check.status is Status.PASSED for check in self.checks)

    @property
    def complete(self) -> bool:
        return self.passed == len(self.checks)

    @property
    def score(self) -> float:
        share = round(self.points * self.passed / len(self.checks), 2)
        return float(self.points if self.complete else min(share, self.points))
