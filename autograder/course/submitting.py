"""Submissions of our own making: the model answer, the blank, and variants of them."""

import copy
import json

from autograder.engine.job import Files, Job, Master
from autograder.submissions.cells import grade_id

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


def _is_delimiter(line: str) -> bool:
    return line.strip() in ("### BEGIN SOLUTION", "### END SOLUTION")


def model_job(master: Master, source: Files) -> Job:
    """The source notebooks, handed in as if by a student."""
    names = [f"{name}.ipynb" for name in master.notebooks] + list(master.editable)
    return Job("the model answer", {name: source[name] for name in names if name in source})
