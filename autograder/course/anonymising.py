"""What an anonymous page must leave out: everyone in the course, under every id."""

from contextlib import suppress

from autograder.cells import read_notebook
from autograder.errors import Unreadable
from autograder.files import decode
from autograder.pages.anonymity import Anonymiser, Known

from .folder import Course
from .people import People
from .source import source_files


def anonymiser_for(course: Course, name: str) -> Anonymiser:
    people = [Known(s.name, [s.id, *s.ids.values()]) for s in People(course).everyone.values()]
    written = []
    for file, data in source_files(course, name).items():  # not its data, which may list the class
        if file.endswith((".py", ".toml")):
            written.append(decode(data))
        elif file.endswith(".ipynb"):
            with suppress(Unreadable):
                written += (cell.source for cell in read_notebook(file, data).cells)
    return Anonymiser(people, "\n".join(written))
