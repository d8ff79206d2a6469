"""Why a question's checks failed: first the facts, and then only what fits them."""

import ast
import hashlib
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import pytest

from autograder.checks.assignment.settings import Assignment, Question
from autograder.checks.calls.protocol import Failure, Findings
from autograder.checks.compare.assert_same import Mismatch
from autograder.checks.compare.differences import Difference
from autograder.checks.compare.showing import brief
from autograder.checks.fixture.trial import Trial
from autograder.checks.results import CheckResult, CheckStatus, Exhibit
from gamelib.guard import describe

from .assertions import claim_of, place_in_the_suite, result_first
from .verdict import Verdict

PRINT_FOR_RETURN = "Did you write print for return? print only shows a value; return hands it back."


class Evidence(NamedTuple):
    """What is known of one failed check."""

    result: CheckResult
    hint: str
    failure: Failure | None  # if the student's code raised
    called: list[str]
    gave_none: str  # the function whose None the check could not use
    exhibits: Sequence[Exhibit]


def state_the_facts(result: CheckResult, hint: str, verdict: Verdict, trial: Trial) -> Evidence:
    """While the check's stand-ins can still be asked how to show themselves."""
    result.status, result.printed = CheckStatus.FAILED, trial.record.printed
    error = AssertionError("It was marked to fail.") if verdict.error is None else verdict.error
    failure = trial.failure_of(error) or trial.failure_of(error.__cause__) or trial.record.blank
    ours = isinstance(error, AssertionError) and not failure
    compared = verdict.compared if ours else None
    difference = error.difference if isinstance(error, Mismatch) else Difference("")
    unusable = "NoneType" in (failure.message if failure else str(error)) and not (
        failure and failure.lines
    )
    if failure:
        result.message, result.lines, result.advice = failure.message, failure.lines, failure.advice
    elif isinstance(error, Mismatch):
        unusable = _is_unusable(error.actual)
        result.message = difference.words
        if unusable or not difference.exhibits:  # a table has no short form
            result.actual, result.expected = brief(error.actual), brief(error.expected)
        if not unusable and _printed_it(result.printed, "==", error.actual, error.expected):
            result.advice = f"It printed the right result. {PRINT_FOR_RETURN}"
    elif isinstance(error, pytest.fail.Exception):
        result.message = re.sub(
            r"DID NOT RAISE (?:<class ')?([\w.]+)('>)?", r"It should have raised \1.", str(error)
        )
    elif isinstance(error, pytest.skip.Exception):
        result.message = f"The check was skipped, so it has not passed ({error})."
    elif not isinstance(error, AssertionError):
        result.message = f"The check could not go on{place_in_the_suite(error)}. {describe(error)}"
    else:
        result.message = ("\n" + str(error)).partition("\nassert ")[0].strip()
        claim = claim_of(error)
        if claim and not isinstance(claim, ast.Compare):  # its last comparison may have held
            compared = None
        if compared and _looks_for_text(claim):
            verb = "contain" if compared[0] == "in" else "not contain"
            result.actual = brief(compared[2])
            result.message += f" The result is {result.actual}. It should {verb} {compared[1]!r}."
            result.message, compared = result.message.strip(), None
        elif compared:
            unusable = _compare(result, *(compared := result_first(claim, *compared)))
        elif claim and not result.message:
            result.message = f"This should be true, and is not: {ast.unparse(claim)}"
        result.message = result.message or str(error)
        if compared and not unusable and _printed_it(result.printed, *compared):
            result.advice = f"It printed the right result. {PRINT_FOR_RETURN}"
    seen = failure.kinds[:1] if failure else result.actual or result.message
    plain = f"{len(trial.record.calls)} {seen}".translate(str.maketrans("()", "[]"))
    result.behaviour = hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:12]
    called = [call.name.rpartition(".")[2] for call in trial.record.calls]
    hint, exhibits = "" if difference.of_form else hint, difference.exhibits
    return Evidence(result, hint, failure, called, trial.record.gave_none * unusable, exhibits)


def _looks_for_text(claim: ast.expr | None) -> bool:
    match claim:
        case ast.Compare(ast.Constant(str()), [ast.In() | ast.NotIn()]):
            return True
    return False


def _printed_it(printed: str, operator: str, actual: Any, expected: Any) -> bool:
    """Whether the right result was printed, and a fallback such as "" was returned."""
    empty = type(actual) in (str, list, tuple, dict) and not actual
    return empty and operator == "==" and str(expected) in printed.splitlines()


def _compare(result: CheckResult, operator: str, actual: Any, expected: Any) -> bool:
    """Add the difference to the message, and say whether it is a None where none should be."""
    prefix = {"==": "", "is": "", "in": "one of "}.get(operator, f"{operator.removeprefix('is ')} ")
    result.actual = brief(actual)
    result.expected = prefix + brief(expected)
    note, subject = result.message, "The result"
    if note.endswith(":"):  # it names what is compared
        note, subject = "", note[:-1]
    words = f"{subject} is {result.actual}. It should be {result.expected}."
    result.message = (
        f"{note} {words if prefix else Mismatch(actual, expected, name=subject)}".strip()
    )
    return _is_unusable(actual)


def _is_unusable(actual: Any) -> bool:
    return actual is None or (type(actual) is list and {*map(type, actual)} == {type(None)})


