"""Would a question's checks pay for a function that only returns a constant?"""

import ast
import copy
from collections import Counter
from contextlib import suppress

from autograder.cells import Cell, parse
from autograder.checks.compare.showing import as_it_is
from autograder.engine.grader import grader_for
from autograder.files import Files
from autograder.model import Master

PRINTING = "print('todo')"
PLAIN = [PRINTING, "None", "0", "1", "True", "False", "''", "[]"]


def described(stub: str) -> str:
    return "Only printing" if stub == PRINTING else f"Returning {stub[:60]}"


def paying_stubs(master: Master, task: tuple[str, Files]) -> dict[str, float]:
    """Try plain constants, and the answers that the model gives most, in the model's place.

    Give the points of each that earns any.
    """
    question, model = task
    grader = grader_for(master)
    if grader.suite is None or not master.questions[question].provides:  # as with a program
        return {}
    provides = master.questions[question].provides
    names = {name.rpartition(".")[2] for name in provides}
    answers: Counter[str] = Counter()

    def note(name: str, value: object) -> None:
        with suppress(ValueError, SyntaxError):
            ast.literal_eval(text := repr(as_it_is(value, lambda stand_in: object())))
            answers[text] += name.rpartition(".")[2] in names

    with grader.loaded(model) as session:
        link = grader.link(session)
        link.on_return = note
        grader.suite.run(question, link, {})
        link.on_return = None
        # A function with just one right answer is a constant by nature.
        common = [text for text, _ in (+answers).most_common(6)] if len(+answers) > 1 else []
        paying = {}
        for constant in dict.fromkeys(PLAIN + common):
            stubs = "\n".join(f"{name} = lambda *a, **k: {constant}" for name in provides)
            session.run_cell(stubs, test=False)
            if score := grader.suite.run(question, link, {}).score:
                paying[constant] = score
        return paying


def stubbed(model: Cell, blank: Cell, body: str) -> str:
    """The functions that the blank leaves to the student, each with only this body."""
    tree = copy.deepcopy(parse(blank.source))
    given = {ast.dump(node) for node in ast.walk(parse(model.source) or ast.Pass())}
    functions = [node for node in ast.walk(tree or ast.Pass()) if isinstance(node, ast.FunctionDef)]
    for function in functions:
        if ast.dump(function) not in given:
            function.body = ast.parse(body).body
    return ast.unparse(tree) if tree and functions else blank.source
