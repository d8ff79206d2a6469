"""What happened in a failed check. Nothing here guesses at a cause."""

import ast
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pytest

from autograder.checks.calls.protocol import Failure
from autograder.checks.compare.assert_same import Mismatch
from autograder.checks.compare.differences import Difference, Explainer
from autograder.checks.compare.sameness import Exactly, differ
from autograder.checks.compare.showing import brief
from autograder.checks.fixture.trial import Trial
from autograder.checks.results import CheckResult, CheckStatus, Exhibit
from gamelib.guard import describe

from .assertions import Claim, claim_of, place_in_the_suite
from .verdict import Verdict

PRINT_FOR_RETURN = "Did you write print for return? print only shows a value; return hands it back."
_RESULT = "The result"
_LONGEST = 60  # characters, of an expression that is quoted
_SHOULD = {
    "!=": "not be",
    "is not": "not be",
    "<": "be less than",
    "<=": "be at most",
    ">": "be more than",
    ">=": "be at least",
    "in": "be one of",
    "not in": "not be one of",
    "contains": "contain",
    "lacks": "not contain",
}
_OF_SETS = {
    "<": "be a smaller part of",
    "<=": "have nothing but",
    ">": "have more than",
    ">=": "have all of",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "contains", "not in": "lacks"}


@dataclass(eq=False)
class Evidence:
    """What is known of one failed check."""

    result: CheckResult
    hint: str  # the author's
    failure: Failure | None  # if the student's code raised
    called: list[str]
    gave_none: str = ""  # the function whose None the check could not use
    exhibits: Sequence[Exhibit] = ()
    swallowed: Failure | None = None  # by the student's own `except`


def state_the_facts(result: CheckResult, hint: str, verdict: Verdict, trial: Trial) -> Evidence:
    """While the check's stand-ins can still be asked how to show themselves."""
    record = trial.record
    result.status, result.printed = CheckStatus.FAILED, record.printed
    error = AssertionError("It was marked to fail.") if verdict.error is None else verdict.error
    failure = trial.failure_of(error) or trial.failure_of(error.__cause__) or record.blank
    called = [call.name.rpartition(".")[2] for call in record.calls]
    evidence = Evidence(result, hint, failure, called)
    if failure:
        result.message, result.lines, result.advice = failure.message, failure.lines, failure.advice
    elif isinstance(error, Mismatch):
        _tell_difference(evidence, trial, error.actual, error.expected, error.difference)
    elif isinstance(error, AssertionError):
        _tell_assertion(evidence, trial, error, verdict.compared)
    else:
        result.message = _of_another_error(error)
    if "NoneType" in result.message and not result.lines:
        evidence.gave_none = record.gave_none
    seen = failure.kinds[:1] if failure else result.actual or result.message
    plain = f"{len(record.calls)} {seen}".translate(str.maketrans("()", "[]"))
    result.behaviour = hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:12]
    return evidence


def _of_another_error(error: BaseException) -> str:
    if isinstance(error, pytest.fail.Exception):
        not_raised = r"DID NOT RAISE (?:<class ')?([\w.]+)('>)?"
        return re.sub(not_raised, r"It should have raised \1.", str(error))
    if isinstance(error, pytest.skip.Exception):
        return f"The check was skipped, so it has not passed ({error})."
    place, line = place_in_the_suite(error)
    words = f"The check could not go on{place}. {describe(error)}"
    return f"{words}\nThat line is: {line}" if line else words


def _tell_assertion(
    evidence: Evidence, trial: Trial, error: AssertionError, compared: tuple[str, Any, Any] | None
) -> None:
    result, claim = evidence.result, claim_of(error)
    note = ("\n" + str(error)).partition("\nassert ")[0].strip()
    if not claim:
        result.message = note or str(error)
        return
    should_hold = f"This should be true, and is not: {ast.unparse(claim.test)}"
    if not (compared and isinstance(claim.test, ast.Compare)):  # or its last one may have held
        result.message = note or should_hold
        return
    operator, left, right = compared
    side = claim.students_side(left, right, trial.record.gave)
    if side is None and not note.endswith(":"):
        sides = f"The left side is {brief(left)}, and the right is {brief(right)}."
        result.message = f"{note or should_hold + '.'} {sides}"
        return
    expression = claim.worked_out_as(left, right, side or 0)
    if side:
        operator, left, right = _MIRRORED.get(operator, operator), right, left
    if note.endswith(":"):  # it names what is compared
        note, subject = "", note[:-1]
    elif _was_printed(left, claim, trial):
        subject = "What it printed"
    elif not expression or trial.record.gave(left):
        subject = _RESULT
    else:
        subject = f"`{expression}`" if len(expression) <= _LONGEST else "What the check worked out"
    _tell_comparison(evidence, trial, subject, operator, left, right)
    result.message = f"{note} {result.message}".strip()


def _was_printed(value: Any, claim: Claim, trial: Trial) -> bool:
    if type(value) is not str or trial.record.gave(value):
        return False
    start = value.strip()[:200]
    return start in trial.record.printed if start else claim.captures_output


def _tell_comparison(
    evidence: Evidence, trial: Trial, subject: str, operator: str, actual: Any, expected: Any
) -> None:
    result = evidence.result
    if operator == "is" and not differ(actual, expected):
        result.actual = brief(actual)
        result.message = f"{subject} is {result.actual}. It only equals {brief(expected)}, "
        result.message += "and should be that very object."
    elif operator in _SHOULD:
        should = f"{_words_for(operator, expected)} {brief(expected)}"
        result.actual, result.expected = brief(actual), should.removeprefix("be ")
        result.message = f"{subject} is {result.actual}. It should {should}."
        evidence.gave_none = trial.record.gave_none if actual is None else ""
    else:
        # A dict that the check has put together names the things that it compares.
        explainer = Explainer(Exactly(), keys_are_names=not trial.record.gave(actual))
        difference = explainer.explain(actual, expected, subject)
        _tell_difference(evidence, trial, actual, expected, difference)


def _words_for(operator: str, expected: Any) -> str:
    if isinstance(expected, set | frozenset):
        return _OF_SETS.get(operator, _SHOULD[operator])
    if isinstance(expected, str):
        return _SHOULD[operator].replace("one of", "part of")
    return _SHOULD[operator]


def _tell_difference(
    evidence: Evidence, trial: Trial, actual: Any, expected: Any, difference: Difference
) -> None:
    result = evidence.result
    result.message, evidence.exhibits = difference.words, difference.exhibits
    if difference.of_form:
        evidence.hint = ""
    if actual is None or not difference.exhibits:  # a table has no short form
        result.actual, result.expected = brief(actual), brief(expected)
    is_empty = type(actual) in (str, list, tuple, dict) and not actual
    if actual is None or (type(actual) is list and set(map(type, actual)) == {type(None)}):
        evidence.gave_none = trial.record.gave_none
    elif is_empty and str(expected) in result.printed.splitlines():
        result.advice = f"It printed the right result. {PRINT_FOR_RETURN}"
