"""The command that shows a whole course, with a simulated class."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from autograder.errors import KitError
from autograder.files import remove_folder, save

from .authoring import release_one
from .common import group
from .confinement import confining
from .console import say
from .grading import grade_one
from .status import show_marks

if TYPE_CHECKING:
    from autograder.course.folder import Course

_DEMO_NOTE = "SIMULATED.txt"
_GROUP = "simulated-07", "simulated-08"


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
    from autograder.course.folder import Course
    from autograder.demo.simulated_term import set_scheme
    from autograder.desk.opening import write_notebook
    from autograder.gradebook.reporting import report_on
    from autograder.term.gathering import term_totals
    from autograder.term.sheet import totals_csv

    if folder.exists() and any(folder.iterdir()) and not (folder / _DEMO_NOTE).exists():
        raise KitError(f"{folder} holds something other than a demo. Name a new folder.")
    save(folder / _DEMO_NOTE, "Every student in this course is simulated by `autograder demo`.\n")
    init_course(folder)
    set_scheme(Course(folder))
    course = Course(folder)
    for name in course.assignments():
        _teach(course, name)
    save(folder / "reports" / "bounty.html", report_on(course, "bounty"))
    save(folder / "totals.csv", totals_csv(term_totals(course, False), False))
    desk = write_notebook(course, "tsuro-rules", "you").relative_to(course.root)
    places = {
        "the class report": folder / "reports" / "bounty.html",
        "a student's feedback": folder / "feedback" / "simulated-05" / "bounty" / "bounty.html",
        "the marks": folder / "bounty-marks.csv",
        "a group's marks": f"{folder / 'tsuro-referee-marks.csv'} ({' and '.join(_GROUP)})",
        "a planted copy": _similar(course, folder / "reports" / "bounty-similar.html"),
        "the totals": f"{folder / 'totals.csv'} (empty where a memo is unmarked)",
        "the marking desk": f"jupyter lab {folder / desk}",
        "the assignment": f"jupyter lab {folder / 'release' / 'bounty' / 'bounty.ipynb'}",
    }
    say("\nAll of these students and their marks are simulated. What to open:", "bold")
    for what, where in places.items():
        say(f"  {what:22}{where}")


def _teach(course: "Course", name: str) -> None:
    from autograder.demo.simulated_class import plant_copy, simulate_class
    from autograder.demo.simulated_term import mark_memos
    from autograder.gradebook.feedback import refresh_feedback
    from autograder.groups.sharing import set_groups
    from autograder.lms.exporting import export_csv

    say(f"\n{name}, for a simulated class", "bold")
    master = release_one(course, name)
    if is_new := not course.students(name):
        simulate_class(course, master)
    if is_new and name == "bounty":
        plant_copy(course, master, size=9)
    if is_new and name == "tsuro-referee":
        remove_folder(course.folder("submitted", name, _GROUP[1]))
        set_groups(course, name, dict.fromkeys(_GROUP, "Simulated group"))
    if not all(student.startswith("simulated-") for student in course.students(name)):
        master = master.with_settings(confinement=confining(course))  # that code is not ours
    if not grade_one(course, master):
        raise KitError("The demo could not grade everyone. The lines above say why.")
    if name == "tsuro-rules":
        mark_memos(course, name)
        refresh_feedback(course, name, course.students(name))
    show_marks(course, name)
    export_csv(course, name, course.root / f"{name}-marks.csv")


def _similar(course: "Course", page: Path) -> str:
    try:
        from autograder.similarity.comparison import compare
        from autograder.similarity.page import similarity_page
    except KitError as error:
        return f"is not shown. {error}"
    save(page, similarity_page(compare(course, "bounty")))
    return str(page)
