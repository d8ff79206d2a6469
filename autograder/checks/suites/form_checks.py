"""The checks of every choice, number and short answer, from one line of a suite."""

from collections.abc import Callable
from pathlib import Path

from autograder.checks.assignment.forms import Answer, Form
from autograder.checks.assignment.settings import HIDDEN, Assignment
from autograder.checks.compare.showing import brief
from autograder.checks.fixture.student import Student


def form_checks(suite: str) -> Callable[..., None] | None:
    """Write `test_forms = form_checks(__file__)` in a public suite, and in a hidden one.

    Where the file is decides what is checked, so that no slip can make a key public.
    """
    import pytest

    folder = Path(suite).parent
    is_hidden = folder.name == HIDDEN
    forms = Assignment.load(folder.parent if is_hidden else folder).forms

    def is_well_formed(student: Student, question: str) -> None:
        """The answer must be well formed. This check does not say whether it is right."""
        _answer_to(forms[question], student)

    def is_right(student: Student, question: str) -> None:
        """The answer must be the right one."""
        form = forms[question]
        if not form.accepts(_answer_to(form, student)):
            raise AssertionError(f"{form.name} is {brief(student[form.name])}, which is not right.")

    cases = [
        pytest.param(question, marks=pytest.mark.question(question, weight=int(is_hidden)))
        for question in forms
    ]
    check = is_right if is_hidden else is_well_formed
    return pytest.mark.parametrize("question", cases)(check) if cases else None


def _answer_to(form: Form, student: Student) -> Answer:
    value = student[form.name]
    if (answer := form.understood(value)) is None:
        raise AssertionError(
            f"{form.name} is {brief(value)}. It should be {form.wanted}, as in: {form.example}"
        )
    return answer
