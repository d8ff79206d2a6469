"""In the student's process: do what a check asks, and call the check back when their code does."""

import gc
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from operator import is_not
from types import FunctionType, MethodType
from typing import Any

from autograder.checks.calls import chance
from autograder.checks.calls.borrowing import Borrower
from autograder.checks.calls.channel import Channel
from autograder.checks.calls.checkpoint import Checkpoint
from autograder.checks.calls.import_time import excuse_imports
from autograder.checks.calls.lending import CHECK_FILE, OF_A_CLASS, READABLE
from autograder.checks.calls.operations import prepare
from autograder.checks.calls.patches import CONSOLE, install, present
from autograder.checks.calls.protocol import (
    MODULE,
    OVER,
    RAISED,
    Call,
    Failure,
    Namespace,
    Operation,
    Reply,
    Request,
    Start,
)
from autograder.checks.calls.shared_files import SharedFiles
from autograder.checks.calls.standins import Over, Refusal, is_stand_in, is_twin
from autograder.checks.calls.surroundings import StudentsSurroundings
from autograder.checks.calls.values import TooLarge
from gamelib.guard import MOST_PRINTED, NoKeyboard, OutOfTime, attempt, describe
from gamelib.timelimit import is_ctrl_c, uninterrupted

from .direct import Direct, observe
from .failures import Unwritten, explain
from .fair_limit import attempt_fairly
from .false_equality import claims_to_equal_everything
from .findings import examine
from .methods import is_unwritten
from .sources import source_lines
from .swallowed import Watcher

CallBack = Callable[[Reply], Call]  # send the check a request, and give its answer

_STOPS = (OutOfTime, MemoryError, NoKeyboard, TooLarge, Over, Refusal)  # no check can expect one


class Stop(Over):
    """The check fails, for this reason."""


