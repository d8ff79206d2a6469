"""Which version of an assignment each student has, and whether their work is of it."""

import hmac
import re
import secrets
from ast import literal_eval
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from autograder.cells import is_notebook
from autograder.checks.assignment.parameters import DRAWING, Values, drawer
from autograder.checks.assignment.settings import Assignment, is_assignment
from autograder.errors import KitError
from autograder.files import Files, decode, digest
from autograder.library import using_games
from autograder.model import Job, Master, ModelRun, Result, Version
from autograder.stored import store, stored
from autograder.versioning import codes_in, in_version

from .folder import Course
from .groups import groups_of
from .people import People
from .rules import WORDING, phrases_for

FORMAT = 1
_RESTORE = "Restore it from a backup, since it says which version each student has."


class _Issued(NamedTuple):
    owner: str  # such as "student ada" or "group 7"
    values: Values


def record_of(course: Course, name: str) -> Path:
    return course.root / "imports" / name / "versions.json"


def folder_of_zips(course: Course, name: str) -> Path:
    """It is not the release folder, all of which nbgrader's exchange would give to everyone."""
    return course.folder("release", name).with_name(f"{name}-versions")


def require_one_version(source: Path, where: str) -> None:
    if is_assignment(source) and Assignment.load(source).has_versions:
        raise KitError(
            f"{where} has one version for everyone, and each student has their own of "
            f"{source.name}. Hand out their zips, and use: autograder grade {source.name}"
        )


def for_everyone(master: Master) -> Master:
    """What is said of the whole class has `version.price`, and not the example's value."""
    return master.template or master


def without_names(doubt: str) -> str:
    return re.sub(r"(?s)(?<=^it is the version of ).*(?=, and not their own$)", "another", doubt)


