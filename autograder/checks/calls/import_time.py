"""Stop the clocks while an installed package is imported: that time is not the student's."""

import os
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from gamelib.timelimit import off_the_clock

listeners: list[Callable[[bool], object]] = []  # are told when such an import begins and ends


@cache
def excuse_imports() -> None:
    """Python has no hook for the end of an import, so this wraps the function that loads one."""
    bootstrap: Any = import_module("importlib._bootstrap")
    load, home = bootstrap._load_unlocked, os.getcwd()
    busy = False

    def tell(begun: bool) -> None:
        nonlocal busy
        busy = begun
        for listener in listeners:
            listener(begun)

    def load_off_the_clock(spec: Any) -> Any:
        origin = str(spec.origin)
        own = origin.startswith(home) and "site-packages" not in origin
        if busy or own or threading.current_thread() is not threading.main_thread():
            return load(spec)
        try:
            with off_the_clock():
                tell(True)
                return load(spec)
        finally:
            tell(False)

    bootstrap._load_unlocked = load_off_the_clock
