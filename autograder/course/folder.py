"""A standard nbgrader course folder, read through nbgrader's own configuration."""

import copy
import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterator
from contextlib import chdir, closing, contextmanager, suppress
from difflib import get_close_matches
from glob import escape, glob
from pathlib import Path
from typing import Any
from unittest.mock import patch

from filelock import FileLock, Timeout
from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy.exc import DatabaseError

from autograder.checks.assignment.settings import is_assignment
from autograder.errors import KitError
from autograder.files import Files, executables, move, walk
from autograder.model import Job

CONFIG = "nbgrader_config.py"
_LATE_SETTINGS = [
    "PerDay.percent", "LateSubmissionPlugin.penalty_method", "AssignLatePenalties.plugin_class",
    "AssignLatePenalties.enabled",
]  # fmt: skip
MOST_SUBMISSION_BYTES = 100 * 2**20

OUR_SETTINGS = "# Settings for the autograder kit, format 1."
_OUR_EXPORT = "# With the autograder kit, `nbgrader export` gives only final marks."
_EXPORT_SETTING = 'c.ExportApp.plugin_class = "autograder.lms.nbgrader_export.FinalMarks"'

log = logging.getLogger(__name__)


def find_assignment(gradebook: Any, name: str) -> Any:
    """None if the gradebook has not heard of it."""
    return next((it for it in gradebook.assignments if it.name == name), None)


def released_assignment(gradebook: Any, name: str) -> Any:
    assignment = find_assignment(gradebook, name)
    if not (assignment and assignment.notebooks):
        raise KitError(f"{name} has not been released. Run: autograder release {name}")
    return assignment


def _newest_schema() -> str | None:
    """nbgrader would ask the program `alembic`, which takes seconds and may not be on PATH."""
    from alembic.script import ScriptDirectory  # slow, and only a new gradebook needs it

    return ScriptDirectory(ALEMBIC_DIR).get_current_head()


def _refuse_misspelt_late_settings(config: Any) -> None:
    """traitlets passes over a name that it does not know, and the penalty would then be wrong."""
    for section, values in config.items():
        for name in values if isinstance(values, dict) else ():
            setting = f"{section}.{name}"
            near = get_close_matches(setting, _LATE_SETTINGS, 1, 0.85)
            if near and setting not in _LATE_SETTINGS:
                raise KitError(f"{CONFIG} sets c.{setting}. Did you mean c.{near[0]}?")


def _copy_database(source: Path, target: Path) -> None:
    """As it was between two commits, even while it is being written."""
    try:
        with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
            old.backup(new)
    except sqlite3.DatabaseError as error:
        raise KitError(
            f"The gradebook could not be copied: {error}. What was stored before is kept. "
            "Put that right, and run the command again."
        ) from None


