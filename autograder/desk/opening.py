"""Make a marker's notebook, and find the Jupyter server that can show it."""

import json
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import nbformat
from jupyter_server.serverapp import list_running_servers
from nbformat.v4 import new_code_cell, new_notebook

from autograder.course.folder import Course
from autograder.course.people import People
from autograder.errors import KitError
from autograder.files import digest, save
from autograder.gradebook.class_marks import class_marks
from autograder.model import Progress

from .desk import Desk
from .seats import FOLDER, Seats, require_name, seats_folder


def prepare(course: Course, name: str, marker: str, progress: Progress) -> None:
    """Read the class's answers now, so that no desk has to, and any fault shows in the terminal."""
    desk = Desk(course, name, marker)
    try:
        one_of_each = {question.notebook: question for question in desk.questions.values()}
        classes = [(q, desk.marking.standings(q)) for q in one_of_each.values()]
        progress.begin(sum(len(students) for _, students in classes))
        answers = [desk.index.keys(question, students, progress) for question, students in classes]
        if not any(answers):
            raise KitError(f"There is nothing to mark yet. Run: autograder grade {name}")
        for question in desk.questions.values():
            desk.marking.rubric(question)
    finally:
        desk.close()


def send_to(course: Course, name: str, markers: Iterable[str], name_or_id: str) -> str:
    """Have these markers' desks show one student, and say who that is."""
    people = People(course)
    student = people.find(name_or_id)
    if not class_marks(course, name, student):
        raise KitError(f"{people.label(student)} has handed in nothing for {name}.")
    for marker in markers:
        Seats(seats_folder(course.root, name), marker).request(student)
    return people.label(student)


def write_notebook(course: Course, name: str, marker: str) -> Path:
    """Each marker has their own, and so their own kernel. One that exists may be open."""
    path = course.root / FOLDER / f"{name}-{require_name(marker)}.ipynb"
    if not path.exists():
        assignment, who = (json.dumps(text, ensure_ascii=False) for text in (name, marker))
        cell = new_code_cell(
            "from autograder.desk import open_desk  # press Shift+Enter to start\n"
            f"open_desk({assignment}, marker={who})",
            metadata={"editable": False, "deletable": False},  # or a stray 1 makes it a heading
        )
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        save(path, nbformat.writes(new_notebook(cells=[cell], metadata={"kernelspec": kernel})))
    return path


def route(path: Path, root: Path) -> str:
    """With a workspace of its own, or markers on one server would move each other's tabs."""
    workspace = digest({path.name: b""})[:8]
    return f"lab/workspaces/desk-{workspace}/tree/{quote(path.relative_to(root).as_posix())}"


def running_server(course: Course) -> tuple[str, Path] | None:
    """The address and folder of one that shows this course."""
    servers = ((s["url"], Path(s["root_dir"]).resolve()) for s in list_running_servers())
    return next(((url, root) for url, root in servers if course.root.is_relative_to(root)), None)
