"""Who is in which group, from a column of a sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from autograder.course.folder import Course
from autograder.errors import KitError

from .owners import folder_name, shares_a_name, student_id
from .records import Imports
from .roster import Person, Roster
from .sheets import GROUP_HEADINGS, Sheet, read_sheet, squashed

# As people write it, and as Moodle does. Its default group is everyone who has no other.
_NO_GROUP = re.compile(r"(?i)[-–—?.\s]*|#?n/a|none|tb[ad]|unassigned|no (group|team)|default group")
_MOODLE_NONE, _MOODLE_SEVERAL = "not a member of any group", "member of more than one group"


def _column(sheet: Sheet, heading: str | None) -> int:
    wanted = list(map(squashed, [heading] if heading else GROUP_HEADINGS))
    fits = [at for at, text in enumerate(sheet.header) if squashed(text) in wanted]
    if len(fits) != 1:
        raise KitError(
            f"Say which one column of {sheet.path} has the groups, with --column. "
            f"It has: {'; '.join(sheet.header)}."
        )
    return fits[0]


def groups_in(roster: Roster, heading: str | None = None) -> dict[int, str]:
    """By a person's row. Letter case and extra spaces do not make another group."""
    sheet, at = roster.sheet, _column(roster.sheet, heading)
    spelt: dict[str, str] = {}
    groups: dict[int, str] = {}
    for row, cells in sheet.rows.items():
        text = " ".join(cells[at].split())
        if _NO_GROUP.fullmatch(text) or text.casefold().startswith(_MOODLE_NONE):
            continue
        if row in roster.skipped:
            raise KitError(f"{sheet.path}, row {row} has a group but no id. Give it one.")
        if not (person := roster.by_row.get(row)):
            continue
        group = spelt.setdefault(text.casefold(), text)
        if groups.setdefault(person.row, group) != group or _MOODLE_SEVERAL in text.casefold():
            raise _in_two(sheet, row, person)
    for person in roster.people:  # as in "Otters, Voles"
        parts = re.split(r" ?[,;|/+&] ?", groups.get(person.row, "").casefold())
        if len(parts) > 1 and all(part in spelt for part in parts):
            raise _in_two(sheet, person.row, person)
    return groups


def _in_two(sheet: Sheet, row: int, person: Person) -> KitError:
    return KitError(
        f"{sheet.path}, row {row}: {person.name or person.id} is in more than one group. "
        "Leave them in the one whose work counts for them."
    )


def read_groups(
    course: Course, name: str, path: Path, heading: str | None
) -> tuple[dict[str, str], dict[str, Person], list[str]]:
    """By student id: each member's group, and everyone in the sheet. Then any warnings."""
    roster = Roster(read_sheet(path))
    by_row = groups_in(roster, heading)
    if not by_row:
        raise KitError(f"{path} puts nobody in a group. To remove the groups, use --clear.")
    known, names = _known(course, name)
    students: dict[str, Person] = {}
    for person in roster.people:
        ids = (value for role, value in person.ids.items() if role != "participant")
        fits = [known[key] for value in ids if (key := _key(value)) in known]
        if fits and len(fits[0]) > 1:
            raise KitError(
                f"{path}, row {person.row} fits {' and '.join(sorted(fits[0]))}. Give one id."
            )
        student = min(fits[0]) if fits else student_id(roster, person)
        if not shares_a_name(names.get(student, ""), person):
            raise KitError(
                f"{path}, row {person.row} is {person.name}, but {student} is {names[student]} in "
                "this course. Correct it."
            )
        if students.setdefault(student, person) != person:
            raise KitError(
                f"{path}: rows {students[student].row} and {person.row} are both {student}. "
                "Correct one of them."
            )
    groups = {student: by_row[p.row] for student, p in students.items() if p.row in by_row}
    notes = _look_alikes(set(groups.values()))
    if known and (new := [student for student in students if _key(student) not in known]):
        notes.append(f"New to this course, so check their ids: {', '.join(new)}.")
    if alone := sorted(
        {s for fits in known.values() for s in fits}.union(students) - groups.keys()
    ):
        notes.append(f"In no group, so marked alone: {', '.join(alone)}.")
    return groups, students, notes


def _key(value: str) -> str:
    return value.lstrip("0") if value.isdecimal() else folder_name(value).casefold()


def _known(course: Course, name: str) -> tuple[dict[str, set[str]], dict[str, str]]:
    """The course's students, by their id here or else any other that we have; and their names."""
    with course.gradebook() as gradebook:
        emails = {student.id: student.email for student in gradebook.students}
        names = {
            s.id: f"{s.first_name or ''} {s.last_name or ''}".strip() for s in gradebook.students
        }
    own, others = defaultdict(set), defaultdict(set)
    for student in {*emails, *course.students(name)}:
        own[_key(student)].add(student)
        if email := emails.get(student):
            others[_key(email)].add(student)
    if sheet := Imports(course, name).sheet_to_use(None):
        roster = Roster(read_sheet(sheet))
        for person in roster.people:
            for role, value in person.ids.items():
                if role != "participant":  # a number that may be anyone's in another sheet
                    others[_key(value)].add(student_id(roster, person))
    return {**others, **own}, names


def _look_alikes(groups: Collection[str]) -> list[str]:
    alike = defaultdict(list)
    for group in sorted(groups):
        alike[squashed(group)].append(f"“{group}”")
    return [f"{' and '.join(g)} are different groups." for g in alike.values() if len(g) > 1]


def looks_like_teams(roster: Roster, work: dict[int, str]) -> bool:
    """Whether most groups handed in one piece of work between them. `work` has digests, by row."""
    try:
        groups = groups_in(roster)
    except KitError:  # nobody has asked for groups, so a fault in them is no fault yet
        return False
    sizes, pieces = Counter(groups.values()), defaultdict(set)
    for row in work.keys() & groups.keys():
        if sizes[groups[row]] > 1:
            pieces[groups[row]].add(work[row])
    return 2 * sum(len(found) == 1 for found in pieces.values()) > len(pieces)
