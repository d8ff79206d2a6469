"""Send submissions to a pool, once the model answer has shown that it grades rightly."""

from collections.abc import Callable, Sequence

from autograder.checks.fixture import model_values
from autograder.course.folder import Course
from autograder.course.own_submissions import obstacles_of, shortfall
from autograder.engine.doubts import beside_the_model
from autograder.engine.grader import public_values
from autograder.engine.pools import DaskPool, LocalPool, Pool, cores
from autograder.errors import KitError
from autograder.model import PROTECTIONS, Master, Progress, Result

from .writer import Writer


def dispatch(
    writer: Writer,
    todo: Sequence[str],
    take: Callable[[Result], None],
    progress: Progress,
    workers: int | None,
    scheduler: str | None,
) -> None:
    course, master = writer.course, writer.master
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
    if problem and master.has_suites:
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
