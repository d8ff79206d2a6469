"""The public checks. A docstring's first paragraph is the check's title, and the rest its hint."""

import pytest


@pytest.mark.question("take")
def test_take(student):
    """take gives the stones that are left."""
    assert student.take(10, 3) == 7  # actual on the left, expected on the right
    assert student.take(2, 2) == 0  # asking twice means that no constant can pass


@pytest.mark.question("take")
@pytest.mark.parametrize("stones", [0, 4])
def test_illegal_take(student, stones):
    """Taking {stones} stones raises ValueError.

    Test the number before you subtract it.
    """
    with pytest.raises(ValueError):
        student.take(10, stones)


@pytest.mark.question("best_move")
def test_best_move(student):
    """best_move leaves a multiple of 4.

    What does pile % 4 tell you?
    """
    assert student.best_move(5) == 1
    assert student.best_move(7) == 3
