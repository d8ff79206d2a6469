"""What students find in the site: a folder for each release, and one to explore."""

import zipfile
from typing import NamedTuple

import gamelib
from autograder.authoring.release import zip_path
from autograder.cells import read_notebook
from autograder.course.folder import Course
from autograder.errors import KitError
from autograder.files import Files, read_folder
from autograder.kit import package_folders
from autograder.model import Master

EXPLORE = "explore"


class SiteFolder(NamedTuple):
    """One folder of the site."""

    name: str
    title: str
    files: Files
    locked: frozenset[str]  # a copy saved in the browser would hide every later one of ours

    @property
    def notebooks(self) -> list[str]:
        return sorted(name for name in self.files if name.endswith(".ipynb") and "/" not in name)

    @property
    def to_edit(self) -> list[str]:
        """What students write in besides notebooks."""
        unlocked = self.files.keys() - self.locked
        return sorted(name for name in unlocked if not name.endswith(".ipynb"))


def released(course: Course, master: Master) -> SiteFolder:
    """Read from the zip, since someone may have been working in the folder beside it."""
    name, again = master.name, f"Run: autograder release {master.name}"
    path = zip_path(course, name)
    if not path.exists():
        raise KitError(f"{name} has not been released. {again}")
    try:
        with zipfile.ZipFile(path) as archive:
            members = (member for member in archive.namelist() if not member.endswith("/"))
            files = {member.removeprefix(f"{name}/"): archive.read(member) for member in members}
    except zipfile.BadZipFile:
        raise KitError(f"{path} is damaged. {again}") from None
    if "gamelib/timelimit.py" in files and "gamelib/browser_timer.py" not in files:
        raise KitError(f"{name} was released with checks that cannot run in a browser. {again}")
    own = {file for file in files if file.endswith(".ipynb")} | set(master.editable)
    folder = SiteFolder(name, master.title, files, frozenset(files.keys() - own))
    for notebook in folder.notebooks:
        language = read_notebook(notebook, files[notebook]).kernelspec.get("language", "python")
        if language.lower() != "python":
            raise KitError(f"{notebook} is in {language}, and the site runs only Python.")
    return folder


def to_explore(course: Course) -> SiteFolder:
    """The course's exploration notebooks, and the whole library that they play with."""
    tours = read_folder(course.root / EXPLORE, [])
    library = {
        f"{gamelib.__name__}/{name}": data
        for name, data in read_folder(package_folders()[0], []).items()
    }
    needs = {"requirements.txt": b"anywidget\n"}
    folder = SiteFolder(EXPLORE, "Explore the games", needs | tours | library, frozenset(library))
    if not folder.notebooks:
        raise KitError(f"There is no notebook in {course.root / EXPLORE}. Leave out --explore.")
    return folder
