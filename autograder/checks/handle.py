"""The checks' side of a handle: reach the student's code, and keep a record of each call."""

import builtins
import io
import pickle
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from gamelib.guard import PATIENCE

from .results import Scene, Step

Transport = Callable[[bytes, float], dict[str, Any]]  # a request and its time limit, to an answer

# After this many in one question, the same function gets a tenth of the time.
HANGS_AT_FULL_LIMIT = 2


class StudentError(Exception):
    """The student's code raised. This is also an instance of the built-in error it raised."""

    details: dict[str, Any]


class Halt(BaseException):
    """The student's code hung, crashed or is not written. No check can expect that."""

    details: dict[str, Any]


def failure(message: str, hung: bool = False) -> dict[str, Any]:
    """The answer for a request whose process did not live to give one."""
    error: dict[str, Any] = {
        "kinds": [],
        "message": message,
        "lines": [],
        "inside": [],
        "missing": None,
    }
    return {"value": None, "fields": [], "error": error | {"hung": hung}, "printed": ""}


@dataclass
class Link:
    """The way to one student's code. It lasts from check to check."""

    transport: Transport
    seconds: float
    patience: float | None = PATIENCE
    hangs: Counter[str] = field(default_factory=Counter)
    objects: dict[str, dict[str, Any]] = field(default_factory=dict)  # found by name, this question
    shared: dict[object, Any] = field(default_factory=dict)  # by this question's checks
    on_return: Callable[[str, Any], object] | None = None  # is told each call's name and result


class Student:
    """The `student` fixture. `student.NAME` is whatever the student defined as NAME.

    Plain data comes back as a copy, and any other object as a stand-in that forwards to it.
    """

    def __init__(self, link: Link, first_run: "Student | None" = None) -> None:
        self._link, self._first_run = link, first_run
        self._calls: list[tuple[str, Any, Any, Any]] = []  # name, args, keywords, result
        self._pictures: dict[int, list[Scene | None]] = {}
        self._start: Scene | None = None
        self._later_starts: dict[int, Scene] = {}  # by the number of the call that follows
        self._camera: Callable[[], Scene] | None = None
        self._names: Counter[str] = Counter()
        self._halt: tuple[int, Halt] | None = None
        self._printed, self._fresh = "", True
        self._fields: dict[int, dict[str, int]] = {}  # true until the next request

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._link.objects:
            if not isinstance(value := self._ask(name, "find", name), StandIn):
                return value
            self._link.objects[name] = value._about | {"id": name}
        return _named(StandIn(self, self._link.objects[name]), name)

    def __getitem__(self, name: str) -> Any:
        """For a name that one of the methods below would hide."""
        return self.__getattr__(name)

    def once(self, work: Callable[["Student"], Any]) -> Any:
        """`work(student)`, done only once for all of a question's checks."""
        if work not in self._link.shared:
            self._link.shared[work] = work(self)
        return self._link.shared[work]

    def run(self, source: str, *args: Any) -> Any:
        """Call the lambda written in `source` beside the student's code. It is not recorded."""
        return self._ask(source, "run", source, args)

    def start(self, scene: Scene) -> None:
        """Give the replay a picture from before the next call, which may never finish."""
        if self._start and self._first_run:
            self._later_starts[len(self._calls) + 1] = scene
        self._start = self._start or scene

    def watch(self, camera: Callable[[], Scene]) -> None:
        """Give the replay a picture, taken by `camera`, now and after each later call."""
        self._camera = camera
        self._photograph()

    def show(self, actual: Scene | None = None, expected: Scene | None = None) -> None:
        """Add `actual` to the last call's picture. `expected` is how a right one would differ."""
        if self._first_run:
            pair = self._pictures.setdefault(len(self._calls), [None, None])
            scene = pair[0] = (pair[0] or {}) | (actual or {})
            pair[1] = None if expected is None else scene | expected

    def _photograph(self) -> None:
        if self._first_run and self._camera:  # pictures are taken only when a failure is replayed
            with suppress(Exception, Halt):
                self._pictures[len(self._calls)] = [self._camera(), None]

    def _record(self, name: str, args: Any, keywords: Any, *request: Any) -> Any:
        result: Any = None
        try:
            stop = self._first_run and self._first_run._halt
            if stop and stop[0] == len(self._calls) and stop[1].details["missing"] is None:
                raise stop[1]  # the replay need not sit through the hang again
            result = self._ask(name.rpartition(".")[2], *request)
            if self._link.on_return:
                self._link.on_return(name, result)
            return result
        except (StudentError, Halt) as error:
            result = error
            raise
        finally:
            self._calls.append((name, args, keywords, result))
            self._photograph()

    def _ask(self, name: str, operation: str, *arguments: Any) -> Any:
        link, packed = self._link, io.BytesIO()
        _Writer(packed).dump(arguments)
        seconds = link.seconds / (1 if link.hangs[name] < HANGS_AT_FULL_LIMIT else 10)
        request = (self._fresh, seconds, link.patience, operation, packed.getvalue())
        self._fresh = False
        answer = link.transport(pickle.dumps(request), seconds)
        self._printed = (self._printed + str(answer["printed"]))[:2000]
        self._fields = dict(answer["fields"])
        if not answer["error"]:
            return self._decode(answer["value"])
        error = _rebuild(answer["error"])
        link.hangs[name] += error.details["hung"]
        if isinstance(error, Halt):
            self._halt = self._halt or (len(self._calls), error)
        raise error

    def _decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "set" in value:
            return frozenset(self._decode(value["set"]))
        if "dict" in value:
            return dict(self._decode(value["dict"]))
        if "tuple" not in value:
            return StandIn(self, value)
        if "id" not in value:
            return tuple(self._decode(value["tuple"]))
        record = NamedTupleStandIn(self._decode(value["tuple"]))
        record.stand_in = StandIn(self, value)
        return record

    def _steps(self) -> list[Step]:
        steps = [Step("Start", "", self._start, None)] if self._start else []
        for number, (name, args, keywords, result) in enumerate(self._calls, start=1):
            words = [*map(brief, args), *(f"{k}={brief(v)}" for k, v in (keywords or {}).items())]
            call = f"{name} = {words[0]}" if keywords is None else f"{name}({', '.join(words)})"
            if isinstance(result, StandIn):
                call, result = f"{result._name} = {call}", None
            if isinstance(result, BaseException):
                outcome = "did not finish" if isinstance(result, Halt) else f"raised {result}"
            else:
                outcome = "" if result is None else f"gave {brief(result)}"
            actual, expected = self._pictures.get(number, (self._later_starts.get(number), None))
            steps.append(Step(call, outcome, actual, expected))
        return steps if len(steps) <= 30 else [steps[0], *steps[-29:]]


