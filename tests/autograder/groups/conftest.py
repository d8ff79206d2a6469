from tests.autograder.lms.lab import blank, lab  # noqa: F401
