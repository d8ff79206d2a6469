"""Files that an import could give to nobody. Each is remembered until it is placed or dismissed."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from autograder.errors import KitError
from autograder.files import walk
from autograder.stored import store, stored

from .copies import Copies
from .folder import Course

FORMAT = 1


class Stray(NamedTuple):
    file: str
    digest: str = ""  # of its content, if that could be read
    named: tuple[str, ...] = ()  # the students whom its name suggests
    is_work: bool = True  # as a notebook is. It may be anyone's who seems to have handed in none
    twins: tuple[str, ...] = ()  # those who had handed in the same content already
    dismissed: bool = False  # or placed
    hinted: tuple[str, ...] = ()  # if it names nobody, those with whose name it shares a word


def content_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _file(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "unplaced.json"


def strays(course: Course, name: str) -> list[Stray]:
    """One that has turned up in a student's folder waits no longer."""
    with stored(_file(course, name), FORMAT, "Delete it, and import again.") as file:
        found = [Stray(**fields) for fields in file.get("files", ())]
    holders = holders_of(course, name) if any(s.digest and not s.dismissed for s in found) else {}
    return [s._replace(dismissed=s.dismissed or _is_placed(s, holders)) for s in found]


def waiting(course: Course, name: str) -> list[Stray]:
    return [stray for stray in strays(course, name) if not stray.dismissed]


def store_strays(course: Course, name: str, found: list[Stray]) -> None:
    if found or _file(course, name).exists():
        store(_file(course, name), FORMAT, {"files": [stray._asdict() for stray in found]})


def holders_of(course: Course, name: str) -> dict[str, set[str]]:
    """Who has handed in each content, by its digest."""
    copies = Copies(course, name)
    holders: dict[str, set[str]] = {}
    for student in course.students(name):
        source = copies.source_for(student)
        for path in walk(course.folder("submitted", name, student), []):
            if path.is_file() and not path.is_symlink():
                holders.setdefault(content_digest(path.read_bytes()), set()).add(source)
    return holders


def _is_placed(stray: Stray, holders: dict[str, set[str]]) -> bool:
    """It may have been renamed. But content that several people have is no sign of whose it was."""
    everyone = holders.get(stray.digest, set())
    if stray.named:
        return bool(everyone & set(stray.named))
    newly_hinted = everyone & set(stray.hinted) - set(stray.twins)
    return bool(newly_hinted) or (len(everyone) == 1 and not stray.twins)


def dismiss(course: Course, name: str, files: Collection[str] | None) -> list[str]:
    """These are nobody's work, even if they are imported again. None is all. Return their paths."""
    course.source(name)
    with course.lock():
        found = strays(course, name)
        paths = sorted({stray.file for stray in found if not stray.dismissed})
        if unknown := sorted(set(files or ()) - {stray.file for stray in found}):
            raise KitError(f"{unknown[0]} is not waiting. These are: {'; '.join(paths) or 'none'}.")
        chosen = paths if files is None else sorted(files)
        store_strays(
            course, name, [s._replace(dismissed=s.dismissed or s.file in chosen) for s in found]
        )
    return chosen
