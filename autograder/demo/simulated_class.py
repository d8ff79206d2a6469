"""A simulated class, made from an assignment's model answer and its seeded bugs."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from random import Random

from autograder.cells import read_notebook
from autograder.course.answers import Answers, Cells
from autograder.course.folder import Course
from autograder.course.own_submissions import submission
from autograder.errors import KitError
from autograder.files import Files, write_files
from autograder.model import Master


def simulated_answers(answers: Answers, number: int) -> Cells:
    """The same number always gives the same work: a few bugs, and perhaps an unfinished end."""
    chance = Random(number)
    cells, bugs = answers.cells, answers.bugs
    common = bugs[len(bugs) // 3 :][1:3]  # a real class shares its mistakes
    for bug in (
        chance.choices(bugs + common * 12, k=chance.choice([0, 1, 1, 2, 2, 3])) if bugs else ()
    ):
        if sum(source.count(bug.old) for source in cells.values()) == 1:
            cells = answers.with_bug(bug, cells)
    done = list(cells)[: max(1, len(cells) - chance.choice([0, 0, 0, 0, 1, 1, 2, 4]))]
    return {name: f"{cells[name]}\n# simulated student {number}" for name in done}


def _simulated_prose(master: Master, number: int) -> Cells:
    """The model's written answers, less some sections. The first two students have them all."""
    chance, prose = Random(number), {}
    for cell in (
        c for cells in master.model.values() for c in cells if c.is_answer and not c.is_code
    ):
        sections = re.split(r"\n(?=\*\*)", cell.source)
        kept = (section for section in sections if number < 2 or chance.random() < 0.7)
        prose[cell.grade_id] = "\n".join(["*This answer is simulated.*\n", *kept])
    return prose


def _with_accidents(files: Files) -> Files:
    """Saved under another name, with a test cell deleted and a stray input()."""
    ((name, data),) = files.items()
    notebook = read_notebook(name, data)
    cells = notebook.cells
    cells.remove(notebook.tests[0])
    at = next(n for n, cell in enumerate(cells) if cell.is_answer)
    cells[at] = replace(cells[at], source='name = input("Your name? ")\n' + cells[at].source)
    return {name.replace(".ipynb", " (1).ipynb"): notebook.to_bytes()}


def simulate_class(course: Course, master: Master, size: int = 12) -> None:
    answers = Answers(course.source(master.name))
    work = [answers.cells, answers.alternative() or answers.cells, {}]
    work += [simulated_answers(answers, number) for number in range(len(work), size)]
    written = [
        _simulated_prose(master, number) if cells else {} for number, cells in enumerate(work)
    ]
    submissions = [submission(master, a | b) for a, b in zip(work, written, strict=True)]
    submissions[-1] = _with_accidents(submissions[-1])
    _hand_in(course, master, submissions, first=1)


def plant_copy(course: Course, master: Master, size: int = 12) -> list[str]:
    """Hand in bounty for the two students after the first `size`: an author, then a copier.

    The copier takes three answers, with their mistake, and changes the names and comments.
    """
    own = tomllib.loads(Path(__file__).with_name("simulated_copy.toml").read_text("utf-8"))
    names, answers = own.pop("renamed"), Answers(course.source(master.name))
    if not own.keys() <= answers.cells.keys():
        raise KitError(f"A copy can be planted in bounty, and not in {master.name}.")

    def disguised(source: str) -> str:
        bare = re.sub(r"(?m)^ *#.*\n| *#.*", "", source)
        return "# my own work\n" + re.sub(r"\w+", lambda word: names.get(word[0], word[0]), bare)

    copy = {question: disguised(source) for question, source in own.items()}
    submissions = [submission(master, answers.cells | cells) for cells in (own, copy)]
    return _hand_in(course, master, submissions, first=size + 1)


def _hand_in(course: Course, master: Master, submissions: list[Files], first: int) -> list[str]:
    students = []
    with course.gradebook() as gradebook:
        for number, files in enumerate(submissions, start=first):
            student = f"simulated-{number:02}"
            gradebook.update_or_create_student(
                student, first_name="Simulated", last_name=f"Student {number}"
            )
            write_files(course.folder("submitted", master.name, student), files)
            students.append(student)
    return students
