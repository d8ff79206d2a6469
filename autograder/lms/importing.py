"""From a download to `submitted/`: recognise it, match its people, and say what was done."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from autograder.cells import is_notebook
from autograder.course.clock_times import Reading, note_readings, use_zone
from autograder.course.copies import Copies, source_of
from autograder.course.deadlines import deadlines_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.course.holds import LATE, UNREAD, UNTIMED, Hold, set_holds
from autograder.course.imports import Imports
from autograder.course.late import has_late_policy
from autograder.course.time_zone import choose_zone, to_local, to_utc, zone_name
from autograder.course.timestamps import submitted_at, time_in
from autograder.course.unplaced import waiting
from autograder.errors import KitError
from autograder.files import Files, save_if_changed
from autograder.gradebook.members import note_marks
from autograder.groups.from_sheet import looks_like_teams
from autograder.groups.sharing import share_work
from autograder.sheets.enrolment import course_roster, enrol
from autograder.sheets.reading import Sheet, read_sheet
from autograder.sheets.roster import Person, Roster
from autograder.sheets.submission_times import submission_times

from .attempts import Attempt, Recency, attempts_in, compare, store
from .download import Download
from .group_work import refuse_groups, split_by_group
from .moodle_status import NEWER, drafts_of, follow_worksheet
from .owners import find_owners
from .strays import not_dismissed, remember_strays
from .systems import SYSTEMS, plain
from .systems.canvas import student_view_keys
from .systems.common import Piece, Pieces

log = logging.getLogger(__name__)

_PASSED_OVER = (Recency.OLDER, Recency.SEEN)


class Match(NamedTuple):
    student: str
    name: str
    files: int
    time: str
    remarks: str


@dataclass
class ImportReport:
    system: str
    matched: list[Match] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # on each time that could not be read
    waiting: list[str] = field(default_factory=list)  # files that hold marks back, old ones too
    notes: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)  # whose work may or may not be the later
    unshared: list[str] = field(default_factory=list)  # groups with no one latest submission


def import_download(
    course: Course,
    name: str,
    path: Path,
    roster_path: Path | None = None,
    zone: str | None = None,
    dry_run: bool = False,
    force: bool = False,
) -> ImportReport:
    course.source(name)
    if course.root.is_relative_to(path.resolve()):
        raise KitError(f"{path} holds the course itself. Give the download, or its own folder.")
    download = Download(path)  # which may take long, so nothing of the course is read before it
    with course.lock():
        importing = _Importing(course, name, download, roster_path, zone, force)
        importing.describe()
        if not dry_run:
            importing.write()
        return importing.report


class _Importing:
    """Only `write` changes anything. A *source* is whoever handed work in: a student or a group."""

    def __init__(
        self,
        course: Course,
        name: str,
        download: Download,
        sheet: Path | None,
        zone: str | None,
        force: bool,
    ) -> None:
        self.course, self.name, self.download, self.force = course, name, download, force
        self.new_sheet, self.given_zone, self.zone = sheet, zone, choose_zone(course, zone)
        self.imports, self.groups = Imports(course, name), groups_of(course, name)
        self.members, self.copies = members_of(self.groups), Copies(course, name)
        self.roster = course_roster(course, name, self.imports.sheet_to_use(sheet), bool(sheet))
        _refuse_wrong_download(course, name, download, force)
        self.system, self.readings = _recognise(download.files, name, _notebooks(course, name))
        log.debug("%d files, in the form of %s", len(download.files), self.system)
        title = SYSTEMS[self.system].title if self.system in SYSTEMS else ""
        self.report = ImportReport(f"a download from {title}" if title else "a plain folder")
        self.people = {person.student: person for person in self.roster.people}
        self.group_of: dict[str, str] = {}  # by source, where work bears a group's name
        self.work = self._attempts(self._place(self._pieces()))
        self.recencies = {source: self._recency(source) for source in self.work}
        self._keep_times_of_old_work()

    def _recency(self, source: str) -> Recency:
        folder, latest = self._folder(source), self.work[source][-1]
        had = time_in(self.course, folder)
        return compare(folder, source, latest, self.imports, self.force, had)

    def _keep_times_of_old_work(self) -> None:
        """A later time in Moodle's worksheet may be that of work which this download lacks.

        It is not where a draft has since been submitted, which moves its time and nothing else.
        """
        if self.system != "moodle" or self.force or self.roster.sheet.column("Identifier") is None:
            return
        drafts = drafts_of(self.course, self.name)
        for source, (*_, latest) in self.work.items():
            is_old = self.recencies[source] is Recency.UNCHANGED and source not in drafts
            if is_old and 0 < self.imports.records[source].order < latest.record.order:
                latest.time = latest.clock = None
                latest.stamped = time_in(self.course, self._folder(source))

    def _pieces(self) -> dict[str, list[Piece]]:
        """By the download's own key for a person."""
        self.report.unplaced += self.download.refused
        pieces: dict[str, list[Piece]] = defaultdict(list)
        for file in self.download.files:
            reading = self.readings.get(file, "its name is not in the form of the others")
            if isinstance(reading, Piece):
                pieces[reading.key].append(reading)
            elif reading:
                self.report.unplaced.append((file, reading))
        for key in student_view_keys(pieces, self.roster.sheet) if self.system == "canvas" else ():
            self.report.notes.append("The work of Canvas's Test Student was left out.")
            del pieces[key]
        return pieces

    def _place(self, pieces: dict[str, list[Piece]]) -> dict[str, list[Piece]]:
        """By source."""
        system, roster, report = self.system, self.roster, self.report
        if not self.groups:
            refuse_groups(self.name, system, pieces, roster)
        personal, shared, unplaced = split_by_group(system, pieces, roster, self.groups)
        owners, unowned = find_owners(system, personal, roster, self.imports)
        unplaced = [*report.unplaced, *unplaced, *unowned]
        report.unplaced = not_dismissed(self.course, self.name, self.download, unplaced)
        for person, _ in owners.values():
            if person:  # whose earlier work may have been stored under another id
                self.people.pop(person.student, None)
        for student, (person, theirs) in owners.items():
            self.people[student] = (person or _newcomer(system, theirs))._replace(student=student)
        self.group_of = {source_of(group): group for group in shared}
        placed = {student: theirs for student, (_, theirs) in owners.items()}
        return placed | {source_of(group): theirs for group, theirs in shared.items()}

    def _attempts(self, placed: dict[str, list[Piece]]) -> dict[str, list[Attempt]]:
        # A remembered roster's times are those of earlier work.
        times = submission_times(self.roster.sheet, self.zone) if self.new_sheet else {}
        files, work = self.download.files, {}
        for source, theirs in sorted(placed.items()):
            persons = self._behind(source)
            late = _is_late(self.roster, persons, is_new=bool(self.new_sheet))
            time = _latest([times[p.row] for p in persons if p.row in times], self.zone)
            work[source] = attempts_in(self.system, theirs, files, self.zone, late, time)
            for attempt in work[source]:
                attempt.stamped = submitted_at(self.course, attempt.files)
        return work

    def _behind(self, source: str) -> list[Person]:
        students = self.members[self.group_of[source]] if source in self.group_of else [source]
        return [self.people[student] for student in students if student in self.people]

    def _is_shared(self, source: str) -> bool:
        return source in self.groups or source in self.group_of

    def _folder(self, source: str) -> Path:
        if self._is_shared(source):
            return self.copies.original(source)
        return self.course.folder("submitted", self.name, source)

    def describe(self) -> None:
        report, work, roster = self.report, self.work, self.roster
        for source, attempts in work.items():
            sender, recency = self.group_of.get(source, source), self.recencies[source]
            names = [person.name or attempts[-1].record.name for person in self._behind(source)]
            report.matched.append(_line(sender, ", ".join(names), attempts, recency, self.zone))
            if recency is Recency.SEEN:
                report.undecided.append(sender)
        teams = {self.group_of.get(source) or self.groups.get(source) for source in work}
        covered = {*work, *(student for student, group in self.groups.items() if group in teams)}
        present = {*covered, *self.imports.records, *self.course.students(self.name)}
        report.missing = [p.label for student, p in self.people.items() if student not in present]
        if roster.skipped:
            report.notes.append(f"Roster rows with no id were skipped: {roster.skipped}.")
        self._describe_times()
        report.notes += _cautions(work, self.recencies, self.imports)
        report.notes += self._on_groups()

    def _describe_times(self) -> None:
        latest = {source: attempts[-1] for source, attempts in self.work.items()}
        if not self.zone and any(it.clock and not it.clock.tzinfo for it in latest.values()):
            self.report.notes.append(
                f"Times were read in {zone_name(None)}. For another: autograder timezone ZONE"
            )
        untimed = defaultdict(list)
        for source, (kind, reason) in ((s, it.doubt) for s, it in latest.items() if it.doubt):
            who = self.group_of.get(source) or self.people[source].label
            if kind == UNREAD:
                self.report.unread.append(f"The mark of {who} is held back: {reason}.")
            elif self.recencies[source] not in (Recency.UNCHANGED, *_PASSED_OVER):
                untimed[kind, reason].append((source, who))
        for (kind, reason), theirs in untimed.items() if has_late_policy(self.course) else ():
            deadlines = deadlines_of(self.course, self.name, dict(theirs))
            past = {source for source, deadline in deadlines.items() if deadline < _now()}
            if held := [who for source, who in theirs if kind == LATE or source in past]:
                self.report.notes.append(f"The work of {', '.join(held)} is held back: {reason}.")

    def _on_groups(self) -> Iterator[str]:
        name, people = self.name, self.people
        own = {s: attempts[-1].record.digest for s, attempts in self.work.items() if s in people}
        if not self.groups:
            if looks_like_teams(self.roster, {people[s].row: it for s, it in own.items()}):
                sheet = f'"{self.new_sheet}"' if self.new_sheet else "SHEET"
                yield (
                    "Most groups in the roster handed in one piece of work. If it should count for "
                    f"every member, run: autograder groups {name} {sheet}"
                )
        elif alone := [people[student].label for student in own if student not in self.groups]:
            yield (
                f"In no group, so their work is theirs alone: {', '.join(alone)}. If the groups' "
                f"sheet has other ids for them, correct it. Then: autograder groups {name} SHEET"
            )

    def write(self) -> None:
        course, name, work, recencies = self.course, self.name, self.work, self.recencies
        report, imports, roster, sheet = self.report, self.imports, self.roster, self.new_sheet
        report.notes += use_zone(course, self.given_zone)
        share_work(course, name)  # so that what was collected or mended counts as the earlier
        note_marks(course, name, [s for s in work if recencies[s] is not Recency.UNCHANGED])
        counting = {s: work[s][-1] for s in work if recencies[s] not in _PASSED_OVER}
        renewed = [s for s in counting if recencies[s] is not Recency.UNCHANGED]
        _hold(course, name, counting, renewed, is_new=bool(sheet))  # before the work is there
        before = dict(imports.records)
        for source, attempts in work.items():
            store(self._folder(source), source, attempts, recencies[source], imports)
        imports.save()
        caught_up = [s for s in counting if imports.records[s] != before.get(s)]
        set_holds(course, name, NEWER, {}, among=caught_up)
        clocks = {s: Reading(a.clock, a.time) for s, a in counting.items() if a.clock and a.time}
        note_readings(course, name, clocks, self.zone)
        if sheet and (_takes_marks(roster.sheet) or not _has_grade_sheet(imports)):
            save_if_changed(imports.sheet, sheet.read_bytes())
        people = list(self.people.values())
        enrol(course, name, people, roster.is_whole)
        sharing = share_work(course, name, [s for s in work if self.force and self._is_shared(s)])
        report.notes += sharing.notes
        report.unshared = sharing.undecided
        report.notes += follow_worksheet(
            course, name, roster, self.zone, counting if sheet else None
        )
        left = [file for file, _ in report.unplaced]
        remember_strays(course, name, self.download, self.readings, left, people, renewed)
        report.waiting = [stray.file for stray in waiting(course, name)]


