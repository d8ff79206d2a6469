"""What an assignment's notebook and suites import. Students are given this package."""

from .errors import StudentError
from .handle import Student
from .methods import keeps_methods, method_of
from .notebook import check, summary

__all__ = ["Student", "StudentError", "check", "keeps_methods", "method_of", "summary"]
