"""Run the suites for a notebook that stock `nbgrader autograde` is executing."""

import traceback
from pathlib import Path

from .assignment import Assignment
from .examiner import Examiner
from .handle import Link
from .protocol import Ask, Broken, Call, Reply, knock
from .suite import Suite


def judge(address: str, source: Path) -> None:
    channel, examiner = knock(address), None

    def transport(call: Call) -> Reply:
        channel.send(call)
        if not isinstance(reply := channel.receive(), Reply):
            raise ConnectionError("that was no reply")
        return reply

    while isinstance(request := channel.receive(), Ask):
        try:
            if examiner is None:
                assignment = Assignment.load(source)
                link = Link(transport, assignment.seconds)
                examiner = Examiner(Suite(assignment, hidden=True), link)
            question = request.question
            channel.send(examiner.check(question) if question else examiner.summary())
        except Exception as error:
            channel.send(Broken("".join(traceback.format_exception_only(error))))
