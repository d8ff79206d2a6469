"""Submissions of our own making: the model answer, the blank, and variants of them."""

import ast
import copy
import json
from collections.abc import Callable

from autograder.engine.job import Files, Job, Master
from autograder.submissions.cells import grade_id, is_answer, parse

from .answers import Cells


def submission(master: Master, answers: Cells) -> Files:
    """The released notebooks, with these answers written in."""
    files = {}
    for name, released in master.released.items():
        notebook = copy.deepcopy(released)
        for cell in notebook["cells"]:
            lines = answers.get(grade_id(cell) or "", cell["source"]).split("\n")
            cell["source"] = "\n".join(line for line in lines if not _is_delimiter(line))
        files[f"{name}.ipynb"] = json.dumps(notebook, indent=1).encode()
    return files


def with_answers(master: Master, change: Callable[[str, str], str]) -> Files:
    """The released notebooks, with each answer made from the model's and the blank."""
    files = {}
    for name, released in master.released.items():
        notebook = copy.deepcopy(released)
        for cell, model in zip(notebook["cells"], master.cleared[name], strict=True):
            if is_answer(cell) and cell["cell_type"] == "code":
                cell["source"] = change(model["source"], cell["source"])
        files[f"{name}.ipynb"] = json.dumps(notebook, indent=1).encode()
    return files


def stubbed(model: str, blank: str, body: str) -> str:
    """The functions that the blank leaves to the student, each with only this body."""
    tree = copy.deepcopy(parse(blank))
    given = {ast.dump(node) for node in ast.walk(parse(model) or ast.Pass())}
    functions = [node for node in ast.walk(tree or ast.Pass()) if isinstance(node, ast.FunctionDef)]
    for function in functions:
        if ast.dump(function) not in given:
            function.body = ast.parse(body).body
    return ast.unparse(tree) if tree and functions else blank


def _is_delimiter(line: str) -> bool:
    return line.strip() in ("### BEGIN SOLUTION", "### END SOLUTION")


def model_job(master: Master, source: Files) -> Job:
    """The source notebooks, handed in as if by a student."""
    names = [f"{name}.ipynb" for name in master.notebooks] + list(master.editable)
    return Job("the model answer", {name: source[name] for name in names if name in source})
