import pytest

from autograder.checks import form_checks, same_as_model, version

test_forms = form_checks(__file__)


@pytest.mark.question("bill")
def test_a_few(student):
    """Each costs version.price pence."""
    assert student.bill(1) == version.price
    assert student.bill(0) == 0


@pytest.mark.question("bill")
def test_many(student):
    """From version.bulk on, one is free."""
    same_as_model(student, lambda code: code.bill(version.bulk))
    same_as_model(student, lambda code: code.bill(20))
