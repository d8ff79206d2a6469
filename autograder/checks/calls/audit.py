"""The kit's one audit hook. Python calls each hook at every `id()`, so a second would be felt."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

Listener = Callable[[str, tuple[Any, ...]], object]

_listeners: dict[str, list[Listener]] = {}


def on(events: Iterable[str], listener: Listener) -> None:
    """For as long as this process lasts, and in its forks."""
    if not _listeners:
        sys.addaudithook(_hear)
    for event in events:
        _listeners.setdefault(event, []).append(listener)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _listeners:
        for listener in _listeners[event]:
            listener(event, arguments)
