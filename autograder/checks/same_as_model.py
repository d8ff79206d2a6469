"""A check that leaves its expected value to the model answer."""

import dis
from collections.abc import Callable
from typing import Any

from autograder.errors import KitError

from .sameness import assert_same
from .standins import is_opaque
from .student import Student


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
    if not (student._model and callable(work)):
        raise KitError(
            "Write it as: same_as_model(student, lambda code: code.NAME(...)). "
            "It runs in a notebook, or under `autograder`, but not under plain pytest."
        )
    values, check, numbers = student._model
    found, number = len(student._found), next(numbers)
    if student._compared_after == len(student._calls) and _uses_its_argument(work):
        student._lender.undo()  # or a function that changes its argument would spoil this input
    calls, actual = len(student._calls), work(student)
    student._compared_after = len(student._calls)
    if values.recording:
        values.put(check, number, actual)
        if calls == len(student._calls) or not all(map(is_opaque, student._found[found:])):
            values.variables.add(check)
    expected = values.get(check, number)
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
