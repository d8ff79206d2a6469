"""A simulated class, made from an assignment's model answer and its seeded bugs."""

import json
from random import Random

from autograder.engine.job import Files, Master, write_files
from autograder.submissions.cells import is_answer, is_test

from .answers import Answers, Cells
from .course import Course
from .submitting import submission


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


def _with_accidents(files: Files) -> Files:
    """Saved under another name, with a test cell deleted and a stray input()."""
    ((name, data),) = files.items()
    notebook = json.loads(data)
    notebook["cells"].remove(next(filter(is_test, notebook["cells"])))
    answer = next(filter(is_answer, notebook["cells"]))
    answer["source"] = 'name = input("Your name? ")\n' + answer["source"]
    return {name.replace(".ipynb", " (1).ipynb"): json.dumps(notebook).encode()}


def simulate_class(course: Course, master: Master, size: int = 12) -> None:
    answers = Answers(course.source(master.name))
    work = [answers.cells, answers.alternative() or answers.cells, {}]
    work += [simulated_answers(answers, number) for number in range(len(work), size)]
    submissions = [submission(master, cells) for cells in work]
    submissions[-1] = _with_accidents(submissions[-1])
    with course.gradebook() as gradebook:
        for number, files in enumerate(submissions, start=1):
            student = f"simulated-{number:02}"
            gradebook.update_or_create_student(
                student, first_name="Simulated", last_name=f"Student {number}"
            )
            write_files(course.folder("submitted", master.name, student), files)
