"""Prove the versions of an assignment, and write each student's zip."""

import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from autograder.cells import Cell
from autograder.checks.assignment.forms import for_a_release
from autograder.checks.assignment.parameters import DRAWING, named_in, uses_version_otherwise
from autograder.checks.assignment.settings import Assignment
from autograder.checks.fixture import model_values
from autograder.checks.report import release_notes
from autograder.checks.report.release_notes import ReleaseNotes
from autograder.course.folder import Course
from autograder.course.own_submissions import shortfall, submission
from autograder.course.people import People
from autograder.course.versions import FORMAT, Versions, folder_of_zips, record_of
from autograder.engine.grader import discard_graders, grader_for
from autograder.engine.pools import LocalPool, Pool
from autograder.errors import KitError
from autograder.files import Files, decode, remove_folder, save
from autograder.gradebook.members import note_marks
from autograder.gradebook.registering import register
from autograder.model import Job, Master, ModelRun, Progress, Version
from autograder.stored import stored
from autograder.versioning import in_version

from .recording import compares_with_the_model
from .release import release_zip, released_files, zip_path

SAMPLE = 8
HAND_OUT = "hand-out"  # the folder, among the zips, of bundles and lists that are made from them


class Tried(NamedTuple):
    problems: list[str]
    run: ModelRun | None = None
    kit: Files = {}  # noqa: RUF012  (the files of the students' kit that depend on the version)


class OwnZip(NamedTuple):
    """What a release wrote for one student."""

    code: str  # of their version
    path: Path
    is_first: bool  # they had no version before
    is_changed: bool  # from the zip that was there, if any was


def zip_of(course: Course, name: str, student: str) -> Path:
    return folder_of_zips(course, name) / f"{name}-{student}.zip"


def students_to_release_to(course: Course, name: str) -> list[str]:
    if (clash := folder_of_zips(course, name).name) in course.assignments():
        raise KitError(f"The zips of {name} would go into the release of {clash}. Rename that.")
    if not (students := list(People(course).everyone)):
        raise KitError(
            f"Each student gets their own version of {name}, and the course has no students yet. "
            f"Run: autograder release {name} --roster FILE"
        )
    return students


def without_a_version(course: Course, name: str) -> list[str]:
    with stored(record_of(course, name), FORMAT, "Restore it from a backup.") as record:
        given = set(record.get("given", ()))
    return [student for student in People(course).everyone if student not in given]


def zips_are_out_of_date(course: Course, master: Master) -> bool:
    """One zip speaks for all. What only a run of the model answer could tell is not compared."""
    name = master.name
    student = next((s for s in People(course).everyone if zip_of(course, name, s).exists()), None)
    if student is None:
        return False
    now = released_files(Versions(course, master).master_of(student))
    forms = for_a_release(Assignment.load(course.source(name)).forms)
    try:
        with zipfile.ZipFile(zip_of(course, name, student)) as archive:
            then = {n.removeprefix(f"{name}/"): archive.read(n) for n in archive.namelist()}
    except zipfile.BadZipFile:
        return True
    compared = {*now, *then} - {*forms, release_notes.FILE, model_values.FILE}
    return any(now.get(file) != then.get(file) for file in compared)


def misused_parameters(master: Master) -> Iterator[str]:
    """A student can be marked only on what they were told."""
    if not (master.template and master.version):
        return
    blank, drawn = master.template, master.version.values
    cells = {
        f"Cell {number} of {name}.ipynb": cell
        for name, cells in blank.model.items()
        for number, cell in enumerate(cells, start=1)
    }
    texts = [place for place, cell in cells.items() if not cell.is_code]
    places = {place: cell.source for place, cell in cells.items()}
    places |= {name: decode(data) for name, data in blank.source.items() if name.endswith(".py")}
    del places[DRAWING]
    for place, text in places.items():
        for name in sorted(set(named_in(text)) - drawn.keys()):
            yield f"{place} has version.{name}, but {DRAWING} draws only {', '.join(drawn)}."
        if place not in texts and uses_version_otherwise(text):
            yield f"{place} uses `version` in a way that cannot be filled in. Write version.NAME."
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
    if compares_with_the_model(master):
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
) -> dict[str, OwnZip]:
    """For everyone on the roster. Nothing is released unless every version passes."""
    name, progress = master.name, progress or Progress()
    students, copies = students_to_release_to(course, name), {}
    with course.lock():
        versions, newcomers = Versions(course, master), without_a_version(course, name)
        given = versions.give(students, redraw)
        tried = _try_them(master, versions, given.values(), progress)
        if kept := versions.drawn_otherwise_now(students):
            progress.warn(
                f"The draw or the groups have changed. {len(kept)} student(s) keep the values "
                "that they were given. To give them new ones, run: "
                f"autograder release {name} --redraw"
            )
        with course.gradebook() as gradebook:
            note_marks(course, name, course.students(name))
            register(gradebook, master)
        versions.save()
        _remove_all_but_their_zips(course, name, students)
        for student, version in given.items():
            own = ready_to_release(master, version, tried[version.code])
            path, content = zip_of(course, name, student), release_zip(own)
            if is_changed := not path.exists() or path.read_bytes() != content:
                save(path, content)
            copies[student] = OwnZip(version.code, path, student in newcomers, is_changed)
    return copies


def release_to_newcomer(course: Course, master: Master, student: str, pool: Pool) -> None:
    """One more zip, like the others. Their version is tried before the course's lock is taken."""
    name = master.name
    if zips_are_out_of_date(course, master):  # and the source has not been searched for leaks
        raise KitError(f"{name} has changed since its release. Run: autograder release {name}")
    version = Versions(course, master).give([student])[student]
    (tried,) = pool.map(try_version, [version])
    if tried.problems or not tried.run:
        raise KitError("\n".join(troubles(version, tried)))
    with course.lock():
        versions = Versions(course, master)
        if versions.give([student])[student].code != version.code:
            raise KitError(f"The versions of {name} changed while theirs was being tried.")
        versions.keep_model_run(version.code, tried.run)
        versions.save()
        save(zip_of(course, name, student), release_zip(ready_to_release(master, version, tried)))


def _remove_all_but_their_zips(course: Course, name: str, students: list[str]) -> None:
    """Whatever else an earlier release wrote could be handed out by mistake."""
    folder, theirs = folder_of_zips(course, name), {zip_of(course, name, s) for s in students}
    for path in {*folder.glob("*.zip"), zip_path(course, name)} - theirs:
        path.unlink(missing_ok=True)
    remove_folder(folder / HAND_OUT)
    remove_folder(course.folder("release", name))  # from when everyone had the same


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
