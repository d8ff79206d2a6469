"""In the student's process: do what a check asks, and answer in plain data."""

import gc
import pickle
import random
import traceback
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from gamelib.guard import OutOfTime, attempt, describe, own_frames, own_lines

from .advice import advice_on, where_it_hung
from .arguments import CHECK_FILE, Borrower
from .direct import Direct, observe
from .fair_limit import attempt_fairly
from .findings import examine
from .import_time import excuse_imports
from .methods import is_unwritten
from .protocol import ByKey, Call, Failure, Namespace, Operation, Reply
from .values import MUTABLE, Encoder, base_of, contents


class Unwritten(NotImplementedError):
    def __init__(self, name: str, obj: object = None) -> None:
        self.name, self.obj = name, obj


class Gone(BaseException):
    """The object behind a stand-in went with a process that crashed."""


class NotReceived(Exception):
    """A check's arguments could not be made again on this side."""


class CallServer:
    def __init__(self, namespace: Namespace) -> None:
        self.namespace = namespace
        self._objects: ByKey = {}  # behind this question's stand-ins, by key
        self._methods: dict[type, list[str]] = {}
        self._members: dict[type, set[str]] = {}
        self._borrower = Borrower(self._find)
        self._own_random: Any = None
        self.on_error: Callable[[BaseException], object] = lambda error: None
        excuse_imports()

    def serve(self, call: Call) -> Reply:
        if call.operation is Operation.FINISH:
            return self._finish()
        if call.operation is Operation.EXAMINE:
            look = partial(examine, self.namespace, call.arguments.split())
            return Reply(attempt(look, call.seconds, call.patience).value, None, "", {}, {}, [])
        if call.fresh:  # each check starts alike, so a mark does not depend on luck
            self._own_random = self._own_random or random.getstate()
            self._borrower = Borrower(self._find)
            random.seed(0)
            gc.freeze()  # sweeping a large notebook's objects would take a call's time
        borrower = self._borrower
        fields: dict[str, dict[str, int]] = {}
        changed: ByKey = {}

        def encoder() -> Encoder:
            return Encoder(borrower.known, self._keep, call.arrays)

        def encode(value: Any) -> Any:
            return encoder().encode(value)

        def perform() -> Any:
            try:
                inputs = borrower.unpack(call.arguments, encode)
            except Unwritten:
                raise
            except Exception as error:
                raise NotReceived(describe(error)) from None
            try:
                result = getattr(self, f"_{call.operation}")(*inputs)
            finally:
                changed.update(borrower.changes(encode))
                for key in borrower.touched:
                    if isinstance(held := self._objects.get(key), MUTABLE):
                        changed[key] = encode(contents(held))
            value = result if result is None else encoder().whole(result)
            for it in result, inputs[0]:
                if type(it) in self._methods and (key := f"#{id(it)}") in self._objects:
                    fields[key] = _simple_fields(it, self._members[type(it)])
            return value

        room = call.operation is not Operation.PLAY
        value, error, printed = attempt_fairly(
            perform, call.seconds, call.patience, call.most_printed, room
        )
        if error:
            self.on_error(error)
        failure = _explain(error, self.namespace) if error else None
        return Reply(value, failure, printed, fields, changed, borrower.still_held())

    def _finish(self) -> Reply:
        gc.unfreeze()
        if self._own_random:
            random.setstate(self._own_random)
        self._own_random, self._borrower = None, Borrower(self._find)
        self._objects.clear()
        self._methods.clear()
        self._members.clear()
        return Reply(None, None, "", {}, {}, [])

    def _find(self, name: str) -> Any:
        if name.startswith(("#", "@")):
            if name not in self._objects:
                raise Gone("it was lost when Python crashed")
            return self._objects[name]
        if name not in self.namespace:
            raise Unwritten(name)
        return self.namespace[name]

    _get = staticmethod(getattr)

    def _call(self, subject: Any, method: str | None, args: Any, *keywords: Any) -> Any:
        function = getattr(subject, method) if method else subject
        if is_unwritten(function):
            name = method or function.__name__
            raise Unwritten(name, subject if method else None)
        return function(*args, **dict(keywords))

    def _run(self, function: Callable[..., Any] | str, args: Any, *keywords: Any) -> Any:
        if isinstance(function, str):
            return eval(compile(function, CHECK_FILE, "eval"), {})(*args, **dict(keywords))
        return function(*args, **dict(keywords))

    def _play(self, play: bytes, cases: bytes, as_text: bool) -> Any:
        try:
            function = pickle.loads(play)
        except Exception as error:
            raise NotReceived(describe(error)) from None
        return observe(Direct(self.namespace), function, cases, repr if as_text else list)

    def _keep(self, value: Any) -> list[Any]:
        """Hold an object, and describe it: its key, its class, how to show it, and its methods."""
        key, kind = f"#{id(value)}", type(value)
        self._objects[key] = value
        if isinstance(value, type) and issubclass(value, Exception):
            return [key, "", "", [each.__name__ for each in value.__mro__]]
        if kind not in self._methods:
            self._methods[kind] = _methods_of(kind, base_of(value))
            self._members[kind] = {name for each in kind.__mro__ for name in vars(each)}
        given = kind.__module__.startswith("gamelib.")  # a student's own repr may be broken
        text = repr(value)[:200] if given and not isinstance(value, tuple) else ""
        return [key, kind.__name__, text, self._methods[kind]]