class StandIn:
    """An object that stayed with the student. It equals nothing, and is neither true nor false."""

    __slots__ = ("_about", "_label", "_student")
    _about: dict[str, Any]
    _label: str
    _student: Student

    def __init__(self, student: Student, about: dict[str, Any]) -> None:
        self._student, self._about, self._label = student, about, ""

    @property
    def _name(self) -> str:
        if not self._label:
            kind = str(self._about["kind"]).lower()
            self._student._names[kind] += 1
            count = self._student._names[kind]
            self._label = kind if count == 1 else f"{kind}{count}"
        return self._label

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in self._about["has"]:  # a known method, which saves a trip
            return lambda *args, **keywords: self._invoke(name, args, keywords)
        if type(known := self._student._fields.get(self._about["id"], {}).get(name)) is int:
            return known
        value = self._student._ask(name, "get", self, name)
        return _named(value, f"{self._name}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            return object.__setattr__(self, name, value)
        self._student._record(f"{self._name}.{name}", [value], None, "set", self, name, value)
        return None

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._invoke(None, args, keywords)

    def _invoke(self, method: str | None, args: Any, keywords: Any) -> Any:
        name = f"{self._name}.{method}" if method else self._name
        return self._student._record(name, args, keywords, "call", self, method, args, keywords)

    def __bool__(self) -> bool:
        raise AssertionError(f"Expected True or False, but got {self!r}.")

    def __repr__(self) -> str:
        return str(self._about["text"])


class NamedTupleStandIn(tuple[Any, ...]):
    """Compares as the plain tuple it is, and forwards everything else."""

    stand_in: StandIn

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stand_in, name)


class _Writer(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        value = value.stand_in if type(value) is NamedTupleStandIn else value
        return value._about["id"] if type(value) is StandIn else None


def _named(value: Any, name: str) -> Any:
    if isinstance(value, StandIn):
        value._label = name
    return value


def _rebuild(raw: dict[str, Any]) -> StudentError | Halt:
    """The student's error as one of ours. Nothing about `raw` is taken on trust."""
    details: dict[str, Any] = {
        key: [str(item)[:300] for item in raw[key][:20]] for key in ("kinds", "lines", "inside")
    }
    details |= {"message": str(raw["message"])[:600], "hung": bool(raw["hung"])}
    details["missing"] = None if raw["missing"] is None else str(raw["missing"])[:100]
    kinds = details["kinds"]
    error: StudentError | Halt
    if "Exception" not in kinds or {"NotImplementedError", "MemoryError"} & set(kinds):
        error = Halt(details["message"])
    else:
        bases = (getattr(builtins, kind, None) for kind in kinds if "Unicode" not in kind)
        base = next(b for b in bases if isinstance(b, type) and issubclass(b, Exception))
        plain = base is Exception or issubclass(base, BaseExceptionGroup)
        kind = StudentError if plain else type("StudentError", (StudentError, base), {})
        error = kind(details["message"])
    error.details = details
    return error


def brief(value: Any, limit: int = 600) -> str:
    if isinstance(value, StandIn) and value._label:
        return value._label
    text = repr(value)
    if "\n" in text:  # a whole board, which the picture shows better
        return type(value).__name__.lower()
    return text if len(text) <= limit else text[: limit - 1] + "…"
