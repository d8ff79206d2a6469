"""How much of the disk one student's hand-ins may take. All of them are kept."""

import zipfile
from collections.abc import Iterable

from autograder.course.folder import Course
from autograder.course.hand_ins import HandIn, hand_ins_of
from autograder.files import Files
from autograder.hub.placing import as_imported

from .uploads import Denial

QUOTA_MB, SMALL_MB = 500, 5  # for each assignment, and for a hand-in that counts as small
_MB, _BLOCK = 2**20, 2**12


def check_quota(course: Course, name: str, student: str, files: Files) -> None:
    earlier = hand_ins_of(course, name, student) if name in course.assignments() else []
    used, needed = sum(map(_kept_mb, earlier)), _mb(map(len, files.values()))
    # Large hand-ins leave the last fifth, so that they cannot shut out a last, small one.
    room = max(QUOTA_MB * 4 // 5 - used, min(SMALL_MB, QUOTA_MB - used))
    if needed <= room:
        return
    if earlier and earlier[-1].holds(as_imported(files)):  # a retry, which gets its receipt
        return
    advice = "Send your work to your instructor."
    if room > 0:
        advice = f"This one has {needed} MB, and there is room for {room} MB."
        advice += " Remove what is not needed, and try again."
    words = f"Your hand-ins of {name} have used {used} MB of your {QUOTA_MB} MB."
    raise Denial(413, f"Nothing was handed in. {words} {advice}")


def _kept_mb(hand_in: HandIn) -> int:
    with zipfile.ZipFile(hand_in.path) as archive:
        return _mb(member.file_size for member in archive.infolist())


def _mb(sizes: Iterable[int]) -> int:
    """Unpacked, as earlier attempts are kept, and rounded up. Even an empty file takes a block."""
    return -(-sum(max(size, _BLOCK) for size in sizes) // _MB)
