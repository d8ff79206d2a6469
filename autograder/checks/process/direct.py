"""Code in this very process, behind the same methods as the `student` fixture."""

import pickle
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from autograder.checks.results import Scene

Play = Callable[[Any, Any], Iterable[Any]]
Form = Callable[[list[Any]], Any]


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


def observe(code: Direct, play: Play, cases: bytes, form: Form) -> list[Any]:
    """What `play` yields for each case, in that form, up to the first case that raises."""
    seen = []
    with suppress(Exception):
        for case in pickle.loads(cases):
            seen.append(form(list(play(code, case))))
    return seen
