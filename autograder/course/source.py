"""A source notebook, as a release is made from it."""

from pathlib import Path

from autograder.cells import Notebook, read_notebook

from .rules import with_rules


def read_source(path: Path) -> Notebook:
    return with_rules(read_notebook(path.name, path.read_bytes()), path.parent)
