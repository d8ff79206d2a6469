"""The two functions that a notebook's cells call."""

import os
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamelib.guard import Sink, advisers
from gamelib.svg import tag

from .assignment.settings import HIDDEN, SETTINGS, Assignment
from .calls.channel import Channel, Door
from .calls.protocol import Ask, Broken, Call, Namespace, Report
from .leftovers import left_out, leftovers, saved_notebook
from .process.advice import advice_on
from .process.call_server import CallServer
from .process.cell_log import CHECKED_ELSEWHERE, keep_log
from .process.programs import keep_programs
from .report import release_notes
from .stale_code import not_run, on_leftovers, out_of_order, perhaps_emptied

if TYPE_CHECKING:
    from .suites.checker import Checker

_HOME = Path.cwd()  # the notebook's folder, even after a later %cd
_at_own_cell: dict[str, float] = {}

keep_log()
keep_programs()
advisers.append(lambda error: advice_on(error, _namespace()))  # for the boards


def check(question: str) -> float | None:
    """Run one question's checks on what this notebook has defined, and give their points."""
    # nbgrader gives full marks to a cell that ends in anything but a number or an error.
    return _show(question)


def summary() -> None:
    """Run every question's checks, and show the points so far."""
    _show(None)


def _show(question: str | None) -> float | None:
    if os.environ.get(CHECKED_ELSEWHERE):
        return None
    from IPython.display import display

    grading = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    try:
        with _no_stderr():
            bundle, score, complete = (_ask_judge if grading else _run_here)(question)
    except Exception:
        if not grading:
            raise
        print(traceback.format_exc())
        return float("inf")  # nbgrader then fails the submission loudly; an error would score 0
    display(bundle, raw=True)
    if question and os.environ.get("NBGRADER_VALIDATING"):
        if not complete:
            raise AssertionError(bundle["text/plain"])  # Validate shows errors, and nothing else
        return None  # it would take fewer than all of the cell's points for a failure
    if complete and not (score or grading):
        return None  # it is checked at marking, and 0.0 would read as its mark
    return float(score)


def _namespace() -> Namespace:
    return vars(sys.modules["__main__"])


def _folder() -> Path:
    return Path.cwd() if Path(SETTINGS).exists() else _HOME


def _run_here(question: str | None) -> Report:
    folder = _folder()
    files = [*folder.glob("*.py"), *folder.glob(SETTINGS), *folder.glob(release_notes.FILE)]
    if is_source := (folder / HIDDEN).exists() or not (folder / SETTINGS).exists():
        files += folder.glob("*.ipynb")  # which holds the questions and the model answer
    checker = _checker(folder, tuple(path.stat().st_mtime_ns for path in files))
    checker.results.clear()  # any cell may have changed since
    assignment, namespace = checker.assignment, _namespace()
    saved = saved_notebook(assignment, namespace)
    reasons = leftovers(saved, namespace)
    with left_out(reasons, namespace) as hidden:
        report = checker.check(question) if question else checker.summary()
    results = [checker.results[question]] if question else checker.results.values()
    lacking = [
        name for r in results if not r.complete for name in assignment.questions[r.name].provides
    ]
    warnings = on_leftovers({name: reasons[name] for name in hidden}, lacking)
    provides = [name for r in results for name in assignment.questions[r.name].provides]
    if doubts := perhaps_emptied((name for name in provides if name not in hidden), saved):
        report.bundle["text/html"] = tag("div", report.bundle["text/html"], class_="gk-lost")
        warnings += doubts
    if question:
        _at_own_cell[question] = report.score
        reminders = not_run(assignment, question, saved, report.complete)
        warnings = warnings or reminders
    else:
        risen = [r.name for r in results if r.score > _at_own_cell.get(r.name, r.score)]
        warnings += out_of_order(assignment, saved, risen)
    if is_source and checker.suite.expected and not report.complete:
        warnings.append("expected values come from this notebook as it was last saved.")
    for warning in warnings:
        report.bundle["text/plain"] = f"Careful: {warning}\n{report.bundle['text/plain']}"
        report.bundle["text/html"] = (
            tag("p", tag("b", escape(f"Careful: {warning}"))) + report.bundle["text/html"]
        )
    return report


@lru_cache(maxsize=1)
def _checker(folder: Path, versions: tuple[int, ...]) -> "Checker":
    from .suites.checker import Checker
    from .suites.suite import Suite, local_link

    assignment = Assignment.load(folder)
    return Checker(Suite(assignment), local_link(assignment, _namespace()))


@cache
def _judge() -> Channel:
    """Under `nbgrader autograde` the suites run in their own process, out of all tracebacks."""
    door = Door()
    is_installed = (Path(__file__).parents[1] / "engine").is_dir()  # it came first on the path
    which = "installed" if is_installed else "2"
    command = [sys.executable, "-P", "-m", "autograder.engine.judge", _folder().name, which]
    judge = subprocess.Popen(
        command, cwd=_folder(), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL, start_new_session=True,  # or the kernel waits for it to end
    )  # fmt: skip
    if judge.stdin:
        judge.stdin.write(door.address.encode())
        judge.stdin.close()
    return door.wait(seconds=20)


def _ask_judge(question: str | None) -> Report:
    channel, server = _judge(), CallServer(_namespace())
    channel.send(Ask(question))
    while True:
        match message := channel.receive():
            case Call():
                channel.send(server.serve_over(channel, message))
            case Report():
                return message
            case Broken(why):
                raise RuntimeError(why)


@contextmanager
def _no_stderr() -> Iterator[None]:
    """Any stderr makes nbgrader score 0, even from a logger that kept hold of the stream."""
    stream: Any = sys.stderr
    stream.write = Sink().write
    descriptor = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(descriptor, 2)
        os.close(descriptor)
        del stream.write
