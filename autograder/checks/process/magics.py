"""Take off a cell magic that only wraps Python, so that each statement is run and limited alone."""

import re
from collections.abc import Callable
from time import monotonic, process_time
from typing import Any

_TIME = re.compile(r"\s*%%time\s*")
# Not a %%capture with a name, which later cells may need.
_OTHERS = re.compile(r"\s*%%(time\s.*|prun\b.*|capture(\s+--\S+)*)\s*")


def wraps_python(source: str) -> bool:
    """Whether the cell has a magic that only a repair takes off."""
    return any(_OTHERS.fullmatch(it) and not _TIME.fullmatch(it) for it in source.splitlines())


class Unwrapper:
    """`%%time` always comes off, and the time is still printed. The rest do only in a repair."""

    def __init__(self, shell: Any, repairing: Callable[[], bool]) -> None:
        self._repairing = repairing
        self._started: tuple[float, float] | None = None
        shell.events.register("post_run_cell", self._print_time)

    def unwrap(self, lines: list[str]) -> list[str]:
        for number, line in enumerate(lines):
            if _TIME.fullmatch(line):
                self._started = process_time(), monotonic()
            elif not (self._repairing() and _OTHERS.fullmatch(line)):
                if line.strip():
                    break
                continue
            lines = [*lines[:number], "\n", *lines[number + 1 :]]
        return lines

    def _print_time(self, result: Any) -> None:
        started, self._started = self._started, None
        if started:
            print(f"CPU times: total: {process_time() - started[0]:.3g} s")
            print(f"Wall time: {monotonic() - started[1]:.3g} s")
