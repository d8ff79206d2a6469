"""Commands for making a course and its assignments, and releasing them."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.checks.assignment import Assignment, KitError

from .common import group, here, output_option, say, shown, warn

if TYPE_CHECKING:
    from autograder.course.course import Course
    from autograder.engine.job import Master


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Make an nbgrader course with our assignments, or add them to one.

    Example: autograder init my-course
    """
    from autograder.course.creation import init_course

    added = init_course(folder)
    say(f"{folder} is a course. Assignments added: {', '.join(added) or 'none; all were there'}.")
    say(f'Next: cd "{folder}", then: autograder release bounty')


@group.command()
@click.argument("name")
def new(name: str) -> None:
    """Make a small working assignment for you to edit.

    Example: autograder new my-game
    """
    from autograder.course.creation import new_assignment

    say(f"Made {shown(new_assignment(here(), name))}. Edit it, then run: autograder verify {name}")


def proven_master(course: "Course", name: str, thorough: bool, unproven: bool = False) -> "Master":
    from itertools import chain

    from autograder.course.answers import Answers
    from autograder.course.master import (
        load_master,
        require_plain_checks,
        source_files,
        supply_kit,
        with_engine,
    )
    from autograder.course.proofs import Proof, basic_proofs, leak_proof, suite_proofs
    from autograder.engine.pools import LocalPool

    if course.has_suites(name):
        with course.lock():
            supply_kit(course.source(name))
    master, _ = with_engine(load_master(course, name), None)
    if master.private:
        require_plain_checks(master, Assignment.load(course.source(name)))
    source, failed = source_files(course, name), False
    with LocalPool(master) as pool:
        proofs: chain[Proof] = chain(
            () if unproven else basic_proofs(master, source, pool),
            [leak_proof(master, source)],
            suite_proofs(master, Answers(course.source(name)), pool)
            if thorough and master.private
            else (),
        )
        for claim, problems, warnings in proofs:
            say(f"{'FAILED' if problems else 'ok':6} {claim}", "red" if problems else "green")
            for problem in problems:
                say(f"         {problem}")
            for warning in warnings:
                warn(warning)
            failed = failed or bool(problems)
    if failed:
        raise KitError(f"{name} is not ready, and nothing was released. Correct what failed above.")
    return master


@group.command()
@click.argument("name")
def verify(name: str) -> None:
    """Test an assignment's checks, without releasing it.

    The model answer must earn everything, and the blank notebook and constant stubs nothing.
    Every seeded bug must be caught, and the release must leak nothing.

    Example: autograder verify bounty
    """
    proven_master(here(), name, thorough=True)
    say(f"Next: autograder release {name}")


def release_one(course: "Course", name: str, unproven: bool = False) -> "Master":
    from autograder.course.release import write_release, zip_path

    master = proven_master(course, name, thorough=False, unproven=unproven)
    write_release(course, master)
    say(f"Wrote {shown(course.folder('release', name))} and {shown(zip_path(course, name))}.")
    return master


@group.command()
@click.argument("name")
@click.option("--unproven", is_flag=True, help="Do not grade the model and the blank first.")
def release(name: str, unproven: bool) -> None:
    """Prove an assignment, then write the folder and zip for students.

    Example: autograder release bounty
    """
    course = here()
    release_one(course, name, unproven)
    for earlier in Assignment.load(course.source(name)).reveals if course.has_suites(name) else ():
        warn(f"This release holds the answers to {earlier}. Give it out only after that is due.")
    say(f"Give students the zip. When their work is in: autograder import {name} PATH")


@group.command()
@click.argument("name")
@output_option("gradescope/NAME.zip")
def gradescope(name: str, output: Path | None) -> None:
    """Build an autograder zip to upload to Gradescope.

    Example: autograder gradescope bounty
    """
    from autograder.course.course import save
    from autograder.lms.gradescope import build

    course = here()
    output = output or Path("gradescope", f"{name}.zip")
    save(output, build(proven_master(course, name, thorough=False)))
    say(f"Wrote {output}. It holds the solutions: upload it to Gradescope, never to students.")


@group.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--question", multiple=True, help="Check only this question.")
@click.option(
    "--assignment",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds assignment.toml, if FILE is elsewhere.",
)
def check(file: Path, question: tuple[str, ...], assignment: Path | None) -> None:
    """Run the public checks on a notebook or .py file, unconfined, as a student would.

    Example: autograder check work.py --assignment release/bounty
    """
    from autograder.checks.terminal import check_file

    raise SystemExit(0 if check_file(file, assignment, question) else 1)
