"""Every message between the grader, the checks and a student's process, and how one travels.

A message is a named tuple, sent as JSON. Its fields are checked against their types on arrival.
"""

import json
import operator
import secrets
import socket
from collections.abc import Callable, Iterable
from enum import EnumMeta, StrEnum
from types import UnionType
from typing import Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from autograder.cells import Output

MODULE = "student"  # what a check calls the student's code
MOST_BYTES = 100_000_000
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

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
    keywords: list[str]  # the names of the last so many values
    parcel: Parcel
    surroundings: dict[str, Any]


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
    return Request(operation, name, list(words), Parcel([], [], [], False), {})


class Failure(NamedTuple):
    """How a call went wrong."""

    kinds: list[str]  # the error's class, and those that it inherits from
    message: str
    text: str  # what str() gave of it
    lines: list[str]
    inside: list[str]  # the student's functions that were running
    missing: str | None
    hung: bool
    ours: bool  # something could not cross, so there is no verdict
    wanted: str = ""  # what is missing, in full, as in Game.left
    advice: str = ""

    @staticmethod
    def halted(message: str, hung: bool) -> "Failure":
        return Failure([], message, message, [], [], None, hung, False)

    def trimmed(self) -> "Failure":
        """Nothing that came from the student's process is taken on trust."""
        kinds, lines, inside = (
            [item[:300] for item in items[:20]] for items in (self.kinds, self.lines, self.inside)
        )
        missing, words = self.missing and self.missing[:100], (self.message[:600], self.text[:600])
        failure = Failure(kinds or ["Error"], *words, lines, inside, missing, self.hung, False)
        return failure._replace(wanted=self.wanted[:200], advice=self.advice[:600])

    @property
    def is_unwritten(self) -> bool:
        return NotImplementedError.__name__ in self.kinds


class Function(NamedTuple):
    """What can be read off one of the student's functions."""

    name: str
    mentions: list[str]
    slips: list[str]
    may_forget_to_return: bool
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


def _reader(hint: Any) -> Callable[[Any], Any]:
    """A function that makes JSON into this type, or raises."""
    if hint is Any:
        return lambda value: value
    if isinstance(hint, EnumMeta):
        return lambda value: hint(value)
    if get_origin(hint) in (UnionType, Union):
        present = _reader(get_args(hint)[0])
        return lambda value: None if value is None else present(value)
    if hint in (list[Any], dict[str, Any]):
        return get_origin(hint).copy  # type: ignore[no-any-return]
    if get_origin(hint):
        item = _reader(get_args(hint)[-1])
        if get_origin(hint) is list:
            return lambda value: list(map(item, list.copy(value)))
        return lambda value: {key: item(each) for key, each in dict.items(value)}
    if issubclass(hint, tuple):
        parts = [_reader(part) for part in get_type_hints(hint).values()]
        return lambda value: hint._make(map(operator.call, parts, value))

    def exactly(value: Any) -> Any:
        if type(value) is hint or (hint is float and type(value) is int):
            return value
        raise TypeError(f"{hint.__name__} was expected")

    return exactly


_READERS = {kind.__name__: _reader(kind) for kind in get_args(Message)}
read_findings = _reader(Findings)


class Channel:
    """Whole messages over a socket."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection = connection
        self._buffer = bytearray()

    @staticmethod
    def pack(message: Message) -> bytes:
        data = _to_json((type(message).__name__, message)).encode()
        return len(data).to_bytes(4) + data

    def send(self, message: Message) -> None:
        self.connection.sendall(self.pack(message))

    def receive(self) -> Message:
        """The next message. After a time-out, call again: nothing is lost."""
        while len(self._buffer) < (end := 4 + int.from_bytes(self._buffer[:4].ljust(4, b"\0"))):
            if end > MOST_BYTES:
                raise ConnectionError("the message is too long")
            if not (more := self.connection.recv(65536)):
                raise ConnectionError("the other end has gone")
            self._buffer += more
        data = self._buffer[4:end]
        del self._buffer[:end]
        try:
            kind, fields = json.loads(data.decode())
            message: Message = _READERS[kind](fields)
        except (ValueError, TypeError, KeyError, RecursionError):
            raise ConnectionError("that was no message") from None
        return message


class Door:
    """A loopback port that lets in one caller who knows the `address`."""

    def __init__(self) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._password = secrets.token_hex(16)
        self.address = f"{self._listener.getsockname()[1]} {self._password}"

    def wait(self, seconds: float = 60) -> Channel:
        with self._listener:
            self._listener.settimeout(seconds)
            connection = self._listener.accept()[0]
        connection.settimeout(seconds)
        if connection.recv(len(self._password)) != self._password.encode():
            raise ConnectionError("an unknown caller connected")
        connection.settimeout(None)
        return _without_delay(connection)


def knock(address: str) -> Channel:
    port, password = address.split()
    channel = _without_delay(socket.create_connection(("127.0.0.1", int(port))))
    channel.connection.sendall(password.encode())
    return channel


def _without_delay(connection: socket.socket) -> Channel:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Channel(connection)
