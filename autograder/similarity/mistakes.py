"""Each student's wrong answers, from what grading and marking have stored."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from autograder.cells import read_notebook, uncoloured
from autograder.checks.results import Checks, CheckStatus
from autograder.course.folder import Course
from autograder.errors import KitError, Unreadable
from autograder.gradebook.book import open_book
from autograder.gradebook.class_marks import is_newer_than_graded
from autograder.gradebook.history import History
from autograder.marks import NotebookMarks, label
from autograder.model import Master
from autograder.submissions.hidden_tests import as_marked

from .works import Writing

_UNANSWERED = ("NotImplementedError", "NameError")


class WrongAnswer(NamedTuple):
    question: str
    exactly: str  # two are the same only if this is
    in_words: str
    is_written: bool = False


WrongAnswers = dict[Writing, set[WrongAnswer]]


def wrong_answers(course: Course, master: Master, works: list[Writing]) -> tuple[WrongAnswers, str]:
    """Of each work that is graded as it stands, and what the page should say of the rest."""
    if master.template:  # two with the same parameters would seem to share a rare mistake
        return {}, "Wrong answers were not compared, since students have different versions."
    found: WrongAnswers = defaultdict(set)
    name, work_of = master.name, {student: work for work in works for student in work.students}
    has_written = any(c.is_answer and c.has_points for cs in master.model.values() for c in cs)
    try:
        with open_book(course, name) as book:  # nothing is committed
            entries, history = book.entries(), History(book)
            current = {
                student
                for student, work in work_of.items()
                if (
                    entry.status.has_marks and entry.files == work.students[student]
                    if (entry := entries.get(student))
                    else not is_newer_than_graded(course, name, student) and book.automatic(student)
                )
            }
            for student, checks in book.checks():
                if student in current:
                    found[work_of[student]].update(_failed_checks(checks))
            for student in current if has_written or not master.has_suites else ():
                marks, work = history.marks(student, entries.get(student)), work_of[student]
                found[work].update(_marked_down(work, marks, len(master.released) > 1))
                if not master.has_suites:
                    found[work].update(_failed_tests(course, name, student, marks))
    except KitError as error:
        return {}, f"Wrong answers were not compared. {error}"
    waiting = len(work_of) - len(current)
    note = (
        f"Not graded as they stand: {waiting} of {len(work_of)} submissions. Their code and "
        "words were compared, but not their wrong answers."
    )
    return found, note * bool(waiting)


def _failed_checks(checks: Checks) -> Iterator[WrongAnswer]:
    for question, results in checks.items():
        if failed := [check for check in results if check.status is CheckStatus.FAILED]:
            exactly = repr([(check.id, check.behaviour) for check in failed])
            first = failed[0].title.rstrip(".")
            words = f"fail the same checks with the same results, starting with “{first}”"
            yield WrongAnswer(question, exactly, words)


def _marked_down(
    work: Writing, marks: dict[str, NotebookMarks], several: bool
) -> Iterator[WrongAnswer]:
    lost = {
        label(notebook, cell, several)
        for notebook, graded in marks.items()
        for cell, mark in graded.without_stale_work().cells.items()
        if mark.manual is not None and mark.manual <= mark.points / 2
    }
    for part in work.parts:
        if part.question in lost:
            # A sign or a name may be the whole of a short answer.
            exactly = "".join(part.text.casefold().split()).rstrip(".")
            words = "give the same answer, for which a marker gave half marks or less"
            yield WrongAnswer(part.question, exactly, words, is_written=True)


def _failed_tests(
    course: Course, name: str, student: str, marks: dict[str, NotebookMarks]
) -> Iterator[WrongAnswer]:
    """An ordinary assignment has no checks. Its errors are in the autograded notebooks."""
    for stem in marks:
        path = course.folder("autograded", name, student) / f"{stem}.ipynb"
        try:
            tests = read_notebook(path.name, path.read_bytes()).tests
        except (OSError, Unreadable):  # that notebook was not handed in
            continue
        for cell in map(as_marked, tests):
            for output in cell.outputs:
                if (kind := output.get("ename")) and kind not in _UNANSWERED:
                    error = uncoloured(f"{kind}: {output.get('evalue', '')}").rstrip(": ")
                    words = f"fail this test with the same error, “{error[:200]}”"
                    yield WrongAnswer(label(stem, cell.grade_id, len(marks) > 1), error, words)
