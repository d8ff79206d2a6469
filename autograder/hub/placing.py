"""Put hand-ins in submitted/, as an import would."""

from datetime import UTC, datetime
from fnmatch import fnmatch

from autograder.course.folder import Course
from autograder.course.hand_ins import HandIn
from autograder.course.imports import PLAIN, Imports, Record
from autograder.course.timestamps import FILE as TIMESTAMP
from autograder.course.timestamps import stamp, submission_time
from autograder.files import JUNK, Files, digest, walk
from autograder.gradebook.exchange import FOR_THE_EXCHANGE
from autograder.lms.attempts import Attempt, Recency, attempts_in, store
from autograder.lms.systems.common import Piece


def as_imported(files: Files) -> Files:
    """Under safe names, with no junk, and with nothing that only the course may write."""
    named = {n.replace("\\", "/").encode(errors="replace").decode(): it for n, it in files.items()}
    pieces = [Piece(name, "", "", name) for name in named if not _is_junk(name)]
    safe = attempts_in(PLAIN, pieces, named, None, None, None)[-1].files if pieces else {}
    return {
        name: data
        for name, data in safe.items()
        if name.partition("/")[0].casefold() not in FOR_THE_EXCHANGE and not _is_junk(name)
    }


def _is_junk(name: str) -> bool:
    return any(fnmatch(part, junk) for part in name.split("/") for junk in JUNK)


def time_of_work(course: Course, name: str, student: str) -> datetime | None:
    """Of what is in submitted/. Work that has no time is as new as its newest file."""
    if time := submission_time(course, name, student):
        return time.replace(tzinfo=UTC)
    times = [path.lstat().st_mtime for path in walk(course.folder("submitted", name, student), [])]
    return datetime.fromtimestamp(max(times), UTC) if times else None


def place(course: Course, hand_in: HandIn, imports: Imports) -> None:
    """Newer work stays, and older work is kept among the earlier attempts. Hold the lock."""
    name, student, time = hand_in.name, hand_in.student, hand_in.time
    had, files = time_of_work(course, name, student), hand_in.files()
    if had and had > time:
        return
    recency = Recency.UNCHANGED if had == time else Recency.NEWER  # the same, after a restart
    record = Record(PLAIN, student, student, "", time.timestamp(), False, digest(files))
    utc = time.replace(tzinfo=None)
    attempt = Attempt(record, utc, files | {TIMESTAMP: stamp(utc)})
    store(course.folder("submitted", name, student), student, [attempt], recency, imports)
