"""An assignment's source: its files, their digest, and a notebook as a release is made from it."""

from pathlib import Path
from typing import TYPE_CHECKING

from autograder.cells import Notebook, read_notebook
from autograder.checks.assignment.settings import HIDDEN
from autograder.files import Files, digest, read_folder, with_plain_newlines
from autograder.kit import PACKAGES
from autograder.library import KEPT

from .labels import with_labels
from .rules import with_rules

if TYPE_CHECKING:  # hidden suites read a source in each worker, which needs no nbgrader
    from .folder import Course


def read_source(path: Path) -> Notebook:
    """Its parameters are not filled in."""
    notebook = read_notebook(path.name, path.read_bytes())
    return with_rules(with_labels(path, notebook), path.parent)


def saved_files(course: "Course", name: str) -> Files:
    """Everything that the instructor wrote for an assignment."""
    if not course.has_suites(name):
        return read_folder(course.source(name), course.folders.ignore)
    ignore = [pattern for pattern in course.folders.ignore if pattern != HIDDEN]
    files = read_folder(course.source(name), [*ignore, KEPT, ".*_cache", ".hypothesis"])
    return {path: data for path, data in files.items() if path.partition("/")[0] not in PACKAGES}


def source_files(course: "Course", name: str) -> Files:
    """The same, whichever system's editor or git saved them."""
    return with_plain_newlines(saved_files(course, name))


def source_digest(course: "Course", files: Files) -> str:
    """Of an assignment's own files, and those of the course that go into its notebooks."""
    paths = {f"/{name}": course.root / name for name in _shared_with(course, files)}
    shared = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    return digest(files | shared)


def _shared_with(course: "Course", files: Files) -> list[str]:
    if not (uses_autotests(files) or course.sets("header", "footer")):
        return []  # without importing nbconvert
    from nbgrader.converters import GenerateAssignment
    from nbgrader.preprocessors import IncludeHeaderFooter, InstantiateTests

    converter = GenerateAssignment(coursedir=course.folders, parent=course.app)
    around = IncludeHeaderFooter(parent=converter)
    names = [around.header, around.footer]
    if uses_autotests(files):
        names.append(InstantiateTests(parent=converter).autotest_filename)
    return names


def uses_autotests(files: Files) -> bool:
    return any(b"AUTOTEST" in data for name, data in files.items() if name.endswith(".ipynb"))