class Versions:
    """An assignment's record of them. If it has no versions, everyone's is None."""

    def __init__(self, course: Course, master: Master) -> None:
        self._course, self._master, self._name = course, master, master.name
        self._source = course.folder("source", master.name)
        self._read()

    def _saved_at(self) -> int:
        path = record_of(self._course, self._name)
        return path.stat().st_mtime_ns if path.exists() else 0

    def _read(self) -> None:
        self._read_at = self._saved_at()
        vars(self).pop("_groups", None)
        if not self._read_at and (zips := folder_of_zips(self._course, self._name)).exists():
            raise KitError(
                f"{record_of(self._course, self._name)} is missing. {_RESTORE} "
                f"If none of them has been handed out, delete {zips} instead."
            )
        with stored(record_of(self._course, self._name), FORMAT, _RESTORE) as record:
            rows = record.get("versions", [])
            self._issued = {code: _Issued(owner, dict(values)) for code, owner, values in rows}
            # A student has had more than one if their group changed, or after a new draw.
            self._given = {s: list(codes) for s, codes in record.get("given", {}).items()}

    def of(self, student: str, files: Files | None = None) -> Version | None:
        """Their version. If they or their group were given several, it is the one in `files`."""
        if not self._master.template:
            return None
        own = self._own(student)
        if not own:
            return self.sample(self._owner(student))
        claimed = self._claimed(files) if files and len(own) > 1 else set()
        return self._recorded(next((code for code in own if code in claimed), own[0]))

    def master_of(self, student: str, files: Files | None = None) -> Master:
        return in_version(self._master, self.of(student, files))

    def as_graded(self, student: str) -> Master:
        """The master that their autograded notebooks are of, whatever they have handed in since."""
        if not self._master.template:
            return self._master
        if self._read_at != self._saved_at():  # a desk may stay open through a release
            self._read()
        notebooks = self._course.autograded_notebooks(self._name, student)
        return self.master_of(student, {f"{name}.ipynb": it for name, it in notebooks.items()})

    def job(self, student: str) -> Job:
        job = self._course.submission(self._name, student)
        return replace(job, version=self.of(student, job.files))

    def sample(self, seed: str) -> Version:
        """One that nobody was given."""
        return self._version(digest({seed: b""})[:8], self._draw(seed))

    def doubts(self, files: Files, result: Result) -> list[str]:
        """Why their work may be of another version than it was graded on."""
        if not (result.status.has_marks and (self._master.template or self._issued)):
            return []
        own, claimed = self._own(result.student), self._claimed(files)
        if others := sorted(claimed - set(own)):
            return [f"it is {self._whose(code)}" for code in others]
        is_a_script = not any(map(is_notebook, files))  # which need never say its version
        loses = self._master.loses_points(result)
        if not self._master.template:
            may_be_of_one = claimed or (own and is_a_script and loses)
            return ["they had a version, and the assignment now has none"] if may_be_of_one else []
        if not own:
            return ["no version was released to them"]
        if not loses:
            return []
        if len(claimed) > 1:
            return [f"it holds more than one of their versions: {', '.join(sorted(claimed))}"]
        if not claimed and (len(own) > 1 or not is_a_script):
            return ["it does not say which version it is, so it may not be their own"]
        code = claimed.pop() if claimed else own[0]
        unseen = sorted(self._values_now(code).keys() - self._issued[code].values.keys())
        return [f"their version was released without {', '.join(unseen)}"] if unseen else []

    def give(self, students: Iterable[str], redraw: bool = False) -> dict[str, Version]:
        """Settle each one's version, for a release. Nothing is stored until `save`."""
        given = {}
        for student in students:
            own = self._own(student)
            if own and not redraw:
                code = self._issue(self._issued[own[0]].owner, self._values_now(own[0]))
            else:
                code = self._issue(self._owner(student), self._todays_draw(student))
            self._given[student] = list(dict.fromkeys([code, *self._given.get(student, [])]))
            given[student] = self._recorded(code)
        return given

    def _issue(self, owner: str, values: Values) -> str:
        """Other values make another version, so what was once handed out stays on record."""
        issued = _Issued(owner, values)
        code = next((code for code, other in self._issued.items() if other == issued), None)
        code = code or digest({self._seed(owner): ascii(values).encode()})[:8]
        self._issued[code] = issued
        return code

    def drawn_otherwise_now(self, students: Iterable[str]) -> list[str]:
        """Those who keep values that today's `draw` and groups would not give them."""
        return [s for s in students if self._values_now(self._given[s][0]) != self._todays_draw(s)]

    def _todays_draw(self, student: str) -> Values:
        return self._draw(self._seed(self._owner(student)))

    def save(self) -> None:
        rows = [[code, *issued] for code, issued in self._issued.items()]
        store(record_of(self._course, self._name), FORMAT, {"versions": rows, "given": self._given})

    def keep_model_run(self, code: str, run: ModelRun) -> None:
        store(self._run_file(code), FORMAT, run._asdict())

    def _run_file(self, code: str) -> Path:
        return self._course.root / "logs" / self._name / "versions" / f"{code}.json"

    def _kept_model_run(self, code: str) -> ModelRun | None:
        with suppress(OSError, KitError), stored(self._run_file(code), FORMAT, "") as kept:
            return ModelRun(kept["basis"], kept["values"]) if kept else None
        return None

    def _recorded(self, code: str) -> Version:
        return self._version(code, self._values_now(code))

    def _values_now(self, code: str) -> Values:
        """A parameter keeps the value that it was released with, whatever `draw` now gives."""
        owner, values = self._issued[code]
        return {name: values.get(name, new) for name, new in self._draw(self._seed(owner)).items()}

    def _version(self, code: str, values: Values) -> Version:
        phrases = None
        if DRAWING not in self._master.source:
            phrases = self._phrases({name: literal_eval(it) for name, it in values.items()})
        return Version(code, values, phrases, self._kept_model_run(code))

    def _own(self, student: str) -> list[str]:
        """Their latest first. A group that formed after the release may use any member's."""
        group = self._groups.get(student)
        partners = [other for other, theirs in self._groups.items() if theirs == group]
        codes = (code for member in [student, *partners] for code in self._given.get(member, ()))
        return list(dict.fromkeys(codes))

    def _claimed(self, files: Files) -> set[str]:
        work = (data for name, data in files.items() if is_notebook(name) or name.endswith(".py"))
        return {code for data in work for code in codes_in(decode(data), self._name)}

    def _whose(self, code: str) -> str:
        students = [self._people.label(s) for s, codes in self._given.items() if code in codes]
        if not students:
            return f"version {code}, of which the course has no record"
        return f"the version of {' and '.join(students)}, and not their own"

    def _owner(self, student: str) -> str:
        return f"group {self._groups[student]}" if student in self._groups else f"student {student}"

    def _seed(self, owner: str) -> str:
        return hmac.new(self._secret, f"{self._name}\n{owner}".encode(), "sha256").hexdigest()

    @cached_property
    def _secret(self) -> bytes:
        path = self._course.root / "imports" / "secret.json"
        if not path.exists():
            store(path, FORMAT, {"secret": secrets.token_hex()})
        with stored(path, FORMAT, "Restore it from a backup, or delete it.") as file:
            return bytes.fromhex(file["secret"])

    @cached_property
    def _draw(self) -> Callable[[str], Values]:
        with using_games(self._master.games):
            return drawer(self._source / (DRAWING if DRAWING in self._master.source else WORDING))

    @cached_property
    def _phrases(self) -> Callable[[dict[str, object]], dict[str, str]]:
        return phrases_for(self._source, self._master.template or self._master)

    @cached_property
    def _groups(self) -> dict[str, str]:
        return groups_of(self._course, self._name)

    @cached_property
    def _people(self) -> People:
        return People(self._course)
