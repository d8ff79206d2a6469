import pytest

from autograder.checks import form_checks, same_as_model, version

test_forms = form_checks(__file__)


@pytest.mark.question("bill")
def test_just_too_few(student):
    """Below version.bulk, none is free."""
    same_as_model(student, lambda code: code.bill(version.bulk - 1))
    same_as_model(student, lambda code: code.bill(3))
