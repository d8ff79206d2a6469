"""The `student` fixture, which a check uses as it would a module of the student's code."""

from collections.abc import Callable, Collection, Iterator, MutableMapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from .protocol import MODULE, Operation
from .results import Scene
from .standins import Over
from .trial import Trial

HELPERS = frozenset({"once", "run", "show", "start", "tell_student", "watch"})
_own = ModuleType.__getattribute__


class Student(ModuleType):
    """`student.NAME` is whatever the student defined as NAME.

    `asked_for` are the assignment's own names. Each hides the method below that it shares.
    """

    def __init__(self, trial: Trial, asked_for: Collection[str] = ()) -> None:
        super().__init__(MODULE)
        _own(self, "__dict__").update(trial=trial, helpers=HELPERS.difference(asked_for))

    def __getattribute__(self, name: str) -> Any:
        if name == "__dict__":
            return _Names(self)
        if name in _own(self, "helpers") or (name.startswith("__") and name.endswith("__")):
            return _own(self, name)
        return trial_of(self).find(name)

    def __getitem__(self, name: str) -> Any:
        return trial_of(self).find(name)

    def __setattr__(self, name: str, value: Any) -> None:
        with suppress(Over):  # once the check is over, all is put back anyway
            trial_of(self).ask(Operation.BIND, name, value)

    def __delattr__(self, name: str) -> None:
        with suppress(Over):
            trial_of(self).ask(Operation.BIND, name)

    def __dir__(self) -> list[str]:
        return list(trial_of(self).ask(Operation.NAMES, ""))

    def __repr__(self) -> str:
        return MODULE

    def once(self, work: Callable[["Student"], Any]) -> Any:
        """`work(student)`, done only once for all of a question's checks."""
        shared = trial_of(self).link.shared
        if work not in shared:
            shared[work] = work(self)
        return shared[work]

    def run(self, source: Callable[..., Any] | str, *args: Any, **keywords: Any) -> Any:
        """Call a function, or the lambda in a string, beside the student's code, unrecorded."""
        return trial_of(self).ask(Operation.RUN, "", source, *args, **keywords)

    def tell_student(self, words: str) -> None:
        """Show a line with this question, however the check ends, and even if it is hidden."""
        trial_of(self).notes.append(f"{words}")

    def start(self, scene: Scene) -> None:
        """Give the replay a picture from before the next call, which may never finish."""
        trial_of(self).record.start(scene)

    def watch(self, camera: Callable[[], Scene]) -> None:
        """Give the replay a picture, taken by `camera`, now and after each later call."""
        trial_of(self).record.watch(camera)

    def show(self, actual: Scene | None = None, expected: Scene | None = None) -> None:
        """Add `actual` to the last call's picture. `expected` is how a right one would differ."""
        trial_of(self).record.show(actual, expected)


def trial_of(student: Student) -> Trial:
    trial: Trial = _own(student, "trial")
    return trial


class _Names(MutableMapping[str, Any]):
    """What `vars(student)` gives. A value is fetched only when it is wanted."""

    def __init__(self, student: Student) -> None:
        self._student = student

    def __getitem__(self, name: str) -> Any:
        try:
            return self._student[name]
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._student, name, value)

    def __delitem__(self, name: str) -> None:
        delattr(self._student, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._student.__dir__())

    def copy(self) -> dict[str, Any]:
        return dict(self)

    def __len__(self) -> int:
        return len(self._student.__dir__())


class _AnyError(type):
    def __instancecheck__(cls, error: Any) -> bool:
        if isinstance(error, Exception) and not hasattr(error, "details"):
            kinds = [kind.__name__ for kind in type(error).__mro__]
            object.__setattr__(error, "details", {"kinds": kinds})
        return isinstance(error, Exception)


class StudentError(Exception, metaclass=_AnyError):
    """Any error, to `pytest.raises`. Released Tsuro suites read its `details["kinds"]`."""
