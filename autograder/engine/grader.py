"""Grading one submission is a function from files to a result."""

import json
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any

from autograder.checks.assignment import Assignment
from autograder.checks.examiner import Examiner
from autograder.checks.handle import Link
from autograder.checks.suite import Suite
from autograder.submissions.blanks import unanswered_cells
from autograder.submissions.cells import Cell, grade_id, has_points, is_answer, is_test, marking
from autograder.submissions.reading import Found, Unreadable, find_notebooks, is_notebook
from autograder.submissions.rebuilding import rebuild

from . import outputs
from .feedback import panels
from .job import Files, Graded, Job, Master, Notebook, Result, Status, code_digest, write_files
from .runner import Runner
from .session import Session


class Grader:
    """Holds what all of an assignment's submissions share: its suites and its engine."""

    def __init__(self, master: Master) -> None:
        if master.code_digest != code_digest():
            raise RuntimeError("this worker has another version of the kit; install the same one")
        self.master = master
        self.root = Path(tempfile.mkdtemp(prefix="autograder-")).resolve()
        self.close = Finalize(self, shutil.rmtree, (self.root, True), exitpriority=0)
        (self.root / "scratch").mkdir()
        write_files(self.root / "kit", master.kit)
        self.engine: Any
        if master.settings.engine == "fork":
            from .forking import ForkEngine

            self.engine = ForkEngine(master, self.root)
        else:
            from .kernels import KernelEngine

            self.engine = KernelEngine(master, self.root)
        self.suite = None
        if master.private:
            write_files(self.root / "private", master.private)
            assignment = Assignment.load(self.root / "private")
            show_hidden = assignment.show_hidden or master.settings.show_hidden
            self.suite = Suite(replace(assignment, show_hidden=show_hidden), hidden=True)

    def grade(self, job: Job) -> Result:
        try:
            found = find_notebooks(job.files, self.master.released)
        except Unreadable as error:
            return Result(job.student, Status.UNREADABLE, [str(error), *job.notes])
        result = Result(job.student, Status.GRADED, list(job.notes))
        for name in self.master.notebooks:
            if name in found:
                self._grade_notebook(name, found[name], job.files, result)
            else:
                result.notes.append(f"{name}.ipynb was not submitted, and scores 0")
                result.notebooks[name] = self._absent(name)
        result.status = Status.REPAIRED if result.notes else Status.GRADED
        return result

    def _grade_notebook(self, name: str, found: Found, files: Files, result: Result) -> None:
        master, released = self.master.notebooks[name], self.master.released[name]
        notebook, repairs = rebuild(found.notebook, master, released)
        with self.running(master, files) as runner:
            result.protections = runner.session().protections
            examiner = Examiner(self.suite, self.link(runner)) if self.suite else None
            code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
            for count, cell in enumerate(code, start=1):
                cell["execution_count"] = count
                repairs += self._run_cell(cell, runner, examiner)
        own_files = sorted(files.keys() - self.master.data.keys() - self.master.kit.keys())
        unanswered, doubts = unanswered_cells(notebook, released["cells"], own_files)
        prefix = f"{name}.ipynb: " if len(self.master.notebooks) > 1 else ""
        result.notes += [prefix + repair for repair in found.repairs + repairs + doubts]
        result.notebooks[name] = self._marked(name, notebook, unanswered)
        for question in examiner.results.values() if examiner else ():
            result.checks[question.name] = [check.to_json() for check in question.checks]

    @contextmanager
    def running(self, master: Notebook, files: Files) -> Iterator[Runner]:
        """A runner whose process starts in a folder of its own, with the student's files."""
        seconds = self.master.settings.cell_seconds
        start = partial(self._start, master["metadata"].get("kernelspec", {}), files)
        wall_seconds = max(900, 2 * seconds * len(master["cells"]))
        with closing(Runner(start, seconds, wall_seconds)) as runner:
            yield runner

    @contextmanager
    def loaded(self, files: Files) -> Iterator[Link]:
        """The way to a submission's code, once all of its cells but the tests have run."""
        found = find_notebooks(files, self.master.released)
        with self.running(self.master.notebooks[next(iter(found))], files) as runner:
            for name, (_, theirs, _) in found.items():
                rebuilt = rebuild(theirs, self.master.notebooks[name], self.master.released[name])
                for cell in rebuilt.notebook["cells"]:
                    if cell["cell_type"] == "code" and not is_test(cell):
                        runner.run_cell(cell["source"], test=False)
            yield self.link(runner)

    def link(self, runner: Runner) -> Link:
        return Link(runner.serve, self.suite.assignment.seconds if self.suite else 1, None)

    def _start(self, kernelspec: dict[str, Any], files: Files) -> Session:
        _empty(self.root / "scratch", self.root)
        write_files(self.root / "scratch", beside_notebooks(files, self.master))
        session: Session = self.engine.start(kernelspec)
        return session

    def _run_cell(self, cell: Cell, runner: Runner, examiner: Examiner | None) -> list[str]:
        """Fill in the cell's outputs, and return what had to be done to get them."""
        name, ours = grade_id(cell), cell["metadata"].setdefault("autograder", {})
        if examiner and is_test(cell) and name in examiner.assignment.questions:
            verdict = examiner.check(name)
            score = outputs.result({"text/plain": repr(verdict.score)})
            cell["outputs"], ours["report"] = [outputs.display(verdict.bundle), score], True
        elif examiner and name and not is_answer(cell) and cell["source"].strip() == "summary()":
            cell["outputs"], ours["report"] = [outputs.display(examiner.summary().bundle)], True
        elif cell["source"].strip() and "skip-execution" not in cell["metadata"].get("tags", ()):
            ran = runner.run_cell(cell["source"], is_test(cell))
            cell["outputs"], ours["last_line"] = ran.outputs, ran.last_line
            if ran.notes and not is_test(cell):
                text = "".join(f"{note.replace('line', 'Line', 1)}\n" for note in ran.notes)
                cell["outputs"].append({"output_type": "stream", "name": "stdout", "text": text})
                return [f"in {f'cell {name}' if name else 'a cell'}, {note}" for note in ran.notes]
        return []

    def _marked(self, name: str, notebook: Notebook, unanswered: list[str]) -> Graded:
        scores = {
            grade_id(cell) or "": _score(cell, grade_id(cell) in unanswered)
            for cell in notebook["cells"]
            if has_points(cell)
        }
        return Graded(json.dumps(notebook), scores, unanswered, panels(notebook, name, self.master))

    def _absent(self, name: str) -> Graded:
        names = [
            grade_id(cell) or ""
            for cell in self.master.notebooks[name]["cells"]
            if has_points(cell)
        ]
        return Graded("", dict.fromkeys(names, 0.0), [], [])


