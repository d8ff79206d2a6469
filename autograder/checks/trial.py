"""One run of one check: its conversation with the student's code."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from threading import RLock
from typing import Any

from autograder.errors import KitError
from gamelib.guard import MOST_PRINTED

from .checkpoint import Checkpoint
from .link import Link
from .model_values import ModelValues
from .operations import prepare
from .protocol import OVER, RAISED, Call, Failure, Operation, Reply, Request, Start, plain_request
from .record import BINARY, CallRecord, RecordedCall
from .results import Exhibit
from .showing import as_it_is
from .standins import Method, Over, Refusal, facts_of, is_opaque, is_stand_in, is_twin
from .surroundings import Surroundings
from .values import TooLarge

MOST_CAPTURED = 10_000_000  # characters printed in one call, for a check that asks for them
MOST_ITEMS = 20_000  # taken one by one from the student's iterators, in one check
MOST_CROSSINGS = 200_000  # in one check, which may be following a circle of their objects
_ON_ITS_WORD = frozenset({*BINARY, "__eq__", "__ne__", "__contains__"})
_CHANGES = (Operation.SET, Operation.DELETE, Operation.BIND)


class Halt(Over):
    """The student's code hung or crashed. No check can expect that, or go on after it."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Trial:
    """`first_run` is the trial that this one replays, for its pictures."""

    def __init__(
        self, link: Link, around: Surroundings | None = None, first_run: "Trial | None" = None
    ) -> None:
        self.link, self.first_run = link, first_run
        self.record = CallRecord(is_replay=first_run is not None)
        self.notes: list[str] = []
        self.shows_its_case = False  # though the check is hidden
        self.halt: Halt | None = None
        self.halted_at = -1  # the number of calls before that
        self.fault: KitError | None = None  # so there is no verdict, even if the check went on
        self.blank: Failure | None = None  # the first function that was called, and is not written
        self.gave_none = ""  # the name of the last call, if it did
        self.took_its_word = False
        self.plot: Callable[[], list[Exhibit]] = list  # the last that was drawn
        self.model: tuple[ModelValues, str, Iterator[int]] | None = None  # with the check's id
        self.compared_after: int | None = None  # so many calls, with the model answer
        self.found: list[Any] = []  # each name's value, as it was asked for
        self.lent = Checkpoint()  # what the student's code has changed
        self._failures: dict[int, tuple[BaseException, Failure]] = {}
        self._fields: dict[str, dict[str, int]] = {}  # true until the next crossing
        self._has_patched, self._items, self._is_paused = False, 0, False
        self._crossings = self._depth = 0  # the second counts the calls that wait for the check
        self._turn = RLock()  # a check's threads ask one at a time
        self._has_spoilt = False
        self._printed: list[str] = []
        self.around = around or Surroundings()
        link.begin(self)

    def close(self) -> None:
        """An argument may be a constant of the suite, which the next check and student need."""
        self.around.close()
        self.lent.restore()
        self.link.trial = None
        if self._has_spoilt:
            self.link.start_afresh()

    def failure_of(self, error: BaseException | None) -> Failure | None:
        """How the student's code went wrong, if it raised this."""
        if isinstance(error, Halt):
            return error.failure
        return self._failures[id(error)][1] if id(error) in self._failures else None

    def label_of(self, value: Any) -> str:
        return self.record.label_of(value)

    def go_on(self) -> None:
        """After a halt that decides nothing."""
        self.halt, self.halted_at = None, -1

    def find(self, name: str) -> Any:
        known = self.link.found
        value = known[name] if name in known else self.ask(Operation.FIND, name)
        if is_opaque(value):
            self.record.label(value, name)
            if callable(value) and not self._has_patched:
                known[name] = value
        self.found.append(value)
        return value

    def attribute(self, owner: Any, name: str) -> Any:
        if name == "__signature__" and is_twin(owner):
            with suppress(TypeError, ValueError):
                return self.ask(Operation.SIGNATURE, "", owner)
        fields = None if self.halt else self._fields.get(str(self.link.end.key_of(owner)))
        if fields is not None and type(fields.get(name)) is int:
            return fields[name]
        if fields is not None and name in facts_of(owner).methods and not self._has_patched:
            return Method(owner, name)
        value = self.ask(Operation.GET, name, owner)
        if is_opaque(value) or (type(value) is list and any(map(is_opaque, value))):
            self.record.label(value, f"{self.record.name_of(owner)}.{name}")
        return value

    def ask(self, operation: Operation, name: str, /, *values: Any, **keywords: Any) -> Any:
        """Have the student's process do this. Give its result, or raise what it raised."""
        with self._turn:
            return self._ask(operation, name, values, keywords)

    def _ask(
        self, operation: Operation, name: str, values: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        if stop := self.halt or self.fault:
            raise stop
        was_running = self._pause()
        entry, result, raised = None, None, False
        try:
            if was_running:
                entry = self.record.entry(operation, name, values, keywords)
            self._take_note(operation, name, values, entry)
            result, raised = self._converse(operation, name, values, keywords)
        except Halt as halt:
            self._halt(halt)
            entry = entry and entry._replace(finished=False)
            raise
        except KitError as fault:
            self.fault = self.fault or fault
            raise
        finally:
            if entry and not self.around.answering:
                entry = self._complete(entry, result, raised)
            if was_running:
                self._resume()
            if entry and not self.around.answering:
                self.record.add(entry)
        if raised:
            raise result
        return result

    def _take_note(
        self, operation: Operation, name: str, values: tuple[Any, ...], entry: RecordedCall | None
    ) -> None:
        first = self.first_run
        if entry and first and first.halt and first.halted_at == len(self.record.calls):
            raise first.halt  # the replay need not sit through the hang again
        if operation in _CHANGES:
            self._has_patched = True
            self.link.found.clear()
        if operation is Operation.METHOD and name in _ON_ITS_WORD:
            self.took_its_word |= not is_stand_in(values[2])
        self._items, self._crossings = self._items + (name == "__next__"), self._crossings + 1
        if self._crossings > MOST_CROSSINGS:
            raise Halt(Failure.halted("The check never came to the end of its result.", True))
        if self._items > MOST_ITEMS:
            most = f"It gave over {MOST_ITEMS:,} items, the most that a check can take one by one."
            raise Halt(Failure.halted(f"{most} Does it ever end?", True))

    def _complete(self, entry: RecordedCall, result: Any, raised: bool) -> RecordedCall:
        name = entry.name.rpartition(".")[2]
        if raised:
            return entry._replace(failure=self.failure_of(result))
        self.gave_none = name if result is None and entry.finished and not entry.form else ""
        if self.link.on_return and entry.finished:
            self.link.on_return(name, result)
        return entry._replace(result=as_it_is(result))

    def _halt(self, halt: Halt) -> None:
        if not self.halt:
            self.halt, self.halted_at = halt, len(self.record.calls)
            self._fields = {}
            self.link.start_afresh()

    def _pause(self) -> bool:
        """Opening a parcel may ask for a hash, so this can be called while it is paused."""
        was_running, self._is_paused = not self._is_paused, True
        if was_running:
            self.around.pause()
        return was_running

    def _resume(self) -> None:
        printed, self._is_paused = self._printed, False
        self._printed = []
        self.around.resume(printed)

    def _converse(
        self, operation: Operation, name: str, values: Iterable[Any], keywords: dict[str, Any]
    ) -> tuple[Any, bool]:
        self.link.end.sends_code = operation in (Operation.RUN, Operation.PLAY)
        reply = self.link.transport(self._call(operation, name, values, keywords), self._answer)
        if stop := self.halt or self.fault:
            raise stop
        (result,), _ = self._open(reply)
        assert reply.request
        raised = reply.request.name == RAISED
        if raised and not issubclass(type(result), BaseException):
            raise Refusal("The student's process raised something that is no error.")
        if raised and reply.error:
            self._failures.setdefault(id(result), (result, reply.error.trimmed()))
        elif reply.error:
            self.blank = self.blank or reply.error.trimmed()
        return result, raised

    def _call(
        self, operation: Operation, name: str, values: Iterable[Any], keywords: dict[str, Any]
    ) -> Call:
        link = self.link
        news, more = self.around.news()
        try:
            parcel = link.end.pack([*values, *keywords.values(), *more])
        except (TooLarge, RecursionError) as error:
            raise Refusal(f"It cannot go to the student's code. {error}") from None
        finally:
            link.end.sends_code = False
        start = Start.INSIDE if self._depth else link.next_start()
        most = MOST_CAPTURED if self.around.is_capturing else MOST_PRINTED
        request = Request(operation, name, list(keywords), parcel, news)
        return Call(request, link.seconds, link.patience, start, most)

    def _open(self, reply: Reply) -> tuple[list[Any], dict[str, Any]]:
        self._fields, self._printed = {}, reply.printed
        self.record.printed = (self.record.printed + "".join(reply.printed))[:MOST_PRINTED]
        self._has_spoilt |= reply.spoilt
        if reply.rebound:
            self.link.found.clear()
        if (request := reply.request) is None:
            failure = (reply.error or Failure.halted("It gave no answer.", False)).trimmed()
            raise Refusal(failure.message) if reply.error and reply.error.ours else Halt(failure)
        try:
            self.link.end.on_change = self.lent.save
            values = self.link.end.unpack(request.parcel)
            count = len(values) - request.surroundings["extra"]
            self.around.take(request.surroundings, values[count:])
            plain = count - len(request.keywords)
            keywords = dict(zip(request.keywords, values[plain:count], strict=True))
        except KitError:
            raise
        except Exception as error:
            raise Refusal(f"A result could not be read: {error!r}") from error
        self._fields = reply.fields
        return values[:plain], keywords

    def _answer(self, reply: Reply) -> Call:
        """The student's code has asked something of an object that the check lent it."""
        assert reply.request
        self._depth += 1
        try:
            if not (self.halt or self.fault):
                answer = self._obey(reply.request, *self._open(reply))
            if not (self.halt or self.fault):
                return self._call(Operation.ANSWER, *answer, {})
        except KitError as fault:
            self.fault = self.fault or fault
        finally:
            self._depth -= 1
        over = plain_request(Operation.ANSWER, name=OVER)
        return Call(over, self.link.seconds, self.link.patience, Start.INSIDE, 0)

    def _obey(
        self, request: Request, values: list[Any], keywords: dict[str, Any]
    ) -> tuple[str, list[Any]]:
        """The name and the value of the answer."""
        end, name = self.link.end, request.name
        if not end.allows(request.operation, name, values):
            return RAISED, [AttributeError(f"this object has no attribute {name!r}", name=name)]
        if request.operation is Operation.METHOD:
            values[0] = type(values[1])
        function, arguments = prepare(end, request.operation, name, values)
        self.around.answering += 1
        try:
            self._resume()
            return "", [function(*arguments, **keywords)]
        except BaseException as error:
            return RAISED, [error]
        finally:
            self._pause()
            self.around.answering -= 1
