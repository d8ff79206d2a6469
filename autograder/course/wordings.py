"""What each of a course's released notebooks says, by which a wrong one is recognised."""

from contextlib import suppress

from autograder.cells import read_notebook
from autograder.errors import Unreadable
from autograder.submissions.mistaken import wording

from .folder import Course


def released_wordings(course: Course) -> dict[str, list[frozenset[str]]]:
    """By assignment."""
    found: dict[str, list[frozenset[str]]] = {}
    for name in course.assignments():
        for path in sorted(course.folder("release", name).glob("*.ipynb")):
            with suppress(OSError, Unreadable):
                notebook = read_notebook(path.name, path.read_bytes())
                found.setdefault(name, []).append(wording(notebook))
    return found
