"""The files of a download that bear a group's name, and not a person's."""

import re
from collections import defaultdict

from autograder.course.copies import source_of
from autograder.course.people import squashed
from autograder.errors import KitError
from autograder.sheets.roster import Roster

from .systems import SYSTEMS
from .systems.common import Piece

_GROUP = re.compile(r"(?i)\b(team|group|groupe|gruppe|grupo)\b|(team|group)\d+$")

ByKey = dict[str, list[Piece]]


def _label(system: str, piece: Piece) -> str:
    return piece.handle.split(" - ")[1] if system == "brightspace" else piece.name or piece.key


def _is_a_group(system: str, label: str, roster: Roster | None) -> bool:
    listed = roster.group_names if roster else set()
    somebody = roster and (roster.named(label) or roster.with_id(label))
    if system not in SYSTEMS:  # where a name is all there is, so no number can be mistaken
        return squashed(label) in listed and not somebody
    return squashed(label) in listed or bool(_GROUP.search(label) and not somebody)


def refuse_groups(name: str, system: str, pieces: ByKey, roster: Roster | None) -> None:
    """For an assignment that has none."""
    for piece, *_ in pieces.values():
        if _is_a_group(system, label := _label(system, piece), roster):
            raise KitError(
                f"This is a download of group work, such as “{label}”, and {name} has no groups, "
                f"so nothing was written. First run: autograder groups {name} SHEET"
            )


def split_by_group(
    system: str, pieces: ByKey, roster: Roster | None, groups: dict[str, str]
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
        fits = {own} if own in fits else fits
        person = roster and any(p in roster.named(label) for p in roster.with_id(key))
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
        unplaced += [(piece.path, why) for piece in theirs if why]
    shared = {}
    for group, rivals in claims.items():
        theirs = [piece._replace(key=source_of(group)) for each in rivals for piece in each]
        if len(rivals) > 1 and not (system in SYSTEMS and SYSTEMS[system].orders_attempts):
            unplaced += [(piece.path, f"{len(rivals)} folders fit {group}") for piece in theirs]
        else:
            shared[group] = theirs
    return personal, shared, unplaced
