"""Start a new assignment."""

import re
from pathlib import Path

from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import read_folder, replace_folder

from .courses import configure, shipped_notebooks
from .supplying import supply_kit


def new_assignment(course: Course, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,60}", name):
        raise KitError("Choose a name of letters, digits, - and _ that starts with a letter.")
    if (folder := course.folder("source", name)).exists():
        raise KitError(f"{folder} exists already. Choose another name.")
    configure(course.root)
    module = name.replace("-", "_").lower()
    files = {
        path.replace("test_starter", f"test_{module}").replace("starter", name): re.sub(
            rb"(test_)?starter", lambda m: (f"test_{module}" if m[1] else name).encode(), content
        )
        for path, content in read_folder(shipped_notebooks() / "starter", []).items()
    }
    replace_folder(folder, files)
    supply_kit(folder)
    return folder
