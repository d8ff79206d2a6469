"""Run the suites for a notebook that stock `nbgrader autograde` is executing."""

import shutil
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from autograder.errors import KitError

from .assignment.settings import Assignment
from .calls.channel import knock
from .calls.protocol import Ask, Broken, Call, Reply
from .fixture.link import Link, by_turns
from .suites.checker import Checker
from .suites.suite import Suite


def judge(address: str, source: Path) -> None:
    with TemporaryDirectory() as folder:  # checks, and the student's code through them, write there
        _judge(address, Path(shutil.copytree(source, Path(folder, source.name))))


def _judge(address: str, source: Path) -> None:
    channel, checker = knock(address), None

    def send(call: Call) -> Reply:
        channel.send(call)
        if not isinstance(reply := channel.receive(), Reply):
            raise ConnectionError("that was no reply")
        return reply

    while isinstance(request := channel.receive(), Ask):
        try:
            if checker is None:
                assignment = Assignment.load(source)
                if assignment.has_versions:  # which one a notebook should be is not known here
                    raise KitError("Each student has their own version. Run: autograder grade")
                link = Link(by_turns(send), assignment.seconds)
                checker = Checker(Suite(assignment, hidden=True), link)
            question = request.question
            channel.send(checker.check(question) if question else checker.summary())
        except Exception as error:
            channel.send(Broken("".join(traceback.format_exception_only(error))))
