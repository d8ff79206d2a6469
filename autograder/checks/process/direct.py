"""Code in this very process, behind the same methods as the `student` fixture."""

import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from autograder.checks.results import Scene

Play = Callable[[Any, Any], Iterable[Any]]

END_OF_A_CASE = "\0"


class Direct:
    def __init__(self, names: Any) -> None:
        self._names = names
        self._camera: Callable[[], Scene] = dict
        self._scene: Scene = {}

    def __getattr__(self, name: str) -> Any:
        return self._names[name]

    __getitem__ = __getattr__

    def run(self, source: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        return source(*args, **keywords)

    def start(self, scene: Scene) -> None:
        self._scene = {}

    def watch(self, camera: Callable[[], Scene]) -> None:
        self._camera, self._scene = camera, {}

    def show(self, actual: Scene | None = None, expected: Scene | None = None) -> None:
        self._scene = actual or {}

    def picture(self) -> Scene:
        return self._camera() | self._scene


def observe(code: Direct, play: Play, cases: bytes, as_text: bool) -> list[Any] | str:
    """What `play` yields for each case, up to the first case that raises."""
    seen: list[Any] = []
    with suppress(Exception):
        for case in pickle.loads(cases):
            yielded = list(play(code, case))
            seen.append(f"{yielded!r}{END_OF_A_CASE}" if as_text else yielded)
    return "".join(seen) if as_text else seen
