"""A repeating signal for Python in a browser (Pyodide), which has neither timers nor threads."""

import _signal  # type: ignore[import-not-found]
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from time import monotonic  # bound now, since a check may patch `time`
from types import FrameType
from typing import Any

_SLEEP = time.sleep
_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


@cache
def _timer(seconds: float) -> Any:
    return import_module("pyodide.code").run_js(_SCRIPT)(_signal.SIGALRM, 1000 * seconds)


def _sleep_awake(seconds: float) -> None:
    """Pyodide looks for signals only while Python is running."""
    until = monotonic() + seconds
    while monotonic() < until:
        pass


def call_every(seconds: float, tick: Callable[[int, FrameType | None], None]) -> Callable[[], None]:
    """Start, and return the way to stop. An earlier `tick` goes on being called too."""
    use = import_module("pyodide_js").setInterruptBuffer
    earlier, sleep = _signal.getsignal(_signal.SIGALRM), time.sleep
    outermost = getattr(earlier, "__module__", None) != __name__

    def tick_all(number: int, frame: FrameType | None) -> None:
        if not outermost:
            earlier(number, frame)
        tick(number, frame)

    _signal.signal(_signal.SIGALRM, tick_all)
    if sleep is _SLEEP:  # or a check has patched it
        time.sleep = _sleep_awake  # type: ignore[assignment]
    use(_timer(seconds))

    def cancel() -> None:
        if outermost:
            use(None)
        if sleep is _SLEEP and time.sleep is _sleep_awake:
            time.sleep = sleep
        _signal.signal(_signal.SIGALRM, earlier)

    return cancel
