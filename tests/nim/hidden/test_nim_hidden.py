"""The hidden checks. Students learn only how many of them passed."""

import pytest


@pytest.mark.question("take")
def test_more_than_the_pile(student):
    """Taking more than the pile holds raises ValueError."""
    with pytest.raises(ValueError):
        student.take(2, 3)


@pytest.mark.question("best_move")
def test_losing_pile(student):
    """From a multiple of 4, any legal move is accepted."""
    assert student.best_move(8) in (1, 2, 3)
    assert [student.best_move(pile) for pile in (9, 10)] == [1, 2]
