"""The `autograder` command. Each command imports what it needs, so that --help is quick."""

import io
import sys

from autograder.startup import quicken_imports

from . import authoring, courses, events, grading, late, lms
from .common import group
from .demo import demo
from .harness import harness
from .mark import mark
from .similar import similar
from .status import status

__all__ = ["main"]

# Each adds its own.
_COMMANDS = (authoring, courses, demo, events, grading, harness, late, lms, mark, similar, status)


def main() -> None:
    quicken_imports()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack the letters of a name
    group(prog_name="autograder")
