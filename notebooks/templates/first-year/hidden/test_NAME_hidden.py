"""The hidden checks. Feedback gives a failed one's title, and never its case."""

import pytest

from autograder.checks import assert_style, form_checks

# Here, it marks each choice, number and short answer by the key in the notebook.
test_forms = form_checks(__file__)


@pytest.mark.question("factorial")
def test_style(student):
    """It works, and its names and layout follow PEP 8."""
    assert student.factorial(3) == 6
    assert_style(student.factorial, "E,N")
