"""Where one worker's time goes, beside the least that the same checks could take. Linux only.

python -m benchmarks.floor bounty --size 200
"""

import argparse
import ast
import os
import pickle
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import quantiles

from autograder.cells import Cell, parse, read_notebook
from autograder.checks.calls.chance import seed_everything
from autograder.checks.fixture.link import Link
from autograder.checks.fixture.trial import Trial
from autograder.checks.process.direct import Direct
from autograder.checks.process.fair_limit import attempt_fairly
from autograder.checks.suites import random_play
from autograder.checks.suites.suite import Suite
from autograder.course.master import load_master
from autograder.engine import grader, pools, worker
from autograder.engine.runner import Runner
from autograder.runtime.restarting import RestartingSession
from benchmarks.classes import make_class

REST, CHECKS, AGAIN = "the rest", "checks", "the second run, for feedback"
STEPS = [
    (RestartingSession, "run_cell", "sessions and cells"),
    (RestartingSession, "close", "sessions and cells"),
    (Suite, "_check", CHECKS),
    (random_play, "shrink", "shrinking"),
    (Link, "examine", "explaining and replaying"),
    (Suite, "_swallowed_in", "explaining and replaying"),
    (Suite, "_photograph", "explaining and replaying"),
    (Runner, "again", AGAIN),
]


class Profile:
    """Each moment counts towards one step: the innermost, or else the second run."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self.trips: list[float] = []  # the seconds of each, in the checks that give the marks
        self._running, self._since = [REST], 0.0
        for owner, name, step in STEPS:
            setattr(owner, name, self._as_a_step(getattr(owner, name), step))
        Trial.ask = self._as_a_trip(Trial.ask)

    def grade(self, master, job):
        self._since = time.perf_counter()
        result = pools.grade_and_pack(master, job)
        self._charge()
        return result

    def _charge(self) -> None:
        since, self._since = self._since, time.perf_counter()
        self.seconds[AGAIN if AGAIN in self._running else self._running[-1]] += self._since - since

    def _as_a_step(self, function, step):
        def timed(*arguments, **keywords):
            self._charge()
            self._running.append(step)
            try:
                return function(*arguments, **keywords)
            finally:
                self._charge()
                self._running.pop()

        return timed

    def _as_a_trip(self, ask):
        def timed(*arguments, **keywords):
            began = time.perf_counter()
            try:
                return ask(*arguments, **keywords)
            finally:
                if self._running == [REST, CHECKS]:
                    self.trips.append(time.perf_counter() - began)

        return timed


class Unguarded(Direct):
    """The `student` fixture, for code in the checks' own process."""

    def __init__(self, names):
        self.__dict__ = names  # so that a check can patch them
        super().__init__(names)

    def once(self, work):
        if work not in self._names:
            self._names[work] = work(self)
        return self._names[work]

    def run(self, source, *arguments, **keywords):
        return (eval(source) if isinstance(source, str) else source)(*arguments, **keywords)

    def tell_student(self, words):
        pass


def play_unguarded(model, student, play, cases, valid=None):
    """As `play_against`, with the model answer's side known, and with no shrinking."""
    pickled = pickle.dumps(list(cases))
    expected = random_play._expected(model, play, pickled)
    for case, right in zip(pickle.loads(pickled), expected, strict=True):
        if repr(given := list(play(student, case))) != right:
            assert given == list(play(model, case))


def passed_unguarded(suite: Suite, cells: list[Cell]) -> set[str]:
    """Each cell and each check, once. There is no boundary, kernel or feedback."""
    names, passed = {"__name__": "__main__", "display": lambda *shown: None}, set()
    for module in suite._modules.values():
        module.play_against = play_unguarded
    for cell in cells:
        if not cell.is_test:
            attempt_fairly(partial(exec, cell.source, names), 1)
        for item in suite.checks.get(cell.grade_id, []):
            seed_everything()
            verdict = attempt_fairly(partial(suite._runner.run, item, Unguarded(names)), 30).value
            passed |= {item.nodeid} if verdict and verdict.passed else set()
    return passed


def in_a_fork(work):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writer, pickle.dumps(work()))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        result = pickle.load(pipe)
    os.waitpid(child, 0)
    return result


def cells_of(name: str, job) -> list[Cell]:
    cells = read_notebook(name, job.files[f"{name}.ipynb"]).cells
    return [cell for cell in cells if cell.is_code and cell.text != "summary()"]


def import_beforehand(cells: list[Cell]) -> None:
    trees = (parse(cell.source) for cell in cells)
    for node in (node for tree in trees if tree for node in tree.body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            with suppress(ImportError):
                exec(ast.unparse(node), {})


def main(name: str, size: int, folder: Path) -> None:
    course = make_class(folder, name, size)
    master = load_master(course, name)
    worker._tune(master, 0)
    pools.grade_and_pack(master, master.model_job())
    suite = grader.grader_for(master).suite
    sys.path.append(str(suite.assignment.folder))
    import_beforehand(cells_of(name, master.model_job()))

    profile, bare, checks, differing = Profile(), 0.0, 0, 0
    for student in course.students(name):
        job = course.submission(name, student)
        marked = [check for its in profile.grade(master, job).checks.values() for check in its]
        cells, began = cells_of(name, job), time.perf_counter()
        passed = in_a_fork(partial(passed_unguarded, suite, cells))
        bare += time.perf_counter() - began
        checks += len(marked)
        differing += sum(check.passed != (check.id in passed) for check in marked)
    grader.discard_graders()

    whole, trips = profile.seconds.total(), profile.trips
    quick = quantiles(trips, n=10)[0]
    print(f"A submission takes {1000 * whole / size:.0f} ms. Of that time:")
    for step, seconds in profile.seconds.most_common():
        print(f"  {seconds / whole:4.0%} {step}")
    print(f"It has {checks / size:.0f} checks, which make {len(trips) / size:.0f} trips to it.")
    print("The least that it could take, as shares of the same time:")
    print(f"  {bare / whole:4.0%} its cells and checks in one process, with no feedback")
    print(f"  {len(trips) * quick / whole:4.0%} its trips, at a quick one's {1000 * quick:.2f} ms")
    if differing:
        sys.exit(f"IN ONE PROCESS, {differing} VERDICTS DIFFER")
    print(f"All {checks} of the class's verdicts were the same in one process.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="one of our assignments")
    parser.add_argument("--size", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(options.name, options.size, Path(temporary))
