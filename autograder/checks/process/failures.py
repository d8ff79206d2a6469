"""Describe how the student's code went wrong. This runs in the student's process."""

import traceback

from autograder.checks.calls.protocol import Failure, Namespace
from gamelib.guard import OutOfTime, attempt, describe, own_frames, own_lines

from .advice import advice_on, where_it_hung


class Unwritten(NotImplementedError):
    def __init__(self, name: str, obj: object = None) -> None:
        super().__init__(name)  # or its message would hold the object's address
        self.name, self.obj = name, obj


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


def explain(error: BaseException, namespace: Namespace) -> Failure:
    inside = [frame.name for frame in own_frames(error)]
    lines = own_lines(error) if inside else []
    hung = isinstance(error, OutOfTime)
    if hung:
        inside, lines = where_it_hung(error, namespace)
    kinds, message = [kind.__name__ for kind in type(error).__mro__], describe(error)
    missing, advice = missing_name(error), attempt(lambda: advice_on(error, namespace)).value
    wanted = _wanted(error, missing) if missing else ""
    failure = Failure(kinds, message, lines, inside[-20:], missing, hung, False)
    return failure._replace(wanted=wanted, advice=advice or "")
