"""The way to one student's code. It lasts from check to check, and from question to question."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from autograder.errors import KitError
from gamelib.guard import PATIENCE

from .assignment import Assignment
from .call_server import CallServer
from .lending import Lender
from .protocol import (
    Call,
    Findings,
    Namespace,
    Operation,
    Reply,
    Request,
    Start,
    plain_request,
    read_findings,
)
from .shared_files import SharedFiles
from .standins import Over, Peer

# Make a call, and give its reply. Meanwhile, answer each request of the student's code.
Answer = Callable[[Reply], Call]
Transport = Callable[[Call, Answer], Reply]


class Labeller(Peer, Protocol):
    def label_of(self, value: Any) -> str: ...


def is_request(reply: Reply) -> bool:
    return reply.request is not None and reply.request.operation is not Operation.ANSWER


def by_turns(send: Callable[[Call], Reply]) -> Transport:
    """To another process, where each message is followed by one from the other side."""

    def transport(call: Call, answer: Answer) -> Reply:
        reply = send(call)
        while is_request(reply):
            reply = send(answer(reply))
        return reply

    return transport


@dataclass
class Link:
    transport: Transport
    seconds: float
    patience: float | None = PATIENCE
    is_local: bool = False
    folder: str = ""  # this process's working folder, before the checks changed to theirs
    modules: dict[str, Any] = field(default_factory=dict)  # its own, where a suite's hide them
    found: Namespace = field(default_factory=dict)  # classes and functions, in this question
    shared: dict[object, Any] = field(default_factory=dict)  # by this question's checks
    failed_plays: dict[object, Any] = field(default_factory=dict)  # the case of each random play
    plays_to_retell: dict[object, Any] | None = None  # another link's: no other case is played
    trial: Labeller | None = None  # of the check that is running
    on_return: Callable[[str, Any], object] | None = None  # is told each call's name and result

    def __post_init__(self) -> None:
        self.start_afresh()

    def start_afresh(self) -> None:
        """After the student's code was stopped, the two ends may no longer agree."""
        self.end, self._start = Lender(self), Start.AFRESH
        self.found.clear()

    def exchange_modules(self) -> None:
        """The suite's, with this process's own of the same names."""
        for name, module in self.modules.items():
            self.modules[name] = sys.modules.pop(name, None)
            if module is not None:
                sys.modules[name] = module

    def begin(self, trial: Labeller) -> None:
        self.trial = trial
        self.end.forget_copies()
        self._start = self._start or Start.CHECK

    def next_start(self) -> Start:
        start, self._start = self._start, Start.NOTHING
        return start

    def _tell(self, request: Request, start: Start = Start.NOTHING) -> Any:
        return self.transport(Call(request, self.seconds, self.patience, start, 0), _refuse).value

    def examine(self, wanted: Iterable[str]) -> Findings:
        request = plain_request(Operation.EXAMINE, wanted)
        try:
            findings: Findings = read_findings(self._tell(request, Start.CHECK))
        except (TypeError, ValueError):  # it could not be done, so there is nothing to add
            return Findings([], {})
        return findings

    @contextmanager
    def question(self) -> Iterator[None]:
        """The checks see the files that the student brought or made. Then all is as it was."""
        files = SharedFiles(os.getcwd())
        try:
            if not self.is_local:
                ours = set(files.names())
                brought = self._tell(plain_request(Operation.FILES, ours)) or {}
                files.apply({name: data for name, data in brought.items() if name not in ours})
            yield
        finally:
            with suppress(KitError):  # which a check has met already
                self._tell(plain_request(Operation.FINISH))
            files.undo()
            self.shared.clear()
            self.start_afresh()

    # As the peer of the stand-ins, which may outlast a check

    def ask(self, operation: Operation, name: str, /, *values: Any, **keywords: Any) -> Any:
        if self.trial is None:
            raise Over("the check has ended")
        return self.trial.ask(operation, name, *values, **keywords)

    def attribute(self, owner: Any, name: str) -> Any:
        if self.trial is None:
            raise Over("the check has ended")
        return self.trial.attribute(owner, name)


def _refuse(reply: Reply) -> Call:
    raise ConnectionError("the student's process spoke out of turn")


def local_link(assignment: Assignment, namespace: Namespace) -> Link:
    """For code in this process. It keeps its own working folder and modules."""
    server = CallServer(namespace)

    @contextmanager
    def crossing(folder: str) -> Iterator[None]:
        link.exchange_modules()
        try:
            with chdir(folder):
                yield
        finally:
            link.exchange_modules()

    def transport(call: Call, answer: Answer) -> Reply:
        ours = os.getcwd()

        def call_back(reply: Reply) -> Call:
            with crossing(ours):
                return answer(reply)

        with crossing(link.folder or "."):
            return server.serve(call, call_back)

    link = Link(transport, assignment.seconds, is_local=True)
    return link
