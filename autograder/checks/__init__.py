"""What an assignment's notebook and suites import. Students are given this package."""

from .asking import choose_many, choose_one, give_number, give_text
from .assignment.parameters import version
from .compare.assert_same import assert_same
from .fixture.plots import plot_of
from .fixture.student import Student, StudentError
from .notebook import check, summary
from .process.methods import keeps_methods, method_of
from .suites.conversation import conversation
from .suites.form_checks import form_checks
from .suites.how_written import assert_avoids, assert_recurses, assert_style
from .suites.random_play import play_against, random_cases
from .suites.same_as_model import same_as_model

__all__ = [
    "Student",
    "StudentError",
    "assert_avoids",
    "assert_recurses",
    "assert_same",
    "assert_style",
    "check",
    "choose_many",
    "choose_one",
    "conversation",
    "form_checks",
    "give_number",
    "give_text",
    "keeps_methods",
    "method_of",
    "play_against",
    "plot_of",
    "random_cases",
    "same_as_model",
    "summary",
    "version",
]
