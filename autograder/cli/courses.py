"""Commands for making a course, and for keeping its copies of our assignments up to date."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError

from .common import group, here
from .console import say, shown, warn

if TYPE_CHECKING:
    from autograder.authoring.upgrade import Upgrade
    from autograder.course.folder import Course


@group.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", metavar="NAME", multiple=True, help="Add just this one. May be repeated.")
@click.option("--empty", is_flag=True, help="Add none of our assignments.")
def init(folder: Path, only: tuple[str, ...], empty: bool) -> None:
    """Make an nbgrader course with our assignments, or add them to one.

    Example: autograder init my-course --only bounty
    """
    from autograder.authoring.courses import init_course
    from autograder.course.folder import Course
    from autograder.migration.opening import open_course, record_format

    if only and empty:
        raise click.UsageError("Give --only or --empty, not both.")
    added = init_course(folder, () if empty else only or None)
    record_format(open_course(Course(folder)))
    nothing = "none" if empty else "none; all were there"
    say(f"{folder} is a course. Assignments added: {', '.join(added) or nothing}.")
    command = f"release {added[0]}" if added else "new NAME" if empty else "status"
    say(f'Next: cd "{folder}", then: autograder {command}')


@group.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--diff", is_flag=True, help="As --dry-run, with the lines that differ.")
@click.option("--released", is_flag=True, help="Upgrade NAME even if it has been released.")
def upgrade(names: tuple[str, ...], dry_run: bool, diff: bool, released: bool) -> None:
    """Bring the course's copies of our assignments up to date.

    Your settings and added files are kept. An assignment with any other edit is left as it is.

    Example: autograder upgrade --dry-run
    """
    from autograder.authoring.upgrade import plan_upgrade, settle
    from autograder.kit import shipped_assignments

    if released and not names:
        raise click.UsageError("Name the assignment too: autograder upgrade NAME --released")
    course, left = here(), []
    with course.lock():
        wanted = {s: course.folder("source", s.name) for s in shipped_assignments(names or None)}
        for folder in wanted.values():
            settle(folder)
        present = {shipped: folder for shipped, folder in wanted.items() if folder.is_dir()}
        for name in sorted(set(names) - {shipped.name for shipped in present}):
            raise KitError(f"This course has no {name}. To add it: autograder init . --only {name}")
        if not present:
            say("This course has none of our assignments.")
        for shipped, folder in present.items():
            plan = plan_upgrade(folder, shipped)
            if not _upgrade_one(course, shipped.name, plan, dry_run or diff, released):
                left.append(shipped.name)
            if diff and plan.is_ours:
                for line in plan.diff():
                    say(line, {"+": "green", "-": "red"}.get(line[:1], ""))
    if names and left and not (dry_run or diff):
        raise KitError(f"Not upgraded: {', '.join(left)}. The lines above say why.")


def _upgrade_one(
    course: "Course", name: str, plan: "Upgrade", dry_run: bool, released: bool
) -> bool:
    """Return whether it is now up to date."""
    from autograder.authoring.upgrade import carry_out, is_released

    folder = course.folder("source", name)
    if not plan.is_ours:
        say(f"{name} is left as it is: none of its files is one that we shipped.", "bold")
        return False
    if not plan.is_behind:
        say(f"{name} is up to date{', apart from your edits' * bool(plan.edits)}.", "bold")
        return True
    if plan.edits:
        say(f"{name} is left as it is: it has edits, and its files only work as a set.", "bold")
        say("\n".join(f"  {edit}" for edit in plan.edits))
        say(f"  To compare yours with ours: autograder upgrade {name} --diff")
        say(f"  To start afresh, move {shown(folder)} away, then: autograder init . --only {name}")
        return False
    given_out = is_released(course, name)
    if given_out and not released:
        say(f"{name} is left as it is: it has been released. An upgrade would:", "bold")
        _show_changes(plan)
        say(f"  That can change marks. To go ahead: autograder upgrade {name} --released")
        return False
    say(f"{name}: an upgrade {'would' if dry_run else 'will'}:", "bold")
    _show_changes(plan)
    if not dry_run:
        try:
            backup = carry_out(plan, folder)
        except KitError as error:
            say(f"{name} is left as it is, since it would not work once upgraded. {error}", "red")
            return False
        say(f"  Upgraded. The old folder is kept as {shown(backup)}.", "green")
        say(f"  Next: autograder verify {name}")
    if given_out:
        _say_what_follows(name)
    return not dry_run


def _show_changes(plan: "Upgrade") -> None:
    for verb, things in {
        "replace": [name for name in plan.write if name in plan.theirs],
        "add": [name for name in plan.write if name not in plan.theirs],
        "remove": plan.remove,
        "set": plan.new_settings,
        "keep your": plan.kept,
    }.items():
        if things:
            say(f"  {verb} {', '.join(things)}")


def _say_what_follows(name: str) -> None:
    warn(f"{name} has been released. After an upgrade:")
    say(
        "  Students still have the old text and checks, but are marked by the new, which may ask\n"
        "  for things that they were never told. If they are still at work, give them a new zip:\n"
        f"    autograder release {name}\n"
        "  Marks already given are held back from exports until you grade again, and may change:\n"
        f"    autograder grade {name} --dry-run      shows whose\n"
        f"    autograder grade {name} --never-lower  lets none of those fall"
    )
