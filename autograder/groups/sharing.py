"""Give each member of a group a copy of its latest work, however that work arrived.

The originals are kept apart, so the copies follow from who is in which group now.
"""

import secrets
import shutil
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path

from autograder.course.copies import Arrival, Copies, Copy, source_of
from autograder.course.folder import Course
from autograder.course.groups import SECRET, groups_of, members_of, store_groups, work_in
from autograder.course.imports import Imports
from autograder.course.people import People
from autograder.course.timestamps import submitted_at
from autograder.errors import KitError
from autograder.files import Files, copy_folder, digest, executables, replace_folder
from autograder.gradebook.members import note_marks, withdraw


@dataclass
class SharingReport:
    counts: dict[str, str] = field(default_factory=dict)  # whose work, by group
    notes: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)  # groups


def set_groups(course: Course, name: str, groups: dict[str, str]) -> SharingReport:
    """Store each member's group, by student id, in place of any earlier ones, and share work."""
    course.source(name)
    with course.lock():
        store_groups(course, name, groups)
        return share_work(course, name)


def share_work(
    course: Course, name: str, chosen: Collection[str] = (), among: set[str] | None = None
) -> SharingReport:
    """In every group, or only those with a member `among` these. Hold the course's lock.

    The work of the `chosen` sources counts, whatever its age.
    """
    copies = Copies(course, name)
    if not (groups_of(course, name) or copies.given or copies.giving or chosen):
        return SharingReport()
    return _Sharing(course, name, copies).share(chosen, among)


