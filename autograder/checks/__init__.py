"""What an assignment's notebook and suites import. Students are given this package."""

from .methods import keeps_methods, method_of
from .notebook import check, summary
from .random_play import play_against, random_cases
from .student import Student
from .student_errors import StudentError

__all__ = [
    "Student",
    "StudentError",
    "check",
    "keeps_methods",
    "method_of",
    "play_against",
    "random_cases",
    "summary",
]
