"""What has been run in this IPython shell, and how it ended."""

import re
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

CHECKED_ELSEWHERE = "AUTOGRADER_CHECKS_RUN_OUTSIDE"  # set where `autograder` runs the notebook


class RanCell(NamedTuple):
    source: str
    error: BaseException | None
    at: float
    id: str = ""  # of its cell. Only an editor gives one, so grading has none
    execution_count: int | None = None


ran: list[RanCell] = []
deleted: dict[str, float] = {}  # when we were told of it, by the cell's id
stopped: dict[str, tuple[list[str], str]] = {}  # the line and the reason, by the name it would set


def keep_log(shell: Any = None) -> None:
    shell = shell or ("IPython" in sys.modules and sys.modules["IPython"].get_ipython())
    if shell and _note not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("pre_run_cell", _note_deletions)
        shell.events.register("post_run_cell", _note)


def _from_the_editor() -> dict[str, Any]:
    """The metadata of the request that is running. A browser's kernel passes none of it on."""
    with suppress(AttributeError, LookupError, TypeError):
        return dict(sys.modules["IPython"].get_ipython().kernel.get_parent()["metadata"])
    return {}


def running_id() -> str:
    return str(_from_the_editor().get("cellId") or "")


def _note_deletions(info: object) -> None:
    deleted.update(dict.fromkeys(_from_the_editor().get("deletedCells") or (), time.time()))


def _note(result: Any) -> None:
    if result and result.info:
        error = result.error_before_exec or result.error_in_exec
        source, count = result.info.raw_cell, result.execution_count
        ran.append(RanCell(source, error, time.time(), running_id(), count))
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
