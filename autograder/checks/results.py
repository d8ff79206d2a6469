"""What running a suite gives. Every report is drawn from these."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from math import fsum
from typing import Any, NamedTuple

Scene = dict[str, object]  # plain data, which only the assignment's own view understands


class CheckStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    BLOCKED = "blocked"  # by the work of another question
    NOT_ATTEMPTED = "not attempted"


class Step(NamedTuple):
    call: str  # empty for the start
    outcome: str
    actual: Scene | None
    expected: Scene | None
    raised: str = ""  # the class of the error
    is_before: bool = False  # the picture is from before the call, which gave none


class Exhibit(NamedTuple):
    """A table, whose first row and column are its headings, or else a plot."""

    caption: str
    rows: list[list[str]]
    marked: list[list[int]]  # the row and column of each cell that differs
    png: str = ""  # in base 64


@dataclass
class CheckResult:
    id: str
    title: str
    hidden: bool
    status: CheckStatus
    message: str = ""
    expected: str | None = None
    actual: str | None = None
    advice: str = ""  # what the facts bear out
    looks_like: str = ""  # the seeded bug that behaves the same
    hint: str = ""
    printed: str = ""
    lines: list[str] = field(default_factory=list)  # of the student's own traceback
    steps: list[Step] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # for the student, from the check itself
    rule: str = ""  # of a hidden check: its title, without the particulars of its case
    shows_its_case: bool = False  # though it is hidden
    behaviour: str = ""  # a digest of how it failed
    on_its_word: bool = False  # it passed by asking the student's own object to compare itself
    weight: float = 1  # its shares of the question's points
    gate: bool = False  # the question earns nothing unless it passes

    @property
    def passed(self) -> bool:
        return self.status is CheckStatus.PASSED

    def condensed(self) -> "CheckResult":
        """What is worth storing. A failure's calls after the first become one step."""
        if not (self.steps or self.printed):
            return self
        calls = "; ".join(step.call for step in self.steps[1:])
        rest = [step._replace(call=calls) for step in self.steps[1:][-1:]]
        return replace(self, steps=self.steps[:1] + rest, printed="")

    def to_json(self) -> dict[str, object]:
        return {
            name: value
            for name, value in vars(self).items()
            if value or name in ("title", "hidden", "weight")
        }

    @staticmethod
    def from_json(stored: Any) -> "CheckResult":
        check = CheckResult(**stored)
        check.status = CheckStatus(check.status)
        check.steps = [Step(*_with_tuples(step)) for step in check.steps]
        check.exhibits = [Exhibit(*exhibit) for exhibit in check.exhibits]
        return check


Checks = dict[str, list[CheckResult]]  # by question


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
    untested: float = 0  # the weight of the hidden checks, which only marking runs
    has_an_untested_gate: bool = False

    @property
    def complete(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def shut_gates(self) -> list[CheckResult]:
        return [check for check in self.checks if check.gate and not check.passed]

    @property
    def shares(self) -> float:
        return self.tested_shares + self.untested

    @property
    def tested_shares(self) -> float:
        return fsum(check.weight for check in self.checks)

    @property
    def earned_shares(self) -> float:
        return 0 if self.shut_gates else fsum(c.weight for c in self.checks if c.passed)

    @property
    def score(self) -> float:
        return self._points_for(self.earned_shares)

    @property
    def tested_points(self) -> float:
        return self._points_for(self.tested_shares)

    def _points_for(self, shares: float) -> float:
        if shares == self.shares:
            return float(self.points)
        return float(min(round(self.points * shares / self.shares, 2), self.points))