def _methods_of(kind: type, base: type | None) -> list[str]:
    """The methods and operators that a class adds to its base. `name?` is any other override."""
    inherited = (base or object).__mro__
    members = {
        name: member
        for each in reversed(kind.__mro__)
        if each not in inherited
        for name, member in vars(each).items()
    }
    if kind.__module__ == "builtins":  # whose text is mostly an address
        members.pop("__repr__", None)
    found = []
    for name, member in members.items():
        if type(member) is FunctionType or (name.startswith("__") and callable(member)):
            found.append(name)
        elif name == "__hash__" or (base and not name.startswith("_") and hasattr(base, name)):
            found.append(f"{name}?")
    return found


def _simple_fields(value: Any, members: set[str]) -> dict[str, int]:
    """An object's whole-number attributes. Sent with each answer, they save most of the trips."""
    kind: Any = type(value)
    if kind.__getattribute__ is not object.__getattribute__:
        return {}
    return {
        name: field
        for name, field in list(getattr(value, "__dict__", {}).items())[:20]
        if type(field) is int and abs(field) < 2**63 and type(name) is str and name not in members
    }


def missing_name(error: BaseException) -> str | None:
    """The function, method or variable for want of which this error was raised."""
    if isinstance(error, Unwritten | AttributeError | NameError):
        return error.name if isinstance(error.name, str) else None
    if isinstance(error, NotImplementedError):
        return next((frame.name for frame in reversed(own_frames(error))), "")
    return None


def _wanted(error: BaseException, missing: str) -> str:
    owner = getattr(error, "obj", None)
    if type(error) is NotImplementedError:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        owner = frame.f_locals.get("self")
    kind = owner if isinstance(owner, type) else type(owner)
    return (
        missing
        if owner is None and not isinstance(error, AttributeError)
        else f"{kind.__name__}.{missing}"
    )


def _explain(error: BaseException, namespace: Namespace) -> Failure:
    inside = [frame.name for frame in own_frames(error)]
    lines = own_lines(error) if inside else []
    hung = isinstance(error, OutOfTime)
    if hung:
        inside, lines = where_it_hung(error, namespace)
    kinds, message = [kind.__name__ for kind in type(error).__mro__], describe(error)
    text = message.removeprefix(kinds[0]).removeprefix(": ")
    ours = isinstance(error, NotReceived) or (
        isinstance(error, NameError | SyntaxError) and not inside
    )
    missing, advice = missing_name(error), attempt(lambda: advice_on(error, namespace)).value
    wanted = _wanted(error, missing) if missing else ""
    failure = Failure(kinds, message, text, lines, inside[-20:], missing, hung, ours)
    return failure._replace(wanted=wanted, advice=advice or "")
