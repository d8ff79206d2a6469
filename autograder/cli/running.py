"""Commands that need no course: the demo, and testing a program in any language."""

from pathlib import Path

import click

from autograder.checks.assignment import KitError

from .authoring import release_one
from .common import group, say
from .grading import grade_one
from .marking import show_marks

_DEMO_NOTE = "SIMULATED.txt"


@group.command()
@click.argument(
    "folder",
    metavar="[DIR]",
    default="demo-course",
    type=click.Path(file_okay=False, path_type=Path),
)
def demo(folder: Path) -> None:
    """Make a course, and release and grade each assignment for a simulated class.

    Example: autograder demo
    """
    from autograder.course.class_report import class_report
    from autograder.course.course import Course, save
    from autograder.course.creation import init_course
    from autograder.course.simulation import simulate_class
    from autograder.lms.exporting import export_marks

    if folder.exists() and any(folder.iterdir()) and not (folder / _DEMO_NOTE).exists():
        raise KitError(f"{folder} holds something other than a demo. Name a new folder.")
    save(folder / _DEMO_NOTE, "Every student in this course is simulated by `autograder demo`.\n")
    init_course(folder)
    course = Course(folder)
    for name in course.assignments():
        say(f"\n{name}, for a simulated class", "bold")
        master = release_one(course, name)
        simulate_class(course, master)
        if not grade_one(course, master):
            raise KitError("The demo could not grade everyone. The lines above say why.")
        show_marks(course, name)
        export_marks(course, name, "csv", folder / f"{name}-marks.csv")
    save(folder / "reports" / "bounty.html", class_report(course, "bounty"))
    say("\nAll of these students are simulated. What to open:", "bold")
    say(f"  the class report      {folder / 'reports' / 'bounty.html'}")
    say(
        f"  a student's feedback  {folder / 'feedback' / 'simulated-05' / 'bounty' / 'bounty.html'}"
    )
    say(f"  the marks             {folder / 'bounty-marks.csv'}")
    say(f"  the assignment        jupyter lab {folder / 'release' / 'bounty' / 'bounty.ipynb'}")


@group.command(context_settings={"ignore_unknown_options": True})
@click.argument("tests", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("command", nargs=-1, required=True)
@click.option(
    "--seconds", type=click.FloatRange(0.01), default=10, show_default=True, help="For a test."
)
def harness(tests: Path, command: tuple[str, ...], seconds: float) -> None:
    """Run a folder of N-in.json and N-out.json pairs against any program, unconfined.

    Outputs are compared as JSON, and spellings of a symmetric Tsuro tile are equal.

    Example: autograder harness board-tests -- java -jar xboard.jar
    """
    from autograder.pairs import run_pairs
    from gamelib.tsuro.notation import one_spelling

    failures = total = 0
    for name, differences in run_pairs(tests, command, seconds, one_spelling):
        say(f"{'FAILED' if differences else 'ok':6} {name}", "red" if differences else "green")
        for difference in differences:
            say(f"         {difference}")
        total, failures = total + 1, failures + bool(differences)
    say(f"{total - failures} passed, {failures} failed")
    raise SystemExit(1 if failures else 0)
