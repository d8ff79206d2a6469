"""What has been run in this IPython shell, and how it ended."""

import re
import sys
import time
from typing import Any, NamedTuple


class RanCell(NamedTuple):
    source: str
    error: BaseException | None
    at: float


ran: list[RanCell] = []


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
    return bool(re.search(rf"(?m)^\s*(def|class)\s+{re.escape(name)}\b", source))


def last_to_define(name: str) -> RanCell | None:
    return next((cell for cell in reversed(ran) if defines(cell.source, name)), None)