class Course:
    def __init__(self, root: Path) -> None:
        if not ((root / CONFIG).exists() or (root / "source").is_dir()):
            for above in root.resolve().parents:
                if (above / CONFIG).exists():
                    raise KitError(f'Run this in the course\'s own folder: cd "{above}"')
            raise KitError(
                f"{root.resolve()} is not a course. Change to your course's folder, "
                "or make one with: autograder init DIR"
            )
        self.is_snapshot = False
        self._config = root.resolve() / CONFIG
        self._load()

    def _config_text(self) -> bytes:
        return self._config.read_bytes() if self._config.exists() else b""

    def reload(self) -> None:
        """A desk stays open for hours, and the configuration may be edited meanwhile."""
        if not self.is_snapshot and self._config_text() != self._loaded:
            self._load()

    def _load(self) -> None:
        text = self._config_text()
        with chdir(self._config.parent):
            self.app = NbGrader(raise_config_file_errors=True)
            self.app.log.setLevel(logging.CRITICAL)
            try:
                self.app.load_config_file()
                self.folders = CourseDirectory(parent=self.app)
            except Exception as error:
                raise KitError(f"{CONFIG} does not load: {error!r}. Correct it.") from None
            self.root = Path(self.folders.root).resolve()
            url = self.folders.db_url
            if url.startswith("sqlite:///"):
                url = f"sqlite:///{Path(url.removeprefix('sqlite:///')).resolve()}"
            self.db_url = url
        _refuse_misspelt_late_settings(self.app.config)
        self._loaded = text
        log.debug("The course is in %s", self.root)

    def sets(self, *options: str) -> bool:
        """Whether the configuration names one of these, for whichever class."""
        return any(f"{option!r}: " in repr(self.app.config) for option in options)

    def folder(self, step: str, name: str, student: str = ".") -> Path:
        """Where `step` (source, release, submitted, autograded or feedback) keeps an assignment."""
        return Path(
            self.folders.format_path(getattr(self.folders, f"{step}_directory"), student, name)
        )

    def _wildcard(self, path: Path, among: Collection[str] | None = None) -> list[str]:
        """What stands for the one ? in each existing folder of this form."""
        before, after = str(path).rsplit("?", 1)
        end = after.partition(os.sep)[0]
        listed = (
            p[len(before) : len(p) - len(end)] for p in glob(f"{escape(before)}*{escape(end)}")
        )
        asked = (name for name in listed if among is None or name in among)
        return sorted(name for name in asked if os.path.isdir(before + name + after))

    def assignments(self) -> list[str]:
        names = self._wildcard(self.folder("source", "?"))
        return [name for name in names if any(self.folder("source", name).glob("*.ipynb"))]

    def source(self, name: str) -> Path:
        if name not in self.assignments():
            known = ", ".join(self.assignments()) or "none yet; try: autograder new NAME"
            raise KitError(f"There is no assignment {name!r}. Choose from: {known}")
        return self.folder("source", name)

    def has_suites(self, name: str) -> bool:
        return is_assignment(self.source(name))

    def students(self, name: str, among: Collection[str] | None = None) -> list[str]:
        """Those who have a folder in `submitted`."""
        excluded = self.folders.student_id_exclude.split(",")
        found = self._wildcard(self.folder("submitted", name, "?"), among)
        return [student for student in found if student not in excluded]

    def submission(self, name: str, student: str) -> Job:
        """A student's files, and a note on each that was left out."""
        ignore = [pattern for pattern in self.folders.ignore if pattern != "hidden"]
        files, notes, size = {}, [], 0
        folder = self.folder("submitted", name, student)
        paths = sorted(walk(folder, ignore), key=lambda path: (path.suffix != ".ipynb", path))
        for path in paths:
            relative = path.relative_to(folder).as_posix()
            if path.is_symlink() or not path.is_file():  # a link could point at the solutions
                notes.append(f"{relative} is not an ordinary file, and was left out")
            elif size + path.stat().st_size > MOST_SUBMISSION_BYTES:
                notes.append(f"{relative} was left out: a submission may hold 100 MB")
            else:
                files[relative] = path.read_bytes()
                size += len(files[relative])
        return Job(student, files, tuple(notes), executables(folder, files))

    def autograded_notebooks(self, name: str, student: str) -> Files:
        folder = self.folder("autograded", name, student)
        return {path.stem: path.read_bytes() for path in folder.glob("*.ipynb")}

    @property
    def _gradebook_file(self) -> Path | None:
        """None if it is on a database server."""
        path = self.db_url.removeprefix("sqlite:///")
        return None if path == self.db_url else Path(path)

    @property
    def lacks_gradebook(self) -> bool:
        """Then opening it would make it."""
        return self._gradebook_file is not None and not self._gradebook_file.exists()

    @contextmanager
    def snapshot(self) -> Iterator["Course"]:
        """This course with a copy of its gradebook, which needs no lock and is thrown away."""
        twin = copy.copy(self)
        twin.is_snapshot = True
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if file := self._gradebook_file:
                twin.db_url = f"sqlite:///{Path(folder, file.name)}"
                if file.exists():
                    _copy_database(file, Path(folder, file.name))
            yield twin

    def back_up_gradebook(self, suffix: str) -> None:
        """Once for each suffix."""
        file = self._gradebook_file
        if file and file.exists() and not Path(f"{file}.{suffix}").exists():
            _copy_database(file, partial := Path(f"{file}.{suffix}.partial"))
            shutil.copymode(file, partial)
            move(partial, Path(f"{file}.{suffix}"))

    def use_our_export(self) -> None:
        """In a course that we set up, once, unless the instructor has chosen an exporter."""
        text = self._config_text()
        due = OUR_SETTINGS.encode() in text and _OUR_EXPORT.encode() not in text
        if due and not self.is_snapshot and "plugin_class" not in self.app.config.ExportApp:
            with suppress(PermissionError), self._config.open("a", encoding="utf-8") as file:
                file.write(f"\n{_OUR_EXPORT}\n{_EXPORT_SETTING}\n")

    @contextmanager
    def gradebook(self) -> Iterator[Any]:
        try:
            with patch("nbgrader.api.get_alembic_version", _newest_schema):
                gradebook = Gradebook(self.db_url, self.folders.course_id or "default_course")
            with gradebook:
                yield gradebook
        except DatabaseError as error:
            raise KitError(
                f"The gradebook could not be used: {error.orig}. What was stored before is kept. "
                "Put that right, and run the command again."
            ) from None

    @contextmanager
    def lock(self, seconds: float = 2) -> Iterator[None]:
        """One writer at a time; a desk holds it for a moment. It ends with its process."""
        if self.is_snapshot and self._gradebook_file:
            yield
            return
        try:
            with FileLock(self.root / ".autograder.lock", timeout=seconds):
                yield
        except Timeout:
            raise KitError(
                "Another autograder command is changing this course. Wait for it, then try again."
            ) from None
