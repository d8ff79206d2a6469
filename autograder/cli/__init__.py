"""The `autograder` command. Each command imports what it needs, so that --help is quick."""

from autograder.checks.report.symbols import spell_what_cannot_be_printed
from autograder.startup import collect_less_garbage, quicken_imports

from . import authoring, canvas, confinement, courses, events, grading, groups, late, lms, totals
from .common import group
from .demo import demo
from .harness import harness
from .mark import mark
from .publish import publish
from .serve import serve
from .similar import similar
from .site import site
from .status import status
from .student_package import wheel

__all__ = ["main"]

# Each adds its own.
_COMMANDS = (
    authoring, canvas, confinement, courses, demo, events, grading, groups, harness, late, lms,
    mark, publish, serve, similar, site, status, totals, wheel,
)  # fmt: skip


def main() -> None:
    quicken_imports()
    collect_less_garbage()
    spell_what_cannot_be_printed()
    group(prog_name="autograder")
