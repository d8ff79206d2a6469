"""From a download to `submitted/`: recognise it, match its people, and keep every attempt."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from nbgrader import api

from autograder.checks.assignment import KitError
from autograder.course.course import Course, read_folder, replace_folder, save
from autograder.course.late import to_utc
from autograder.engine.job import Files, digest

from . import plain
from .archive import Download
from .records import SYSTEMS, Imports, Record
from .roster import NoMatch, Person, Roster
from .sheets import ID_ROLES, read_sheet
from .system import Piece


@dataclass
class Report:
    system: str
    matched: list[tuple[str, str, int, str, str]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unplaced: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Attempt:
    record: Record
    time: datetime | None  # in UTC
    files: Files


def import_download(
    course: Course,
    name: str,
    path: Path,
    roster_path: Path | None = None,
    zone: str | None = None,
    dry_run: bool = False,
) -> Report:
    notebooks = [notebook.stem for notebook in course.source(name).glob("*.ipynb")]
    imports, download = Imports(course, name), Download(path)
    zone = imports.zone = zone or imports.zone
    to_utc(datetime.now(), zone)  # a wrong zone is refused even if no file has a time
    sheet = roster_path or (imports.sheet if imports.sheet.exists() else None)
    roster = Roster(read_sheet(sheet)) if sheet else None
    if not download.files and not download.refused:
        raise KitError(f"{path} holds no files. Check that it is the right download.")
    system, readings = _recognise(download.files, name, notebooks)
    report = Report(
        f"a download from {SYSTEMS[system].title}" if system in SYSTEMS else "a plain folder"
    )
    report.unplaced += download.refused
    pieces = defaultdict(list)
    for file in download.files:
        reading = readings.get(file, "its name is not in the form of the others")
        if isinstance(reading, Piece):
            pieces[reading.key].append(reading)
        elif reading:
            report.unplaced.append((file, reading))
    owners = _owners(system, pieces, roster, imports, report)
    work = {
        student: _attempts(system, theirs, download.files, zone, _late_in(roster, person))
        for student, (person, theirs) in sorted(owners.items())
    }
    people = {student: person for student, (person, _) in owners.items() if person}
    for student, attempts in work.items():
        shown = people[student].name if student in people else attempts[-1].record.name
        report.matched.append(_line(student, shown, attempts, imports))
    absent = _absent(roster, people, imports, course.students(name))
    report.missing = [
        f"{student} ({p.name})" if p.name else student for student, p in absent.items()
    ]
    if roster and roster.skipped:
        report.notes.append(f"Roster rows with no id were skipped: {roster.skipped}.")
    if zone is None and any(attempts[-1].time for attempts in work.values()):
        local = datetime.now().astimezone().tzname()
        report.notes.append(
            f"Times were read as {local}. If that is wrong, import with --timezone."
        )
    if not dry_run and work:
        with course.lock():
            for student, attempts in work.items():
                _store(course.folder("submitted", name, student), student, attempts, imports)
            imports.save()
            if roster_path and not _same_bytes(roster_path, imports.sheet):
                save(imports.sheet, roster_path.read_bytes())
            _enrol(course, dict.fromkeys(work) | people | absent)
    return report


def _same_bytes(one: Path, other: Path) -> bool:
    return other.exists() and one.read_bytes() == other.read_bytes()


def _recognise(
    files: Files, name: str, notebooks: list[str]
) -> tuple[str, dict[str, Piece | str | None]]:
    readings = {key: system.read(files) for key, system in SYSTEMS.items()}
    best = max(readings, key=lambda key: len(readings[key]))
    # The others' names cannot arise by chance. Canvas's can, as in alice/plot_1_2_final.png.
    by_chance = best == "canvas" and 2 * len(readings[best]) <= len(files)
    if readings[best] and not by_chance:
        return best, readings[best]
    return "plain", plain.read(files, name, notebooks)


def folder_name(student: str) -> str:
    """An id that is safe as a folder's name, and to nbgrader."""
    return re.sub(r"[^\w@.-]+", "_", student).strip(".")[:60] or "_"


