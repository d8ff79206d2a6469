"""What an assignment's notebook and suites import. Students are given this package."""

from .methods import keeps_methods, method_of
from .notebook import check, summary
from .plots import plot_of
from .random_play import play_against, random_cases
from .same_as_model import same_as_model
from .sameness import assert_same
from .student import Student, StudentError

__all__ = [
    "Student",
    "StudentError",
    "assert_same",
    "check",
    "keeps_methods",
    "method_of",
    "play_against",
    "plot_of",
    "random_cases",
    "same_as_model",
    "summary",
]
