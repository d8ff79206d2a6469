"""Open a course, first migrating whatever an earlier kit left in it.

Each part is known to be old by what it holds, and changes whole or not at all. So a migration that
was stopped goes on at the next opening, and a restored gradebook or a folder that was copied from
last year's course is migrated too.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from autograder.course.folder import Course
from autograder.stored import store, stored

from . import imports, ledger, sources

FORMAT, FILE = 3, "course-format.json"


def open_course(course: Course) -> Course:
    _refuse_if_newer(course)
    if _is_old(course):
        with course.lock():
            _migrate(course)
    course.use_our_export()
    return course


@contextmanager
def open_for_a_dry_run(course: Course) -> Iterator[Course]:
    """Write nothing: if the gradebook or a source is old, migrate a copy of it."""
    _refuse_if_newer(course)
    with ExitStack() as copies:
        if _old_sources(course) or ledger.is_old(course):
            folders = {
                name: copies.enter_context(sources.migrated(course.source(name)))
                for name in course.assignments()
            }
            course = _OnCopies(copies.enter_context(course.snapshot()), folders)
            ledger.migrate(course)
        yield course


def record_format(course: Course) -> None:
    store(course.root / FILE, FORMAT, {})


def _refuse_if_newer(course: Course) -> None:
    with stored(course.root / FILE, FORMAT, "Delete it."):
        pass


def _old_sources(course: Course) -> list[Path]:
    folders = [course.folder("source", name) for name in course.assignments()]
    return [folder for folder in folders if sources.is_old(folder)]


def _is_old(course: Course) -> bool:
    return bool(ledger.is_old(course) or imports.old_files(course) or _old_sources(course))


def _migrate(course: Course) -> None:
    course.back_up_gradebook(f"before-format-{FORMAT}")
    # First, since a stopped step leaves files behind that would count in the ledger's digests.
    for folder in _old_sources(course):
        sources.migrate(folder)
    ledger.migrate(course)
    imports.migrate(course)
    record_format(course)


class _OnCopies(Course):
    """A snapshot of a course, with its sources in these folders."""

    def __init__(self, snapshot: Course, folders: dict[str, Path]) -> None:
        vars(self).update(vars(snapshot))
        self._sources = folders

    def source(self, name: str) -> Path:
        return self._sources.get(name) or super().source(name)
