"""What an import would do: whose each file is, and whether it is their latest. It writes nothing.

A *source* is whoever handed work in: a student, or a group under its own name.
"""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from autograder.course.copies import Copies, source_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.course.imports import PLAIN, Imports
from autograder.course.time_zone import choose_zone, to_utc
from autograder.course.timestamps import submitted_at, time_in
from autograder.sheets.enrolment import course_roster
from autograder.sheets.roster import Person, Roster
from autograder.sheets.submission_times import Times, submission_times

from .attempts import Attempt, Recency, attempts_in, compare
from .download import Download
from .group_work import refuse_groups, split_by_group
from .moodle_status import drafts_of
from .owners import find_owners
from .recognising import recognise, refuse_wrong_download
from .strays import not_dismissed
from .systems.canvas import student_view_keys
from .systems.common import ByKey, Piece, Pieces

log = logging.getLogger(__name__)


@dataclass
class Delivery:
    """All that one source has in the download."""

    source: str
    group: str  # if the work bears a group's name
    people: list[Person]  # the student, or the group's members
    is_shared: bool  # whether a group's members will get copies of it
    folder: Path
    attempts: list[Attempt]  # oldest first
    recency: Recency

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def is_new_work(self) -> bool:
        return self.recency.counts and self.recency is not Recency.UNCHANGED


@dataclass
class ImportPlan:
    course: Course
    name: str
    download: Download
    system: str
    readings: Pieces
    sheet: Path | None  # the one given with this download
    roster: Roster
    zone: str | None
    force: bool
    imports: Imports
    groups: dict[str, str]  # by student
    people: dict[str, Person]  # by student: the roster's, and any newcomers
    deliveries: list[Delivery] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)  # files, each with its reason
    has_test_student: bool = False


def plan_import(
    course: Course,
    name: str,
    download: Download,
    sheet: Path | None,
    zone: str | None,
    force: bool,
    known: tuple[str, Pieces] | None = None,
) -> ImportPlan:
    """Hold the course's lock until the plan has been carried out.

    `known` is the system and whose each file is, where that need not be read from their names.
    """
    zone, imports = choose_zone(course, zone), Imports(course, name)
    roster = course_roster(course, name, imports.sheet_to_use(sheet), is_new=bool(sheet))
    if not known:
        refuse_wrong_download(course, name, download, force)
    system, readings = known or recognise(course, name, download.files)
    log.debug("%d files, in the form of %s", len(download.files), system)
    people = {person.student: person for person in roster.people}
    plan = ImportPlan(
        course, name, download, system, readings, sheet, roster, zone, force, imports,
        groups_of(course, name), people,
    )  # fmt: skip
    by_source = _place(plan, _pieces_by_key(plan))
    plan.unplaced = not_dismissed(course, name, download, plan.unplaced)
    # A remembered roster's times are those of earlier work.
    times = submission_times(roster.sheet, zone) if sheet else {}
    plan.deliveries = _deliveries(plan, by_source, times)
    if system == "moodle" and not force and roster.sheet.column("Identifier") is not None:
        _keep_times_of_old_work(plan)
    return plan


def _pieces_by_key(plan: ImportPlan) -> ByKey:
    plan.unplaced += plan.download.refused
    pieces = defaultdict(list)
    for file in plan.download.files:
        reading = plan.readings.get(file, "its name is not in the form of the others")
        if isinstance(reading, Piece):
            pieces[reading.key].append(reading)
        elif reading:
            plan.unplaced.append((file, reading))
    if plan.system == "canvas":
        for key in student_view_keys(pieces, plan.roster.sheet):
            plan.has_test_student = True
            del pieces[key]
    return pieces


def _place(plan: ImportPlan, pieces: ByKey) -> ByKey:
    """From the download's own keys to our sources."""
    if not plan.groups:
        refuse_groups(plan.name, plan.system, pieces, plan.roster)
    personal, shared, of_no_group = split_by_group(plan.system, pieces, plan.roster, plan.groups)
    owners, of_nobody = find_owners(plan.system, personal, plan.roster, plan.imports)
    plan.unplaced += of_no_group + of_nobody
    for person, _ in owners.values():
        if person:  # whose earlier work may have been stored under another id
            plan.people.pop(person.student, None)
    by_source = {}
    for student, (person, theirs) in owners.items():
        plan.people[student] = (person or _newcomer(plan.system, theirs))._replace(student=student)
        by_source[student] = theirs
    return by_source | {source_of(group): theirs for group, theirs in shared.items()}


def _deliveries(plan: ImportPlan, by_source: ByKey, times: Times) -> list[Delivery]:
    course, name, zone = plan.course, plan.name, plan.zone
    members, copies = members_of(plan.groups), Copies(course, name)
    group_names = {source_of(group): group for group in members}
    deliveries = []
    for source, pieces in sorted(by_source.items()):
        group = group_names.get(source, "")
        students = members[group] if group else [source]
        people = [plan.people[student] for student in students if student in plan.people]
        late = _is_late(plan.roster, people, is_new=bool(plan.sheet))
        listed = _latest_time([times[p.row] for p in people if p.row in times], zone)
        attempts = attempts_in(plan.system, pieces, plan.download.files, zone, late, listed)
        latest = attempts[-1]
        latest.stamped = submitted_at(course, latest.files)
        is_shared = bool(group) or source in plan.groups
        folder = copies.original(source) if is_shared else course.folder("submitted", name, source)
        recency = compare(folder, source, latest, plan.imports, plan.force, time_in(course, folder))
        deliveries.append(Delivery(source, group, people, is_shared, folder, attempts, recency))
    return deliveries


def _keep_times_of_old_work(plan: ImportPlan) -> None:
    """A later time in Moodle's worksheet may be that of work which this download lacks.

    A draft is different: submitting it moves its time and changes nothing else.
    """
    drafts = drafts_of(plan.course, plan.name)
    for delivery in plan.deliveries:
        if delivery.recency is not Recency.UNCHANGED or delivery.source in drafts:
            continue
        latest = delivery.latest
        if 0 < plan.imports.records[delivery.source].order < latest.record.order:
            latest.time = latest.clock = None
            latest.stamped = time_in(plan.course, delivery.folder)


def _newcomer(system: str, pieces: list[Piece]) -> Person:
    """Canvas runs a name's words together, and a plain folder's name may be anything."""
    name = pieces[0].name if system not in ("canvas", PLAIN) else ""
    first, _, last = name.rpartition(" ")
    return Person(0, {}, first, last)


def _is_late(roster: Roster, persons: list[Person], is_new: bool) -> bool | None:
    """None if nothing says. A remembered sheet cannot say that later work was on time."""
    said = set(map(roster.is_late, persons))
    if True in said:
        return True
    return False if is_new and False in said else None


def _latest_time(times: list[datetime | str], zone: str | None) -> datetime | str | None:
    """Of a group's members. If one cannot be read, then neither can the latest."""
    unread = [time for time in times if isinstance(time, str)]
    read = [time for time in times if isinstance(time, datetime)]
    return unread[0] if unread else max(read, key=lambda time: to_utc(time, zone), default=None)