class Diagnosis:
    def __init__(
        self,
        assignment: Assignment,
        question: Question,
        findings: Findings,
        failures_of: Callable[[str], list[CheckResult]],
    ) -> None:
        self._provided, self._question = assignment.provided(), question
        self._failures_of = failures_of
        self._absent = findings.absent
        self._functions = {function.name: function for function in findings.functions}
        self._earlier = list(takewhile(lambda q: q is not question, assignment.questions.values()))

    def explain(self, failed: list[Evidence], count: int, bugs: list[list[str]]) -> None:
        """`count` is of the visible checks, and `bugs` are those that they end as they would on."""
        own = [name for question, name in bugs if question == self._question.name]
        earlier = [q for q in self._earlier if q.name in (question for question, _ in bugs)]
        proven = [] if own else [q for q in earlier if self._failures_of(q.name)]
        visible = [each for each in failed if not each.result.hidden]
        for each in failed:
            result = each.result
            if self._is_absent(each) or self._lies_earlier(each, proven * (not result.hidden)):
                continue
            inside = each.failure.inside if each.failure else []
            used = inside if result.lines else self._reached_from(each.called)
            suspects = [] if own else self._faulty(used)
            result.advice = result.advice or self._on_none(each) or self._slip(each, suspects)
            for suspect in suspects:
                also = f"This uses “{suspect.title}”, which is not right yet."
                result.advice = f"{result.advice} {also} The fault may be there, or here.".strip()
            result.looks_like = "" if result.hidden else ", or: ".join(own[:3])
            # A hint is about what its check adds to those before it, so they must all have passed.
            first_kind = visible and _function_of(result) == _function_of(visible[0].result)
            particular = first_kind and len(visible) <= max(1, count / 2)
            if particular and not (each.failure or result.advice):
                result.hint = each.hint

    def _is_absent(self, each: Evidence) -> bool:
        """Whether what it needed is not there to be called. If so, say why."""
        result, failure = each.result, each.failure
        if not (failure and failure.wanted):
            return False
        owner, why = self._provided.get(failure.wanted), self._absent.get(failure.wanted)
        if not (owner and why):
            if failure.is_unwritten and not failure.advice:  # a helper's stub
                message = f"{failure.missing} is not written yet."
                self._set(result, CheckStatus.NOT_ATTEMPTED, message, [], "")
                self._lies_earlier(each, [])
            return failure.is_unwritten and not failure.advice
        untouched = [self._absent.get(name) for name in self._question.provides]
        if untouched and all(it and it.untouched for it in untouched):
            why = why if owner is self._question else untouched[0] or why
            self._set(result, CheckStatus.NOT_ATTEMPTED, *why[1:])
        elif owner is self._question:
            status = CheckStatus.NOT_ATTEMPTED if why.untouched else CheckStatus.FAILED
            self._set(result, status, *why[1:])
        elif owner in self._earlier:
            needs = f"This needs {failure.missing}, from “{owner.title}”."
            message, advice = (
                (needs, "") if why.untouched else (why.message, f"{why.advice} {needs}")
            )
            self._set(result, CheckStatus.BLOCKED, message, why.lines, advice.strip())
        else:
            result.advice = f"{failure.missing} is not written until “{owner.title}”."
        return True

    @staticmethod
    def _set(
        result: CheckResult, status: CheckStatus, message: str, lines: list[str], advice: str
    ) -> None:
        result.status, result.message, result.lines, result.advice = status, message, lines, advice

    def _lies_earlier(self, each: Evidence, proven: list[Question]) -> bool:
        """Whether an earlier question's own checks stop on the same line, or it acts as its bug.

        An error inside earlier code proves nothing by itself: it may have been called wrongly.
        """
        inside = each.failure.inside[::-1] if each.failure else []
        own = {name.rpartition(".")[2] for name in self._question.provides}
        faulty = self._faulty(list(takewhile(lambda name: name not in own, inside)))
        if line := each.result.lines[-1:]:
            alike = (q for q in faulty for c in self._failures_of(q.name) if c.lines[-1:] == line)
            faulty = list(alike)
        if faulty := faulty or proven:
            each.result.status = CheckStatus.BLOCKED
            advice = f"{each.result.advice} The fault lies in “{faulty[0].title}”. Fix that first."
            each.result.advice = advice.strip()
        return bool(faulty)

    def _owns(self, question: Question, names: list[str]) -> bool:
        return any(provided.rpartition(".")[2] in names for provided in question.provides)

    def _faulty(self, names: list[str]) -> list[Question]:
        """The first earlier question that has one of these functions, and fails its own checks."""
        used = (q for q in self._earlier if self._owns(q, names) and self._failures_of(q.name))
        return list(filter(None, [next(used, None)]))

    def _reached_from(self, called: list[str]) -> list[str]:
        names = list(dict.fromkeys(reversed(called)))
        names += ["__init__"] * any(name[:1].isupper() for name in names)  # a class was called
        for name in names:  # which grows as we go
            mentioned = self._functions[name].mentions if name in self._functions else []
            names += [it for it in mentioned if it in self._functions and it not in names]
        return names

    def _on_none(self, each: Evidence) -> str:
        if not (name := each.gave_none):
            return ""
        result, function = each.result, self._functions.get(name)
        if not result.expected:  # the check's own error would only confuse
            result.message = f"{name} gave None."
        if function and not function.may_forget_to_return:
            return function.returns_of_none
        result.message = f"{name} gave None."
        if function and function.prints:
            return PRINT_FOR_RETURN
        return "It came to its end without a return. Did you forget return?"

    def _slip(self, each: Evidence, suspects: list[Question]) -> str:
        """Not in an earlier question's code, unless that question has to be put right anyway."""
        if each.failure and each.failure.hung:
            return ""
        passed = [q for q in self._earlier if q not in suspects]
        for name in self._reached_from(each.called):
            if name in self._functions and not any(self._owns(q, [name]) for q in passed):
                for slip in self._functions[name].slips:
                    return slip
        return ""


def _function_of(check: CheckResult) -> str:
    return check.id.partition("[")[0]
