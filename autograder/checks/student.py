"""The `student` fixture: reach the student's code, and keep a record of each call."""

import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autograder.errors import KitError
from gamelib.guard import MOST_PRINTED, PATIENCE

from .arguments import Lender, refill
from .model_values import ModelValues
from .protocol import Call, Failure, Findings, Operation, Reply, read_findings
from .results import Exhibit, Scene, Step
from .standins import StandIn, is_opaque, key_of, new_stand_in
from .student_errors import Halt, StudentError, as_error, error_class
from .tables import as_table, exhibit
from .values import MUTABLE, decode_value

MOST_ITEMS = 20_000  # taken one by one from the student's iterators, in one check
MOST_CAPTURED = 1_000_000  # characters printed by one call, for a check that asks for them


@dataclass
class Link:
    """The way to one student's code. It lasts from check to check."""

    transport: Callable[[Call], Reply]
    seconds: float
    patience: float | None = PATIENCE
    arrays: bool = True
    folder: str = ""  # this process's working folder, before the checks changed to theirs
    hangs: Counter[str] = field(default_factory=Counter)
    objects: dict[str, "Forwarder"] = field(default_factory=dict)  # found by name, this question
    shared: dict[object, Any] = field(default_factory=dict)  # by this question's checks
    student: "Student | None" = None  # of the check that is running
    on_return: Callable[[str, Any], object] | None = None  # is told each call's name and result

    def examine(self, wanted: Iterable[str]) -> Findings:
        call = Call(
            Operation.EXAMINE, " ".join(wanted), self.seconds, self.patience, False, False, 0
        )
        try:
            findings: Findings = read_findings(self.transport(call).value)
        except (TypeError, ValueError):  # it could not be done, so there is nothing to add
            return Findings([], {})
        return findings

    def finish(self) -> None:
        """End a question, and leave the student's process as the checks found it."""
        self.transport(Call(Operation.FINISH, "", self.seconds, self.patience, False, False, 0))
        self.hangs.clear()
        self.objects.clear()
        self.shared.clear()


class RecordedCall(NamedTuple):
    name: str
    words: Callable[[], str]  # made only if the check fails
    result: Any
    given: list[Any]  # its arguments


