"""Runs the suites for a notebook that stock `nbgrader autograde` is executing."""

import json
import os
import pickle
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.checks.assignment import SETTINGS, Assignment, KitError
from autograder.checks.channel import Channel, knock
from autograder.checks.examiner import Examiner
from autograder.checks.handle import Link
from autograder.checks.suite import Suite


def _source_folder(name: str) -> Path:
    configured = os.environ.get("AUTOGRADER_SOURCE")
    places = [Path(configured)] if configured else []
    for source in [*places, *(parent / "source" for parent in Path.cwd().parents)]:
        if (source / name / SETTINGS).exists():
            return source / name
    raise KitError(f"The source of {name} was not found. Set AUTOGRADER_SOURCE to its parent.")


def _judge(channel: Channel, name: str) -> None:
    def transport(request: bytes, seconds: float) -> Any:
        channel.send(pickle.dumps(("request", request)))
        return json.loads(channel.receive())

    examiner = None
    while True:
        question = json.loads(channel.receive())
        try:
            if examiner is None:
                assignment = Assignment.load(_source_folder(name))
                link = Link(transport, assignment.seconds)
                examiner = Examiner(Suite(assignment, hidden=True), link)
            verdict = examiner.check(question) if question else examiner.summary()
            channel.send(pickle.dumps(("verdict", tuple(verdict))))
        except Exception as error:
            channel.send(pickle.dumps(("error", "".join(traceback.format_exception_only(error)))))


if __name__ == "__main__":
    with suppress(ConnectionError):
        _judge(knock(sys.stdin.read()), sys.argv[1])
