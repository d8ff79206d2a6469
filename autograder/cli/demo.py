"""The command that shows a whole course, with a simulated class."""

from pathlib import Path

import click

from autograder.errors import KitError
from autograder.files import save

from .authoring import release_one
from .common import group
from .console import say
from .grading import grade_one
from .status import show_marks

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
    from autograder.authoring.courses import init_course
    from autograder.authoring.simulation import simulate_class
    from autograder.course.folder import Course
    from autograder.gradebook.reporting import report_on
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
    save(folder / "reports" / "bounty.html", report_on(course, "bounty"))
    say("\nAll of these students are simulated. What to open:", "bold")
    say(f"  the class report      {folder / 'reports' / 'bounty.html'}")
    say(
        f"  a student's feedback  {folder / 'feedback' / 'simulated-05' / 'bounty' / 'bounty.html'}"
    )
    say(f"  the marks             {folder / 'bounty-marks.csv'}")
    say(f"  the assignment        jupyter lab {folder / 'release' / 'bounty' / 'bounty.ipynb'}")
