"""Warm workers for the assignments that are in use, made anew when an assignment changes."""

import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from time import monotonic

from autograder.course.choices import CONFINEMENT, GRADING, chosen_confining, engine_and_memory
from autograder.course.folder import CONFIG, Course
from autograder.course.master import load_master
from autograder.course.source import source_digest, source_files
from autograder.course.versions import Versions, record_of
from autograder.engine.protections import Unconfined
from autograder.errors import KitError
from autograder.files import walk
from autograder.gradebook.dispatch import pool_for, try_the_model
from autograder.gradebook.entries import basis_of
from autograder.marks import Status
from autograder.model import Job, Progress, Result, Settings

MOST_WARM = 2  # assignments that keep their workers with nothing waiting
RETRY_SECONDS = 30  # for a fault that no change to the course has mended

Stamps = list[tuple[Path, int, int]]


def reloaded(course: Course) -> Course:
    """A copy, since another thread must never see a configuration that is half loaded."""
    course = copy(course)
    course.reload()
    return course


def _stamps(paths: Iterable[Path]) -> Stamps:
    stamps = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            stamps.append((path, status.st_mtime_ns, status.st_size))
    return stamps


def _stamps_of(course: Course, name: str) -> Stamps:
    settings = [course.root / file for file in (CONFIG, CONFINEMENT, GRADING)]
    return _stamps([*settings, *walk(course.folder("source", name), [".*"])])


class Bench:
    """One assignment's workers, on which its model answer has just earned its marks."""

    def __init__(self, course: Course, name: str, workers: int | None, scheduler: str | None):
        self.course, self._stamps = course, _stamps_of(course, name)
        engine, memory = engine_and_memory(course, name, None, None, remember=False)
        self.master = load_master(course, name, Settings(engine, chosen_confining(course), memory))
        self.basis = basis_of(course, self.master)
        self.is_outdated = False  # and then no result of its workers may be used
        self._versions: tuple[Stamps, Versions] | None = None
        self._drawing = threading.Lock()
        self.pool = pool_for(self.master, workers, scheduler)
        try:
            self.model = self._try_the_model()
        except BaseException:
            self.close()
            raise

    def _try_the_model(self) -> Result:
        model = try_the_model(self.course, self.master, self.pool, Progress())
        if model.status is Status.ERROR:  # of a plain notebook, which `grade` only warns of
            raise KitError(f"The model answer could not be graded: {' '.join(model.notes)}")
        return model

    def is_current(self) -> bool:
        """Quick enough to ask before each run."""
        if self._stamps != _stamps_of(self.course, self.master.name):
            self.is_outdated = True
        return not self.is_outdated

    def has_todays_basis(self) -> bool:
        """Slower, and it sees all that `grade` would, such as a readable folder's data."""
        source = source_digest(self.course, source_files(self.course, self.master.name))
        basis = basis_of(self.course, replace(self.master, source_digest=source))
        return basis == self.basis and self.is_current()

    def try_again(self) -> None:
        """After an error. If the model answer now fails too, the fault is no student's."""
        try:
            self._try_the_model()
        except Exception:
            self.is_outdated = True

    def on_their_version(self, job: Job) -> Job:
        record = record_of(self.course, self.master.name)
        with self._drawing:
            stamps = _stamps([record, record.with_name("groups.json")])
            if not self._versions or self._versions[0] != stamps:
                self._versions = stamps, Versions(self.course, self.master)
            return replace(job, version=self._versions[1].of(job.student, job.files))

    def close(self, is_busy: bool = False) -> None:
        self.is_outdated = True
        self.pool.__exit__(InterruptedError if is_busy else None)


class Benches:
    """Only one thread may call `keep` and `keep_only`."""

    def __init__(self, course: Course, workers: int | None, scheduler: str | None) -> None:
        self._course, self._workers, self._scheduler = course, workers, scheduler
        self._open: dict[str, Bench] = {}
        self._failed: dict[str, tuple[Stamps, float, Exception]] = {}

    def of(self, name: str) -> Bench | None:
        return self._open.get(name)

    def fault_of(self, name: str) -> Exception | None:
        failure = self._failed.get(name)
        return failure[2] if failure else None

    def keep_only(self, names: Collection[str], busy: Collection[str] = ()) -> None:
        for name in self._open.keys() - set(names):
            self._open.pop(name).close(name in busy)
        for name in self._failed.keys() - set(names):
            del self._failed[name]

    def keep(self, name: str) -> None:
        """Have a current bench for this assignment, or else a fault that says why not."""
        if name in self._open:
            if self._open[name].is_current():
                return
            self._open.pop(name).close()
        stamps, failure = _stamps_of(self._course, name), self._failed.get(name)
        if failure and failure[0] == stamps and monotonic() < failure[1]:
            return
        try:
            self._course = reloaded(self._course)
            self._open[name] = Bench(copy(self._course), name, self._workers, self._scheduler)
            self._failed.pop(name, None)
        except Exception as error:
            self._failed[name] = stamps, monotonic() + RETRY_SECONDS, error

    def require_confinement(self, name: str) -> None:
        self.keep(name)
        if isinstance(fault := self.fault_of(name), Unconfined):
            raise fault