def find_person(roster: Roster, system: str, key: str, name: str, keys: list[str]) -> Person:
    """Names are used only if the roster holds none of the download's `keys`, or it has no ids."""
    if system not in SYSTEMS:
        words = re.split(r"[-_ ]+", key)
        for word in () if roster.with_id(key) else words:  # as in "1234_Ann_Example"
            rest = " ".join(other for other in words if other != word)
            if any(person in roster.named(rest) for person in roster.with_id(word)):
                key, name = word, rest
        return roster.find(key, name, tuple(ID_ROLES), by_name=True)
    roles = SYSTEMS[system].roles
    keyed = any(roster.with_id(other, roles[:-1]) for other in keys) if len(roles) > 1 else False
    person = roster.find(key, name, roles, by_name=not keyed)
    if person.ids.get("lms", key) != key and not roster.with_id(key, roles):
        raise NoMatch(f"{name} has another LMS ID in the roster")
    return person


def _owners(
    system: str,
    pieces: dict[str, list[Piece]],
    roster: Roster | None,
    imports: Imports,
    report: Report,
) -> dict[str, tuple[Person | None, list[Piece]]]:
    known = {(record.system, record.key): student for student, record in imports.records.items()}
    keys = [key for key in pieces if roster and roster.with_id(key)]
    claims = defaultdict(list)
    for key, theirs in pieces.items():
        try:
            person = find_person(roster, system, key, theirs[0].name, keys) if roster else None
        except NoMatch as error:
            report.unplaced += [(piece.path, str(error)) for piece in theirs]
        else:
            student = known.get((system, key)) or folder_name(person.id if person else key)
            claims[student.casefold()].append((student, person, theirs))
    earlier = {student.casefold(): record for student, record in imports.records.items()}
    owners = {}
    for folded, rivals in claims.items():
        student, person, _ = rivals[0]
        theirs = [piece for _, _, group in rivals for piece in group]
        accounts = {piece.key for piece in theirs}
        if (before := earlier.get(folded)) and before.system == system:
            accounts.add(before.key)
        one_person = system == "plain" and person and all(p == person for _, p, _ in rivals)
        if len(accounts) > 1 and not one_person:
            both = " and ".join(sorted(accounts))
            why = f"{both} both fit {student}; add a roster column headed LMS ID"
            report.unplaced += [(piece.path, why) for piece in theirs]
        else:
            owners[student] = person, theirs
    return owners


def _late_in(roster: Roster | None, person: Person | None) -> bool:
    """Moodle shows lateness only in its worksheet."""
    status = roster.sheet.column("Status") if roster else None
    return bool(
        roster
        and person
        and status is not None
        and re.search(r"\blate\b", roster.sheet.rows[person.row][status])
    )


def _attempts(
    system: str, pieces: list[Piece], contents: Files, zone: str | None, late: bool
) -> list[Attempt]:
    """A student's attempts, oldest first."""
    groups = defaultdict(list)
    for piece in sorted(pieces, key=lambda piece: piece.path):
        groups[piece.time or datetime.min, piece.order].append(piece)
    attempts = []
    for _, group in sorted(groups.items()):
        main = next((piece for piece in group if ".ipynb" in piece.file), group[0])
        time = to_utc(main.time, zone) if main.time else None
        files = _unpacked(group, contents)
        if system != "plain":  # the time is the system's to say, not the student's
            files = {n + ".submitted" * (n == "timestamp.txt"): data for n, data in files.items()}
        order = main.time.replace(tzinfo=UTC).timestamp() if main.time else main.order
        flag = late or any(piece.late for piece in group)
        record = Record(system, main.key, main.name, main.handle, order, flag, digest(files))
        stamp = {"timestamp.txt": f"{time} UTC".encode()} if time else {}
        attempts.append(Attempt(record, time, files | stamp))
    return attempts