class CallServer:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self.on_error: Callable[[BaseException], object] = lambda error: None
        self._call_back: CallBack | None = None  # during a call
        self._turn = threading.RLock()  # the student's threads call back one at a time
        self._around: StudentsSurroundings | None = None  # during a check
        self._question: ExitStack | None = None  # undoes what was done for its checks
        self._watcher: Watcher | None = None
        self._forget_the_question()
        excuse_imports()

    def _forget_the_question(self) -> None:
        self._end, self._checkpoint = Borrower(self), Checkpoint(clears_caches=True)
        self._found: Namespace = {}

    def serve_over(self, channel: Channel, call: Call) -> Reply:
        """For a check in another process."""

        def call_back(reply: Reply) -> Call:
            channel.send(reply)
            while isinstance(message := channel.receive(), Call):
                if message.operation is Operation.ANSWER:
                    return message
                channel.send(self.serve(message, call_back))
            raise ConnectionError("that was no call")

        return self.serve(call, call_back)

    def serve(self, call: Call, call_back: CallBack) -> Reply:
        operation = call.request.operation
        if operation is Operation.FINISH:
            return self._finish()
        if operation is Operation.FILES:
            return _only(self._files_other_than(call.request.parcel.values))
        if operation is Operation.WATCH:
            return _only(self._watch(bool(call.request.name)))
        if call.start is Start.INSIDE:  # unless the process that was waiting has since crashed
            return self._attempt(call) if self._call_back else _only(None)
        if call.start is not Start.NOTHING:
            self._begin_check(call.start)
        if operation is Operation.EXAMINE:
            look = partial(examine, self.namespace, call.request.parcel.values)
            return _only(attempt(look, call.seconds, call.patience).value)
        assert self._around
        self._call_back = call_back
        try:
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                self._around.begin(call.most_printed, warned)
                return self._attempt(call)
        finally:
            self._call_back = None

    def _watch(self, begin: bool) -> Failure | None:
        watcher, self._watcher = self._watcher, Watcher(self.namespace) if begin else None
        error = attempt(watcher.first_hidden).value if watcher else None
        return None if error is None else explain(error, self.namespace)

    def _attempt(self, call: Call) -> Reply:
        assert self._around
        perform, room = partial(self._perform, call), call.operation is not Operation.PLAY
        console = present(CONSOLE)
        reply, stop, _ = attempt_fairly(perform, call.seconds, call.patience, room=room)
        if self._around.pause():  # the stop cut the tidying short
            install(console)
        if not stop and call.most_printed > MOST_PRINTED and self._around.has_lost_output:
            stop = Stop(f"It printed over {call.most_printed:,} characters.")
        return self._stopped(stop) if stop else reply

    def _begin_question(self) -> ExitStack:
        undo = ExitStack()
        undo.callback(chance.put_aside())
        gc.freeze()  # sweeping a large notebook's objects would take a call's time
        undo.callback(gc.unfreeze)
        if "open" in self.namespace and not self._is_theirs("open"):
            # IPython's own would hide a check's patch.
            undo.callback(self.namespace.update, open=self.namespace.pop("open"))
        return undo

    def _begin_check(self, start: Start) -> None:
        """Each check starts alike, so a mark depends neither on luck nor on another check."""
        self._question = self._question or self._begin_question()
        self._end_check()
        if start is Start.AFRESH:
            self._end, self._found = Borrower(self), {}
        self._checkpoint.save_names(self.namespace)
        chance.seed_everything()
        self._around = StudentsSurroundings()

    def _end_check(self) -> None:
        self._end.forget_copies()
        self._checkpoint.restore()
        if self._around:
            self._around.close()
            self._around = None

    def _finish(self) -> Reply:
        self._end_check()
        self._forget_the_question()
        if self._question:
            self._question.close()
            self._question = None
        return _only(None)

    @staticmethod
    def _files_other_than(known: list[str]) -> dict[str, str | None]:
        files = SharedFiles(".")
        return files.read_all(sorted(set(files.names()) - set(known)))

    def _perform(self, call: Call) -> Reply:
        assert self._around
        request, result, error, blank = call.request, None, None, None
        values, keywords = self._open(request)
        try:
            function, arguments = self._prepare(request.operation, request.name, values)
            blank = _blank(function)
            if self._watcher:
                function = partial(self._watcher.watch, function)
            try:
                self._around.resume()
                result = function(*arguments, **keywords)
            finally:
                self._around.pause()
        except _STOPS:
            raise
        except BaseException as raised:
            if is_ctrl_c(raised):
                raise
            error = raised
        return self._answer(request, values, result, error, blank)

    def _answer(
        self,
        request: Request,
        values: list[Any],
        result: Any,
        error: BaseException | None,
        blank: Unwritten | None,
    ) -> Reply:
        failure = None
        if error is not None:
            self.on_error(error)
            result = error
        if blank or (error is not None and not _is_a_probe(request)):
            failure = explain(blank or error or Exception(), self.namespace)
        if type(error) is Unwritten:
            message = f"module {MODULE!r} has no attribute {request.name!r}"
            result = AttributeError(message, name=request.name)
        elif request.name == "__module__" and result == self.namespace.get("__name__"):
            result = MODULE
        reply = self._reply(Operation.ANSWER, "" if error is None else RAISED, [result], {})
        fields = {}
        for each in (result, *values[:2]):
            found = self._simple_fields(each) if self._end.has_lent(each) else None
            if found is not None:
                fields[str(self._end.key_of(each))] = found
        return reply._replace(error=failure, fields=fields)

    def _stopped(self, error: BaseException) -> Reply:
        self.on_error(error)
        failure = explain(error, self.namespace)
        if isinstance(error, Refusal | Stop | TooLarge):
            failure = Failure.halted(str(error), False)._replace(ours=isinstance(error, Refusal))
        return Reply(None, None, failure, self._printed(), {}, True)

    def _printed(self) -> list[str]:
        return [stream.take() for stream in self._around.streams] if self._around else []

    def _open(self, request: Request) -> tuple[list[Any], dict[str, Any]]:
        assert self._around
        try:
            values, keywords, more = request.sort_out(self._end.unpack(request.parcel))
            self._around.take(request.surroundings, more)
        except _STOPS:
            raise
        except Exception as error:
            raise Refusal(f"It cannot reach the student's code. {describe(error)}") from None
        return values, keywords

    def _reply(
        self, operation: Operation, name: str, values: list[Any], keywords: dict[str, Any]
    ) -> Reply:
        assert self._around
        news, more = self._around.news()
        try:
            parcel = self._end.pack([*values, *keywords.values(), *more])
        except _STOPS:
            raise
        except Exception as error:
            raise Refusal(f"A result cannot reach the check. {describe(error)}") from None
        request = Request(operation, name, parcel, len(values), list(keywords), news)
        rebound = any(map(is_not, map(self.namespace.get, self._found), self._found.values()))
        if rebound:
            self._found.clear()
        return Reply(None, request, None, self._printed(), {}, rebound, self._checkpoint.is_partial)

    def _prepare(
        self, operation: Operation, name: str, values: list[Any]
    ) -> tuple[Callable[..., Any], list[Any]]:
        match operation:
            case Operation.FIND:
                return _same, [self[name]]
            case Operation.BIND:
                return self._bind, [name, *values]
            case Operation.NAMES:
                return _same, [[each for each in self.namespace if self._is_theirs(each)]]
            case Operation.SOURCE:
                return _same, [source_lines(values[0])]
            case Operation.RUN if type(values[0]) is str:
                return eval(compile(values[0], CHECK_FILE, "eval"), {}), values[1:]
            case Operation.RUN:
                return values[0], values[1:]
            case Operation.PLAY:
                return observe, [Direct(self), *values]
            case Operation.SET | Operation.DELETE:
                self._checkpoint.save_attributes(values[0])
            case Operation.METHOD if name in ("__eq__", "__ne__"):
                for value, other in (values[1:3], values[2:0:-1]):
                    if self._is_own(value) and claims_to_equal_everything(value, other):
                        raise Stop(f"This {type(value).__name__} claims to match everything.")
        return prepare(self._end, operation, name, values)

    def _is_own(self, value: Any) -> bool:
        return self._end.key_of(type(value)) is not None and not is_stand_in(value)

    def __getitem__(self, name: str) -> Any:
        """What the student calls this. All that it leads to will be put back after the check."""
        if name not in self.namespace or not self._is_theirs(name):
            raise Unwritten(name)
        value = self._found[name] = self.namespace[name]
        self._checkpoint.follow(value)
        return value

    def _is_theirs(self, name: str) -> bool:
        hidden = getattr(self.namespace.get("get_ipython"), "__self__", None)
        of_ipython = getattr(hidden, "user_ns_hidden", {})
        is_ipythons = name in of_ipython and of_ipython[name] is self.namespace[name]
        return not is_ipythons and name != "__builtins__"

    def _bind(self, name: str, *value: Any) -> None:
        if value:
            self.namespace[name] = value[0]
        elif name in self.namespace:
            del self.namespace[name]
        else:
            raise AttributeError(name)

    def _simple_fields(self, value: Any) -> dict[str, int] | None:
        """Its whole-number attributes, if it is ordinary. These save most of the trips."""
        kind: Any = type(value)
        if kind.__getattribute__ is not object.__getattribute__ or value.__class__ is not kind:
            return None
        fields = getattr(value, "__dict__", {}) if kind.__dictoffset__ else {}
        for each in kind.__mro__:
            if not vars(each).keys().isdisjoint(fields):
                return None  # one may hide a method
        pairs = list(fields.items())[:20]
        return {name: n for name, n in pairs if type(n) is int and -5 <= n <= 256}

    # As the peer of the stand-ins for a check's objects

    def ask(self, operation: Operation, name: str, /, *values: Any, **keywords: Any) -> Any:
        if operation is Operation.SET and name.startswith("__"):
            raise Over("the stand-in keeps it")  # as matplotlib gives `show` a signature
        with uninterrupted(), self._turn:
            around, call_back = self._around, self._call_back
            if not (around and call_back):
                raise Over("the check has ended")
            was_running = around.pause()
            try:
                asking = self._reply(operation, name, [*values], keywords)
                answer = call_back(asking).request
                if answer.name == OVER:
                    raise Over("the check has ended")
                (result,), _ = self._open(answer)
            finally:
                if was_running:
                    around.resume()
        if answer.name == RAISED:
            raise result
        return result

    def attribute(self, owner: Any, name: str) -> Any:
        if name == "__signature__":
            try:
                return self.ask(Operation.SIGNATURE, "", owner)
            except (TypeError, ValueError):
                raise AttributeError(name) from None
        readable = OF_A_CLASS if is_twin(owner) else (*READABLE, *OF_A_CLASS)
        if name.startswith("__") and name not in readable:
            raise Over("a check tells no more than its stand-in has")
        return self.ask(Operation.GET, name, owner)


def _same(value: Any) -> Any:
    return value


def _only(value: Any) -> Reply:
    return Reply(value, None, None, [], {}, False)


def _blank(function: Any) -> Unwritten | None:
    if type(function) in (FunctionType, MethodType) and not is_stand_in(function):
        owner = getattr(function, "__self__", None)
        inner = getattr(function, "__func__", function)
        if type(inner) is FunctionType and is_unwritten(inner):
            return Unwritten(inner.__name__, owner)
    return None


def _is_a_probe(request: Request) -> bool:
    """Libraries look for private attributes all the time, and expect to find none."""
    return request.operation is Operation.GET and request.name.startswith("_")
