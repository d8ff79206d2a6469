"""What an import adds to the files that wait to be placed, and takes from them."""

import re
from collections.abc import Collection

from autograder.course.folder import Course
from autograder.course.people import squashed
from autograder.course.unplaced import Stray, content_digest, holders_of, store_strays, strays
from autograder.sheets.names import is_part_of, words_of
from autograder.sheets.roster import Person

from .download import Download
from .systems.common import Piece, Pieces

_WORK = re.compile(r"(?i)\.(ipynb|py|zip|rar|7z|tar|t?gz)\b")


def named_by(file: str, people: list[Person], piece: object = None) -> set[str]:
    label = piece.name if isinstance(piece, Piece) else file.partition(".")[0]
    return {person.student for person in people if _is_named(person, file, label)}


def _is_named(person: Person, file: str, label: str) -> bool:
    """By an id, by their whole name, or by nothing but part of it."""
    ids = "|".join(map(re.escape, (person.student, *person.ids.values())))
    if re.search(rf"(?i)(?<![^\W_])({ids})(?![^\W_])", file) or is_part_of(label, person):
        return True
    as_canvas_has_it = squashed(label) == squashed(person.last + person.first)
    return bool(person.name) and (as_canvas_has_it or words_of(person.name) <= words_of(file))


def _hinted_by(file: str, people: list[Person]) -> set[str]:
    """As "cy's final" does Cy, and "Bobby" Bob. It holds their marks, and settles nothing."""
    words = words_of(re.sub(r"\d+", " ", _WORK.sub("", file)))
    return {
        person.student
        for person in people
        for part in words_of(person.name)
        if (len(part) > 1 and part in words)
        or (len(part) > 2 and any(word.startswith(part) for word in words))
    }


def not_dismissed(
    course: Course, name: str, download: Download, unplaced: list[tuple[str, str]]
) -> list[tuple[str, str]]:
    dismissed = {(stray.file, stray.digest) for stray in strays(course, name) if stray.dismissed}
    return [(f, why) for f, why in unplaced if (f, _digest(download, f)) not in dismissed]


def _digest(download: Download, file: str) -> str:
    return content_digest(download.files[file]) if file in download.files else ""


def remember_strays(
    course: Course,
    name: str,
    download: Download,
    readings: Pieces,
    unplaced: Collection[str],
    people: list[Person],
    renewed: Collection[str],
) -> None:
    """After the work is stored. `renewed` are the students who have new work."""
    found = {}
    for stray in strays(course, name):
        if stray.file in unplaced and not stray.digest and not stray.dismissed:
            continue  # it could not be read then, so this import's record of it is the better
        is_over = stray.dismissed or _is_superseded(stray, download, unplaced, renewed)
        found[stray.file, stray.digest] = stray._replace(dismissed=is_over)
    holders = holders_of(course, name) if unplaced else {}
    submitters = set(course.students(name))
    for file in unplaced:
        digest = _digest(download, file)
        is_work = bool(_WORK.search(file)) or not digest
        named = named_by(file, people, readings.get(file))
        if not is_work:  # a note or a picture holds back no work that we have
            named -= submitters
        if is_work or named:
            twins = sorted(holders.get(digest, ()))
            stray = Stray(file, digest, tuple(sorted(named)), is_work, tuple(twins))
            hinted = () if named else sorted(_hinted_by(file, people))
            found[file, digest] = stray._replace(hinted=tuple(hinted))
    store_strays(course, name, list(found.values()))


def _is_superseded(
    stray: Stray, download: Download, unplaced: Collection[str], renewed: Collection[str]
) -> bool:
    """A file of its name has now been placed, or the one person whom it names has handed in."""
    if stray.file in download.files and stray.file not in unplaced:
        return True
    return len(stray.named) == 1 and stray.named[0] in renewed
