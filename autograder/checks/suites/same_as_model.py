"""A check that leaves its expected value to the model answer."""

import dis
from collections.abc import Callable
from typing import Any

from autograder.checks.calls.standins import is_opaque
from autograder.checks.compare.assert_same import assert_same
from autograder.checks.fixture.student import Student, trial_of
from autograder.errors import KitError


def same_as_model(
    student: Student,
    work: Callable[[Any], Any],
    *,
    tolerance: float | None = None,
    any_order: bool = False,
    ignore_labels: bool = False,
    name: str = "The result",
) -> None:
    """`work(code)` gives the same for the student's code as it did for the model answer."""
    trial = trial_of(student)
    model, record = trial.model, trial.record
    if not (model and callable(work)):
        raise KitError(
            "Write it as: same_as_model(student, lambda code: code.NAME(...)). "
            "It runs in a notebook, or under `autograder`, but not under plain pytest."
        )
    calls = record.calls
    names_before, calls_before = len(record.found), len(calls)
    if model.compared_after == calls_before and _uses_its_argument(work):
        trial.lent.restore()  # or a function that changes its argument would spoil this input
    trial.around.keep_chance_apart(True)  # or it would change the inputs that the check draws
    actual = work(student)
    trial.around.keep_chance_apart(False)
    model.compared_after = len(record.calls)
    ran_a_case = record.calls is not calls  # a conversation starts a new record, and is not in it
    calls_nothing = not ran_a_case and calls_before == len(calls) and _uses_its_argument(work)
    is_a_variable = calls_nothing or not all(map(is_opaque, record.found[names_before:]))
    expected = model.next_value(actual, is_a_variable)
    assert_same(
        actual,
        expected,
        tolerance=tolerance,
        any_order=any_order,
        ignore_labels=ignore_labels,
        name=name,
    )


def _uses_its_argument(work: Callable[[Any], Any]) -> bool:
    """`lambda code: table` asks what the last call did to the table."""
    if not (code := getattr(work, "__code__", None)):
        return True
    loaded = (step.argval for step in dis.get_instructions(code) if step.opname.startswith("LOAD_"))
    return any(code.co_varnames[0] in (it if type(it) is tuple else [it]) for it in loaded)