class Student:
    """The `student` fixture. `student.NAME` is whatever the student defined as NAME.

    Data comes back as a copy, and any other object as a stand-in that forwards to it.
    """

    def __init__(self, link: Link, first_run: "Student | None" = None) -> None:
        self._link, self._first_run = link, first_run
        self._echo = False  # whether to print what the student's code does, for capsys
        self._forget_calls()
        self._notes: list[str] = []
        self._shows_its_case = False  # though the check is hidden
        self._model: tuple[ModelValues, str, Iterator[int]] | None = None  # with the check's id
        self._found: list[Any] = []  # each name's value, as it was asked for
        self._compared_after: int | None = None  # so many calls, with the model answer
        self._plot: Callable[[], list[Exhibit]] = list  # the last that was drawn
        self._gave_none = ""  # the name of the last call, if it did
        self._labels: list[tuple[Any, str]] = []  # for collections of stand-ins
        self._halt: tuple[int, Halt] | None = None
        self._fresh, self._took_its_word = True, False
        self._fields: dict[str, dict[str, int]] = {}  # true until the next request
        self._lender = Lender(key_of)
        self._stand_ins: dict[str, StandIn] = {}
        link.student = self

    def _forget_calls(self) -> None:
        self._calls: list[RecordedCall] = []
        self._pictures: dict[int, list[Scene | None]] = {}
        self._start: Scene | None = None
        self._later_starts: dict[int, Scene] = {}  # by the number of the call that follows
        self._camera: Callable[[], Scene] | None = None
        self._names: Counter[str] = Counter()
        self._printed, self._items = "", 0

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> Any:
        """For a name that one of the methods below would hide, or that starts with `_`."""
        if known := self._link.objects.get(name):
            self._found.append(self._stand_ins.setdefault(known.found_key, known.own))
            return self._found[-1]
        self._found.append(value := _named(self._ask(name, Operation.FIND, name), name))
        if is_opaque(value):
            self._link.objects[name] = value._forwarder_
            value._forwarder_.found_as = name
        return value

    def once(self, work: Callable[["Student"], Any]) -> Any:
        """`work(student)`, done only once for all of a question's checks."""
        if work not in self._link.shared:
            self._link.shared[work] = work(self)
        return self._link.shared[work]

    def run(self, source: Callable[..., Any] | str, *args: Any, **keywords: Any) -> Any:
        """Call a function, or the lambda in a string, beside the student's code, unrecorded."""
        name = source if isinstance(source, str) else getattr(source, "__qualname__", "")
        return self._ask(name, Operation.RUN, source, args, *keywords.items())

    def tell_student(self, words: str) -> None:
        """Show a line with this question, however the check ends, and even if it is hidden."""
        self._notes.append(words)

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
            camera, self._camera, count = self._camera, None, len(self._calls)
            with suppress(Exception, Halt):
                self._pictures[count] = [camera(), None]
            self._camera = camera
            del self._calls[count:]

    def _close(self) -> None:
        self._lender.undo()
        self._link.student = None

    def _record(self, name: str, words: Callable[[], str], given: list[Any], *request: Any) -> Any:
        result: Any = None
        try:
            stop = self._first_run and self._first_run._halt
            if stop and stop[0] == len(self._calls) and stop[1].failure.missing is None:
                raise stop[1]  # the replay need not sit through the hang again
            result = self._ask(name.rpartition(".")[2], *request)
            if self._link.on_return:
                self._link.on_return(name, result)
            return result
        except (StudentError, Halt) as error:
            result = error
            raise
        finally:
            self._calls.append(RecordedCall(name.rpartition(".")[2], words, result, given))
            self._photograph()

    def _ask(self, name: str, operation: Operation, *arguments: Any) -> Any:
        link = self._link
        try:
            packed = self._lender.pack(arguments)
        except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
            raise KitError(f"An argument cannot be sent to the student's code: {error}") from error
        seconds = link.seconds
        most = MOST_CAPTURED if self._echo else MOST_PRINTED
        call = Call(operation, packed, seconds, link.patience, self._fresh, link.arrays, most)
        self._fresh = False
        reply = link.transport(call)
        if reply.printed:
            self._printed = (self._printed + reply.printed)[:MOST_PRINTED]
            sys.stdout.write(reply.printed * self._echo)
        try:
            value = self._take_in(reply)
        except (StudentError, KitError):
            raise
        except Exception as error:
            raise KitError(f"The result of {name} could not be read: {error!r}") from error
        if not reply.error:
            self._gave_none = name if operation is Operation.CALL and value is None else ""
            return value
        link.hangs[name] += reply.error.hung
        raise self._raised(reply.error)

    def _raised(self, failure: Failure) -> BaseException:
        if failure.ours:
            return KitError(f"The check's own code failed beside the student's: {failure.message}")
        error = as_error(failure)
        if isinstance(error, Halt):
            self._halt = self._halt or (len(self._calls), error)
        return error

    def _take_in(self, reply: Reply) -> Any:
        lent = self._lender.lent
        changed = {
            key: decode_value(new, lent, self._stand_in, {}) for key, new in reply.changed.items()
        }
        for key in changed.keys() - lent.keys():
            new = changed.pop(key)
            if key in self._stand_ins:
                refill(self._stand_ins[key], new)
        self._lender.take_back(changed, reply.kept)
        value = decode_value(reply.value, lent, self._stand_in, {})
        self._fields = reply.fields
        return value

    def _stand_in(
        self, key: str, kind: str, text: str, methods: list[str], base: str = "", held: Any = None
    ) -> Any:
        if not kind:  # the class of an error, for pytest.raises
            return error_class(tuple(methods[:20]))
        if (known := self._stand_ins.get(key)) is None:
            forwarder = Forwarder(self._link, key, kind[:100], text[:200], frozenset(methods))
            forwarder.own = self._stand_ins[key] = new_stand_in(forwarder, base, held)
            return forwarder.own
        if isinstance(known, MUTABLE):
            refill(known, held)
        return known

    def _inputs(self) -> list[Exhibit]:
        """The tables in the last call. Closing has put them back as they were given."""
        given = self._calls[-1].given if self._calls else []
        return [exhibit("Input", table) for table in filter(None, map(as_table, given))]

    def _steps(self) -> list[Step]:
        steps = [Step("", "", self._start, None)] if self._start else []
        for number, (_, words, result, _) in enumerate(self._calls, start=1):
            call = words()
            if is_opaque(result):
                call, result = f"{result._forwarder_.name(self)} = {call}", None
            raised = ""
            if isinstance(result, StudentError):
                outcome, raised = f"raised {result.failure.message}", result.failure.kinds[0]
            elif isinstance(result, BaseException):
                outcome = "did not finish"
            else:
                outcome = "" if result is None else f"gave {brief(result)}"
            actual, expected = self._pictures.get(number, (self._later_starts.get(number), None))
            steps.append(Step(call, outcome, actual, expected, raised))
        return steps if len(steps) <= 30 else [steps[0], *steps[-29:]]


