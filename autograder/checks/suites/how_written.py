"""Checks on how an answer is written. Each covers the student's helpers too."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from autograder.checks.calls.protocol import Operation
from autograder.checks.calls.standins import Method, is_stand_in, real_method
from autograder.checks.compare.showing import brief
from autograder.checks.fixture.link import check_behind
from autograder.checks.process import reading
from autograder.errors import KitError

MOST_LINES = 10
_STYLE = "ruff.toml"
# These judge a whole file, of which a definition is only part, or the lines that we put in a cell.
_UNFAIR = "F401,F811,E3,E402,E266,I001,D100"


def assert_recurses(function: Any, /, *arguments: Any, **keywords: Any) -> None:
    """With these arguments, the function or one of its helpers really calls itself."""
    if not _beside(function, reading.recurses, *arguments, **keywords):
        given = ", ".join(map(brief, arguments)) or "no arguments"
        raise AssertionError(f"It must use recursion, but given {given}, no function calls itself.")


def assert_avoids(subject: Any, /, *banned: str) -> None:
    """A function or class uses none of these: "loops", "while", "sorted", "math" and so on."""
    for word in banned or [""]:
        is_a_name = type(word) is str and all(map(str.isidentifier, word.split(".")))
        if not is_a_name or word in ("loop", "recursion", "comprehension", "imports"):
            words = ", ".join(sorted(reading.CONSTRUCTS))
            raise KitError(f"assert_avoids takes names, or one of: {words}. It got {word!r}.")
    uses = _beside(subject, reading.uses_of, list(banned))
    if uses is None:
        raise KitError("The text of the student's function cannot be read.")
    if uses:
        words = ", ".join(dict.fromkeys(word for word, _ in uses))
        _fail(f"It may not use: {words}.", [line for _, line in uses])


def assert_style(subject: Any, /, rules: str = "") -> None:
    """ruff finds nothing in a function or class, or its helpers, by `rules` or by ruff.toml."""
    if not (rules or Path(_STYLE).exists()):
        raise KitError(f'Give assert_style some rules, such as "E,N", or write a {_STYLE}.')
    definitions, names = _beside(subject, reading.definitions_of)
    if not definitions:
        raise AssertionError("It should be a function that you have written in a cell.")
    faults = []
    for name, first, text in definitions:
        lines = text.split("\n")
        for fault in _ruff(text + "\n", rules, names):
            row = fault["location"]["row"] - 1
            place = f"in the cell of {name}, line {first + row}: {lines[row].strip()}"
            faults.append(f"{fault['message']} ({fault['code']}), {place}")
    if faults:
        _fail("Its style breaks these rules:", faults)


def _ruff(text: str, rules: str, names: list[str]) -> Any:
    settings = ["--select", rules, "--isolated", "--preview"] if rules else ["--config", _STYLE]
    options = ["--config", f"builtins={json.dumps(names)}", "--ignore", _UNFAIR, "--ignore-noqa"]
    options += ["--no-cache", "--no-fix", "--exit-zero", "--output-format=json", "-"]
    command = [sys.executable, "-P", "-m", "ruff", "check", *settings, *options]
    try:
        done = subprocess.run(command, input=text.encode(), capture_output=True)
    except OSError:
        raise KitError("ruff cannot run here, as in a browser.") from None
    if done.returncode or b"Unknown rule" in done.stderr:
        raise KitError(f"ruff could not run: {done.stderr.decode(errors='replace').strip()}")
    return json.loads(done.stdout)


def _beside(subject: Any, work: Any, /, *arguments: Any, **keywords: Any) -> Any:
    subject = real_method(subject) if type(subject) is Method else subject
    if not is_stand_in(subject):
        raise AssertionError(f"It is {brief(subject, 80)}, and should be a function of your own.")
    return check_behind(subject).ask(Operation.RUN, "", work, subject, *arguments, **keywords)


def _fail(opening: str, lines: list[str]) -> None:
    more = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    raise AssertionError("\n".join([opening, *lines[:MOST_LINES], *more]))
