"""How a course's marks add up, as its configuration says. Whatever is mistyped is refused."""

import ast
import math
from collections import Counter
from collections.abc import Callable, Collection
from difflib import get_close_matches
from fractions import Fraction
from typing import Any, NamedTuple

from autograder.errors import KitError

from .folder import CONFIG, Course
from .people import People

_EXAMPLE = '{"Labs": {"weight": 100, "assignments": ["lab1", "lab2"], "drop": 0}}'


class Category(NamedTuple):
    name: str
    weight: Fraction
    shares: dict[str, Fraction]  # by assignment
    drop: int


class Scheme(NamedTuple):
    categories: list[Category]
    excused: dict[str, set[str]]  # assignments, by student
    slip_days: int
    extra_slip_days: dict[str, int]

    @property
    def assignments(self) -> list[str]:
        return [name for category in self.categories for name in category.shares]

    def budget(self, student: str) -> int:
        return self.slip_days + self.extra_slip_days.get(student, 0)

    def counts(self, name: str, student: str) -> bool:
        """With no categories, every assignment does."""
        listed = name in self.assignments or not self.categories
        return listed and name not in self.excused.get(student, ())


def read_scheme(course: Course) -> Scheme:
    """For the totals, when all that it names must exist."""
    if not _settings(course).get("categories"):
        raise KitError(f"Say in {CONFIG} what counts, as in: c.Term.categories = {_EXAMPLE}")
    people = People(course)

    def student(text: str, where: str) -> str:
        try:
            return people.find(text)
        except KitError:
            return _known(text, people.everyone, where, "student")

    return _scheme(course, course.assignments(), student)


def slip_day_scheme(course: Course) -> Scheme | None:
    """None if there are no slip days. It may name assignments and students that are yet to come."""
    settings = _settings(course)
    if not (settings.get("slip_days") or settings.get("extra_slip_days")):
        return None
    people = People(course) if settings.keys() & {"excused", "extra_slip_days"} else None

    def student(text: str, where: str) -> str:
        try:
            return people.find(text) if people else text
        except KitError:
            return text

    return _scheme(course, None, student)


def _settings(course: Course) -> dict[str, Any]:
    settings = dict(course.app.config.Term)
    for key in settings:
        _known(key, Scheme._fields, "c.Term", "setting")
    return settings


def _scheme(
    course: Course, assignments: list[str] | None, student_named: Callable[[str, str], str]
) -> Scheme:
    settings = _settings(course)
    _refuse_repeated_keys(course)
    categories = [
        _category(name, fields, assignments)
        for name, fields in _table(settings.get("categories", {}), "c.Term.categories").items()
    ]
    names = [name for category in categories for name in category.shares]
    _once(names, "c.Term.categories")

    def by_student(key: str) -> dict[str, Any]:
        table = _table(settings.get(key, {}), f"c.Term.{key}")
        students = [student_named(text, f"c.Term.{key}") for text in table]
        _once(students, f"c.Term.{key}")
        return dict(zip(students, table.values(), strict=True))

    excused = {
        student: {
            _known(name, names or None, "c.Term.excused", "assignment that counts")
            for name in _names(theirs, f"c.Term.excused, for {student},")
        }
        for student, theirs in by_student("excused").items()
    }
    extra = {
        student: _whole(days, f"c.Term.extra_slip_days, for {student},")
        for student, days in by_student("extra_slip_days").items()
    }
    return Scheme(
        categories, excused, _whole(settings.get("slip_days", 0), "c.Term.slip_days"), extra
    )


def _category(name: str, fields: object, assignments: list[str] | None) -> Category:
    where = f"the category {name}"
    given = _table(fields, where)
    for key in given:
        _known(key, ("weight", "assignments", "drop"), where, "setting")
    listed = given.get("assignments")
    if isinstance(listed, dict) and listed:
        pairs = list(_table(listed, where).items())
    else:
        pairs = [(it, 1) for it in _names(listed, f'"assignments" of {where}')]
    _once([it for it, _ in pairs], where)
    shares = {
        _known(it, assignments, where, "assignment"): _positive(share, f"the share of {it}")
        for it, share in pairs
    }
    if (drop := _whole(given.get("drop", 0), f'"drop" of {where}')) >= len(shares):
        raise _refusal(where, f"drops {drop} of {len(shares)} assignments, which leaves none")
    return Category(name, _positive(given.get("weight"), f'"weight" of {where}'), shares, drop)


def _refusal(where: str, fault: str) -> KitError:
    return KitError(f"In {CONFIG}, {where} {fault}. Nothing was written.")


def _known(name: str, known: Collection[str] | None, where: str, kind: str) -> str:
    if known is not None and name not in known:
        near = "".join(f" (perhaps {it!r})" for it in get_close_matches(name, list(known), 1))
        raise _refusal(where, f"has {name!r}, but there is no such {kind}{near}")
    return name


def _once(names: list[str], where: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise _refusal(where, f"has {name!r} more than once")


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _refusal(where, "must be a dict, in { }")
    _once(list(map(str, value)), where)
    return {str(key): it for key, it in value.items()}


def _names(value: object, where: str) -> list[str]:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple | set) or not names:
        raise _refusal(where, 'must be a list of assignments, such as ["lab1"]')
    return list(map(str, sorted(names, key=str) if isinstance(names, set) else names))


def _whole(value: Any, where: str) -> int:
    if type(value) is not int or not 0 <= value <= 3650:
        raise _refusal(where, f"must be a whole number from 0 to 3650, not {value!r}")
    return value


def _positive(value: Any, where: str) -> Fraction:
    if type(value) not in (int, float) or not 0 < value < math.inf:
        raise _refusal(where, f"must be a number above 0, not {value!r}")
    return Fraction(str(value))


def _refuse_repeated_keys(course: Course) -> None:
    """Python keeps only the last, so excusing a student twice would lose the first."""
    if not (path := course.root / CONFIG).exists():
        return
    for line in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]).startswith("c.Term."):
            for table in (node for node in ast.walk(line) if isinstance(node, ast.Dict)):
                keys = [str(key.value) for key in table.keys if isinstance(key, ast.Constant)]
                _once(keys, f"line {table.lineno}")
