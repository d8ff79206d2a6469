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
