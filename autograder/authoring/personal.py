"""Prove the versions of an assignment, and write each student's zip."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell
from autograder.checks.assignment.forms import for_a_release
from autograder.checks.assignment.parameters import DRAWING, named_in
from autograder.checks.fixture import model_values
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.course.folder import Course
from autograder.course.own_submissions import shortfall, submission
from autograder.course.people import People
from autograder.course.versions import Versions
from autograder.engine.grader import discard_graders, grader_for
from autograder.engine.pools import LocalPool, Pool
from autograder.errors import KitError
from autograder.files import Files, decode, remove_folder, save_if_changed
from autograder.gradebook.members import note_marks
from autograder.gradebook.registering import register
from autograder.model import Job, Master, ModelRun, Progress, Version
from autograder.versioning import in_version

from .release import release_zip, zip_path

SAMPLE = 8


class Tried(NamedTuple):
    problems: list[str]
    run: ModelRun | None = None
    kit: Files = {}  # noqa: RUF012  (the files of the students' kit that depend on the version)


def folder_of_zips(course: Course, name: str) -> Path:
    """It is not the release folder, all of which nbgrader's exchange would give to everyone."""
    return course.folder("release", name).with_name(f"{name}-versions")


def zip_of(course: Course, name: str, student: str) -> Path:
    return folder_of_zips(course, name) / f"{name}-{student}.zip"


def misused_parameters(master: Master) -> Iterator[str]:
    """A student can be marked only on what they were told."""
    if not (master.template and master.version):
        return
    blank, drawn = master.template, master.version.values
    places = {
        f"Cell {number} of {name}.ipynb": cell.source
        for name, cells in blank.model.items()
        for number, cell in enumerate(cells, start=1)
    }
    places |= {name: decode(data) for name, data in blank.source.items() if name.endswith(".py")}
    del places[DRAWING]
    for place, text in places.items():
        for name in sorted(set(named_in(text)) - drawn.keys()):
            yield f"{place} has version.{name}, but {DRAWING} draws only {', '.join(drawn)}."
    given = (cell.source for book in blank.released.values() for cell in book.cells)
    shown = {name for text in given for name in named_in(text)}
    for name in (name for name in drawn if name not in shown):
        yield (
            f"{DRAWING} draws {name}, which the notebook never shows to students. Write "
            f"version.{name} in its text or its given code, or work it out from what is shown."
        )


def try_version(master: Master, version: Version) -> Tried:
    """In a worker. The model answer must earn everything on it, and the blank nothing."""
    try:
        grader = grader_for(master)
        grader.turn_to(version)
    except KitError as error:
        discard_graders()
        return Tried([str(error)])
    own, suite, problems = grader.master, grader.suite, []
    assert suite
    if grader.model:  # or else it has passed before
        blank = grader.grade(Job("blank", submission(own, {}), is_for_staff=True, version=version))
        problems += shortfall(own, grader.model)
        problems += [
            f"The blank notebook earns {n:g} in {q}." for q, n in blank.scores.items() if n
        ]
    notes = ReleaseNotes.load(suite.assignment.folder) or ReleaseNotes({}, {})
    notes = notes._replace(hidden=suite.hidden_weights(), gated=suite.with_a_hidden_gate())
    kit = for_a_release(suite.assignment.forms) | {release_notes.FILE: notes.to_bytes()}
    if model_values.FILE in master.kit:
        kit[model_values.FILE] = suite.expected.to_bytes(suite.public_ids())
    return Tried(problems, grader.model_run(), kit)


def troubles(version: Version, tried: Tried) -> list[str]:
    values = ", ".join(f"{name} = {value}" for name, value in version.values.items())
    return [f"With {values}: {problem}" for problem in tried.problems[:3]]


def ready_to_release(master: Master, version: Version, tried: Tried) -> Master:
    own = in_version(master, version)
    return replace(own, kit=own.kit | tried.kit)


def earnings_across(master: Master, sample: list[Version], pool: Pool) -> list[dict[str, float]]:
    """The scores of each version's model answer, copied into the next version's notebook."""
    jobs = []
    for one, other in zip(sample, [*sample[1:], sample[0]], strict=True):
        cells = (cell for cells in in_version(master, one).model.values() for cell in cells)
        files = submission(in_version(master, other), _answers_in(cells))
        jobs.append(Job(one.code, files, is_for_staff=True, version=other))
    return [result.scores for result in pool.grade(jobs)]


def _answers_in(cells: Iterable[Cell]) -> dict[str, str]:
    return {cell.grade_id: cell.source for cell in cells if cell.is_answer}


def release_versions(
    course: Course, master: Master, redraw: bool = False, progress: Progress | None = None
) -> dict[str, Version]:
    """For everyone on the roster. Nothing is released unless every version passes."""
    name, progress = master.name, progress or Progress()
    students = list(People(course).everyone)
    if not students:
        raise KitError(
            f"Each student gets their own version of {name}, and the course has no students yet. "
            f"Run: autograder release {name} --roster FILE"
        )
    with course.lock():
        versions = Versions(course, master)
        given = versions.give(students, redraw)
        tried = _try_them(master, versions, given.values(), progress)
        if kept := versions.drawn_otherwise_now(students):
            progress.warn(
                f"The draw has changed. {len(kept)} student(s) keep the values that they were "
                f"given. To give them new ones, run: autograder release {name} --redraw"
            )
        with course.gradebook() as gradebook:
            note_marks(course, name, course.students(name))
            register(gradebook, master)
        versions.save()
        for student, version in given.items():
            own = ready_to_release(master, version, tried[version.code])
            save_if_changed(zip_of(course, name, student), release_zip(own))
        remove_folder(course.folder("release", name))  # from when everyone had the same
        zip_path(course, name).unlink(missing_ok=True)
    return given


def _try_them(
    master: Master, versions: Versions, given: Iterable[Version], progress: Progress
) -> dict[str, Tried]:
    distinct, outcomes = {version.code: version for version in given}, {}
    progress.begin(len(distinct))
    with LocalPool(master) as pool:
        for code, tried in zip(distinct, pool.map(try_version, distinct.values()), strict=True):
            if tried.problems or not tried.run:
                raise KitError(
                    "\n".join(troubles(distinct[code], tried))
                    + f"\nA student's version of {master.name} fails, so nothing was released. "
                    "Correct the draw, the model answer or the checks. If you change the draw "
                    "after a release, add --redraw."
                )
            versions.keep_model_run(code, tried.run)
            outcomes[code] = tried._replace(run=None)
            progress.advance()
    return outcomes
