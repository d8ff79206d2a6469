"""What students have handed in to the live service: a zip for each, and notes beside it.

A zip is never changed or removed. Each note says that one step is done, so after a restart the
notes that are missing say what is left to do.
"""

import os
import re
import zipfile
from collections.abc import Collection
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from autograder.files import Files, Json, digest, move, zipped
from autograder.stored import store, stored

from .folder import Course

FORMAT = 1

_TIME = "%Y%m%dT%H%M%S%f"
_ZIP = re.compile(r"(\d{8}T\d{12}-[0-9a-f]{16})\.zip")


class Note(StrEnum):
    PUBLIC = "public"  # the result that its student sees at once
    PLACED = "placed"  # it has been offered to submitted/
    EARLY = "early"  # the hidden results, for which it spent an attempt
    GRADED = "graded"


class HandIn(NamedTuple):
    id: str  # its time and a digest of its files. It comes first, so that hand-ins sort by time
    name: str  # of the assignment
    student: str
    folder: Path

    @property
    def time(self) -> datetime:
        return datetime.strptime(self.id.partition("-")[0], _TIME).replace(tzinfo=UTC)

    @property
    def path(self) -> Path:
        return self.folder / f"{self.id}.zip"

    def holds(self, files: Files) -> bool:
        return self.id.endswith(_fingerprint(files))

    def file_names(self) -> list[str]:
        with zipfile.ZipFile(self.path) as archive:
            return archive.namelist()

    def files(self) -> Files:
        with zipfile.ZipFile(self.path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def has(self, note: Note) -> bool:
        """A power cut can leave a note empty, and its step is then done again."""
        return self._file(note).exists() and self._file(note).stat().st_size > 0

    def read(self, note: Note) -> AbstractContextManager[Json]:
        return stored(self._file(note), FORMAT, "Delete it, and start the service again.")

    def write(self, note: Note, content: Json | None = None) -> None:
        store(self._file(note), FORMAT, content or {})

    def _file(self, note: Note) -> Path:
        return self.folder / f"{self.id}.{note}.json"


def _fingerprint(files: Files) -> str:
    return digest(files)[:16]


def _folder(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "hand-ins"


def hand_ins_of(course: Course, name: str, *students: str) -> list[HandIn]:
    """Oldest first."""
    folders = [folder for s in students if (folder := _folder(course, name) / s).is_dir()]
    return sorted(
        HandIn(found[1], name, folder.name, folder)
        for folder in folders
        for found in map(_ZIP.fullmatch, os.listdir(folder))
        if found
    )


def latest_hand_ins(
    course: Course, name: str, among: Collection[str] | None = None
) -> dict[str, HandIn]:
    folder = _folder(course, name)
    everyone = os.listdir(folder) if folder.is_dir() else []
    students = (student for student in everyone if among is None or student in among)
    return {s: theirs[-1] for s in students if (theirs := hand_ins_of(course, name, s))}


def keep_hand_in(course: Course, name: str, student: str, files: Files, time: datetime) -> HandIn:
    """Once this returns, it outlasts a power cut."""
    folder = _folder(course, name) / student
    hand_in = HandIn(f"{time:{_TIME}}-{_fingerprint(files)}", name, student, folder)
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / "._partial"
    try:
        with partial.open("wb") as file:
            file.write(zipped(files))
            file.flush()
            os.fsync(file.fileno())
        move(partial, hand_in.path)
    finally:
        partial.unlink(missing_ok=True)
    for each in [folder, *folder.parents[:4]] if os.name == "posix" else []:  # any may be new
        descriptor = os.open(each, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    return hand_in
