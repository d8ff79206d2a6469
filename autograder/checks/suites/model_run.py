"""Run a source folder's saved model answer in this process, where there is no grader to do it."""

import sys
from collections.abc import Iterator
from contextlib import chdir, suppress

from autograder.cells import parse
from autograder.checks.assignment.outline import BEGIN, checked_in
from autograder.checks.assignment.parameters import as_the_example
from autograder.checks.assignment.programs import only_definitions, program_in
from autograder.checks.assignment.settings import Assignment, notebooks_in
from autograder.checks.calls.protocol import Namespace
from autograder.checks.process.programs import keep


def questions_reached(assignment: Assignment, namespace: Namespace) -> Iterator[str]:
    """Run the cells in `namespace`, and stop at each test cell, where marking would check it."""
    from IPython.utils.capture import capture_output

    for notebook in notebooks_in(assignment.folder).values():
        if not any(BEGIN in cell.source for cell in notebook.cells):
            continue  # a student's notebook is no model
        namespace.clear()
        namespace.update(__name__="model", display=lambda *shown: None)
        for cell in (c for c in as_the_example(notebook, assignment.folder).cells if c.is_code):
            if question := checked_in(cell):
                yield question
            elif "summary()" not in cell.source and (tree := parse(cell.source)):
                if program := program_in(cell.source):
                    keep(program, cell.source, namespace)
                    tree = only_definitions(tree)
                with chdir(assignment.folder), capture_output(), suppress(Exception):
                    exec(compile(tree, "<model answer>", "exec"), namespace)
                if pyplot := sys.modules.get("matplotlib.pyplot"):
                    pyplot.close("all")  # as a notebook does after each cell
