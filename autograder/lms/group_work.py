"""The files of a download that bear a group's name, and not a person's."""

import re
from collections import defaultdict

from autograder.course.copies import source_of
from autograder.course.people import squashed
from autograder.errors import KitError
from autograder.sheets.roster import Roster

from .systems import SYSTEMS
from .systems.common import ByKey, Piece

_GROUP = re.compile(r"(?i)\b(team|group|groupe|gruppe|grupo)\b|(team|group)\d+$")


def _label(system: str, piece: Piece) -> str:
    return piece.handle.split(" - ")[1] if system == "brightspace" else piece.name or piece.key


def _is_a_group(system: str, label: str, roster: Roster) -> bool:
    is_listed = squashed(label) in roster.group_names
    somebody = roster.named(label) or roster.with_id(label)
    if system not in SYSTEMS:  # where a name is all there is, so no number can be mistaken
        return is_listed and not somebody
    return is_listed or bool(_GROUP.search(label) and not somebody)


def refuse_groups(name: str, system: str, pieces: ByKey, roster: Roster) -> None:
    """For an assignment that has none."""
    for theirs in pieces.values():
        label = _label(system, theirs[0])
        if _is_a_group(system, label, roster):
            raise KitError(
                f"This is a download of group work, such as “{label}”, and {name} has no groups, "
                f"so nothing was written. First run: autograder groups {name} SHEET"
            )


def split_by_group(
    system: str, pieces: ByKey, roster: Roster, groups: dict[str, str]
) -> tuple[ByKey, ByKey, list[tuple[str, str]]]:
    """People's files by key, groups' files by group, and the others, each with its reason."""
    named, personal, claims = defaultdict(set), {}, defaultdict(list)
    for group in groups.values():
        named[squashed(group)].add(group)
    unplaced = []
    for key, theirs in pieces.items():
        label = _label(system, theirs[0])
        fits = named.get(squashed(label), set())
        fits = {group for group in fits if group.casefold() == label.casefold()} or fits
        # Canvas gives one member's id. Moodle gives the group's own number, which is nobody's.
        own = groups.get(key) if system in ("canvas", "plain") else None
        if own and own in fits:
            fits = {own}
        person = any(p in roster.named(label) for p in roster.with_id(key))
        why = ""
        if person or not (fits or _is_a_group(system, label, roster)):
            personal[key] = theirs
        elif not fits:
            why = f"{label} seems to be a group, but is none of this assignment's"
        elif len(fits) > 1:
            why = f"it fits the groups {' and '.join(sorted(fits))}"
        elif own and own not in fits:
            why = f"it is named for {min(fits)}, but {key} is in {own}"
        else:
            claims[min(fits)].append(theirs)
        if why:
            unplaced += [(piece.path, why) for piece in theirs]
    shared = {}
    for group, rivals in claims.items():
        theirs = [piece._replace(key=source_of(group)) for each in rivals for piece in each]
        if len(rivals) > 1 and not (system in SYSTEMS and SYSTEMS[system].orders_attempts):
            unplaced += [(piece.path, f"{len(rivals)} folders fit {group}") for piece in theirs]
        else:
            shared[group] = theirs
    return personal, shared, unplaced
