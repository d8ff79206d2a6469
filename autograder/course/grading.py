"""Grade a class: find what has changed, map the grader over it, and hand on each result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.checks.assignment import KitError
from autograder.engine.doubts import beside_the_model
from autograder.engine.job import PROTECTIONS, Master, Result
from autograder.engine.pools import DaskPool, LocalPool, cores

from .course import Course, save
from .gradebook import Book, Entry
from .master import load_master, source_files
from .proofs import shortfall, troubles_of
from .registry import register
from .submitting import model_job
from .writer import Regraded, Writer


@dataclass
class Progress:
    """How a run tells its caller what is happening."""

    say: Callable[[str], object] = lambda words: None
    warn: Callable[[str], object] = lambda words: None
    begin: Callable[[int], object] = lambda total: None
    advance: Callable[[], object] = lambda: None


@dataclass
class Outcome:
    graded: list[str]  # in this run
    entries: dict[str, Entry]  # for everyone asked for
    changes: list[Regraded]
    stale: dict[str, dict[str, str]]  # a marker's work that is held back, by student and cell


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
) -> Outcome:
    progress, name = progress or Progress(), master.name
    everyone = course.students(name)
    for student in set(students) - set(everyone):
        raise KitError(f"{student!r} has not submitted {name}. See: autograder status {name}")
    if not everyone:
        raise KitError(f"Nobody has submitted {name}. Run: autograder import {name} PATH")
    with course.lock(), course.gradebook() as gradebook:
        writer = Writer(course, master, Book(course, gradebook, name))
        asked = list(dict.fromkeys(students or everyone))
        todo = [student for student in asked if force or not writer.is_current(student)]
        for student in todo:
            writer.note_earlier(student)
        if not dry_run:
            register(gradebook, master)
            writer.book.read_cells(gradebook.find_assignment(name))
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
                model = _try_the_model(course, master, pool, progress)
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
        return Outcome(
            sorted(todo), entries, sorted(writer.changes, key=lambda c: c.student), writer.stale
        )


def refresh_feedback(course: Course, name: str, students: Sequence[str]) -> set[str]:
    """Put manual marks and comments into feedback. Return those whose feedback cannot be."""
    master = load_master(course, name)
    with course.lock(), course.gradebook() as gradebook:
        writer = Writer(course, master, Book(course, gradebook, name))
        current = [student for student in students if writer.is_current(student, any_grader=True)]
        for student in current:
            writer.refresh(student)
        return set(students) - set(current)


def _try_the_model(
    course: Course, master: Master, pool: LocalPool | DaskPool, progress: Progress
) -> Result:
    """If the model answer fails here, so would right answers. This also warms up the workers."""
    job = model_job(master, source_files(course, master.name))
    results = list(pool.grade([job] * min(pool.workers, 2)))
    model = min(results, key=lambda result: result.status.has_marks)
    if model.status.has_marks:
        everywhere = {name: all(r.protections.get(name) for r in results) for name in PROTECTIONS}
        model.protections = everywhere
        announce_protections(everywhere, progress)
    problem = " ".join(shortfall(master, model)[:20])
    refused = master.settings.require_confinement and not model.status.has_marks
    if problem and (master.private or refused):
        if model.traceback:
            log = Path("logs", master.name, "model-answer.txt")
            save(course.root / log, model.traceback)
            problem += f" The traceback is in {log}."
        raise KitError(
            f"Nobody was graded. {problem} {' '.join(model.doubts)}".strip()
            + f" Run: autograder verify {master.name}"
        )
    if problem:
        progress.warn(f"{problem} Whoever loses those marks too will need review.")
    if model.troubles:
        progress.warn(troubles_of(model))
    return model