class Forwarder:
    """How one stand-in gets to its object, through whichever check is running."""

    def __init__(self, link: Link, key: str, kind: str, text: str, methods: frozenset[str]) -> None:
        self._link, self.found_key, self.kind, self._text = link, key, kind, text
        self.methods, self._given = methods, bool(text)
        self.label = self.found_as = ""
        self.own: Any = None

    @property
    def key(self) -> str:
        return self.found_as or self.found_key  # a name still finds it after a crash

    @property
    def _student(self) -> Student:
        if self._link.student is None:
            raise AttributeError("the check is over")
        return self._link.student

    def name(self, student: Student) -> str:
        if not self.label:
            kind = self.kind.lower()
            student._names[kind] += 1
            self.label = kind if student._names[kind] == 1 else f"{kind}{student._names[kind]}"
        return self.label

    def get(self, name: str) -> Any:
        student = self._student
        if (known := student._fields.get(self.found_key, {}).get(name)) is not None:
            return known
        value = student._ask(name, Operation.GET, self.own, name)
        if type(value) is list and any(isinstance(item, StandIn) for item in value):
            student._labels.append((value, f"{self.name(student)}.{name}"))
        return _named(value, f"{self.name(student)}.{name}")

    def call(self, method: str | None, args: Any, keywords: Any) -> Any:
        student = self._student
        name = f"{self.name(student)}.{method}" if method else self.name(student)

        def words() -> str:
            labels = {id(value): label for value, label in student._labels}
            given = [labels.get(id(value)) or brief(value) for value in args]
            given += [f"{key}={brief(value)}" for key, value in keywords.items()]
            return f"{name}({', '.join(given)})"

        return student._record(
            name,
            words,
            [*args, *keywords.values()],
            Operation.CALL,
            self.own,
            method,
            args,
            *keywords.items(),
        )

    def apply(self, function: Callable[..., Any], *args: Any, shown: str = "") -> Any:
        """Use an operator. It is recorded if there is a way for it to be `shown`."""
        student, name = self._student, f"{self.kind} {function.__name__}"
        student._items += function is next
        if student._items > MOST_ITEMS:
            message = f"It gave over {MOST_ITEMS:,} items. Does it ever end?"
            raise student._raised(Failure.halted(message, hung=True))
        if not shown:
            return student._ask(name, Operation.RUN, function, args)
        self.name(student)

        def words() -> str:
            return shown.format(*map(brief, args), all=", ".join(map(brief, args)))

        return student._record(name, words, [], Operation.RUN, function, args)

    def text(self) -> str | None:
        """The object's own repr. A report may ask for it, so a broken one must cost nothing."""
        if (student := self._link.student) and "__repr__" in self.methods and not self._given:
            halt = student._halt
            with suppress(StudentError, Halt):
                self._text = str(self.apply(repr, self.own))
            student._halt = halt
        return self._text or None

    def takes_its_word(self) -> None:
        self._student._took_its_word = True


def _named(value: Any, name: str) -> Any:
    if is_opaque(value):
        value._forwarder_.label = value._forwarder_.label or name
    return value


def brief(value: Any, limit: int = 600, by_name: bool = True) -> str:
    if by_name and is_opaque(value) and value._forwarder_.label:
        return str(value._forwarder_.label)
    text = repr(value)
    if "\n" in text:  # a whole board or table, which a picture or the check's own words show better
        return type(value).__name__.lower().replace("ndarray", "array")
    return text if len(text) <= limit else text[: limit - 1] + "…"
