"""From a download to `submitted/`: recognise it, match its people, and say what was done."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from autograder.cells import is_notebook
from autograder.course.clock_times import Reading, note_readings, use_zone
from autograder.course.copies import Copies, source_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.course.holds import LATE, UNREAD, UNTIMED, Hold, set_holds
from autograder.course.late import has_late_policy
from autograder.course.time_zone import choose_zone, to_local, to_utc, zone_name
from autograder.course.unplaced import waiting
from autograder.errors import KitError
from autograder.files import Files, save_if_changed
from autograder.gradebook.members import note_marks

from . import plain
from .attempts import Attempt, Recency, attempts_in, compare, store
from .canvas import student_view_keys
from .download import Download
from .enrolment import course_roster, enrol
from .group_sheets import looks_like_teams
from .group_work import refuse_groups, split_by_group
from .moodle_status import follow_worksheet, on_drafts
from .owners import find_owners
from .records import SYSTEMS, Imports
from .roster import Person, Roster
from .sharing import share_work
from .sheets import Sheet, read_sheet
from .strays import not_dismissed, remember_strays
from .submission_times import submission_times
from .system import Piece, Pieces

log = logging.getLogger(__name__)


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
        return _take_in(course, name, download, roster_path, zone, dry_run, force)


def _take_in(
    course: Course,
    name: str,
    download: Download,
    roster_path: Path | None,
    given_zone: str | None,
    dry_run: bool,
    force: bool,
) -> ImportReport:
    notebooks, zone = _notebooks(course, name), choose_zone(course, given_zone)
    imports = Imports(course, name)
    sheet = imports.sheet_to_use(roster_path)
    roster = course_roster(course, name, sheet, is_new=bool(roster_path))
    if not download.files and not download.refused:
        raise KitError(f"{download.path} holds no files. Check that it is the right download.")
    if not force and (other := _meant_for(course, name, download.files)) != name:
        raise KitError(
            f"The notebooks in {download.path} are named for {other}, so nothing was written. "
            f"Run: autograder import {other} PATH. If they really are for {name}, add --force."
        )
    system, readings = _recognise(download.files, name, notebooks)
    log.debug("%d files, in the form of %s; roster %s", len(download.files), system, sheet)
    report = ImportReport(
        f"a download from {SYSTEMS[system].title}" if system in SYSTEMS else "a plain folder"
    )
    report.unplaced += download.refused
    pieces: dict[str, list[Piece]] = defaultdict(list)
    for file in download.files:
        reading = readings.get(file, "its name is not in the form of the others")
        if isinstance(reading, Piece):
            pieces[reading.key].append(reading)
        elif reading:
            report.unplaced.append((file, reading))
    for key in student_view_keys(pieces, roster.sheet) if system == "canvas" else ():
        report.notes.append("The work of Canvas's Test Student was left out.")
        del pieces[key]
    groups, copies = groups_of(course, name), Copies(course, name)
    if not groups:
        refuse_groups(name, system, pieces, roster)
    personal, shared, unplaced = split_by_group(system, pieces, roster, groups)
    # A remembered roster's times are those of earlier work.
    times = submission_times(roster.sheet, zone) if roster_path else {}
    owners, unowned = find_owners(system, personal, roster, imports)
    report.unplaced = not_dismissed(course, name, download, [*report.unplaced, *unplaced, *unowned])
    people = {
        student: person._replace(student=student) if person else _newcomer(student, system, theirs)
        for student, (person, theirs) in owners.items()
    }
    rows = {person.row for person in people.values()}
    listed = {person.student: person for person in roster.people if person.row not in rows} | people
    members, named = members_of(groups), {source_of(group): group for group in shared}
    senders = {student: ([people[student]], theirs) for student, (_, theirs) in owners.items()}
    for source, group in named.items():
        senders[source] = [listed[s] for s in members[group] if s in listed], shared[group]
    work = {}
    for source, (persons, theirs) in sorted(senders.items()):
        late = _is_late(roster, persons, is_new=bool(roster_path))
        time = _latest([times[person.row] for person in persons if person.row in times], zone)
        work[source] = attempts_in(system, theirs, download.files, zone, late, time)
    folders = {s: course.folder("submitted", name, s) for s in work}
    folders |= {s: copies.original(s) for s in work if s in groups or s in named}
    recencies = {s: compare(folders[s], s, work[s][-1].record, imports, force) for s in work}
    for source, attempts in work.items():
        who = (
            [listed[s].name or s for s in members[named[source]] if s in listed]
            if source in named
            else [people[source].name or attempts[-1].record.name]
        )
        line = _line(named.get(source, source), ", ".join(who), attempts, recencies[source], zone)
        report.matched.append(line)
    covered = [s for s in groups if groups[s] in shared or work.keys() & set(members[groups[s]])]
    people |= {student: listed[student] for student in covered if student in listed}
    present = {*people, *imports.records, *course.students(name)}
    report.missing = [person.label for student, person in listed.items() if student not in present]
    if roster.skipped:
        report.notes.append(f"Roster rows with no id were skipped: {roster.skipped}.")
    if not zone and any(a[-1].clock and not a[-1].clock.tzinfo for a in work.values()):
        report.notes.append(
            f"Times were read in {zone_name(zone)}. For another: autograder timezone ZONE"
        )
    for source, (*_, latest) in work.items():
        if latest.doubt and latest.doubt[0] == UNREAD:
            who = named.get(source) or people[source].label
            report.unread.append(f"The mark of {who} is held back: {latest.doubt[1]}.")
        elif (
            latest.doubt and has_late_policy(course) and recencies[source] is not Recency.UNCHANGED
        ):
            who = named.get(source) or people[source].label
            report.notes.append(f"{who} has no time: {latest.doubt[1]}.")
    report.notes += on_drafts(name, roster.sheet, people.values())
    report.notes += _cautions(work, recencies, imports)
    report.undecided = [named.get(s, s) for s in work if recencies[s] is Recency.SEEN]
    digests = {people[s].row: work[s][-1].record.digest for s in work if s in people}
    report.notes += _on_groups(name, roster, groups, digests, set(listed))
    if groups and (alone := [people[student].label for student in owners if student not in groups]):
        report.notes.append(f"In no group, so their work is theirs alone: {', '.join(alone)}.")
    if dry_run:
        return report
    report.notes += use_zone(course, given_zone)
    share_work(course, name)  # so that what was collected or mended counts as the earlier
    note_marks(course, name, [s for s in work if recencies[s] is not Recency.UNCHANGED])
    counting = {s: work[s][-1] for s in work if recencies[s] not in (Recency.OLDER, Recency.SEEN)}
    renewed = [s for s in counting if recencies[s] is not Recency.UNCHANGED]
    _hold(course, name, counting, renewed, is_new=bool(roster_path))  # before the work is there
    for source, attempts in work.items():
        store(folders[source], source, attempts, recencies[source], imports)
    imports.save()
    clocks = {s: Reading(a.clock, a.time) for s, a in counting.items() if a.clock and a.time}
    note_readings(course, name, clocks, zone)
    if roster_path and (_takes_marks(roster.sheet) or not _has_grade_sheet(imports)):
        save_if_changed(imports.sheet, roster_path.read_bytes())
    enrol(course, name, listed.values(), roster.is_whole)
    forced = [s for s in work if force and (s in groups or s in named)]
    sharing = share_work(course, name, forced)
    report.notes += sharing.notes
    report.unshared = sharing.undecided
    report.notes += follow_worksheet(course, name, roster, zone, counting if roster_path else None)
    left = [file for file, _ in report.unplaced]
    remember_strays(course, name, download, readings, left, list(listed.values()), renewed)
    report.waiting = [stray.file for stray in waiting(course, name)]
    return report


def _newcomer(student: str, system: str, pieces: list[Piece]) -> Person:
    """Canvas runs a name's words together, and a plain folder's name may be anything."""
    name = pieces[0].name if system not in ("canvas", "plain") else ""
    first, _, last = name.rpartition(" ")
    return Person(0, {}, first, last, student)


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


def _hold(
    course: Course, name: str, counting: dict[str, Attempt], renewed: list[str], is_new: bool
) -> None:
    """Work that is imported again keeps its doubts, unless a new sheet answers them."""
    for kind in (UNREAD, LATE, UNTIMED):
        fresh = {s: a for s, a in counting.items() if s in renewed or (is_new and kind != UNTIMED)}
        holds = {
            source: Hold(attempt.doubt[1], attempt.record.digest)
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


def _on_groups(
    name: str, roster: Roster, groups: dict[str, str], digests: dict[int, str], listed: set[str]
) -> Iterator[str]:
    if not groups and looks_like_teams(roster, digests):
        yield (
            "Most groups in the roster handed in one piece of work. If it should count for every "
            f'member, run: autograder groups {name} "{roster.sheet.path}"'
        )
    if strangers := sorted(groups.keys() - listed):
        yield (
            f"These are in a group, but not in the roster: {', '.join(strangers)}. If the two "
            f"sheets use different ids, run this again now: autograder groups {name} SHEET"
        )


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
            f"This download has no times, so it was taken as the later for: {', '.join(unseen)}. "
            "If it is not, import the later one with --force."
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
    files = len(latest.files) - bool(latest.time)
    time = f"{to_local(latest.time, zone):%Y-%m-%d %H:%M:%S %Z}" if latest.time else ""
    return Match(student, name, files, time, "; ".join(words))
