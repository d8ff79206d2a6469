"""The public checks. A docstring's first paragraph is the check's title, and the rest its hint."""

import pytest

from autograder.checks import assert_avoids, assert_recurses, conversation, form_checks

# Here, it tells students whether each choice, number and short answer is well formed.
test_forms = form_checks(__file__)


@pytest.mark.question("greet")
@pytest.mark.parametrize("name", ["Ada", "Bo", "Cy", "Mary Ann"])
def test_greets(student, name):
    """It asks for a name, and greets {name}."""
    shown = conversation(student, student.greet, name)
    assert shown == f"Name: {name}\nHello, {name}!\n"


@pytest.mark.question("mean", weight=3)
def test_usual_lists(student):
    """It gives the mean of a list."""
    assert student.mean([1, 2, 6]) == 3
    assert student.mean([1, 2]) == 1.5


@pytest.mark.question("mean")
def test_empty_list(student):
    """It gives None for an empty list, and only for that."""
    assert student.mean([]) is None
    assert student.mean([0]) == 0


@pytest.mark.question("factorial", gate=True)
def test_recursive(student):
    """It uses recursion, with no loop and no help from math."""
    assert_recurses(student.factorial, 5)
    assert_avoids(student.factorial, "loops", "math")


@pytest.mark.question("factorial", weight=0)
def test_zero(student):
    """factorial(0) is 1.

    Start with this case, which needs no further call.
    """
    assert student.factorial(0) == 1


@pytest.mark.question("factorial", weight=3)
def test_factorials(student):
    """It gives the factorials of 0, 1 and 5."""
    assert [student.factorial(n) for n in (0, 1, 5)] == [1, 1, 120]
