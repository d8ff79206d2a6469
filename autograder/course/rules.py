"""An assignment's `[rules]`."""

from pathlib import Path

from autograder.cells import Notebook


def with_rules(notebook: Notebook, folder: Path) -> Notebook:
    return notebook
