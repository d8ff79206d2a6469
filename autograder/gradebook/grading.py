"""Grade a class: find what has changed, map the grader over it, and hand on each result."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.checks import model_values
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import obstacles_of, shortfall
from autograder.engine.doubts import beside_the_model
from autograder.engine.grader import public_values
from autograder.engine.pools import DaskPool, LocalPool, Pool, cores
from autograder.errors import KitError
from autograder.marks import Status
from autograder.model import PROTECTIONS, Confining, Master, Progress, Result

from .book import Entry, open_book
from .registering import register
from .writer import Regraded, Writer


@dataclass
class ClassResult:
    graded: list[str]  # in this run
    entries: dict[str, Entry]  # for everyone asked for
    changes: list[Regraded]
    stale: dict[str, dict[str, Status]]  # a marker's work that is held back, by student and cell


def announce_protections(protections: dict[str, bool], progress: Progress) -> None:
    on = [name for name in PROTECTIONS if protections.get(name)]
    off = [name for name in PROTECTIONS if name not in on]
    if on:
        progress.say(f"Protections on: {', '.join(on)}.")
    if off:
        progress.warn(
            f"Protections OFF: {', '.join(off)}. There, student code can do what you can."
        )


def grade_class(
    course: Course,
    master: Master,
    students: Sequence[str] = (),
    *,
    force: bool = False,
    dry_run: bool = False,
    never_lower: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> ClassResult:
    progress, name = progress or Progress(), master.name
    everyone = course.students(name)
    for student in set(students) - set(everyone):
        raise KitError(f"{student!r} has not submitted {name}. See: autograder status {name}")
    if not everyone:
        raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
    with open_book(course, name) as book:
        writer = Writer(course, master, book)
        asked = list(dict.fromkeys(students or everyone))
        todo = [student for student in asked if force or not writer.is_current(student)]
        for student in todo:
            writer.note_earlier(student)
        if not dry_run:
            register(book.gradebook, master)
            book.read_cells(book.gradebook.find_assignment(name))
            for student in sorted(set(asked) - set(todo)):
                writer.refresh(student)

        def take(result: Result) -> None:
            kept = writer.compare(result, never_lower)
            if dry_run:
                writer.forget(result)
            else:
                writer.store(result, kept)
            progress.advance()

        if todo:
            workers = min(workers or cores(), len(todo))
            with DaskPool(master, scheduler) if scheduler else LocalPool(master, workers) as pool:
                model = _try_the_model(writer, pool, progress)
                _warn_if_unlike_release(course, master, pool, progress)
                promised = {name for name, on in model.protections.items() if on}
                progress.begin(len(todo))
                for result in pool.grade(writer.jobs(todo, take)):
                    off = {name for name in promised if not result.protections.get(name)}
                    if off and result.status.has_marks:  # on a cluster, machines may differ
                        promised -= off
                        progress.warn(f"On one worker, these are OFF: {', '.join(sorted(off))}.")
                    result.doubt(beside_the_model(master, result, model))
                    take(result)
        entries = {student: writer.entries[student] for student in asked}
        return ClassResult(
            sorted(todo), entries, sorted(writer.changes, key=lambda c: c.student), writer.stale
        )


def refresh_feedback(course: Course, name: str, students: Sequence[str]) -> set[str]:
    """Put manual marks and comments into feedback. Return those whose feedback cannot be."""
    master = load_master(course, name)
    with open_book(course, name) as book:
        writer = Writer(course, master, book)
        current = [student for student in students if writer.is_current(student, any_grader=True)]
        for student in current:
            writer.refresh(student)
        return set(students) - set(current)


def _warn_if_unlike_release(course: Course, master: Master, pool: Pool, progress: Progress) -> None:
    given = course.folder("release", master.name) / model_values.FILE
    if master.has_suites and given.exists():
        ((values, _),) = pool.map(public_values, [None])
        if values != given.read_bytes():
            progress.warn(
                "The public checks now expect other values than in the release. A student may have "
                "passed them there, and fail them here."
            )


def _try_the_model(writer: Writer, pool: Pool, progress: Progress) -> Result:
    """If the model answer fails here, so would right answers. This also warms up the workers."""
    master = writer.master
    results = list(pool.grade([master.model_job()] * min(pool.workers, 2)))
    model = min(results, key=lambda result: result.status.has_marks)
    if model.status.has_marks:
        everywhere = {name: all(r.protections.get(name) for r in results) for name in PROTECTIONS}
        model.protections = everywhere
        announce_protections(everywhere, progress)
    problem = " ".join(shortfall(master, model)[:20])
    refused = master.settings.confinement is Confining.REQUIRE and not model.status.has_marks
    if problem and (master.has_suites or refused):
        if model.traceback:
            problem += f" The traceback is in {writer.save_traceback('model-answer', model)}."
        raise KitError(
            f"Nobody was graded. {problem} {' '.join(model.doubts)}".strip()
            + f" Run: autograder verify {master.name}"
        )
    if problem:
        progress.warn(f"{problem} Whoever loses those marks too will need review.")
    if model.obstacles:
        progress.warn(obstacles_of(model))
    return model