def _unpacked(pieces: list[Piece], contents: Files) -> Files:
    """The files under safe names, out of any zip or folder that merely wraps a notebook."""
    names = {p.path: re.sub(r"(?i)^[^/]*\.zip/", "", p.file) for p in pieces}
    folders = {name.rpartition("/")[0] for name in names.values() if name.endswith(".ipynb")}
    wrapper = f"{folders.pop()}/" if len(folders) == 1 else ""
    files: Files = {}
    taken: set[str] = set()  # in small letters, as some disks do not tell the difference
    for path, name in sorted(names.items(), key=lambda pair: -pair[1].count("/")):
        parts = name.removeprefix(wrapper).split("/")[-10:]
        parts = [re.sub(r'[<>:"|?*\x00-\x1f]|^\.*$', "_", part)[-60:] for part in parts]
        while "/".join(parts).casefold() in taken:
            parts[-1] = f"_{parts[-1]}"
        taken |= {"/".join(parts[:end]).casefold() for end in range(1, len(parts) + 1)}
        files["/".join(parts)] = contents[path]
    return files


def _verdict(student: str, latest: Record, imports: Imports) -> str:
    before = imports.records.get(student)
    if before is None:
        return "new"
    ordered = before.system == latest.system and before.order and latest.order
    if before.digest == latest.digest and (not ordered or before.order == latest.order):
        return "unchanged"
    older = (
        latest.order < before.order if ordered else imports.earlier(student, latest.digest).exists()
    )
    return "older than the one that counts" if older else "resubmitted"


def _line(
    student: str, name: str, attempts: list[Attempt], imports: Imports
) -> tuple[str, str, int, str, str]:
    latest = attempts[-1]
    words = [_verdict(student, latest.record, imports)]
    words += [f"latest of {len(attempts)} attempts"] * (len(attempts) > 1)
    words += ["marked late"] * latest.record.late_flag
    words += ["NO NOTEBOOK"] * (not any(".ipynb" in file.lower() for file in latest.files))
    return (
        student,
        name,
        len(latest.files) - bool(latest.time),
        str(latest.time or ""),
        "; ".join(words),
    )


def _store(folder: Path, student: str, attempts: list[Attempt], imports: Imports) -> None:
    latest, before = attempts[-1], imports.records.get(student)
    verdict = _verdict(student, latest.record, imports)
    for attempt in attempts if verdict.startswith("older") else attempts[:-1]:
        counts = before and before.digest == attempt.record.digest and verdict != "resubmitted"
        if not (counts or (kept := imports.earlier(student, attempt.record.digest)).exists()):
            replace_folder(kept, attempt.files)
    if verdict.startswith("older"):
        return
    if verdict == "unchanged" and folder.exists():  # what the instructor has mended stays mended
        stamp = latest.files.get("timestamp.txt") if latest.time else None
        if stamp and read_folder(folder, []).get("timestamp.txt") != stamp:
            save(folder / "timestamp.txt", stamp)
    else:
        if folder.exists() and (present := read_folder(folder, [])) != latest.files:
            kept = imports.earlier(student, before.digest if before else digest(present))
            kept = imports.earlier(student, digest(present)) if kept.exists() else kept
            shutil.copytree(folder, kept, symlinks=True, dirs_exist_ok=True)
        replace_folder(folder, latest.files)
    imports.records[student] = latest.record


def _absent(
    roster: Roster | None, people: dict[str, Person], imports: Imports, submitted: list[str]
) -> dict[str, Person]:
    rows, already = {person.row for person in people.values()}, {*submitted, *imports.records}
    return {
        folder_name(person.id): person
        for person in (roster.people if roster else ())
        if person.row not in rows and not already & set(map(folder_name, person.ids.values()))
    }


def _enrol(course: Course, people: dict[str, Person | None]) -> None:
    with course.gradebook() as gradebook:
        students = {student.id: student for student in gradebook.students}
        for student_id, person in people.items():
            student = students.get(student_id) or api.Student(id=student_id)
            gradebook.db.add(student)
            if person:
                student.first_name = person.first or student.first_name
                student.last_name = person.last or student.last_name
                student.email = person.ids.get("email", student.email)
        gradebook.db.commit()
