"""Would a question's checks pay for a function that only returns a constant?"""

import ast
import json
from collections import Counter
from contextlib import suppress

from autograder.submissions.cells import is_test

from .grader import grader_for
from .job import Files, Master

PLAIN = ["None", "0", "1", "True", "False", "''", "[]"]


def paying_constants(master: Master, task: tuple[str, Files]) -> list[str]:
    """Try plain constants, and the answers that the model gives most, in the model's place."""
    question, model = task
    grader = grader_for(master)
    if grader.suite is None:
        return []
    provides = grader.suite.assignment.questions[question].provides
    names = {name.rpartition(".")[2] for name in provides}
    answers: Counter[str] = Counter()

    def note(name: str, value: object) -> None:
        with suppress(ValueError, SyntaxError):
            ast.literal_eval(repr(value))
            answers[repr(value)] += name.rpartition(".")[2] in names

    with grader.running(next(iter(master.notebooks.values())), {}) as runner:
        for notebook in master.notebooks:
            for cell in json.loads(model[f"{notebook}.ipynb"])["cells"]:
                if cell["cell_type"] == "code" and not is_test(cell):
                    runner.run_cell("".join(cell["source"]), test=False)
        link = grader.link(runner)
        link.on_return = note
        grader.suite.run(question, link, {})
        link.on_return = None
        # A function with just one right answer, such as a memo, is a constant by nature.
        common = [text for text, _ in (+answers).most_common(6)] if len(+answers) > 1 else []
        paying = []
        for constant in dict.fromkeys(PLAIN + common):
            stubs = "\n".join(f"{name} = lambda *a, **k: {constant}" for name in provides)
            runner.run_cell(stubs, test=False)
            if grader.suite.run(question, link, {}).passed:
                paying.append(constant)
        return paying
