"""The steps that need the course's lock. Each takes a batch of one assignment's tickets."""

from dataclasses import replace

from autograder.course.folder import Course
from autograder.course.groups import team_of
from autograder.course.hand_ins import HandIn, Note, hand_ins_of
from autograder.course.imports import Imports
from autograder.course.versions import Versions
from autograder.errors import KitError
from autograder.gradebook.book import Book
from autograder.gradebook.dispatch import add_doubts
from autograder.gradebook.feedback import FeedbackWriter, refresh_tied
from autograder.gradebook.grading import store_results
from autograder.gradebook.members import note_marks
from autograder.groups.sharing import share_work
from autograder.marks import Mark, figure
from autograder.model import Job

from .benches import Bench
from .placing import place, time_of_work
from .publication import publication_of
from .queue import Ticket


def place_all(course: Course, name: str, tickets: list[Ticket]) -> None:
    note_marks(course, name, [ticket.hand_in.student for ticket in tickets])
    imports, placed = Imports(course, name), []
    for ticket in tickets:
        try:
            place(course, ticket.hand_in, imports)
            placed.append(ticket)
        except Exception as error:  # which must not keep the others waiting
            ticket.put_off(error)
    imports.save()
    share_work(course, name, among={ticket.hand_in.student for ticket in placed})
    for ticket in placed:
        ticket.hand_in.write(Note.PLACED)
        ticket.is_placed, ticket.fault = True, ""


def store_all(bench: Bench, tickets: list[Ticket]) -> list[Ticket]:
    """Give those that are done with. The others' results are out of date, and are dropped."""
    course, master = bench.course, bench.master
    if not bench.has_todays_basis():
        bench.is_outdated = True
        return []
    versions = Versions(course, master)
    batches = [(ticket, ticket.marked.results) for ticket in tickets if ticket.marked]
    batches = [it for it in batches if all(_still_counts(versions, job) for job, _ in it[1])]
    results = {job.student: (job.files, result) for _, its in batches for job, result in its}
    for files, result in results.values():
        add_doubts(course, master, versions, bench.model, files, result)
    with course.gradebook() as gradebook:
        book, students = Book(course, gradebook, master.name), list(results)
        store_results(book, master, bench.basis, students, results.values())
        marks = {mark.student: mark for mark in FeedbackWriter(book, master).refresh(students)[0]}
        refresh_tied(book, students)
    for ticket, _ in batches:
        hand_in = ticket.hand_in
        counts = time_of_work(course, master.name, hand_in.student) == hand_in.time
        if counts:
            _spend_an_attempt(course, hand_in, marks)
        hand_in.write(Note.GRADED)
    return [ticket for ticket, _ in batches]


def _still_counts(versions: Versions, job: Job) -> bool:
    """A command may have changed the work, or the student's version, while it was graded."""
    now = versions.job(job.student)
    same_version = (now.version and now.version.code) == (job.version and job.version.code)
    return same_version and replace(now, version=None) == replace(job, version=None)


def _spend_an_attempt(course: Course, hand_in: HandIn, marks: dict[str, Mark]) -> None:
    """The pages are copied, since a later grading of other work must not show through them."""
    name = hand_in.name
    try:
        publication = publication_of(course, name)
    except KitError:
        return
    team = team_of(course, name, hand_in.student)
    theirs = hand_ins_of(course, name, *team)
    if not publication or publication.marks or theirs[-1] != hand_in:
        return
    if sum(each.has(Note.EARLY) for each in theirs) >= publication.attempts:
        return
    shown = {
        student: {
            "mark": f"{figure(mark.score_so_far)} / {mark.max_score:g} so far",
            "pages": {page: it.decode() for page, it in pages_of(course, name, student).items()},
        }
        for student in team
        if (mark := marks.get(student)) and mark.status.has_marks
    }
    if hand_in.student in shown:
        hand_in.write(Note.EARLY, {"students": shown})


def pages_of(course: Course, name: str, student: str) -> dict[str, bytes]:
    pages = sorted(course.folder("feedback", name, student).glob("*.html"))
    return {path.stem: path.read_bytes() for path in pages}
