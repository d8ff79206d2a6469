"""Commands for making, proving and releasing an assignment."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from autograder.checks.assignment.settings import Assignment
from autograder.errors import KitError
from autograder.files import save
from autograder.model import Master, Settings

from .common import group, here, output_option
from .confinement import confining
from .console import progress_bar, say, show_outcome, shown, warn
from .mutants import offer_mutants
from .unconfined import refuse_students_work

if TYPE_CHECKING:
    from autograder.course.folder import Course


@group.command()
@click.argument("name")
@click.option(
    "--template",
    type=click.Choice(["plain", "data", "first-year", "versions"]),
    default="plain",
    help="plain has two functions; data has tables, arrays, a plot and a written answer; "
    "first-year has programs that talk, rules on how code is written, and multiple choice; "
    "versions gives each student their own numbers.",
)
@click.option(
    "--from",
    "master",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Convert this otter-grader master notebook, in place of a template.",
)
def new(name: str, template: str, master: Path | None) -> None:
    """Make a small working assignment for you to edit: a notebook and a test file.

    Example: autograder new rainfall --template data
    """
    from autograder.authoring.creation import from_otter, missing_packages, new_assignment

    if not master:
        folder = new_assignment(here(), name, template)
    elif click.get_current_context().get_parameter_source("template") is ParameterSource.DEFAULT:
        folder, notes = from_otter(here(), name, master)
        for note in notes:
            warn(note)
    else:
        raise KitError("Give either --from or --template.")
    say(
        f"Made {shown(folder)}. Edit its notebook and test file, then run: autograder verify {name}"
    )
    if missing := missing_packages(folder / f"{name}.ipynb"):
        warn(f"It needs more packages. Run: python -m pip install {' '.join(missing)}")


_allow_option = click.option(
    "--allow",
    metavar="FILE",
    multiple=True,
    help="Give students this file, though it holds something from the answers. May be repeated.",
)


def proven_master(
    course: "Course",
    name: str,
    thorough: bool,
    unproven: bool = False,
    allow: tuple[str, ...] = (),
    settings: Settings | None = None,
) -> Master:
    from autograder.authoring.known_mistakes import with_known_mistakes
    from autograder.authoring.markers import require_sound_markers
    from autograder.authoring.personal import misused_parameters, students_to_release_to
    from autograder.authoring.proofs import proofs
    from autograder.authoring.recording import with_model_values
    from autograder.authoring.supplying import is_supplied, supply_kit
    from autograder.course.master import load_master

    require_sound_markers(course, name)
    if course.has_suites(name) and (not thorough or is_supplied(course.source(name))):
        with course.lock():
            supply_kit(course.source(name))
    master = load_master(course, name, settings)
    if problems := list(misused_parameters(master)):
        raise KitError("\n".join(problems))
    if master.template and not thorough:
        students_to_release_to(course, name)  # before minutes are spent on proofs
    master = with_model_values(master, course.source(name), warn)
    if master.has_suites and not unproven:
        try:
            master = with_known_mistakes(master, course.source(name))
        except KitError as error:  # only verify insists on the seeded bugs
            warn(f"Students will not be told which seeded bug theirs looks like. {error}")
    failed = False
    for claim, problems, warnings in proofs(course, master, thorough, unproven, allow):
        show_outcome(claim, problems)
        for warning in warnings:
            warn(warning)
        failed = failed or bool(problems)
    if failed:
        outcome = "" if thorough else ", and nothing was released"
        raise KitError(f"{name} is not ready{outcome}. Correct what failed above.")
    return master


@group.command()
@click.argument("name")
@_allow_option
@click.option(
    "--mutants",
    metavar="N",
    type=click.IntRange(0),
    default=20,
    show_default=True,
    help="Grade at most this many mutants of the model answer; 0 for none.",
)
def verify(name: str, allow: tuple[str, ...], mutants: int) -> None:
    """Test an assignment's checks, without releasing it.

    The model answer must earn everything, and the blank notebook and stubs nothing. Every
    seeded bug must be caught. The zip must leak nothing, and work where the kit is not installed.
    Then it makes small changes to the model answer, and offers those that no check catches.

    Example: autograder verify bounty
    """
    from autograder.course.people import People

    master = proven_master(here(), name, thorough=True, allow=allow)
    if mutants:
        offer_mutants(master, mutants)
    roster = " --roster FILE" if master.template and not People(here()).everyone else ""
    say(f"Next: autograder {'grade' if here().students(name) else 'release'} {name}{roster}")


def release_one(
    course: "Course",
    name: str,
    unproven: bool = False,
    allow: tuple[str, ...] = (),
    redraw: bool = False,
) -> Master:
    from autograder.authoring.personal import release_versions
    from autograder.authoring.release import write_release, zip_path

    from .hand_out import hand_out

    master = proven_master(course, name, thorough=False, unproven=unproven, allow=allow)
    if master.template:
        with progress_bar("Trying each version") as progress:
            copies = release_versions(course, master, redraw, progress)
        hand_out(course, name, copies)
    else:
        write_release(course, master)
        say(f"Wrote {shown(course.folder('release', name))} and {shown(zip_path(course, name))}.")
    return master


@group.command()
@click.argument("name")
@click.option("--unproven", is_flag=True, help="Do not grade the model and the blank first.")
@_allow_option
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A class list or grade sheet, CSV or xlsx. Its students are added to the course.",
)
@click.option(
    "--redraw",
    is_flag=True,
    help="After a change to the draw, give students new versions in place of those they have.",
)
def release(
    name: str, unproven: bool, allow: tuple[str, ...], roster: Path | None, redraw: bool
) -> None:
    """Prove an assignment, then write the folder and zip for students.

    If it has versions, each student on the roster gets a zip of their own.

    Example: autograder release bounty
    """
    from autograder.lms.hand_out import take_roster

    course = here()
    if roster:
        course.source(name)
        if rows := take_roster(course, name, roster).skipped:
            warn(f"These rows of {roster} have no id, and were left out: {str(rows)[1:-1]}.")
    master = release_one(course, name, unproven, allow, redraw)
    for earlier in Assignment.load(course.source(name)).reveals if course.has_suites(name) else ():
        warn(f"This release holds the answers to {earlier}. Give it out only after that is due.")
    giving = "" if master.template else "Give students the zip. "
    say(f"{giving}When their work is in: autograder import {name} PATH")


@group.command()
@click.argument("name")
@output_option("gradescope/NAME.zip")
@_allow_option
@click.option(
    "--memory",
    type=click.IntRange(512),
    default=768,
    show_default=True,
    help="In MB, as set for the autograder in Gradescope.",
)
@click.option(
    "--minutes", type=click.IntRange(2, 40), default=10, show_default=True, help="Likewise."
)
def gradescope(
    name: str, output: Path | None, allow: tuple[str, ...], memory: int, minutes: int
) -> None:
    """Build an autograder zip to upload to Gradescope.

    Example: autograder gradescope bounty
    """
    from autograder.course.versions import require_one_version
    from autograder.lms.gradescope import build, settings_within

    course = here()
    require_one_version(course.source(name), "Gradescope")
    output = output or Path("gradescope", f"{name}.zip")
    master = proven_master(course, name, False, allow=allow, settings=settings_within(memory))
    save(output, build(master, minutes, confining(course)))
    say(f"Wrote {output}. It holds the solutions: upload it to Gradescope, never to students.")


@group.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--question", multiple=True, help="Check only this question.")
@click.option(
    "--assignment",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The assignment's folder, if FILE is elsewhere.",
)
def check(file: Path, question: tuple[str, ...], assignment: Path | None) -> None:
    """Run the public checks on a notebook or .py file, unconfined, as a student would.

    Students' work in a course is refused, unless the course lets it run unconfined.

    Example: autograder check work.py --assignment release/bounty
    """
    from autograder.checks.terminal import check_file

    refuse_students_work("check", [file, assignment or "."])
    raise SystemExit(0 if check_file(file, assignment, question) else 1)