def _refuse_wrong_download(course: Course, name: str, download: Download, force: bool) -> None:
    if not download.files and not download.refused:
        raise KitError(f"{download.path} holds no files. Check that it is the right download.")
    if not force and (other := _meant_for(course, name, download.files)) != name:
        raise KitError(
            f"The notebooks in {download.path} are named for {other}, so nothing was written. "
            f"Run: autograder import {other} PATH. If they really are for {name}, add --force."
        )


def _newcomer(system: str, pieces: list[Piece]) -> Person:
    """Canvas runs a name's words together, and a plain folder's name may be anything."""
    name = pieces[0].name if system not in ("canvas", "plain") else ""
    first, _, last = name.rpartition(" ")
    return Person(0, {}, first, last)


def _is_late(roster: Roster, persons: list[Person], is_new: bool) -> bool | None:
    """None if nothing says. A remembered sheet cannot say that later work was on time."""
    said = set(map(roster.is_late, persons))
    if True in said:
        return True
    return False if is_new and False in said else None


def _latest(times: list[datetime | str], zone: str | None) -> datetime | str | None:
    """Of a group's members. If one cannot be read, then neither can the latest."""
    unread = [time for time in times if isinstance(time, str)]
    read = [time for time in times if isinstance(time, datetime)]
    return unread[0] if unread else max(read, key=lambda time: to_utc(time, zone), default=None)


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _hold(
    course: Course, name: str, counting: dict[str, Attempt], renewed: list[str], is_new: bool
) -> None:
    """Work that is imported again keeps its doubts, unless a new sheet answers them."""
    for kind in (UNREAD, LATE, UNTIMED):
        fresh = {s: a for s, a in counting.items() if s in renewed or (is_new and kind != UNTIMED)}
        holds = {
            source: Hold(attempt.doubt[1], attempt.record.digest, str(_now()) * (kind == UNTIMED))
            for source, attempt in fresh.items()
            if attempt.doubt and attempt.doubt[0] == kind
        }
        answered = [s for s, a in counting.items() if a.is_on_time]
        set_holds(course, name, kind, holds, among=[*renewed, *answered])


