"""The options of `grade` that can move a mark. Once given, they hold for the assignment."""

from autograder.model import Engine
from autograder.stored import store, stored

from .folder import Course

FORMAT, FILE = 1, "grading.json"
USUAL_MEMORY = 2048  # MB


def engine_and_memory(
    course: Course, name: str, engine: Engine | None, memory: int | None, remember: bool
) -> tuple[Engine, int]:
    """Those given, or else the last that were."""
    with stored(course.root / FILE, FORMAT, "Delete it, and give the options again.") as file:
        chosen = dict(file.get("assignments", {}))
        last = chosen.get(name, {"engine": Engine.FORK, "memory": USUAL_MEMORY})
        engine, memory = engine or Engine(last["engine"]), memory or int(last["memory"])
    if remember and (now := {"engine": engine, "memory": memory}) != last:
        with course.lock():
            store(course.root / FILE, FORMAT, {"assignments": chosen | {name: now}})
    return engine, memory
