"""Write down what a notebook's headings say, for stock nbgrader and for students' checks.

nbgrader reads only its own metadata, and a student may edit a heading or copy the notebook.
"""

from pathlib import Path

import tomlkit

from autograder.checks.assignment.settings import (
    FORMAT,
    OUTLINE,
    Assignment,
    is_outlined,
    notebooks_in,
)
from autograder.course.labels import with_labels
from autograder.course.rules import as_jupyter_saves
from autograder.files import Json, save
from autograder.model import Master


def outline_of(assignment: Assignment | Master) -> Json:
    """As the settings of an assignment.toml."""
    questions = {
        name: {"title": question.title, "points": question.points, "provides": question.provides}
        for name, question in assignment.questions.items()
    }
    return {
        "format": FORMAT,
        "name": assignment.name,
        "title": assignment.title,
        "questions": questions,
    }


def save_outline(folder: Path) -> None:
    """In a source folder that has its copy of the kit."""
    if not is_outlined(folder):
        return
    for name, notebook in notebooks_in(folder).items():
        labelled = with_labels(folder / name, notebook)
        if labelled != notebook:
            save(folder / name, as_jupyter_saves(labelled))
    save(folder / OUTLINE, tomlkit.dumps(outline_of(Assignment.load(folder))))
