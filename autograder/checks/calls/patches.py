"""What a check has replaced in modules and classes, such as `input` or `time.sleep`.

A patch holds while the check or the student's code runs, and never while our own code does.
"""

import builtins
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import is_
from types import ModuleType
from typing import Any

from .origins import address_of, is_given

globals()["__builtins__"] = dict(vars(builtins))  # this runs while the check's patches hold

ABSENT = ...  # the value of a name that has been deleted
Place = tuple[Any, str]  # a module or a class, and a name in it
CONSOLE = [(sys, "stdin"), (sys, "stdout"), (sys, "stderr"), (builtins, "input")]
_PATCHERS = ("_pytest.monkeypatch", "unittest.mock")


def present(places: Iterable[Place]) -> dict[Place, Any]:
    return {(owner, name): vars(owner).get(name, ABSENT) for owner, name in places}


def install(values: dict[Place, Any]) -> None:
    for (owner, name), value in values.items():
        if value is vars(owner).get(name, ABSENT):
            continue
        if value is ABSENT:
            delattr(owner, name)
        else:
            setattr(owner, name, value)


class Patches:
    """`modules` are those that the check names. It may assign to their names with no tool."""

    def __init__(self, modules: list[ModuleType]) -> None:
        self._watched = [(module, dict(vars(module))) for module in {builtins, *modules}]
        self._originals: dict[Place, Any] = {}
        self._other: dict[Place, Any] = {}  # the check's values while lifted, and ours while not
        # A module that students are given is one module to pytest, so its variables are shared.
        self._variables = [
            (module, name)
            for module in modules
            if is_given(module.__name__)
            for name, value in vars(module).items()
            if not (name.startswith("__") or callable(value) or type(value) is ModuleType)
        ]
        for owner, name in [*CONSOLE, *self._variables]:
            self.note(owner, name)

    def note(self, owner: Any, name: str) -> None:
        """Called before the name is changed."""
        if (owner, name) not in self._originals:
            original = vars(owner).get(name, ABSENT)
            self._originals[owner, name] = self._other[owner, name] = original

    def lift(self) -> dict[Place, Any]:
        """Put the originals back for now, and give the patches."""
        for module, before in self._watched:
            if not all(map(is_, vars(module).values(), before.values())):
                self._find_assigned(module, before)
        self._swap()
        return {
            place: value
            for place, value in self._other.items()
            if value is not self._originals[place] or place in self._variables
        }

    def _swap(self) -> None:
        other, self._other = self._other, present(self._other)
        install(other)

    def _find_assigned(self, module: ModuleType, before: dict[str, Any]) -> None:
        for name, original in before.items():
            changed = vars(module).get(name, ABSENT) is not original
            if changed and not name.startswith("_") and (module, name) not in self._originals:
                self._originals[module, name] = self._other[module, name] = original

    def resume(self, assigned: dict[Place, Any]) -> None:
        """`assigned` are the values that the student's code has given to patched names."""
        for place, value in assigned.items():
            if place in self._variables:
                self._other[place] = value
        self._swap()


current: list[Patches] = []


@contextmanager
def noticing_patches() -> Iterator[None]:
    """`monkeypatch` and `mock.patch` have no hook, but both do their work through `setattr`."""

    def noting(change: Any) -> Any:
        def note_and_change(owner: Any, name: str, *value: Any) -> None:
            is_shared = type(owner) is ModuleType or issubclass(type(owner), type)
            if current and is_shared and _is_addressed(owner):
                current[-1].note(owner, name)
            change(owner, name, *value)

        return note_and_change

    tools = [vars(sys.modules[name]) for name in _PATCHERS]
    outermost = "setattr" not in tools[0]
    for names in tools * outermost:
        names.update(setattr=noting(setattr), delattr=noting(delattr))
    try:
        yield
    finally:
        for names in tools * outermost:
            del names["setattr"], names["delattr"]


def _is_addressed(owner: Any) -> bool:
    is_real = type(owner).__module__ != "autograder.checks.calls.standins"
    return is_real and address_of(owner) is not None
