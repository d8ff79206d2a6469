"""The `autograder` command. Each command imports what it needs, so that --help is quick."""

import gc
import sys

from autograder.checks.symbols import spell_what_cannot_be_printed

from . import authoring, courses, events, grading, late, lms
from .common import group
from .demo import demo
from .harness import harness
from .site import site
from .status import status

__all__ = ["main"]

# Each adds its own.
_COMMANDS = (authoring, courses, demo, events, grading, harness, late, lms, site, status)


def main() -> None:
    # jsonschema would spend seconds building a parser for a format that notebooks do not use.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(50_000)  # sweeping as nbgrader is imported takes a fifth of that time
    spell_what_cannot_be_printed()
    group(prog_name="autograder")
