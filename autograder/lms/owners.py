"""Whose each file of a download is."""

import re
from collections import defaultdict

from autograder.course.imports import Imports
from autograder.sheets.names import folder_name, is_part_of, shares_a_name
from autograder.sheets.roster import ANY_ID, OURS, NoMatch, Person, Roster, Unknown

from .systems import SYSTEMS
from .systems.common import ByKey, Piece


def find_person(roster: Roster, system: str, key: str, name: str, keys: list[str]) -> Person:
    """Names are used only if the roster holds none of the download's `keys`, or it has no ids."""
    if system not in SYSTEMS:
        words = re.split(r"[-_ ]+", key)
        if not roster.with_id(key):
            for word in words:  # as in "1234_Ann_Example"
                rest = " ".join(other for other in words if other != word)
                if any(person in roster.named(rest) for person in roster.with_id(word)):
                    key, name = word, rest
        return roster.find(key, name, ANY_ID, by_name=True)
    roles = SYSTEMS[system].roles
    keyed = any(roster.with_id(other, roles[:-1]) for other in keys)  # the last is our own LMS ID
    person = roster.find(key, name, roles, by_name=not keyed)
    if person.ids.get("lms", key) != key and not roster.with_id(key, roles):
        raise NoMatch(f"{name} has another LMS ID in the roster")
    if person.ids.get("lms") != key and not shares_a_name(name, person):
        raise NoMatch(
            f"its id is {person.name}'s in the roster, but its name is {name}, which may be a "
            f"group's. If it is theirs, give them {key} in a roster column headed LMS ID"
        )
    return person


def _owner(roster: Roster, system: str, key: str, name: str, keys: list[str]) -> Person | None:
    """None is somebody new, in a course that has been given no class list."""
    listed = system not in SYSTEMS or roster.with_id(key, SYSTEMS[system].roles)
    if not listed:
        # They have used this account before, or were enrolled under it by nbgrader.
        plain = [p for p in roster.with_id(folder_name(key), (OURS,)) if p.ids.keys() <= {"email"}]
        known = roster.with_id(key, (system,)) or [p for p in plain if shares_a_name(name, p)]
        if known:
            return known[0]
    try:
        person = find_person(roster, system, key, name, keys)
        if not listed and (other := person.ids.get(system, key)) != key:
            raise Unknown(
                f"{other} and {key} both fit {person.student}; add a roster column headed LMS ID"
            )
    except Unknown:
        if roster.is_whole:
            raise
        if system not in SYSTEMS and (near := [p for p in roster.people if is_part_of(key, p)]):
            raise NoMatch(f"it may be the work of {near[0].label}; name it with an id") from None
        return None
    return person


def find_owners(
    system: str, pieces: ByKey, roster: Roster, imports: Imports
) -> tuple[dict[str, tuple[Person | None, list[Piece]]], list[tuple[str, str]]]:
    """Each student's row of the roster and files, and the other files, each with its reason."""
    unplaced = []
    known = {(record.system, record.key): student for student, record in imports.records.items()}
    keys = [key for key in pieces if roster.with_id(key)]
    claims = defaultdict(list)
    for key, theirs in pieces.items():
        try:
            person = _owner(roster, system, key, theirs[0].name, keys)
        except NoMatch as error:
            unplaced += [(piece.path, str(error)) for piece in theirs]
        else:
            student = known.get((system, key)) or (person.student if person else folder_name(key))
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
            unplaced += [(piece.path, why) for piece in theirs]
        else:
            owners[student] = person, theirs
    return owners, unplaced