def _takes_marks(sheet: Sheet) -> bool:
    for system in SYSTEMS.values():
        with suppress(KitError):
            if system.columns(sheet):
                return True
    return False


def _has_grade_sheet(imports: Imports) -> bool:
    """`export` fills it, so a lesser sheet must not take its place."""
    return imports.sheet.exists() and _takes_marks(read_sheet(imports.sheet))


def _notebooks(course: Course, name: str) -> list[str]:
    return [notebook.stem for notebook in course.source(name).glob("*.ipynb")]


def _meant_for(course: Course, name: str, files: Files) -> str:
    """The assignment whose notebooks most of these are named after. In a tie, it is `name`."""
    stems = [(stem.lower(), n) for n in course.assignments() for stem in _notebooks(course, n)]
    votes = Counter({name: 0})
    for file in filter(is_notebook, files):
        own = file.rpartition("/")[2].lower()
        named = [(s, n) for s, n in stems if re.search(rf"(?<![a-z]){re.escape(s)}(?![a-z])", own)]
        votes.update({n for s, n in named if not any(s != t and s in t for t, _ in named)})
    return max(votes, key=votes.__getitem__)


def _cautions(
    work: dict[str, list[Attempt]], recencies: dict[str, Recency], imports: Imports
) -> Iterator[str]:
    if unseen := [student for student in work if recencies[student] is Recency.UNSEEN]:
        yield (
            "With no times to compare, this download was taken as the later for: "
            f"{', '.join(unseen)}. If it is not, import the later one with --force."
        )
    for student, (*earlier, latest) in work.items():
        if not latest.has_notebook and (others := [a for a in earlier if a.has_notebook]):
            kept = imports.earlier(student, others[-1].record.digest)
            yield (
                f"The latest attempt of {student} has no notebook. To grade the one before, copy "
                f"it into their submitted folder from {kept}"
            )


def _recognise(files: Files, name: str, notebooks: list[str]) -> tuple[str, Pieces]:
    readings = {key: system.read(files) for key, system in SYSTEMS.items()}
    best = max(readings, key=lambda key: len(readings[key]))
    # The others' names cannot arise by chance. Canvas's can, as in alice/plot_1_2_final.png.
    by_chance = best == "canvas" and 2 * len(readings[best]) <= len(files)
    if readings[best] and not by_chance:
        return best, readings[best]
    return "plain", plain.read(files, name, notebooks)


def _line(
    student: str, name: str, attempts: list[Attempt], recency: Recency, zone: str | None
) -> Match:
    latest = attempts[-1]
    words = [recency.value]
    words += [f"latest of {len(attempts)} attempts"] * (len(attempts) > 1)
    words += ["marked late"] * latest.record.late_flag
    words += ["TIME NOT READ"] * bool(latest.doubt and latest.doubt[0] == UNREAD)
    words += ["NO NOTEBOOK"] * (not latest.has_notebook)
    files = len(latest.files.keys() - {"timestamp.txt"})
    time = f"{to_local(latest.stamped, zone):%Y-%m-%d %H:%M:%S %Z}" if latest.stamped else ""
    return Match(student, name, files, time, "; ".join(words))
