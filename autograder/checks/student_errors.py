"""An error in the student's code, as a check meets it."""

import builtins
from contextlib import suppress
from functools import lru_cache

from .protocol import Failure


class StudentError(Exception):
    """The student's code raised. This is also an instance of the built-in error it raised."""

    failure: Failure

    @property
    def details(self) -> dict[str, object]:
        return self.failure._asdict()

    def __str__(self) -> str:
        return self.failure.text


class Halt(BaseException):
    """The student's code hung, crashed or is not written. No check can expect that."""

    failure: Failure


@lru_cache(maxsize=256)
def error_class(kinds: tuple[str, ...]) -> type[StudentError]:
    """A class for the student's error, which inherits as theirs does."""
    built_in = getattr(builtins, kinds[0], None) if "Unicode" not in kinds[0] else None
    if built_in is Exception or len(kinds) == 1:
        return StudentError
    bases: tuple[type, ...] = (error_class(kinds[1:]),)
    if isinstance(built_in, type) and not issubclass(built_in, BaseExceptionGroup):
        with suppress(TypeError):  # two built-in errors may not mix
            return type(kinds[0], (*bases, built_in), {})
    return type(kinds[0], bases, {})


def as_error(failure: Failure) -> StudentError | Halt:
    """The student's error as one of ours. Nothing about it is taken on trust."""
    kinds, lines, inside = (
        [item[:300] for item in items[:20]]
        for items in (failure.kinds, failure.lines, failure.inside)
    )
    missing = failure.missing and failure.missing[:100]
    message, text = failure.message[:600], failure.text[:600]
    words = failure.wanted[:200], failure.advice[:600]
    failure = Failure(kinds, message, text, lines, inside, missing, failure.hung, False, *words)
    error: StudentError | Halt
    if "Exception" not in kinds or {"NotImplementedError", "MemoryError"} & set(kinds):
        error = Halt(message)
    else:
        error = error_class(tuple(kinds))(text)
    error.failure = failure
    return error
