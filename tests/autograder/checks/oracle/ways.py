"""Each way of judging pairs takes them and an empty folder, and gives a verdict for each name."""

import json
import re
import subprocess
import sys
import sysconfig
import tarfile
import traceback
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import nbformat
import pytest
from nbclient import NotebookClient

from autograder.authoring.release import write_release
from autograder.authoring.supplying import supply_kit
from autograder.checks.assignment.settings import Assignment
from autograder.checks.report.text import failure_text
from autograder.checks.results import CheckResult, CheckStatus, QuestionResult
from autograder.checks.suites.suite import Suite, local_link
from autograder.course.master import load_master
from autograder.engine.fresh_start import needs_a_real_kernel
from autograder.engine.grader import grade
from autograder.files import write_files
from autograder.model import Job, Settings
from tests.helpers import NOT_ACTIVATED, ROOT, hand_in, run
from tests.lite import npm_pyodide

from . import in_pyodide, plain_pytest
from .batch import BOOK, GIVEN, NAME, TEST_CELL, Batch


class Verdict(NamedTuple):
    passed: int | None  # how many checks; None if it stopped with an error
    failed: int | None
    why: str

    def __str__(self):
        tally = "no verdict" if self.passed is None else "{} passed, {} failed".format(*self)
        return f"{tally}\n{self.why}".strip()


NOT_IN_A_BROWSER = re.compile(r"\b(numpy|pandas|threading|subprocess)\b")
HELD_BACK = Verdict(None, None, "held back")  # kept under its reason, which need name no pair


def _stopped(why):
    return Verdict(None, None, why)


def _of_checks(checks):
    failures = [failure_text(check) for check in checks if not check.passed]
    return Verdict(len(checks) - len(failures), len(failures), "\n".join(failures))


def _of_report(name, text):
    if not (heading := re.search(rf"(?m)^{name}: .* points \((.*)\)", text)):
        return _stopped(text)
    counts = {status: int(n) for n, status in re.findall(r"(\d+) (\w+)", heading[1])}
    return Verdict(counts.pop("passed", 0), sum(counts.values()), text)


def _of_notebook(book):
    verdicts = {}
    for cell in book.cells:
        if (marking := cell.metadata.get("nbgrader", {})).get("grade"):
            texts = [
                out.get("data", {}).get("text/plain") or out.get("text") or out.get("evalue", "")
                for out in cell.outputs
            ]
            verdicts[marking.grade_id] = _of_report(marking.grade_id, "\n".join(texts))
    return verdicts


@contextmanager
def _errors_set_aside():
    """An error in one question would end the whole run. Note it, and go on to the next."""
    errors, real_run = {}, Suite.run

    def run_and_go_on(suite, name, *rest, **options):
        errors.pop(name, None)  # from a run on the model answer
        try:
            return real_run(suite, name, *rest, **options)
        except Exception:
            errors[name] = _stopped(traceback.format_exc(limit=-3))
            check = CheckResult(name, name, False, CheckStatus.FAILED)
            return QuestionResult(name, name, 1, [check])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Suite, "run", run_and_go_on)
        yield errors


def _released(batch):
    """The course, and the folder in which a student has done the work.

    Not through the command, which takes a name that two pairs share for a leaked answer.
    """
    course = batch.write_course()
    with chdir(course.root), _errors_set_aside():
        supply_kit(course.source(NAME))
        write_release(course, load_master(course, NAME))
    folder = course.folder("release", NAME)
    write_files(folder, {BOOK: batch.handed_in})
    return course, folder


def by_plain_pytest(pairs, root):
    batch = Batch(pairs, root)
    for folder, files in {"suites": batch.suites, "answers": batch.answers, "given": GIVEN}.items():
        write_files(root / folder, files)
    run("python", "-B", "-P", plain_pytest.__file__, root, cwd=root)
    verdicts = {}
    for name, checks in json.loads((root / "reports.json").read_text()).items():
        failures = ["\n".join(text.splitlines()[-6:]) for text in checks.values() if text]
        verdicts[name] = Verdict(len(checks) - len(failures), len(failures), "\n".join(failures))
    return verdicts