def beside_notebooks(files: Files, master: Master) -> Files:
    """The student's other files, with the master's data over them."""
    ours = {name.partition("/")[0] for name in master.kit} if master.private else set()
    data = {n: c for n, c in master.data.items() if n not in master.editable or n not in files}
    folders = {str(folder) for name in data for folder in Path(name).parents}
    theirs = {
        name: content
        for name, content in files.items()
        if not is_notebook(name)
        and name.partition("/")[0] not in ours
        and name not in folders
        and not any(str(folder) in data for folder in Path(name).parents)
    }
    return theirs | data


def _score(cell: Cell, unanswered: bool) -> float | None:
    """nbgrader's rule: the first error, stderr or result decides, and with none, it passes."""
    if not is_test(cell):
        return 0.0 if unanswered else None
    points = float(marking(cell)["points"])
    for output in cell["outputs"]:
        if output["output_type"] == "error" or output.get("name") == "stderr":
            return 0.0
        if output["output_type"] == "execute_result":
            try:
                value = float(output["data"].get("text/plain", ""))
            except ValueError:
                break
            if value > points:
                raise RuntimeError(f"cell {grade_id(cell)} gave {value:g} of {points:g} points")
            return value if value >= 0 else points
    return points


def _empty(folder: Path, spare: Path) -> None:
    """Empty a folder, whatever was done to it. The folder stays, since Landlock knows it."""
    if entries := list(folder.iterdir()):
        trash = Path(tempfile.mkdtemp(dir=spare))
        for entry in entries:
            if entry.is_dir() and not entry.is_symlink():
                entry.chmod(0o700)
            os.rename(entry, trash / entry.name)
        with suppress(RecursionError):
            shutil.rmtree(trash, ignore_errors=True)


_lock = threading.Lock()
_current: list[Grader] = []


def grader_for(master: Master, seat: int = 0) -> Grader:
    """This process's warm grader. Students who meet in one game each need a seat of their own."""
    if _current and _identity(_current[0].master) != _identity(master):
        _discard()
    while len(_current) <= seat:
        _current.append(Grader(master))
    return _current[seat]


def _identity(master: Master) -> object:
    return master.name, master.source_digest, master.code_digest, master.settings


def _discard() -> None:
    while _current:
        grader = _current.pop()
        grader.engine.close()
        grader.close()


def grade(master: Master, job: Job) -> Result:
    """Never raises: a fault of ours is a result too, and is not a mark."""
    with _lock:
        try:
            return grader_for(master).grade(job)
        except Exception as error:
            _discard()
            return Result(job.student, Status.ERROR, [f"{type(error).__name__}: {error}"])
