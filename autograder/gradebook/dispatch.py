"""Send submissions to a pool, once the model answer has shown that it grades rightly."""

import tempfile
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from autograder.checks.fixture import model_values
from autograder.course.folder import Course
from autograder.course.own_submissions import obstacles_of, shortfall
from autograder.course.versions import Versions
from autograder.engine.doubts import beside_the_model
from autograder.engine.grader import public_values
from autograder.engine.pools import DaskPool, LocalPool, Pool, cores
from autograder.errors import KitError
from autograder.files import Files, save
from autograder.marks import Status
from autograder.model import PROTECTIONS, Job, Master, Progress, Result


def results_of(
    course: Course,
    master: Master,
    students: Sequence[str],
    workers: int | None,
    scheduler: str | None,
    progress: Progress,
) -> Generator[tuple[Files, Result], None, None]:
    """Each student's files and their result, as they finish. Close it to stop the workers."""
    if not students:
        return
    workers = min(workers or cores(), len(students))
    with pool_for(master, workers, scheduler) as pool:
        model = try_the_model(course, master, pool, progress)
        _warn_if_unlike_release(course, master, pool, progress)
        promised = {name for name, on in model.protections.items() if on}
        progress.begin(len(students))
        versions = Versions(course, master)
        for files, result in _graded(versions, students, pool):
            off = {name for name in promised if not result.protections.get(name)}
            if off and result.status.has_marks:  # on a cluster, machines may differ
                promised -= off
                progress.warn(f"On one worker, these are OFF: {', '.join(sorted(off))}.")
            add_doubts(course, master, versions, model, files, result)
            yield files, result
            progress.advance()


def pool_for(master: Master, workers: int | None, scheduler: str | None) -> DaskPool | LocalPool:
    return DaskPool(master, scheduler) if scheduler else LocalPool(master, workers)


def add_doubts(
    course: Course, master: Master, versions: Versions, model: Result, files: Files, result: Result
) -> None:
    """What a worker cannot know: how the model answer fared, and whose version the work is."""
    result.doubt(beside_the_model(master, result, model))
    result.doubt(versions.doubts(files, result))
    if result.traceback:
        path = _save_traceback(course, master.name, result.student, result.traceback)
        result.notes.append(f"the traceback is in {path}")


def _graded(
    versions: Versions, students: Sequence[str], pool: Pool
) -> Iterator[tuple[Files, Result]]:
    """Work is read as the pool asks for it, so that a whole class is never in memory."""
    in_flight: dict[str, Files] = {}
    unreadable: list[Result] = []

    def jobs() -> Iterator[Job]:
        for student in students:
            try:
                job = versions.job(student)
            except (OSError, ValueError) as error:
                unreadable.append(Result(student, Status.UNREADABLE, [str(error)]))
            else:
                in_flight[student] = job.files
                yield job

    for result in pool.grade(jobs()):
        yield in_flight.pop(result.student), result
    for result in unreadable:
        yield {}, result


def _save_traceback(course: Course, name: str, stem: str, traceback: str) -> Path:
    if course.is_snapshot:  # a dry run writes nothing in the course
        path = Path(tempfile.mkdtemp(), f"{stem}.txt")
    else:
        path = Path("logs", name, f"{stem}.txt")
    save(course.root / path, traceback)
    return path


def announce_protections(protections: dict[str, bool], progress: Progress) -> None:
    on = [name for name in PROTECTIONS if protections.get(name)]
    off = [name for name in PROTECTIONS if name not in on]
    if on:
        progress.say(f"Protections on: {', '.join(on)}.")
    if off:
        progress.warn(
            f"Protections OFF: {', '.join(off)}. There, student code can do what you can."
        )


def _warn_if_unlike_release(course: Course, master: Master, pool: Pool, progress: Progress) -> None:
    given = course.folder("release", master.name) / model_values.FILE
    if master.has_suites and given.exists():
        ((values, _),) = pool.map(public_values, [None])
        if values != given.read_bytes():
            progress.warn(
                "The public checks now expect other values than in the release. A student may have "
                "passed them there, and fail them here."
            )


def try_the_model(course: Course, master: Master, pool: Pool, progress: Progress) -> Result:
    """If the model answer fails here, so would right answers. This also warms up the workers."""
    results = list(pool.grade([master.model_job()] * pool.workers))
    model = min(results, key=lambda result: result.status.has_marks)
    if model.status.has_marks:
        everywhere = {name: all(r.protections.get(name) for r in results) for name in PROTECTIONS}
        model.protections = everywhere
        announce_protections(everywhere, progress)
    problem = " ".join(shortfall(master, model)[:20])
    if problem and master.has_suites:
        if model.traceback:
            path = _save_traceback(course, master.name, "model-answer", model.traceback)
            problem += f" The traceback is in {path}."
        raise KitError(
            f"Nobody was graded. {problem} {' '.join(model.doubts)}".strip()
            + f" Run: autograder verify {master.name}"
        )
    if problem:
        progress.warn(f"{problem} Whoever loses those marks too will need review.")
    if model.obstacles:
        progress.warn(obstacles_of(model))
    return model
