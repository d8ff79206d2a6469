"""Adding what a sheet or a download says to the course's one roster."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from nbgrader import api

from autograder.course.folder import Course
from autograder.course.imports import PLAIN, Imports
from autograder.course.people import Enrolled, Ids, People, name_keys, store_ids
from autograder.errors import KitError

from .names import folder_name, shares_a_name, student_id
from .reading import Sheet, read_sheet
from .roster import Person, Roster
from .submission_times import time_column

_PER_ASSIGNMENT = ("participant", "moodle")  # Moodle numbers people anew for each


def course_roster(course: Course, name: str, path: Path | None, is_new: bool = True) -> Roster:
    """Everyone in the course or in this sheet, with all that either says. The newer wins."""
    people, records = People(course), Imports(course, name).records
    roster = Roster(read_sheet(path) if path else Sheet(Path("the roster"), [], {}), by_name=True)
    known = [
        Person(-row, _for_assignment(student, name), student.first, student.last, student.id)
        for row, student in enumerate(people.everyone.values(), start=1)
    ]
    names = {
        p.student: p.name or (records[p.student].name if p.student in records else "")
        for p in known
    }
    same = _identify(roster, known, names)
    merged = [
        _merged(same[p.row], p, is_new)
        if p.row in same
        else p._replace(student=student_id(roster, p))
        for p in roster.people
    ]
    # An id that the sheet gives to one person is no longer another's.
    claimed = {pair for person in merged for pair in person.ids.items()}
    listed = {person.student for person in merged}
    others = [
        person._replace(ids=dict(pair for pair in person.ids.items() if pair not in claimed))
        for person in known
        if person.student not in listed
    ]
    roster.know([*merged, *others])
    roster.is_whole = people.has_class_list or bool(path and _is_class_list(roster.sheet))
    return roster


def _is_class_list(sheet: Sheet) -> bool:
    """A sheet of only ids and times does not say who is in the class."""
    return time_column(sheet) is None or any(map(sheet.columns, ("name", "last", "participant")))


def _for_assignment(student: Enrolled, name: str) -> Ids:
    kinds = ((*kind.partition(":")[::2], value) for kind, value in student.ids.items())
    return {kind: value for kind, only_for, value in kinds if only_for in ("", name)}


def _key(value: str) -> str:
    return value.lstrip("0") if value.isdecimal() else folder_name(value).casefold()


def _id_keys(person: Person) -> set[str]:
    """One of Moodle's numbers may be anyone's id of another kind."""
    return {f"#{v}" if kind in _PER_ASSIGNMENT else _key(v) for kind, v in person.ids.items()}


def _identify(roster: Roster, known: list[Person], names: dict[str, str]) -> dict[int, Person]:
    """Who each row of the sheet is, if the course knows them. The surest signs go first."""
    same: dict[int, Person] = {}
    free = {person.student: person for person in known}
    namesakes = Counter(key for person in roster.people for key in name_keys(person.name))

    def pair_off(
        ours: Callable[[Person], Iterable[object]],
        theirs: Callable[[Person], Iterable[object]],
        may_be: Callable[[Person, Person], bool] = lambda student, row: True,
    ) -> None:
        index: dict[object, set[str]] = {}
        for student in free.values():
            for sign in ours(student):
                index.setdefault(sign, set()).add(student.student)
        for row in (person for person in roster.people if person.row not in same):
            fits = sorted(
                s
                for s in {s for sign in theirs(row) for s in index.get(sign, ())}
                if s in free and shares_a_name(names[s], row) and may_be(free[s], row)
            )
            if len(fits) > 1:
                raise KitError(
                    f"{roster.sheet.path}, row {row.row} fits {' and '.join(fits)}. Give one id."
                )
            if fits:
                same[row.row] = free.pop(fits[0])

    def by_name_alone(student: Person, row: Person) -> bool:
        """Unless an id shows that they differ, or the sheet has two of that name."""
        unique = all(namesakes[key] == 1 for key in name_keys(row.name))
        return unique and not student.ids.keys() & row.ids.keys()

    def spellings(name: str) -> set[str]:
        first, _, last = name.rpartition(" ")
        return name_keys(name) | name_keys(last + first)

    pair_off(lambda s: [s.student], lambda row: [student_id(roster, row)] if row.ids else [])
    pair_off(lambda s: s.ids.items(), lambda row: row.ids.items())
    pair_off(lambda s: {_key(s.student), *_id_keys(s)}, _id_keys, _agree)
    pair_off(
        lambda s: spellings(names[s.student] or s.student),
        lambda row: name_keys(row.name) | name_keys(row.last + row.first),
        by_name_alone,
    )
    _refuse_strangers(roster, same, names)
    return same


def _agree(student: Person, row: Person) -> bool:
    """Not if the row's first id is of a kind that they have, and is none of theirs."""
    kind = next(iter(row.ids))
    theirs = {_key(student.student), *map(_key, student.ids.values())}
    return kind not in student.ids or _key(row.id) in theirs


def _refuse_strangers(roster: Roster, same: dict[int, Person], names: dict[str, str]) -> None:
    """A new person cannot have the id of another."""
    taken = {student.casefold(): student for student in names}
    rows = {student.student: row for row, student in same.items()}
    for person in (person for person in roster.people if person.row not in same):
        where = f"{roster.sheet.path}, row {person.row}"
        if not person.ids:
            raise KitError(
                f"{where}: {person.name} is not the name of just one student of this course. "
                "Correct it, or add a column headed ID."
            )
        student = taken.get(student_id(roster, person).casefold())
        if student in rows:
            raise KitError(f"{where} and row {rows[student]} are both {student}. Correct one.")
        if student:
            raise KitError(
                f"{where} is {person.name}, but {student} is {names[student]} in this course. "
                "Correct it. If their name has changed, first run: nbgrader db student add "
                f"{student} --first-name FIRST --last-name LAST"
            )


def _merged(known: Person, row: Person, is_new: bool) -> Person:
    """A column headed ID may hold any kind of id, so it replaces none that it merely repeats."""
    theirs = set(map(_key, known.ids.values()))
    news = {k: v for k, v in row.ids.items() if k not in known.ids or _key(v) not in theirs}
    ids = known.ids | news if is_new else news | known.ids
    named = row if row.name and (is_new or not known.name) else known
    return Person(row.row, ids, named.first, named.last, known.student)


def enrol(course: Course, name: str, people: Iterable[Person], is_class_list: bool = False) -> None:
    """Store them, with the keys under which they have handed work in. Hold the course's lock."""
    before, records = People(course), Imports(course, name).records
    ids = {student.id: dict(student.ids) for student in before.everyone.values()}
    in_moodle = any(record.system == "moodle" for record in records.values())
    local = [*_PER_ASSIGNMENT, *["lms"] * in_moodle]
    with course.gradebook() as gradebook:
        students = {student.id: student for student in gradebook.students}
        for person in people:
            student = students.get(person.student) or api.Student(id=person.student)
            gradebook.db.add(student)
            if person.name:
                student.first_name, student.last_name = person.first or None, person.last or None
            student.email = person.ids.get("email", student.email)
            theirs, record = dict(person.ids), records.get(person.student)
            if record and record.system != PLAIN:
                theirs[record.system] = record.key
            kept = ids.get(person.student, {}).items()
            ids[person.student] = {
                **{kind: value for kind, value in kept if kind.partition(":")[2] not in ("", name)},
                **{f"{kind}:{name}" if kind in local else kind: v for kind, v in theirs.items()},
            }
        gradebook.db.commit()
    store_ids(course, ids, before.has_class_list or is_class_list)