class _Sharing:
    def __init__(self, course: Course, name: str, copies: Copies) -> None:
        self.course, self.name, self.groups = course, name, groups_of(course, name)
        self.copies, self.imports = copies, Imports(course, name)
        self.report, self.label = SharingReport(), People(course).label

    def _folder(self, student: str) -> Path:
        return self.course.folder("submitted", self.name, student)

    def share(self, chosen: Collection[str], among: set[str] | None) -> SharingReport:
        members, copies = members_of(self.groups), self.copies
        students = sorted({*self.groups, *copies.given, *copies.giving})
        if among is not None and self._is_settled():
            members = {group: who for group, who in members.items() if among & set(who)}
            students = sorted(student for who in members.values() for student in who)
        for student in students:
            self._take_in(student)
        self._note_arrivals([*students, *map(source_of, members)])
        eligible = copies.arrivals.keys() & {*self.groups, *map(source_of, members)}
        if without_work := set(chosen) - eligible:
            raise KitError(
                f"{min(without_work)} has handed in no work for a group. "
                f"See: autograder groups {self.name}"
            )
        wanted = {student: student for student in students}
        contested = 0
        for group, who in members.items():
            rivals = self._rivals([source_of(group), *who], chosen)
            if len(rivals) > 1 and len(set(map(self._contents, rivals))) > 1:
                contested += 1
            if rivals and (latest := self._latest(group, rivals)):
                wanted |= dict.fromkeys(who, latest)
        if contested > max(1, len(members) / 2):
            self.report.notes.append(
                "In most groups, members handed in different work. If these are tutorial sections "
                f"and not teams, undo it with: autograder groups {self.name} --clear"
            )
        self._give(wanted)
        return self.report

    def _is_settled(self) -> bool:
        """No sharing was cut short, and nobody has a copy from outside their present group."""
        return not self.copies.giving and all(
            (group := self.groups.get(student))
            and (self.groups.get(copy.source) == group or copy.source == source_of(group))
            for student, copy in self.copies.given.items()
        )

    def _contents(self, source: str) -> frozenset[bytes]:
        """Whenever they were handed in, and under whatever names."""
        files = work_in(self.copies.original(source))
        return frozenset(data for name, data in files.items() if name != "timestamp.txt")

    def _take_in(self, student: str) -> None:
        """Whatever is in their folder and is not our copy: new work, or a mended file."""
        folder, copies = self._folder(student), self.copies
        if not (files := work_in(folder)):
            return
        now = digest(files)
        for copy in (copies.giving.pop(student, None), copies.given.get(student)):
            if copy and copy.digest == now:
                copies.given[student] = copy
                return
        copy = copies.given.get(student)
        original = work_in(copies.original(copy.source)) if copy else {}
        if copy and _is_one_attempt(files, original) and not self._handed_in(student, files):
            if digest(original) not in (copy.digest, now):
                raise KitError(
                    f"{folder} has been changed, but so has its group's work, in another way. Move "
                    "that folder out of the course, run this again, and then mend the new copy."
                )
            self._keep_earlier(copy.source, now)
            _write(copies.original(copy.source), folder, copies.original(copy.source))
            if arrival := copies.arrivals.get(copy.source):
                copies.arrivals[copy.source] = arrival._replace(digest=now)
            copies.given[student] = Copy(copy.source, now)
            self.report.notes.append(
                f"The change in the folder of {self.label(student)} is their group's too."
            )
        else:
            self._keep_earlier(student, now)
            copy_folder(folder, copies.original(student))
            copies.given[student] = Copy(student, now)

    def _handed_in(self, student: str, files: Files) -> bool:
        """Then it is their own, even if it differs from their copy only in its time."""
        record, time = self.imports.records.get(student), submitted_at(self.course, files)
        work = {name: data for name, data in files.items() if name != "timestamp.txt"}
        seconds = time and time.replace(tzinfo=UTC).timestamp()
        return bool(record and (record.order, record.digest) == (seconds, digest(work)))

    def _keep_earlier(self, source: str, new: str) -> None:
        original = self.copies.original(source)
        kept = self.imports.earlier(source, digest(files := work_in(original)))
        if files and digest(files) != new and not kept.exists():
            copy_folder(original, kept)

    def _note_arrivals(self, sources: list[str]) -> None:
        arrivals = self.copies.arrivals
        turn = 1 + max((arrival.turn for arrival in arrivals.values()), default=0)
        for source in sources:
            if not (files := work_in(self.copies.original(source))):
                arrivals.pop(source, None)
            elif source not in arrivals or arrivals[source].digest != digest(files):
                arrivals[source] = Arrival(digest(files), turn)

    def _rivals(self, sources: list[str], chosen: Collection[str]) -> list[str]:
        """One source for each different piece of work that may count."""
        arrivals = self.copies.arrivals
        sources = [source for source in sources if source in arrivals]
        if set(sources) & set(chosen):
            for source in sources:
                arrivals[source] = arrivals[source]._replace(passed_over=source not in chosen)
        sources = [source for source in sources if not arrivals[source].passed_over] or sources
        by_turn = sorted(sources, key=lambda source: -arrivals[source].turn)
        return sorted({arrivals[source].digest: source for source in by_turn[::-1]}.values())

    def _latest(self, group: str, rivals: list[str]) -> str | None:
        names = {s: self.label(s) if s in self.groups else "the group" for s in rivals}
        order, timed = self._order(rivals)
        latest = [source for source in rivals if order[source] == max(order.values())]
        several = f"{group} has {len(rivals)} submissions, from {', '.join(names.values())}."
        choose = f"autograder groups {self.name} --use STUDENT"
        if len(latest) > 1:
            self.report.undecided.append(group)
            self.report.notes.append(
                f"{several} Nothing says which is the latest, so it has no mark. Choose: {choose}"
            )
            return None
        if len(rivals) > 1:
            why = "is the latest" if timed else "came in last, though its time is unknown"
            self.report.notes.append(
                f"{several} That of {names[latest[0]]} {why}, and counts. For another: {choose}"
            )
        self.report.counts[group] = names[latest[0]]
        return latest[0]

    def _order(self, sources: list[str]) -> tuple[dict[str, float], bool]:
        """By time, or else the system's own order, or else ours. Say if it is one of the first."""
        times = {
            source: _time(self.course, work_in(self.copies.original(source))) for source in sources
        }
        if all(times.values()):
            return times, True
        records = {s: record for s in sources if (record := self.imports.records.get(s))}
        orders = {source: record.order for source, record in records.items() if record.order}
        if len(orders) == len(sources) and len({r.system for r in records.values()}) == 1:
            return orders, True
        return {source: self.copies.arrivals[source].turn for source in sources}, False

    def _give(self, wanted: dict[str, str]) -> None:
        copies = self.copies
        new = {
            s: Copy(by, it.digest) for s, by in wanted.items() if (it := copies.arrivals.get(by))
        }
        there = {s: digest(files) for s in wanted if (files := work_in(self._folder(s)))}
        copies.giving = {s: copy for s, copy in new.items() if there.get(s) != copy.digest}
        emptied = sorted((copies.given.keys() & wanted.keys()) - new.keys())
        copies.save()
        note_marks(self.course, self.name, [*copies.giving, *emptied])
        for student, copy in copies.giving.items():
            _write(self._folder(student), copies.original(copy.source), copies.original(student))
        withdraw(self.course, self.name, emptied)
        for student in emptied:
            shutil.rmtree(self._folder(student), ignore_errors=True)
        if replaced := [self.label(s) for s in copies.giving if s in there]:
            self.report.notes.append(f"Other work now counts for: {', '.join(replaced)}.")
        if emptied:
            self.report.notes.append(
                "These had a copy of a group's work, and now have none: "
                f"{', '.join(map(self.label, emptied))}. "
                "If their group was only renamed, import its work again."
            )
        others = {s: copy for s, copy in copies.given.items() if s not in wanted}
        copies.given, copies.giving = others | {s: new[s] for s in new if s in self.groups}, {}
        copies.save()


def _time(course: Course, files: Files) -> float:
    """0 if there is none that can be read."""
    time = submitted_at(course, files)
    return (time - time.min).total_seconds() if time else 0


def _is_one_attempt(files: Files, original: Files) -> bool:
    """Handing in again changes both the time and the rest. Mending changes one."""
    untimed = {"timestamp.txt": b""}
    same_time = files.get("timestamp.txt") == original.get("timestamp.txt")
    return bool(original) and (same_time or files | untimed == original | untimed)


def _write(folder: Path, work: Path, own: Path) -> None:
    """The exchange needs a secret in each folder. A shared one would mix up members' feedback."""
    files = work_in(work)
    executable = executables(work, files)
    if (work / SECRET).exists():
        files[SECRET] = secrets.token_hex(64).encode()
    for secret in (own / SECRET, folder / SECRET):
        if secret.is_file() and not secret.is_symlink():
            files[SECRET] = secret.read_bytes()
    replace_folder(folder, files, executable)
