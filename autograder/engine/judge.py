"""What a test cell starts under stock `nbgrader autograde`, to hold the suites.

The notebook runs with the course's own copy of `autograder.checks`, which may be from an earlier
kit. The judge uses that same copy, so that the two always speak alike, and the assignment's games.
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
from autograder.files import read_folder
from autograder.library import games_of, is_game, using_games

_COPIED = (
    "autograder.checks",
    "autograder.cells",
    "autograder.files",
    "autograder.stored",
    "gamelib.",
)


def _source_folder(name: str) -> Path:
    configured = os.environ.get("AUTOGRADER_SOURCE")
    places = [Path(configured)] if configured else []
    for source in [*places, *(parent / "source" for parent in Path.cwd().parents)]:
        folder = source / name
        if any(folder.glob("test_*.py")) or any(folder.glob("hidden/test_*.py")):
            return folder
    sys.exit(f"The source of {name} was not found. Set AUTOGRADER_SOURCE to its parent.")


def _turn_to_the_courses_copy(source: Path) -> None:
    """Hidden suites also import `answers`, which no copy has. It keeps the modules of this kit."""
    import_module("autograder.course.answers")
    for name in [name for name in sys.modules if name.startswith(_COPIED)]:
        del sys.modules[name]
        package, _, module = name.rpartition(".")
        if package in ("autograder", "gamelib"):
            vars(sys.modules[package]).pop(module, None)
    autograder.__path__.insert(0, str(source / "autograder"))


def _judge_for_the_first_release(address: str, source: Path) -> None:
    """That release's copy has no judge of its own."""
    assignment, channels, examiners, handle, suites = (
        import_module(f"autograder.checks.{name}")
        for name in ("assignment", "channel", "examiner", "handle", "suite")
    )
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
    """`protocol` is "installed" if the notebook has this very kit, and not the course's copy."""
    source = _source_folder(name).resolve()
    sys.dont_write_bytecode = True
    library = games_of(source)
    if protocol != "installed":
        given = read_folder(source / "gamelib", [])
        library |= {name: data for name, data in given.items() if not is_game(name)}
        _turn_to_the_courses_copy(source)
    with using_games(library), suppress(ConnectionError):
        if protocol == "1":
            _judge_for_the_first_release(sys.stdin.read(), source)
        else:
            import_module("autograder.checks.judge").judge(sys.stdin.read(), source)


if __name__ == "__main__":
    main(*sys.argv[1:])
