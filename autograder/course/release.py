"""Write what students get: a folder for nbgrader's exchange, and a zip."""

import io
import zipfile
from pathlib import Path

import nbformat

from autograder.engine.job import Files, Master

from .course import Course, replace_folder, save
from .registry import register
from .requirements import FILE, requirements


def released_files(master: Master) -> Files:
    notebooks = {
        f"{name}.ipynb": (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode()
        for name, notebook in master.released.items()
    }
    data = {name: content for name, content in master.data.items() if name not in master.withheld}
    needs = {FILE: listed} if (listed := requirements(master)) else {}
    return data | needs | notebooks | (master.kit if master.private else {})


def release_zip(master: Master) -> bytes:
    inside = {f"{master.name}/{name}": content for name, content in released_files(master).items()}
    return zipped(inside, tuple(f"{master.name}/{name}" for name in master.executable))


def zipped(files: Files, executable: tuple[str, ...] = ()) -> bytes:
    """The same files always give the same zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def zip_path(course: Course, name: str) -> Path:
    return course.folder("release", name).with_name(f"{name}.zip")


def write_release(course: Course, master: Master) -> None:
    files = released_files(master)
    with course.lock(), course.gradebook() as gradebook:
        register(gradebook, master)
        replace_folder(course.folder("release", master.name), files, master.executable)
        save(zip_path(course, master.name), release_zip(master))
