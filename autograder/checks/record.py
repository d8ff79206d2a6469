"""What a check did with the student's code, call by call, with the pictures for its replay."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from .protocol import Failure, Operation
from .results import Exhibit, Scene, Step
from .showing import as_it_is, brief
from .standins import Over, is_opaque, is_twin
from .tables import as_table, exhibit

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//"}
_SYMBOLS |= {"mod": "%", "pow": "**", "and": "&", "or": "|", "xor": "^"}
_SYMBOLS |= {"lshift": "<<", "rshift": ">>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_FUNCTIONS = "len abs round str format int float complex bytes divmod reversed floor ceil trunc"
BINARY = {  # how each operator of two operands is written
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _SYMBOLS.items()},
    **{f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in _SYMBOLS.items()},
    **{f"__i{name}__": f"{{0}} {sign}= {{1}}" for name, sign in _SYMBOLS.items()},
}
_WRITTEN = {
    **BINARY,
    **{f"__{name}__": f"{name}({{all}})" for name in _FUNCTIONS.split()},
    "__neg__": "-{0}",
    "__getitem__": "{0}[{1}]",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
}
_ASSIGNMENTS = {Operation.SET: "{0}.NAME = {1}", Operation.DELETE: "del {0}.NAME"}


class RecordedCall(NamedTuple):
    name: str
    form: str  # how an operator is written. With none, this is a call of `name`
    given: list[Any]
    keywords: dict[str, Any]
    result: Any = None
    failure: Failure | None = None
    finished: bool = True

    def words(self, show: Callable[[Any], str]) -> str:
        given = list(map(show, self.given))
        if self.form:
            return self.form.format(*given, all=", ".join(given))
        given += [f"{key}={show(value)}" for key, value in self.keywords.items()]
        return f"{self.name}({', '.join(given)})"


class CallRecord:
    """Pictures are taken only if it `is_replay`, so a check that passes pays nothing for them."""

    def __init__(self, is_replay: bool) -> None:
        self.is_replay = is_replay
        self.labels: dict[int, tuple[Any, str]] = {}  # by id, with the value that keeps that id
        self.clear()

    def clear(self) -> None:
        self.calls: list[RecordedCall] = []
        self.printed = ""
        self._kinds: Counter[str] = Counter()
        self._pictures: dict[int, list[Scene | None]] = {}
        self._start: Scene | None = None
        self._later_starts: dict[int, Scene] = {}  # by the number of the call that follows
        self._camera: Callable[[], Scene] | None = None

    def label(self, value: Any, name: str) -> None:
        self.labels.setdefault(id(value), (value, name))

    def label_of(self, value: Any) -> str:
        return self.labels.get(id(value), (None, ""))[1]

    def name_of(self, stand_in: Any) -> str:
        """Such as `game`, and then `game2`."""
        if id(stand_in) not in self.labels:
            kind = stand_in.__name__ if is_twin(stand_in) else type(stand_in).__name__.lower()
            self._kinds[kind] += 1
            self.label(stand_in, kind if self._kinds[kind] == 1 else f"{kind}{self._kinds[kind]}")
        return self.label_of(stand_in)

    def entry(
        self, operation: Operation, name: str, values: tuple[Any, ...], keywords: dict[str, Any]
    ) -> RecordedCall | None:
        """For what is about to be asked, if a student would want to see that."""
        if operation is Operation.METHOD:
            values = values[1:]
        if operation is Operation.CALL or (operation is Operation.METHOD and name == "__call__"):
            name, form, given = self.name_of(values[0]), "", values[1:]
        elif operation is Operation.METHOD and not name.startswith("__"):
            name, form, given = f"{self.name_of(values[0])}.{name}", "", values[1:]
        elif operation is Operation.METHOD and name in _WRITTEN:
            name, form, given = f"{self.name_of(values[0])}.{name}", _WRITTEN[name], values
        elif operation in _ASSIGNMENTS and name.isidentifier():
            self.name_of(values[0])
            form, given = _ASSIGNMENTS[operation].replace("NAME", name), values
        else:
            return None
        kept = [value if id(value) in self.labels else as_it_is(value) for value in given]
        return RecordedCall(name, form, kept, as_it_is(keywords) if keywords else {})

    def add(self, call: RecordedCall) -> None:
        self.calls.append(call)
        self._photograph()

    def start(self, scene: Scene) -> None:
        if self._start and self.is_replay:
            self._later_starts[len(self.calls) + 1] = _still(scene)
        self._start = self._start or _still(scene)

    def watch(self, camera: Callable[[], Scene]) -> None:
        self._camera = camera
        self._photograph()

    def show(self, actual: Scene | None, expected: Scene | None) -> None:
        if self.is_replay:
            pair = self._pictures.setdefault(len(self.calls), [None, None])
            scene = pair[0] = (pair[0] or {}) | _still(actual or {})
            pair[1] = None if expected is None else scene | _still(expected)

    def _photograph(self) -> None:
        if self.is_replay and self._camera:
            camera, self._camera, count = self._camera, None, len(self.calls)
            with suppress(Exception, Over):
                self._pictures[count] = [_still(camera()), None]
            self._camera = camera
            del self.calls[count:]

    def inputs(self) -> list[Exhibit]:
        """The tables in the last call, as they were given."""
        given = [*self.calls[-1].given, *self.calls[-1].keywords.values()] if self.calls else []
        tables = (as_table(value) for value in given if not is_opaque(value))
        return [exhibit("Input", table) for table in filter(None, tables)]

    def steps(self) -> list[Step]:
        steps = [Step("", "", self._start, None)] if self._start else []
        numbered = list(enumerate(self.calls, start=1))
        if len(steps) + len(numbered) > 30:
            numbered = numbered[: 1 - len(steps)] + numbered[-29:]
        for number, call in numbered:
            words, outcome, raised = call.words(lambda it: self.label_of(it) or brief(it)), "", ""
            if not call.finished:
                outcome = "did not finish"
            elif call.failure:
                raised = call.failure.kinds[0]
                outcome = f"raised {raised if raised == 'SystemExit' else call.failure.message}"
            elif is_opaque(call.result):
                words = f"{self.name_of(call.result)} = {words}"
            elif call.result is not None:
                outcome = f"gave {brief(call.result)}"
            actual, expected = self._pictures.get(number, (self._later_starts.get(number), None))
            steps.append(Step(words, outcome, actual, expected, raised))
        return steps


def _still(scene: Scene) -> Scene:
    """A scene outlives the student's process."""
    still: Scene = as_it_is(scene, lambda stand_in: brief(stand_in, by_name=False))
    return still
