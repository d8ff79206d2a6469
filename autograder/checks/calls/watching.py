"""Hear which files and environment variables the code in this process is about to touch."""

import os
from functools import cache
from typing import Any

from . import audit
from .audit import Listener

CHANGES = frozenset({"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate"})
VARIABLES = frozenset({"os.putenv", "os.unsetenv"})
PROGRAMS = frozenset({"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"})
_EVENTS = frozenset({"open", "os.listdir", "os.scandir", *CHANGES, *VARIABLES, *PROGRAMS})

_listeners: list[Listener] = []


@cache
def _start() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if _listeners:
            listener = _listeners.pop()  # so that it does not hear itself
            try:
                listener(event, arguments)
            finally:
                _listeners.append(listener)

    audit.on(_EVENTS, hear)


def listen(listener: Listener | None) -> None:
    """Only one side runs at a time, so there is one listener or none."""
    _start()
    _listeners[:] = [listener] if listener else []


def paths_in(event: str, arguments: tuple[Any, ...]) -> list[str]:
    named = arguments[: 2 if event == "os.rename" else 1]
    paths = (path for path in named if isinstance(path, str | bytes | os.PathLike))
    return [os.path.abspath(os.fsdecode(path)) for path in paths]


def is_a_change(event: str, arguments: tuple[Any, ...]) -> bool:
    return event in CHANGES or (event == "open" and bool(arguments[2] & (os.O_WRONLY | os.O_RDWR)))
