"""A check that leaves its expected value to the model answer."""

from collections.abc import Callable
from typing import Any

from autograder.errors import KitError

from .sameness import assert_same
from .student import Student


def same_as_model(
    student: Student,
    work: Callable[[Any], Any],
    *,
    tolerance: float | None = None,
    any_order: bool = False,
    name: str = "The result",
) -> None:
    """`work(code)` gives the same for the student's code as it did for the model answer."""
    if not (student._model and callable(work)):
        raise KitError(
            "Write it as: same_as_model(student, lambda code: code.NAME(...)). "
            "It runs in a notebook, or under `autograder`, but not under plain pytest."
        )
    values, check, numbers = student._model
    calls, number = len(student._calls), next(numbers)
    actual = work(student)
    if values.recording:
        values.put(check, number, actual)
        if len(student._calls) == calls:
            values.variables.add(check)
    expected = values.get(check, number)
    assert_same(actual, expected, tolerance=tolerance, any_order=any_order, name=name)
    student._lender.undo()  # or a function that changes its argument would spoil the next input
