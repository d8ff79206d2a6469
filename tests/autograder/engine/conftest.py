import pytest


@pytest.fixture
def course(quick_course):
    """These tests need no game."""
    return quick_course
