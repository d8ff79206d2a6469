"""Who is in which group, from a column of a sheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from pathlib import Path

from autograder.course.folder import Course
from autograder.course.people import People, squashed
from autograder.errors import KitError
from autograder.sheets.enrolment import course_roster
from autograder.sheets.reading import GROUP_HEADINGS, Sheet
from autograder.sheets.roster import Person, Roster

# As people write it, and as Moodle does. Its default group is everyone who has no other.
_NO_GROUP = re.compile(
    r"(?i)[-–—?.\s]*|#?n/a|nan|null|none|tb[ad]|unassigned|no (group|team)|default group"
)
_MOODLE_NONE, _MOODLE_SEVERAL = "not a member of any group", "member of more than one group"


def _column(sheet: Sheet, heading: str | None) -> int:
    wanted = list(map(squashed, [heading] if heading else GROUP_HEADINGS))
    fits = [at for at, text in enumerate(sheet.header) if squashed(text) in wanted]
    # Beside the groups' names, as in Canvas's sheet, their numbers are not wanted.
    fits = [
        at for at in fits if not re.search("(number|no|id)$", squashed(sheet.header[at]))
    ] or fits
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
        text = re.sub(r"^(\d+)\.0$", r"\1", " ".join(cells[at].split()))
        if _NO_GROUP.fullmatch(text) or text.casefold().startswith(_MOODLE_NONE):
            continue
        if re.fullmatch(r"#[A-Z/0]+[!?]", text):
            raise KitError(f"{sheet.path}, row {row} has the error {text} for a group. Correct it.")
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
) -> tuple[dict[str, str], list[Person], list[str]]:
    """Each member's group, by student id; everyone in the course or the sheet; and any warnings."""
    roster, known = course_roster(course, name, path), People(course).everyone
    by_row = groups_in(roster, heading)
    if not by_row:
        raise KitError(f"{path} puts nobody in a group. To remove the groups, use --clear.")
    groups = {
        person.student: by_row[person.row] for person in roster.people if person.row in by_row
    }
    notes = _look_alikes(set(groups.values()))
    if known and (new := [p.label for p in roster.people if p.student not in known]):
        notes.append(f"New to this course, so check their ids: {', '.join(new)}.")
    if alone := sorted(p.label for p in roster.people if p.student not in groups):
        notes.append(f"In no group, so marked alone: {', '.join(alone)}.")
    return groups, roster.people, notes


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
