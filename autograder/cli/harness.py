"""The command that runs `N-in.json` and `N-out.json` pairs against any program."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import click

from autograder.errors import KitError
from gamelib.jsonstream import MOST_BYTES, BadStream, read_values

from .common import group
from .console import say, show_outcome
from .unconfined import refuse_students_work


@group.command(context_settings={"ignore_unknown_options": True})
@click.argument("tests", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("command", nargs=-1, required=True)
@click.option(
    "--seconds", type=click.FloatRange(0.01), default=10, show_default=True, help="For a test."
)
def harness(tests: Path, command: tuple[str, ...], seconds: float) -> None:
    """Run a folder of N-in.json and N-out.json pairs against any program, unconfined.

    Outputs are compared as JSON, and spellings of a symmetric Tsuro tile are equal.
    Students' work in a course is refused, unless the course lets it run unconfined.

    Example: autograder harness board-tests -- java -jar xboard.jar
    """
    refuse_students_work("harness", [tests, *_paths_in(command)])
    failures = total = 0
    for name, differences in run_pairs(tests, command, seconds):
        show_outcome(name, differences)
        total, failures = total + 1, failures + bool(differences)
    say(f"{total - failures} passed, {failures} failed")
    raise SystemExit(1 if failures else 0)


def _paths_in(command: Sequence[str]) -> list[str]:
    """Each argument, and its parts, as in --jar=PATH, -IPATH or a line for a shell."""
    paths = [shutil.which(command[0]) or command[0], *command]
    for argument in command:
        paths += [argument.partition("=")[2], re.sub(r"^-\w", "", argument)]
        paths += re.findall(r"""[^\s"'=:;,<>|&()]+""", argument)
        paths += [quoted for _, quoted in re.findall(r"""(["'])(.*?)\1""", argument)]
    return paths


def run_pairs(
    folder: Path, command: Sequence[str], seconds: float
) -> Iterator[tuple[str, list[str]]]:
    """Each test's name, with how the program's output differs from the expected."""
    from gamelib.tsuro.notation import one_spelling

    for name, expected in _expectations(folder).items():
        try:
            output = _run(command, folder / f"{name}-in.json", seconds)
            actual = [value for _, value in read_values(output)]
        except BadStream as error:
            yield name, [f"its output cannot be read: {error}"]
        except ChildProcessError as error:
            yield name, [str(error)]
        else:
            pair: Any = list(map(one_spelling, expected)), list(map(one_spelling, actual))
            if len(expected) == len(actual) == 1:
                pair = pair[0][0], pair[1][0]
            yield name, list(islice(_differences("output", *pair), 10))


def _expectations(folder: Path) -> dict[str, list[Any]]:
    ins, outs = (
        {p.name.rpartition("-")[0] for p in folder.glob(f"*-{s}.json")} for s in ("in", "out")
    )
    if not ins | outs:
        raise KitError(f"{folder} has no tests. Name them 1-in.json, 1-out.json, and so on.")
    if ins != outs:
        name = min(ins ^ outs)
        lacking = "out" if name in ins else "in"
        raise KitError(f"Add {folder / name}-{lacking}.json, to make a pair.")
    expectations = {}
    for name in sorted(ins, key=lambda name: (len(name), name)):
        path = folder / f"{name}-out.json"
        try:
            expectations[name] = [value for _, value in read_values(path.read_bytes())]
        except BadStream as error:
            raise KitError(f"{path}: {error}. Correct it.") from None
    return expectations


def _run(command: Sequence[str], given: Path, seconds: float) -> bytes:
    with (
        given.open("rb") as stdin,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        try:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=out, stderr=err, start_new_session=True
            )
        except OSError as error:
            raise KitError(
                f"{command[0]} cannot be run: {error.strerror}. Check its path."
            ) from None
        deadline = time.monotonic() + seconds
        try:
            while process.poll() is None:
                if time.monotonic() > deadline:
                    raise ChildProcessError(f"it did not finish within {seconds:g} s")
                if max(os.fstat(file.fileno()).st_size for file in (out, err)) > MOST_BYTES:
                    raise ChildProcessError(f"it printed more than {MOST_BYTES:,} bytes")
                time.sleep(0.005)
        finally:
            with suppress(OSError, AttributeError):  # and whatever it started, where that is known
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        out.seek(0)
        err.seek(0)
        if process.returncode:
            last = "".join(err.read(MOST_BYTES).decode(errors="replace").strip().splitlines()[-1:])
            raise ChildProcessError(f"it exited with status {process.returncode}: {last[:300]}")
        return out.read(MOST_BYTES + 1)


def _differences(place: str, expected: Any, actual: Any) -> Iterator[str]:
    if isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from _differences(f"{place}[{index}]", *pair)
    elif (
        isinstance(expected, dict) and isinstance(actual, dict) and expected.keys() == actual.keys()
    ):
        for key in expected:
            yield from _differences(f"{place}[{json.dumps(key)}]", expected[key], actual[key])
    elif expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
        yield f"{place}: expected {json.dumps(expected)[:200]}, got {json.dumps(actual)[:200]}"
