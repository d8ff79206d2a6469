"""The public checks. A docstring's first paragraph is the check's title, and the rest its hint."""

import pytest

from autograder.checks import same_as_model


@pytest.mark.question("take")
def test_take(student):
    """take gives the stones that are left."""
    assert student.take(10, 3) == 7
    assert student.take(2, 2) == 0  # asking twice means that no constant can pass


@pytest.mark.question("take")
@pytest.mark.parametrize(("pile", "stones"), [(10, 0), (10, 4), (2, 3)])
def test_illegal_take(student, pile, stones):
    """Taking {stones} from {pile} raises ValueError.

    A move takes 1, 2 or 3 stones, and no more than there are.
    """
    with pytest.raises(ValueError):
        student.take(pile, stones)


@pytest.mark.question("best_move")
def test_best_move(student):
    """best_move leaves a multiple of 4, or else takes 1.

    What does pile % 4 tell you?
    """
    same_as_model(student, lambda code: code.best_move(7))
    same_as_model(student, lambda code: code.best_move(10))
    same_as_model(student, lambda code: code.best_move(8))
