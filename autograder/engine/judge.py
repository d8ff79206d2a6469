"""What a test cell starts under stock `nbgrader autograde`, to hold the suites.

The notebook runs with the course's own copy of `autograder.checks`, which may be from an earlier
kit. The judge uses that same copy, so that the two always speak alike.
"""

import json
import os
import pickle
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import autograder

_ONCE_IN_BOARD = ("InvalidState", "Spot", "on_board", "on_edge")


def _source_folder(name: str) -> Path:
    configured = os.environ.get("AUTOGRADER_SOURCE")
    places = [Path(configured)] if configured else []
    for source in [*places, *(parent / "source" for parent in Path.cwd().parents)]:
        if any((source / name).glob("test_*.py")):
            return source / name
    sys.exit(f"The source of {name} was not found. Set AUTOGRADER_SOURCE to its parent.")


def _judge_for_the_first_release(address: str, source: Path) -> None:
    """That release's copy has no judge of its own."""
    assignment, channels, examiners, handle, suites = (
        import_module(f"autograder.checks.{name}")
        for name in ("assignment", "channel", "examiner", "handle", "suite")
    )
    board = import_module("gamelib.tsuro.board")
    for name in _ONCE_IN_BOARD:  # a pickle names a module, which the notebook's copy must have
        getattr(board, name).__module__ = board.__name__
    channel, examiner = channels.knock(address), None

    def transport(request: bytes, seconds: float) -> Any:
        channel.send(pickle.dumps(("request", request)))
        return json.loads(channel.receive())

    while True:
        question = json.loads(channel.receive())
        try:
            if examiner is None:
                suite = suites.Suite(assignment.Assignment.load(source), hidden=True)
                link = handle.Link(transport, suite.assignment.seconds)
                examiner = examiners.Examiner(suite, link)
            verdict = examiner.check(question) if question else examiner.summary()
            channel.send(pickle.dumps(("verdict", tuple(verdict))))
        except Exception as error:
            channel.send(pickle.dumps(("error", "".join(traceback.format_exception_only(error)))))


def main(name: str, protocol: str = "1") -> None:
    source = _source_folder(name).resolve()
    sys.dont_write_bytecode = True
    first = protocol == "1"
    if first or (source / "autograder" / "checks" / "judge.py").exists():
        autograder.__path__.insert(0, str(source / "autograder"))
    judge = (
        _judge_for_the_first_release if first else import_module("autograder.checks.judge").judge
    )
    with suppress(ConnectionError):
        judge(sys.stdin.read(), source)


if __name__ == "__main__":
    main(*sys.argv[1:])
