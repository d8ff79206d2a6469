"""What has been run in this IPython shell, and how it ended."""

import re
import sys
import time
from typing import Any, NamedTuple

CHECKED_ELSEWHERE = "AUTOGRADER_CHECKS_RUN_OUTSIDE"  # set where `autograder` runs the notebook


class RanCell(NamedTuple):
    source: str
    error: BaseException | None
    at: float


ran: list[RanCell] = []
stopped: dict[str, tuple[list[str], str]] = {}  # the line and the reason, by the name it would set


def keep_log(shell: Any = None) -> None:
    shell = shell or ("IPython" in sys.modules and sys.modules["IPython"].get_ipython())
    if shell and _note not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _note)


def _note(result: Any) -> None:
    if result and result.info:
        error = result.error_before_exec or result.error_in_exec
        ran.append(RanCell(result.info.raw_cell, error, time.time()))
        del ran[:-500]


def defines(source: str, name: str) -> bool:
    """As a function or class or, if no cell makes it one of those, as a variable."""
    if name not in source:  # far quicker than compiling a pattern
        return False
    written = re.compile(rf"(?m)^\s*(def|class)\s+{re.escape(name)}\b")
    if written.search(source):
        return True
    assigned = re.search(rf"(?m)^(\w+, *)*{re.escape(name)}(, *\w+)* *=[^=]", source)
    return bool(assigned) and not any(written.search(cell.source) for cell in ran)


def last_to_define(name: str) -> RanCell | None:
    return next((cell for cell in reversed(ran) if defines(cell.source, name)), None)
