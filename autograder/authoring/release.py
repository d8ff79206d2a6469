"""Write what students get: a folder for nbgrader's exchange, and a zip."""

from pathlib import Path

import nbformat

from autograder.course.folder import Course
from autograder.files import Files, replace_folder, save, zipped
from autograder.gradebook.registering import register
from autograder.model import Master

from .requirements import FILE, requirements


def released_files(master: Master) -> Files:
    notebooks = {
        f"{name}.ipynb": (nbformat.writes(nbformat.from_dict(notebook.to_json())) + "\n").encode()
        for name, notebook in master.released.items()
    }
    data = {name: content for name, content in master.data.items() if name not in master.withheld}
    needs = {FILE: listed} if (listed := requirements(master)) else {}
    return data | needs | notebooks | (master.kit if master.has_suites else {})


def release_zip(master: Master) -> bytes:
    inside = {f"{master.name}/{name}": content for name, content in released_files(master).items()}
    return zipped(inside, tuple(f"{master.name}/{name}" for name in master.executable))


def zip_path(course: Course, name: str) -> Path:
    return course.folder("release", name).with_name(f"{name}.zip")


def write_release(course: Course, master: Master) -> None:
    files = released_files(master)
    with course.lock(), course.gradebook() as gradebook:
        register(gradebook, master)
        replace_folder(course.folder("release", master.name), files, master.executable)
        save(zip_path(course, master.name), release_zip(master))
