"""Every message between the grader, the checks and a student's process."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from autograder.cells import Output

MODULE = "student"  # what a check calls the student's code

Namespace = dict[str, Any]  # a notebook's or a module's names


class Plan(NamedTuple):
    """What the process that forks submissions needs to know."""

    work: str  # the folder in which a notebook runs
    imports: list[str]
    confine: bool
    memory_mb: int
    readable: list[str]
    secrets: list[str]  # nothing in these may be read
    private: list[str]  # nor in these, but for packages and what is readable
    has_suites: bool


class Hello(NamedTuple):
    """A new process's first words, before any student code has run in it."""

    pid: int
    protections: dict[str, bool]


class Launch(NamedTuple):
    """Become this program, a real kernel. With no command, stay and act as one."""

    command: list[str]
    environment: dict[str, str]


class RunCell(NamedTuple):
    source: str
    seconds: float
    test: bool
    skip: list[int]  # the numbers of statements to leave out
    forgiving: bool  # go on past a statement that hangs, exits, asks for input or cannot import
    stop_at: int = 0  # the number of a statement at which to end the cell


class Reached(NamedTuple):
    """A top-level statement has begun."""

    statement: int
    line: int


class Importing(NamedTuple):
    """The import of an installed package has begun or ended. That time is not the student's."""

    busy: bool


class Cause(StrEnum):
    PATH = "path"
    NETWORK = "network"
    REFUSED = "refused"
    PACKAGE = "package"
    DISK = "disk"
    TIME = "time"


class Obstacle(NamedTuple):
    """Something failed here that might have worked on the student's own machine."""

    cause: Cause
    detail: str


class Ending(StrEnum):
    HALTED = "halted"  # it passed a limit, or crashed
    STOPPED = "stopped"  # it exited, or asked for input
    IMPORT = "import"
    ERROR = "error"


class Mishap(NamedTuple):
    """A top-level statement that did not finish."""

    statement: int
    line: int
    ending: Ending
    message: str
    missing: str | None  # the name that it needed and did not find
    names: list[str]  # those that it would have defined


class CellDone(NamedTuple):
    outputs: list[Output]
    mishaps: list[Mishap]
    exhausted: bool  # memory ran out, and may never come back


class Operation(StrEnum):
    """What one side may ask of an object that the other has. See `boundary.py`."""

    GET = "get"
    SET = "set"
    DELETE = "delete"
    CALL = "call"
    METHOD = "method"  # of a class, on one of its instances
    REPR = "repr"
    DIR = "dir"
    COPY = "copy"
    DEEPCOPY = "deepcopy"
    SIGNATURE = "signature"
    ANSWER = "answer"  # to what the other side asked
    # Only a check may ask the rest.
    ISINSTANCE = "isinstance"
    SUBCLASS = "subclass"
    SOURCE = "source"
    FIND = "find"
    BIND = "bind"
    NAMES = "names"
    RUN = "run"
    PLAY = "play"
    EXAMINE = "examine"
    WATCH = "watch"  # for errors that the student's code hides, until this is next asked
    FILES = "files"
    FINISH = "finish"  # the question is over


class Parcel(NamedTuple):
    """Values on their way across, with all that has changed since the last crossing."""

    values: list[Any]
    changed: list[Any]  # the key of each shared value, and what it now holds
    dropped: list[int]  # the keys of those that the sender can no longer reach
    aside: bool  # the sender is still opening another parcel, so the answer brings no changes


class Request(NamedTuple):
    """One step of the conversation, in either direction."""

    operation: Operation
    name: str  # of the attribute or method. For an answer, RAISED, OVER or nothing
    parcel: Parcel  # the arguments, then the keywords' values, then those of the surroundings
    arguments: int
    keywords: list[str]
    surroundings: dict[str, Any]

    def sort_out(self, values: list[Any]) -> tuple[list[Any], dict[str, Any], list[Any]]:
        """The parcel's values, as its three parts."""
        end = self.arguments + len(self.keywords)
        keywords = dict(zip(self.keywords, values[self.arguments : end], strict=True))
        return values[: self.arguments], keywords, values[end:]


RAISED, OVER = "raised", "over"


class Start(StrEnum):
    NOTHING = ""
    CHECK = "check"  # undo what the last check did
    AFRESH = "afresh"  # and forget every object, too
    INSIDE = "inside"  # the student's code is waiting for the check, which it has called


class Call(NamedTuple):
    request: Request
    seconds: float
    patience: float | None
    start: Start
    most_printed: int

    @property
    def operation(self) -> Operation:
        return self.request.operation


def plain_request(operation: Operation, words: Iterable[str] = (), name: str = "") -> Request:
    """One that has only words to carry. They need no keys, so they go in the parcel as they are."""
    return Request(operation, name, Parcel(list(words), [], [], False), 0, [], {})


class Failure(NamedTuple):
    """How a call went wrong."""

    kinds: list[str]  # the error's class, and those that it inherits from
    message: str
    lines: list[str]
    inside: list[str]  # the student's functions that were running
    missing: str | None
    hung: bool
    ours: bool  # something could not cross, so there is no verdict
    wanted: str = ""  # what is missing, in full, as in Game.left
    advice: str = ""

    @staticmethod
    def halted(message: str, hung: bool) -> "Failure":
        return Failure([], message, [], [], None, hung, False)

    def trimmed(self) -> "Failure":
        """Nothing that came from the student's process is taken on trust."""

        def few(texts: list[str]) -> list[str]:
            return [text[:300] for text in texts[:20]]

        return self._replace(
            kinds=few(self.kinds) or ["Error"],
            message=self.message[:600],
            lines=few(self.lines),
            inside=few(self.inside),
            missing=self.missing and self.missing[:100],
            ours=False,
            wanted=self.wanted[:200],
            advice=self.advice[:600],
        )

    @property
    def is_unwritten(self) -> bool:
        return NotImplementedError.__name__ in self.kinds


class Function(NamedTuple):
    """What can be read off one of the student's functions."""

    name: str
    mentions: list[str]
    slips: list[str]
    gives_a_value: bool
    may_forget_to_return: bool
    catches_errors: bool
    prints: bool
    returns_of_none: str  # in words


class Absence(NamedTuple):
    """Why something that the assignment asks for is not there to be called."""

    untouched: bool
    message: str
    lines: list[str]
    advice: str


class Findings(NamedTuple):
    functions: list[Function]
    absent: dict[str, Absence]


class Reply(NamedTuple):
    value: Any  # the findings, if they were asked for
    request: Request | None  # with none, the student's code was stopped, and the check is over
    error: Failure | None  # what it raised, or else that it is blank
    printed: list[str]  # to stdout and stderr
    fields: dict[str, dict[str, int]]  # some objects' whole-number attributes, by their keys
    rebound: bool  # a name that was found no longer means the same
    spoilt: bool = False  # the check may have changed what only a new process can put back


class Ask(NamedTuple):
    """From a notebook under stock nbgrader: check this question, or with none, sum up."""

    question: str | None


class Report(NamedTuple):
    bundle: dict[str, str]  # what to display, by MIME type
    score: float
    complete: bool


class Broken(NamedTuple):
    """The checks could not run."""

    why: str


Message = (
    Plan | Hello | Launch | RunCell | Reached | Importing | Obstacle | CellDone | Call | Reply
    | Ask | Report | Broken
)  # fmt: skip


def no_reply(message: str, hung: bool = False) -> Reply:
    """The answer for a call whose process did not live to give one."""
    return Reply(None, None, Failure.halted(message, hung), ["", ""], {}, True)
