"""A source notebook, as a release is made from it."""

from pathlib import Path

from autograder.cells import Notebook, read_notebook
from autograder.checks.assignment import is_outlined

from .labels import labelled
from .rules import with_rules


def read_source(path: Path) -> Notebook:
    notebook = read_notebook(path.name, path.read_bytes())
    if is_outlined(path.parent):
        notebook = labelled(path.name, notebook)
    return with_rules(notebook, path.parent)
