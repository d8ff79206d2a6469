"""Write what students get: a folder for nbgrader's exchange, and a zip."""

import io
import zipfile
from pathlib import Path

from autograder.engine.job import Files, Master

from .course import Course, replace_folder, save
from .leaks import released_files
from .registry import register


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
        inside = {f"{master.name}/{name}": content for name, content in files.items()}
        runnable = tuple(f"{master.name}/{name}" for name in master.executable)
        save(zip_path(course, master.name), zipped(inside, runnable))
