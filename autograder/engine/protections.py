"""Refuse to run students' code with fewer protections than the course has chosen."""

from autograder.errors import KitError
from autograder.model import PROTECTIONS, Confining

_WAYS_TO_CONFINE = (
    "use Linux 5.13 or later, with Landlock and libseccomp. On Windows or macOS, the kit's "
    "container is one (docs/instructors/windows-and-macos.md)"
)


class Unconfined(KitError):
    """It stops the whole command. It is no fault of one submission, so no mark is withdrawn."""


def require(choice: Confining, protections: dict[str, bool]) -> None:
    off = [name for name in PROTECTIONS if not protections.get(name)]
    if choice is Confining.REQUIRE and off:
        raise Unconfined(
            f"These protections are not available: {', '.join(off)}. This course requires them "
            f"all. Either {_WAYS_TO_CONFINE}, or choose again: autograder confinement --help"
        )
    if choice is Confining.AUTO and "files" in off:
        raise Unconfined(
            "Students' code was not run, since this system cannot keep it from the solutions, the "
            "gradebook and your other files. Choose one:\n"
            f"  - To confine it, {_WAYS_TO_CONFINE}.\n"
            "  - To run it unconfined, in this course from now on: autograder confinement optional"
        )
