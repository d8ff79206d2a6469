"""Gather what the instructor's reports show."""

from contextlib import suppress
from dataclasses import replace

from autograder.cells import Cell, read_notebook
from autograder.checks.assignment.settings import Assignment
from autograder.checks.report.html import STYLE, question_html
from autograder.checks.results import QuestionResult
from autograder.course.anonymising import anonymiser_for
from autograder.course.answers import Answers
from autograder.course.folder import Course
from autograder.course.master import load_master
from autograder.course.own_submissions import bug_results, ungraded
from autograder.course.readable_folders import named_folders
from autograder.course.seeded_bugs import keep_bugs, kept_bugs
from autograder.course.source import read_source, source_digest, source_files
from autograder.course.versions import Versions, for_everyone
from autograder.engine.pools import LocalPool
from autograder.errors import KitError, Unreadable
from autograder.library import games_of, using_games
from autograder.marks import CellMark, Key, Mark, label
from autograder.model import Progress
from autograder.pages.class_report import Asked, class_report
from autograder.pages.mistakes import NOT_ATTEMPTED, CheckTally, SeededBug, stopped_by
from autograder.pages.render import page
from autograder.pages.titles import titles
from autograder.submissions.hidden_tests import as_marked

from .book import Book, open_book
from .class_marks import class_marks
from .same_checks import SameChecks


def report_on_student(course: Course, name: str, student: str) -> str:
    """Every check as it ended for one student, with the cases of the hidden ones."""
    if not course.has_suites(name):
        raise KitError(f"{name} has no test_*.py. Its tests are in autograded/, in each notebook.")
    mark = next(iter(class_marks(course, name, student)), None)
    with open_book(course, name) as book:
        checks = dict(book.checks(student=student)).get(student)
    if not (mark and checks and mark.status.has_marks):
        raise KitError(f"No checks are stored for {student}. See: autograder status {name}")
    assignment = replace(Assignment.load(course.source(name)), show_hidden=True)
    questions = assignment.questions
    if assignment.has_versions:
        questions = Versions(course, load_master(course, name)).as_graded(student).questions
    with using_games(games_of(assignment.folder)):  # which draw the replays
        panels = [
            question_html(
                QuestionResult(q.name, q.title, q.points, checks[q.name]), assignment, apart=True
            )
            for q in questions.values()
            if q.name in checks
        ]
    return page("student", name=name, mark=mark, panels=[p.removeprefix(STYLE) for p in panels])


def report_on(
    course: Course, name: str, anonymous: bool = False, progress: Progress | None = None
) -> str:
    marks = class_marks(course, name)
    counted = {mark.student: mark for mark in marks if mark.status.has_marks}
    answers = Answers(course.source(name)) if course.has_suites(name) else None
    assignment = answers.assignment if answers else None
    suites = assignment.questions if assignment else {}
    has_versions, bugs = bool(assignment and assignment.has_versions), []
    if has_versions:  # a seeded bug is known by how it fails in the example alone
        suites = for_everyone(load_master(course, name)).questions
    elif answers and counted:
        bugs = _seeded_bugs(course, name, answers, progress or Progress())
    tally = CheckTally(suites, bugs)
    with open_book(course, name) as book:
        questions = _questions(course, book, list(counted.values()))
        same = SameChecks(c for s, c in book.checks() if s in counted) if has_versions else None
        for student, checks in book.checks() if suites else ():
            if student in counted:
                tally.add(student, same.of(checks) if same else checks)
    _find_causes(course, name, {key: q for key, q in questions.items() if key[1] not in suites})
    for question in (question for question in questions.values() if question.name in suites):
        question.title = suites[question.name].title
    hide = anonymiser_for(course, name) if anonymous else None
    with using_games(games_of(assignment.folder) if assignment else {}):
        return class_report(name, marks, list(questions.values()), tally, assignment, hide)


def _seeded_bugs(
    course: Course, name: str, answers: Answers, progress: Progress
) -> list[SeededBug]:
    source = source_digest(course, source_files(course, name))
    kept = kept_bugs(course.root, name, source, named_folders(course))
    if kept is not None or not answers.bugs:
        return kept or []
    progress.say("Grading the seeded bugs, which later reports will remember.")
    with LocalPool(master := load_master(course, name)) as pool:
        results = bug_results(master, answers, pool, progress)
    for problem in ungraded(results.values()):
        progress.warn(f"This report cannot name one seeded bug, since {problem}")
    return keep_bugs(master, answers, results)


def _questions(course: Course, book: Book, counted: list[Mark]) -> dict[Key, Asked]:
    """Each cell that has points, with everyone's mark for it, in the order of the notebooks."""
    known: dict[Key, str] = {}
    for path in sorted(course.source(book.name).glob("*.ipynb")):
        with suppress(Unreadable):  # then its cells go by their ids
            known |= {(path.stem, c): title for c, title in titles(read_source(path).cells).items()}
    questions: dict[Key, Asked] = {}
    for line in counted:
        by_notebook = book.marks(line.student)
        several = len(by_notebook) > 1
        for notebook, graded in by_notebook.items():
            for cell, mark in graded.cells.items():
                title = label(notebook, known.get((notebook, cell), cell), several)
                asked = questions.setdefault((notebook, cell), Asked(cell, title, mark.points))
                if line.questions.get(label(notebook, cell, several)) != mark.score:
                    mark = CellMark(mark.points, mark.automatic)  # the marker's work is held back
                elif cell in graded.written:
                    asked.comments[line.student] = graded.written[cell]
                asked.marks[line.student] = mark
    return {key: questions[key] for key in [*known, *questions] if key in questions}


def _find_causes(course: Course, name: str, questions: dict[Key, Asked]) -> None:
    """For cells with no checks. Only the notebooks that lost automatic points are read."""
    wanted: dict[tuple[str, str], list[Asked]] = {}
    for (notebook, _), asked in questions.items():
        for student in asked.losers:
            mark = asked.marks[student]
            if mark.automatic is not None and mark.automatic < mark.points:
                wanted.setdefault((student, notebook), []).append(asked)
    for (student, notebook), theirs in wanted.items():
        path = course.folder("autograded", name, student) / f"{notebook}.ipynb"
        cells: dict[str, Cell] = {}
        with suppress(OSError, Unreadable):
            cells = {c.grade_id: c for c in read_notebook(path.name, path.read_bytes()).cells}
        for asked in theirs:
            if (cell := cells.get(asked.name)) and cell.is_test:
                asked.causes[student] = stopped_by(as_marked(cell))
            elif cell and asked.marks[student].manual is None:  # nbgrader gives a blank answer 0
                asked.causes[student] = NOT_ATTEMPTED
