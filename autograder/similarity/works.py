"""Read what is to be compared: the class, past years, and the model answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from autograder.cells import Cell, is_notebook, read_notebook
from autograder.checks.assignment.settings import HIDDEN
from autograder.course.folder import MOST_SUBMISSION_BYTES, Course
from autograder.course.groups import groups_of
from autograder.course.versions import Versions
from autograder.errors import KitError, Unreadable
from autograder.files import Files, decode, digest, walk
from autograder.kit import PACKAGES, shipped_assignments
from autograder.marks import label
from autograder.model import Master, Progress
from autograder.submissions.blanks import may_hold_prose
from autograder.submissions.first_cell import is_first_cell, without_first_cell
from autograder.submissions.matching import match
from autograder.submissions.prose import as_prose
from autograder.submissions.scripts import find_work

from .fingerprints import Fingerprinter, Part
from .parameters import Use, with_anothers_parameters
from .tokens import prose_tokens

MOST_CHARACTERS = 200_000  # of one submission's own text


@dataclass(eq=False)
class Writing:
    """A student's or a group's. Other work has no `students`."""

    name: str
    parts: list[Part]
    students: dict[str, str] = field(default_factory=dict)  # each one's digest of their files

    @cached_property
    def prints(self) -> dict[int, int]:
        """What each is worth."""
        return {it: part.worth for part in self.parts for it in part.prints}

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


class WorkReader:
    def __init__(self, course: Course, master: Master) -> None:
        self.course, self.master = course, master
        self.left_out: list[tuple[str, str]] = []  # whose, and why
        self.notes: list[str] = []
        self._versions = Versions(course, master)
        given = filter(
            None, [master.version, *map(self._versions.of, course.students(master.name))]
        )
        values = " ".join(value for version in given for value in version.values.values())
        self._fingerprinter = Fingerprinter(master, {word.form for word in prose_tokens(values)})

    def this_class(self, progress: Progress) -> list[Writing]:
        """A group is one work, so partners are never a pair, and what they wrote counts once."""
        name = self.master.name
        groups, students = groups_of(self.course, name), self.course.students(name)
        works: dict[tuple[bool, str], Writing] = {}
        uses: dict[str, Use] = {}
        progress.begin(len(students))
        for student in students:
            progress.advance()
            try:
                job = self.course.submission(name, student)
                self.left_out += [(student, note) for note in job.notes]
                theirs = self._versions.master_of(student, job.files)
                parts = self._parts(student, job.files, theirs)
                own = job.files.keys() - self.master.data.keys()
                self.left_out += [
                    (student, f"{file}, a document or picture")
                    for file in sorted(filter(may_hold_prose, own))
                ]
            except (Unreadable, OSError) as error:
                self.left_out.append((student, f"unreadable: {error}"))
                continue
            if theirs.version:
                uses[student] = Use.of(theirs, (part.text for part in parts))
            group = groups.get(student)
            work = works.setdefault((bool(group), group or student), Writing(student, []))
            known = {part.text for part in work.parts}
            whose = f", from {student}" if work.students else ""
            work.parts += [replace(p, title=p.title + whose) for p in parts if p.text not in known]
            work.students[student] = digest(job.files)
            if group:
                work.name = f"{group} ({', '.join(work.students)})"
        self.notes += with_anothers_parameters(uses)
        return list(works.values())

    def past_year(self, folder: Path) -> list[Writing]:
        """From an old course's folder, or any folder with notebooks somewhere in it."""
        submitted = folder / self.course.folders.submitted_directory
        root, works, others = submitted if submitted.is_dir() else folder, [], 0
        name = self.master.name
        own = {
            self.course.folder("submitted", name, s).resolve() for s in self.course.students(name)
        }
        for path in sorted(path for path in walk(root, []) if is_notebook(path.name)):
            if own.intersection(path.resolve().parents):
                raise KitError(f"{folder} holds this year's work. Give --past an earlier year's.")
            try:
                if not path.is_file() or path.stat().st_size > MOST_SUBMISSION_BYTES:
                    raise Unreadable("it is not an ordinary file of at most 100 MB")
                read_notebook(path.name, data := path.read_bytes())
            except (Unreadable, OSError) as error:
                self.left_out.append((str(path), f"unreadable: {error}"))
                continue
            try:
                works.append(Writing(str(path), self._parts(str(path), {path.name: data})))
            except Unreadable:
                others += 1
        if not works:
            raise KitError(
                f"{folder} has no readable notebook of {name}. Unzip any archives in it."
            )
        self.notes.append(
            f"Notebooks compared from {folder}: {len(works)}."
            + f" Left out as other assignments': {others}." * bool(others)
        )
        return works

    def model_answers(self) -> list[Writing]:
        """Ours are known by their cells, since a course may rename or vary an assignment."""
        works = []
        for folder in shipped_assignments():
            files = {path.name: path.read_bytes() for path in folder.glob("*.ipynb")}
            try:
                works.append(Writing("the public model answer", self._parts(folder.name, files)))
            except Unreadable:
                continue
            for path in folder.glob(f"{HIDDEN}/alternative.py"):
                cell = "", path.name, Cell("code", decode(path.read_bytes()))
                works.append(Writing("the second public answer", self._fingerprinter.parts([cell])))
        own = (
            (name := label(stem, cell.grade_id, len(self.master.model) > 1), name, as_prose(cell))
            for stem, cells in self.master.model.items()
            for cell in cells
            if cell.is_answer
        )
        course = Writing("this course's model answer", self._fingerprinter.parts(own))
        return works if any(work.prints == course.prints for work in works) else [*works, course]

    def _parts(self, whose: str, files: Files, own: Master | None = None) -> list[Part]:
        master = own or self.master
        cells, room = [], MOST_CHARACTERS
        for question, title, cell in sorted(self._cells(files, master), key=lambda it: not it[0]):
            if len(cell.source) > room:
                why = f"{title} is past the limit of {MOST_CHARACTERS:,} characters a submission"
                self.left_out.append((whose, why))
            else:
                cells.append((question, title, cell))
                room -= len(cell.source)
        return self._fingerprinter.for_version(master).parts(cells)

    def _cells(self, files: Files, master: Master) -> Iterator[tuple[str, str, Cell]]:
        """All that differs from the release, wherever the student put it."""
        work = find_work(files, master)
        for stem, found in work.items():
            released = master.released[stem].cells
            given, (matches, _) = {c.text for c in released}, match(found.notebook.cells, released)
            for at, cell in enumerate(found.notebook.cells):
                if cell.text in given or is_first_cell(cell):
                    continue
                if at in matches and (blank := released[matches[at]]).is_answer:
                    question = label(stem, blank.grade_id, len(master.released) > 1)
                    yield question, question, as_prose(replace(cell, metadata=blank.metadata))
                else:
                    yield "", f"cell {at + 1} of {found.path}", cell
        for path, data in files.items():
            if any(path == found.path for found in work.values()):
                continue  # it stood for a notebook
            is_own = data != master.data.get(path) and not set(path.split("/")) & set(PACKAGES)
            if is_own and (path.endswith(".py") or path in master.editable):
                yield "", path, Cell("code", _without_given_cells(decode(data), master))


def _without_given_cells(script: str, master: Master) -> str:
    """It may be an export of the notebook, whose short cells are too short to know by a run."""
    script = without_first_cell(script.replace("\r\n", "\n"))
    for cell in (cell for book in master.released.values() for cell in book.cells):
        if cell.is_code and not cell.is_answer:
            script = re.sub(rf"(?m)^{re.escape(cell.text)}$", "", script)
    return script