def in_process(pairs, root):
    batch, verdicts = Batch(pairs, root), {}
    assignment = Assignment.load(batch.write_course().source(NAME))
    write_files(root / "work", GIVEN | batch.answers)
    with chdir(root / "work"), pytest.MonkeyPatch.context() as patch, _errors_set_aside() as errors:
        patch.syspath_prepend(root / "work")
        suite = Suite(assignment)
        # Or to explain a failure, it would run the checks of any pair that shares a name.
        earlier = {pair.name: QuestionResult(pair.name, pair.name, 1, []) for pair in pairs}
        for pair in pairs:
            with plain_pytest.imported(root / "work" / f"{pair.name}.py") as module:
                result = suite.run(pair.name, local_link(assignment, vars(module)), earlier)
            verdicts[pair.name] = errors.get(pair.name) or _of_checks(result.checks)
    for name in GIVEN:
        sys.modules.pop(Path(name).stem, None)
    return verdicts


def by_engine(engine, pairs, root):
    batch = Batch(pairs, root)
    course = batch.write_course()
    assert not needs_a_real_kernel(batch.suites | batch.answers, []), "no fork would be tried"
    with chdir(course.root), _errors_set_aside() as errors:
        master = load_master(course, NAME, Settings(engine=engine))
        result = grade(master, Job("s1", {BOOK: batch.handed_in}))
    assert result.checks, (result.notes, result.traceback)
    verdicts = {name: _of_checks(checks) for name, checks in result.checks.items()}
    return verdicts | errors | dict.fromkeys(result.doubts, HELD_BACK)


def in_a_notebook(pairs, root):
    _, folder = _released(Batch(pairs, root))
    book, where = nbformat.read(folder / BOOK, 4), {"metadata": {"path": str(folder)}}
    return _of_notebook(NotebookClient(book, resources=where, allow_errors=True).execute())


def in_a_terminal(pairs, root):
    """An error ends the command, so it is run again for the questions after that one."""
    _, folder = _released(Batch(pairs, root))
    waiting, verdicts = [pair.name for pair in pairs], {}
    while waiting:
        command = [sys.executable, "-m", "autograder.checks", BOOK]
        command += [f"--question={name}" for name in waiting]
        done = subprocess.run(
            command, cwd=folder, env=NOT_ACTIVATED, input="", capture_output=True, text=True
        )
        for report in re.split(r"(?m)^(?=\w+: .* points \()", done.stdout):
            if (name := report.partition(":")[0]) in waiting:
                verdicts[name] = _of_report(name, report)
                waiting.remove(name)
        if waiting:
            verdicts[waiting.pop(0)] = _stopped(done.stderr)
    return verdicts


def by_stock_nbgrader(pairs, root):
    """The cells give no score, since that of an error would make nbgrader drop the notebook."""
    batch = Batch(pairs, root, f"{TEST_CELL} and None")
    course, _ = _released(batch)
    hand_in(course, NAME, "s1", {BOOK: batch.handed_in})
    run("nbgrader", "autograde", NAME, cwd=course.root)
    return _of_notebook(nbformat.read(course.folder("autograded", NAME, "s1") / BOOK, 4))


def in_a_browser(pairs, root):
    """Pyodide, as the site has it. It has no threads, and npm's has no numpy."""
    pairs = [pair for pair in pairs if not NOT_IN_A_BROWSER.search(pair.check + pair.answer)]
    for start in range(0, len(pairs), 20):
        batch = Batch(pairs[start : start + 20], root / f"batch{start}")
        batch.write_course()
        write_files(root / "answers", batch.answers)
    with tarfile.open(npm_pyodide(root)) as archive:
        archive.extractall(root, filter="data")
    (root / "run.mjs").write_text(in_pyodide.NODE)
    path = [ROOT, sysconfig.get_path("purelib")]
    subprocess.run(["node", root / "run.mjs", in_pyodide.__file__, root, *path], check=True)
    found = json.loads((root / "verdicts.json").read_text())
    return {name: Verdict(*verdict) for name, verdict in found.items()}


def _in_batches(way, size, pairs, root):
    """The time to collect suites, and to explain a failure, grows with the number of questions."""
    verdicts = {}
    for start in range(0, len(pairs), size):
        verdicts |= way(pairs[start : start + size], root / str(start))
    return verdicts


WAYS = {
    "plain": by_plain_pytest,
    "local": partial(_in_batches, in_process, 20),
    "fork": partial(_in_batches, partial(by_engine, "fork"), 60),
    "kernel": partial(_in_batches, partial(by_engine, "kernel"), 120),
    "notebook": partial(_in_batches, in_a_notebook, 120),
    "terminal": partial(_in_batches, in_a_terminal, 60),
    "browser": in_a_browser,
    "nbgrader": partial(_in_batches, by_stock_nbgrader, 120),
}
