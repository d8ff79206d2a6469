"""From a download to `submitted/`: recognise it, match its people, and say what was done."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from nbgrader import api

from autograder.cells import is_notebook
from autograder.course.copies import Copies, source_of
from autograder.course.folder import Course
from autograder.course.groups import groups_of, members_of
from autograder.course.time_zone import choose_zone, remember_zone, zone_name
from autograder.errors import KitError
from autograder.files import Files, save_if_changed
from autograder.gradebook.members import note_marks

from . import plain
from .attempts import Attempt, Recency, attempts_in, compare, store
from .download import Download
from .group_sheets import looks_like_teams
from .group_work import refuse_groups, split_by_group
from .owners import find_owners, folder_name, student_id
from .records import SYSTEMS, Imports
from .roster import Person, Roster
from .sharing import share_work
from .sheets import read_sheet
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
    zone: str | None,
    dry_run: bool,
    force: bool,
) -> ImportReport:
    notebooks, zone = _notebooks(course, name), choose_zone(course, zone)
    imports = Imports(course, name)
    sheet = imports.sheet_to_use(roster_path)
    roster = Roster(read_sheet(sheet)) if sheet else None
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
    groups, copies = groups_of(course, name), Copies(course, name)
    if not groups:
        refuse_groups(name, system, pieces, roster)
    personal, shared, unplaced = split_by_group(system, pieces, roster, groups)
    # A remembered roster's times are those of earlier work.
    times = submission_times(roster.sheet) if roster and roster_path else {}
    owners, unowned = find_owners(system, personal, roster, imports)
    report.unplaced += [*unplaced, *unowned]
    people = {student: person for student, (person, _) in owners.items() if person}
    listed = {student_id(roster, person): person for person in roster.people} if roster else {}
    members, named = members_of(groups), {source_of(group): group for group in shared}
    senders = {s: ([person] if person else [], theirs) for s, (person, theirs) in owners.items()}
    for source, group in named.items():
        senders[source] = [listed[s] for s in members[group] if s in listed], shared[group]
    work = {}
    for source, (persons, theirs) in sorted(senders.items()):
        late = bool(roster and any(map(roster.is_late, persons)))
        time = max((times[person.row] for person in persons if person.row in times), default=None)
        work[source] = attempts_in(system, theirs, download.files, zone, late, time)
    folders = {s: course.folder("submitted", name, s) for s in work}
    folders |= {s: copies.original(s) for s in work if s in groups or s in named}
    recencies = {s: compare(folders[s], s, work[s][-1].record, imports, force) for s in work}
    for source, attempts in work.items():
        shown = people[source].name if source in people else attempts[-1].record.name
        shown = ", ".join(members[named[source]]) if source in named else shown
        report.matched.append(_line(named.get(source, source), shown, attempts, recencies[source]))
    covered = [s for s in groups if groups[s] in shared or work.keys() & set(members[groups[s]])]
    people |= {student: listed[student] for student in covered if student in listed}
    absent = _absent(roster, people, imports, course.students(name))
    report.missing = [
        f"{student} ({p.name})" if p.name else student for student, p in absent.items()
    ]
    if roster and roster.skipped:
        report.notes.append(f"Roster rows with no id were skipped: {roster.skipped}.")
    if any(attempts[-1].time for attempts in work.values()):
        report.notes.append(
            f"Times with no zone were read as {zone_name(zone)}. If not, import with --timezone."
        )
    report.notes += roster.cautions(people) if roster else []
    report.notes += _cautions(work, recencies, imports)
    report.undecided = [named.get(s, s) for s in work if recencies[s] is Recency.SEEN]
    if roster:
        digests = {people[s].row: work[s][-1].record.digest for s in work if s in people}
        report.notes += _on_groups(name, roster, groups, digests, {*listed, *people})
    if groups and (alone := [student for student in owners if student not in groups]):
        report.notes.append(f"In no group, so their work is theirs alone: {', '.join(alone)}.")
    if not dry_run and work:
        share_work(course, name)  # so that what was collected or mended counts as the earlier
        note_marks(course, name, [s for s in work if recencies[s] is not Recency.UNCHANGED])
        for source, attempts in work.items():
            store(folders[source], source, attempts, recencies[source], imports)
        imports.unplaced = [file for file, _ in report.unplaced if is_notebook(file)]
        imports.save()
        remember_zone(course, zone)
        if roster_path:
            save_if_changed(imports.sheet, roster_path.read_bytes())
        enrol(course, dict.fromkeys(owners) | people | absent)
        forced = [s for s in work if force and (s in groups or s in named)]
        sharing = share_work(course, name, forced)
        report.notes += sharing.notes
        report.unshared = sharing.undecided
    return report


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


def _line(student: str, name: str, attempts: list[Attempt], recency: Recency) -> Match:
    latest = attempts[-1]
    words = [recency.value]
    words += [f"latest of {len(attempts)} attempts"] * (len(attempts) > 1)
    words += ["marked late"] * latest.record.late_flag
    words += ["NO NOTEBOOK"] * (not latest.has_notebook)
    files = len(latest.files) - bool(latest.time)
    return Match(student, name, files, str(latest.time or ""), "; ".join(words))


def _absent(
    roster: Roster | None, people: dict[str, Person], imports: Imports, submitted: list[str]
) -> dict[str, Person]:
    rows, already = {person.row for person in people.values()}, {*submitted, *imports.records}
    return {
        student_id(roster, person): person
        for person in (roster.people if roster else ())
        if person.row not in rows
        and not already
        & {student_id(roster, person), *map(folder_name, list(person.ids.values())[1:])}
    }


def enrol(course: Course, people: dict[str, Person | None]) -> None:
    with course.gradebook() as gradebook:
        students = {student.id: student for student in gradebook.students}
        for key, person in people.items():
            student = students.get(key) or api.Student(id=key)
            gradebook.db.add(student)
            if person:
                student.first_name = person.first or student.first_name
                student.last_name = person.last or student.last_name
                student.email = person.ids.get("email", student.email)
        gradebook.db.commit()
